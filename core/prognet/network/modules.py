"""Pathway modules, prepared as Haider et al. (2018) prepare theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from prognet.arrays import BoolArray, IntArray
from prognet.errors import InputError
from prognet.network.graph import Network
from prognet.readers.cells import some
from prognet.readers.files import file_hash, file_on_disk
from prognet.readers.gene_sets import distinct_titles, read_gene_sets
from prognet.readers.tables import GeneSet
from prognet_resources.catalogue import GENE_SETS
from prognet_resources.data import gene_sets

MIN_EDGES = 3
MAX_OVERLAP = 0.8
_MODULES_AT_ONCE = 500


@dataclass(frozen=True)
class Module:
    """A connected part of a pathway. Genes and edges are sorted, and so is each edge."""

    name: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ModuleCollection:
    """`input_hash` is the file's SHA-256, or a built-in collection's version."""

    name: str
    modules: tuple[Module, ...]
    notes: tuple[str, ...]
    input_hash: str


@dataclass(frozen=True, eq=False)
class _Parts:
    """Connected parts of pathways: each edge with its part's number, and each part with its pathway's."""

    edges: IntArray
    part_of_edge: IntArray
    pathway_of_part: IntArray


def load_gene_sets(source: str | Path, *, keep_ids: bool = False) -> dict[str, tuple[str, ...]]:
    """Sorted genes by title, from a built-in collection's name or a file."""
    return {one.title: one.genes for one in _read(source, keep_ids)[0]}


def load_modules(
    source: str | Path, *, edges_from: Callable[[], Network], keep_ids: bool = False
) -> ModuleCollection:
    """Split each pathway into connected parts; drop those with under 3 edges, then near copies of another.

    `edges_from` is called only for gene sets, which have no edges of their own.
    """
    sets, notes = _read(source, keep_ids)
    built_in = _is_built_in(source)
    if sets[0].edges is None:
        network = edges_from()
        genes, found = network.genes, (network.positions(one.genes) for one in sets)
        edges = [network.edges_among(positions[positions >= 0]) for positions in found]
        notes.append(f"Edges from the network {network.name}.")
    else:
        genes, edges = _own_edges(sets)
    parts = _connected_parts(edges, len(genes))
    large = np.bincount(parts.part_of_edge) >= MIN_EDGES
    if not large.any():
        raise InputError(
            f"{Path(source).name}: none of its {len(sets):,} sets has {MIN_EDGES} connected edges. Its genes "
            f"are such as {some(sets[0].genes)}, and those with edges such as {some(genes)}. "
            "Use larger sets, or a network that names genes the same way."
        )
    kept = _without_near_copies(parts, large, len(genes))
    notes += [
        f"{len(sets):,} sets have {len(large):,} connected parts.",
        f"Left out parts with under {MIN_EDGES} edges: {(~large).sum():,}.",
        f"Left out parts that nearly repeat a larger one: {large.sum() - kept.sum():,}.",
        f"{kept.sum():,} modules.",
    ]
    return ModuleCollection(
        name=str(source) if built_in else Path(Path(source).name.removesuffix(".gz")).stem,
        modules=_named_modules(parts, kept, [one.title for one in sets], genes),
        notes=tuple(notes),
        input_hash=GENE_SETS[str(source)].version if built_in else file_hash(Path(source)),
    )


def _is_built_in(source: str | Path) -> bool:
    return isinstance(source, str) and source in GENE_SETS


def _read(source: str | Path, keep_ids: bool) -> tuple[list[GeneSet], list[str]]:
    if _is_built_in(source):
        return [GeneSet(*item) for item in gene_sets(str(source)).items()], []
    if not file_on_disk(Path(source)).exists():
        raise InputError(
            f"{source}: there is no such file of gene sets. Check the path, or name a built-in collection: "
            f"{', '.join(GENE_SETS)}."
        )
    return read_gene_sets(Path(source), keep_ids=keep_ids)


def _own_edges(sets: Sequence[GeneSet]) -> tuple[tuple[str, ...], list[IntArray]]:
    genes = tuple(sorted({gene for one in sets for gene in one.genes}))
    place = {gene: number for number, gene in enumerate(genes)}
    ends = ([place[gene] for edge in one.edges or () for gene in edge] for one in sets)
    return genes, [np.array(places, dtype=np.int64).reshape(-1, 2) for places in ends]


def _connected_parts(edges_by_pathway: Sequence[IntArray], genes: int) -> _Parts:
    """All pathways at once, as one graph in which each has its own copy of its genes."""
    edges = np.concatenate(edges_by_pathway).astype(np.int64)
    pathways = np.repeat(np.arange(len(edges_by_pathway)), [len(own) for own in edges_by_pathway])
    copies, ends = np.unique((edges + genes * pathways[:, None]).ravel(), return_inverse=True)
    graph = csr_array((np.ones(len(edges), np.bool_), (ends[::2], ends[1::2])), shape=(len(copies),) * 2)
    labels = connected_components(graph, directed=False)[1]
    first_copies = np.unique(labels, return_index=True)[1]
    return _Parts(edges, labels[ends[::2]], copies[first_copies] // max(genes, 1))


def _without_near_copies(parts: _Parts, candidates: BoolArray, genes: int) -> BoolArray:
    """Of two parts that each share over 80% of their genes and edges, counted together, the larger stays."""
    a, b = parts.edges.T
    items = np.concatenate([a, b, genes + np.unique(a * genes + b, return_inverse=True)[1]])
    holders = np.tile(parts.part_of_edge, 3)
    holds = csr_array((np.ones(len(items), np.bool_), (holders, items))).astype(np.int32)
    sizes = np.diff(holds.indptr)
    order = np.argsort(-sizes, kind="stable")
    order = order[candidates[order]]
    holds, sizes = holds[order], sizes[order]
    stays = np.ones(len(order), dtype=np.bool_)
    for start in range(0, len(order), _MODULES_AT_ONCE):
        stop = start + _MODULES_AT_ONCE
        similar_size = np.searchsorted(-sizes, -MAX_OVERLAP * sizes[start:stop][-1])
        shared = (holds[start:stop] @ holds[start:similar_size].T).tocoo()
        larger, smaller = shared.row + start, shared.col + start
        close = (larger < smaller) & (shared.data > MAX_OVERLAP * sizes[larger])
        for one, other in zip(larger[close].tolist(), smaller[close].tolist(), strict=True):
            stays[other] &= not stays[one]
    return np.isin(np.arange(len(candidates)), order[stays])


def _named_modules(
    parts: _Parts, kept: BoolArray, titles: Sequence[str], genes: Sequence[str]
) -> tuple[Module, ...]:
    """In the pathways' order. The largest part of a pathway takes its title, and others a number too."""
    order = np.argsort(parts.part_of_edge, kind="stable")
    counts = np.bincount(parts.part_of_edge)
    edges = [parts.edges[order[start:stop]] for start, stop in pairwise([0, *np.cumsum(counts)])]
    chosen = sorted(np.flatnonzero(kept), key=lambda part: (parts.pathway_of_part[part], -counts[part]))
    names = distinct_titles([titles[parts.pathway_of_part[part]] for part in chosen])
    symbols = np.array(genes, dtype=object)
    return tuple(
        Module(name, tuple(symbols[np.unique(edges[part])]), tuple(zip(*symbols[edges[part].T], strict=True)))
        for name, part in zip(names, chosen, strict=True)
    )
