"""What is remembered between launches: geometry, folders, recent files and the theme."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

RECENT_FILES_KEPT = 8


def data_folder() -> Path:
    """The user's own folder for Prognet, or the one that `PROGNET_HOME` names."""
    return Path(os.environ.get("PROGNET_HOME") or platformdirs.user_data_dir("prognet"))


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    names = preferences().value("recent", [])
    # An INI file reads a list of one back as a string.
    return [Path(str(name)) for name in (names if isinstance(names, list) else [names]) if name]


def set_recent_files(paths: list[Path]) -> None:
    preferences().setValue("recent", [str(path) for path in dict.fromkeys(paths)][:RECENT_FILES_KEPT])
