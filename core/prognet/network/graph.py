"""An interaction network: simple, undirected and connected, with its genes in alphabetical order."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.files import file_hash, file_on_disk
from prognet.readers.networks import read_network
from prognet.runtime.progress import Progress
from prognet_resources.catalogue import NETWORKS
from prognet_resources.data import network_edges


@dataclass(frozen=True, eq=False)
class Network:
    """The neighbours of gene i are `indices[indptr[i]:indptr[i + 1]]`, ascending; both arrays are int32.

    `notes` is the import summary. `input_hash` is the file's SHA-256, or a built-in network's fingerprint.
    """

    name: str
    genes: tuple[str, ...]
    indptr: IntArray
    indices: IntArray
    notes: tuple[str, ...] = ()
    input_hash: str = ""

    @cached_property
    def degrees(self) -> IntArray:
        return np.diff(self.indptr)

    @property
    def edge_count(self) -> int:
        return len(self.indices) // 2

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the wiring alone."""
        return hashlib.sha256(self.indptr.tobytes() + self.indices.tobytes()).hexdigest()

    @cached_property
    def adjacency(self) -> csr_array:
        ones = np.ones(len(self.indices), dtype=np.bool_)
        return csr_array((ones, self.indices, self.indptr), shape=(len(self.genes), len(self.genes)))

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {gene: position for position, gene in enumerate(self.genes)}

    def positions(self, genes: Iterable[str]) -> IntArray:
        """Each gene's place in `self.genes`, or -1 where the network lacks it."""
        return np.array([self._position_of.get(gene, -1) for gene in genes], dtype=np.int64)

    def require_any(self, genes: Sequence[str], origin: str) -> IntArray:
        """`positions`, refusing genes of which the network has none. `origin` says where they are from."""
        positions = self.positions(genes)
        if not (positions >= 0).any():
            raise InputError(
                f"The network {self.name} has no gene of {origin}. Its genes are such as "
                f"{some(self.genes)}, and the others such as {some(genes)}. "
                "Use a network of the same species, with the same kind of gene id."
            )
        return positions

    def names(self, positions: IntArray) -> tuple[str, ...]:
        return tuple(self.genes[position] for position in positions.tolist())

    def neighbours(self, position: int) -> IntArray:
        return self.indices[self.indptr[position] : self.indptr[position + 1]]

    def edges_among(self, positions: IntArray) -> IntArray:
        """The edges with both ends among these distinct genes, as sorted pairs of positions, (m, 2)."""
        members = np.sort(positions)
        inside = np.zeros(len(self.genes), dtype=np.bool_)
        inside[members] = True
        degrees = self.degrees[members]
        skipped = self.indptr[members] - (np.cumsum(degrees) - degrees)
        first = np.repeat(members, degrees)
        second = self.indices[np.arange(len(first)) + np.repeat(skipped, degrees)]
        kept = inside[second] & (first < second)
        return np.column_stack([first[kept], second[kept]])

    def named_edges(self, edges: IntArray) -> tuple[tuple[str, str], ...]:
        return tuple(zip(self.names(edges[:, 0]), self.names(edges[:, 1]), strict=True))


def load_network(source: str | Path, *, keep_ids: bool = False, progress: Progress | None = None) -> Network:
    """A built-in network by name, or a network file. `keep_ids` leaves a file's gene names as they are."""
    if isinstance(source, str) and source in NETWORKS:
        return _built_in(source)
    path = Path(source)
    if not file_on_disk(path).exists():
        raise InputError(
            f"{path}: there is no such network file. Check the path, or name a built-in network: "
            f"{', '.join(NETWORKS)}."
        )
    found = read_network(path, keep_ids=keep_ids, progress=progress)
    name = Path(path.name.removesuffix(".gz")).stem
    return build_network(name, found.genes, found.edges, notes=found.notes, input_hash=file_hash(path))


@cache
def _built_in(name: str) -> Network:
    return build_network(name, *network_edges(name))


def build_network(
    name: str, genes: Sequence[str], edges: IntArray, *, notes: Sequence[str] = (), input_hash: str = ""
) -> Network:
    """The largest connected part of `edges`, pairs of places in `genes`, without loops or repeats.

    Places that share a name become one gene.
    """
    names, places = np.unique(np.array(genes, dtype=object), return_inverse=True)
    pairs = places.astype(np.int32)[edges]
    proper = pairs[pairs[:, 0] != pairs[:, 1]]
    if not len(proper):
        raise InputError(
            f"{name}: no edge joins two different genes. Give a file with two genes on each line."
        )
    one_way = csr_array((np.ones(len(proper), dtype=np.bool_), proper.T), shape=(len(names), len(names)))
    whole = one_way + one_way.T
    _, parts = connected_components(whole, connection="strong")
    sizes = np.bincount(parts)[parts]
    kept = np.flatnonzero(parts == parts[sizes.argmax()])
    largest = whole[kept][:, kept]
    largest.sort_indices()
    dropped = {
        "self-loops": len(pairs) - len(proper),
        "repeated edges": len(proper) - whole.nnz // 2,
        "genes outside the largest connected part": len(names) - len(kept),
    }
    summary = (
        *notes,
        *(f"Left out {what}: {count:,}." for what, count in dropped.items() if count),
        f"{len(kept):,} genes and {largest.nnz // 2:,} edges.",
    )
    wiring = (name, tuple(names[kept]), largest.indptr.astype(np.int32), largest.indices.astype(np.int32))
    return Network(*wiring, summary, input_hash or Network(*wiring).fingerprint)
