"""Pairs and sets of gene ids as a file gives them, and the matching of those ids to symbols."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from prognet.readers.cells import some
from prognet.readers.gene_ids import resolve_genes


@dataclass
class GenePairs:
    """`ends` holds each edge's two ids in turn. `dropped` counts the rows that were left out, by reason."""

    ends: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        return [*self.notes, *(f"Left out {reason}: {count:,}." for reason, count in self.dropped.items())]


def current_symbols(ids: Sequence[str], *, keep_ids: bool) -> tuple[tuple[str, ...], list[str]]:
    """The symbol for each of these distinct ids, and lines for the import summary."""
    if keep_ids:
        return tuple(ids), []
    match = resolve_genes(ids)
    lists = {
        "Ids changed to the current symbol": [f"{old} → {new}" for old, new in match.renamed.items()],
        "Ids that fit several genes, kept as typed": match.ambiguous,
        "Ids that fit no human gene, kept as typed": match.unmatched,
    }
    return match.symbols, [f"{what}: {some(ids)}." for what, ids in lists.items() if ids]


@dataclass(frozen=True)
class GeneSet:
    """`edges` is None where the file gives only members."""

    title: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] | None = None
