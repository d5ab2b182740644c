"""The results of the further analyses that were run."""

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class FurtherResults:
    """One field for each analysis; None where it was not run. `gene_sets` are the user's, by collection."""

    gene_sets: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
