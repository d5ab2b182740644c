"""Gene subnetworks that predict survival. Start with `analyse`."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from prognet.errors import InputError

if TYPE_CHECKING:
    from prognet.interface.estimator import SignatureEstimator
    from prognet.interface.result import Result, open_project
    from prognet.interface.studies import analyse

__version__ = version("prognet")
__all__ = ["InputError", "Result", "SignatureEstimator", "analyse", "open_project"]
# The libraries behind these take seconds to import.
_HOMES = {
    "analyse": "studies",
    "open_project": "result",
    "Result": "result",
    "SignatureEstimator": "estimator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prognet' has no attribute {name!r}")
    return getattr(import_module(f"prognet.interface.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
