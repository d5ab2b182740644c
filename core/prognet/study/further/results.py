"""The results of the further analyses that were run."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class FurtherResults:
    """One field for each analysis; None where it was not run."""
