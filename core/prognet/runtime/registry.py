"""Finding the analyses, learners, sources and formats, each of which is one module of its package."""

import importlib
import pkgutil
from functools import cache
from typing import Any


@cache
def defined_in(package: str, name: str) -> tuple[Any, ...]:
    """What each module of the package defines under this name, in the order of the modules' names."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = [importlib.import_module(f"{package}.{module.name}") for module in found]
    return tuple(getattr(module, name) for module in modules if hasattr(module, name))
