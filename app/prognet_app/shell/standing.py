"""How a run's standing looks, wherever the window shows it."""

from typing import NamedTuple


class Look(NamedTuple):
    level: str
    icon: str
    colour: str


_GOOD = Look("good", "mdi6.check-circle-outline", "good")
_MIXED = Look("warning", "mdi6.alert-circle-outline", "warning")
_LOOKS = {
    "replicates": _GOOD,
    "prognostic": _GOOD,
    "prognostic in training": Look("info", "mdi6.information-outline", "accent"),
    "no evidence": Look("warning", "mdi6.minus-circle-outline", "warning"),
    "not tested": Look("info", "mdi6.help-circle-outline", "accent"),
    "testing…": Look("info", "mdi6.timer-sand", "accent"),
    "no verdict": Look("warning", "mdi6.stop-circle-outline", "warning"),
}


def look(standing: str) -> Look:
    """Only a signature that is shown to predict is green."""
    return _LOOKS.get(standing, _MIXED)
