"""What the bundle's executables run."""

import sys
from pathlib import Path

from prognet_app.cli import main

if sys.platform == "win32":
    # A bundle's cache is named after a hash of the executable, and the two should share one.
    sys.executable = str(Path(sys.executable).with_name("prognet.exe"))

main()
