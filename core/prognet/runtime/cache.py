"""Where compiled kernels and diffused networks are kept. Nothing about a patient is ever cached."""

import os
from pathlib import Path

import platformdirs

from prognet import __version__


def cache_folder() -> Path:
    """The user's cache folder for this version, or the one that `PROGNET_CACHE` names."""
    return Path(os.environ.get("PROGNET_CACHE") or platformdirs.user_cache_dir("prognet")) / __version__
