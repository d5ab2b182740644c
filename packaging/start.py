"""What the bundle's executables run."""

import sys
from pathlib import Path

from prognet_app.cli import main

if sys.platform == "win32":
    # When frozen, Numba stamps kernels with a hash of the executable: two would evict each other's.
    sys.executable = str(Path(sys.executable).with_name("prognet.exe"))

main()
