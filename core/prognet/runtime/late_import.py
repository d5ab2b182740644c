"""Importing a slow library when a function first needs it."""

import importlib
import threading
from types import ModuleType

# These libraries share dependencies, and Python fails if two threads enter those at once.
_ONE_AT_A_TIME = threading.RLock()


def late_import(name: str) -> ModuleType:
    with _ONE_AT_A_TIME:
        return importlib.import_module(name)
