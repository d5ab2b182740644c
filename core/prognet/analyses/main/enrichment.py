"""Which known gene sets hold more of a subnetwork's genes than chance would put in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import gammaln

from prognet.analyses.exhibits import Table
from prognet.arrays import FloatArray, IntArray
from prognet.citations import References, source_citation
from prognet.network.modules import load_gene_sets
from prognet.results.model import EnrichedSet, StudyResult, SubnetworkResult
from prognet.runtime.once_each import once_each
from prognet.settings.analysis import AnalysisSettings
from prognet.survival.estimate import q_values
from prognet.wording import listed
from prognet_resources.catalogue import GENE_SETS

# In measured genes. Smaller sets cannot reach significance, and larger ones say nothing specific.
_SMALLEST_SET, _LARGEST_SET = 3, 500
_MOST_ROWS, _REPORTED_ROWS = 100, 10


@dataclass(frozen=True, eq=False)
class _Library:
    """`members` is background genes by sets."""

    background: pd.Index
    titles: np.ndarray
    collections: np.ndarray
    sizes: IntArray
    members: csr_array


def own_gene_sets(analysis: AnalysisSettings) -> dict[str, dict[str, tuple[str, ...]]]:
    """The user's collections by name. A result keeps them, so that its project opens without the files."""
    files = [source for source in analysis.further.gene_sets if source not in GENE_SETS]
    names = [Path(file).name for file in files]
    titles = [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)]
    loaded = (load_gene_sets(file, keep_ids=analysis.keep_ids) for file in files)
    return dict(zip(titles, loaded, strict=True))


@once_each
def _library(result: StudyResult) -> _Library:
    background = pd.Index(result.genes["gene"])
    if result.networks:
        in_networks = {gene for network in result.networks for gene in network.genes}
        background = background[background.isin(in_networks)]
    chosen = [name for name in result.settings.analysis.further.gene_sets if name in GENE_SETS]
    collections = {GENE_SETS[name].title: load_gene_sets(name) for name in chosen} | result.gene_sets
    sets = [(title, name, genes) for name, found in collections.items() for title, genes in found.items()]
    row_of = {gene: row for row, gene in enumerate(background)}
    rows = np.array([row_of.get(gene, -1) for *_, genes in sets for gene in genes], dtype=np.int64)
    columns = np.repeat(np.arange(len(sets)), [len(genes) for *_, genes in sets])[rows >= 0]
    ones = np.ones(len(columns), dtype=np.bool_)
    members = csr_array((ones, (rows[rows >= 0], columns)), shape=(len(background), len(sets)))
    sizes = members.sum(axis=0)
    kept = np.flatnonzero((sizes >= _SMALLEST_SET) & (sizes <= _LARGEST_SET))
    titles, names = (np.array([one[part] for one in sets], dtype=object)[kept] for part in (0, 1))
    return _Library(background, titles, names, sizes[kept], members[:, kept])


def enrich(result: StudyResult, genes: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(_enriched_sets(result, genes, _MOST_ROWS), columns=list(EnrichedSet._fields))


def _enriched_sets(result: StudyResult, genes: Sequence[str], most: int) -> tuple[EnrichedSet, ...]:
    """The best gene sets that hold at least two of the genes, by the one-sided hypergeometric test.

    The background is the measured genes of the networks, `size` counts only those, and q is over all sets.
    """
    library = _library(result)
    rows = library.background.get_indexer(pd.Index(list(dict.fromkeys(genes)), dtype=object))
    rows = rows[rows >= 0]
    hits = library.members[rows].tocsc()
    overlap = np.diff(hits.indptr)
    p_values, met = np.ones(len(overlap)), overlap > 0
    p_values[met] = _upper_tail(overlap[met], library.sizes[met], len(rows), len(library.background))
    shown = np.flatnonzero(overlap >= 2)
    shown = shown[np.argsort(p_values[shown], kind="stable")[:most]]
    found = library.background.to_numpy()[rows][hits.indices]
    names = np.array([", ".join(found[hits.indptr[one] : hits.indptr[one + 1]]) for one in shown])
    sets = (values[shown] for values in (library.titles, library.collections, overlap, library.sizes))
    columns = (*sets, names, p_values[shown], q_values(p_values)[shown])
    return tuple(map(EnrichedSet, *(column.tolist() for column in columns)))


def _upper_tail(overlap: IntArray, sizes: IntArray, drawn: int, total: int) -> FloatArray:
    """The chance that so many genes or more of each set are among `drawn` of the `total`."""
    sizes, place = np.unique(sizes, return_inverse=True)
    counts = np.arange(min(drawn, sizes.max(initial=0)) + 1)
    ways = _log_choose(sizes[:, None], counts) + _log_choose(total - sizes[:, None], drawn - counts)
    tails = np.cumsum(np.exp(ways - ways.max(axis=1, keepdims=True))[:, ::-1], axis=1)[:, ::-1]
    return tails[place, overlap] / tails[place, 0]


def _log_choose(among: IntArray, chosen: IntArray) -> FloatArray:
    """Minus infinity where there are too few to choose from."""
    return gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)


def best_sets(result: StudyResult, item: SubnetworkResult) -> tuple[EnrichedSet, ...]:
    if item.enrichment is not None:
        return item.enrichment
    return _enriched_sets(result, item.subnetwork.genes, _REPORTED_ROWS)


def tables(result: StudyResult, items: Sequence[SubnetworkResult]) -> Iterator[Table]:
    rows = [(item.subnetwork.name, *one) for item in items for one in best_sets(result, item)]
    frame = pd.DataFrame(rows, columns=["subnetwork", *EnrichedSet._fields])
    yield Table("enrichment", "Gene sets enriched in each subnetwork", frame)


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    built_in = [name for name in result.settings.analysis.further.gene_sets if name in GENE_SETS]
    if result.subnetworks and (built_in or result.gene_sets):
        names = [*(source_citation(name, cite) for name in built_in), *result.gene_sets]
        yield (
            f"Gene sets of {listed(names)} with {_SMALLEST_SET} to {_LARGEST_SET} measured genes were tested "
            "by the hypergeometric test, against all measured "
            f"genes{' of the networks' if result.networks else ''}, with q values over all sets."
        )
