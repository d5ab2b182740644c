"""Kernels over the exchanged-heat graph: its arcs, its strong components and where they grow too large."""

from typing import NamedTuple

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.runtime.compiled import kernel

WORK_ROWS = 7


class Arcs(NamedTuple):
    """Hot genes are numbered from 0. Gene j's arcs are `indptr[j]:indptr[j + 1]` of the other two."""

    indptr: IntArray
    targets: IntArray
    weights: FloatArray


@kernel
def gather_arcs(
    start: IntArray,
    stop: IntArray,
    receivers: IntArray,
    shares: FloatArray,
    heat: FloatArray,
    number_of: IntArray,
    level: float,
    arcs: Arcs,
) -> None:
    """The arcs that carry at least `level`. `number_of` is -1 for a gene of the network that is not hot."""
    indptr, targets, weights = arcs
    count = 0
    for source in range(len(heat)):
        for entry in range(start[source], stop[source]):
            weight = shares[entry] * heat[source]
            if weight < level:  # and so are all that follow
                break
            target = number_of[receivers[entry]]
            # Writing first and counting afterwards avoids a branch that cannot be predicted.
            targets[count] = target
            weights[count] = weight
            count += (target >= 0) & (target != source)
        indptr[source + 1] = count


@kernel
def label_components(arcs: Arcs, level: float, work: IntArray) -> int:
    """Tarjan's algorithm on the arcs of at least `level`; returns the size of the largest component.

    The first two rows of `work` get the `labels` and `sizes`: a component's label is one of its genes, and
    `sizes[label]` is its size.
    """
    indptr, targets, weights = arcs
    labels, sizes = work[0], work[1]
    found, lowest, cursor, path, waiting = 2, 3, 4, 5, 6
    for gene in range(len(labels)):
        labels[gene] = work[found, gene] = -1
        sizes[gene] = 0
    visits = held = largest = 0
    for root in range(len(labels)):
        depth = 0 if work[found, root] < 0 else -1
        work[path, 0] = root
        while depth >= 0:
            gene = work[path, depth]
            if work[found, gene] < 0:
                work[found, gene] = work[lowest, gene] = visits
                work[cursor, gene] = indptr[gene]
                work[waiting, held] = gene
                visits += 1
                held += 1
            arc = work[cursor, gene]
            while arc < indptr[gene + 1]:
                target = targets[arc]
                if weights[arc] >= level and labels[target] < 0:
                    if work[found, target] < 0:
                        break
                    if work[lowest, target] < work[lowest, gene]:
                        work[lowest, gene] = work[lowest, target]
                arc += 1
            if arc < indptr[gene + 1]:
                work[cursor, gene] = arc  # Met again on the way back, when the target's lowest is known.
                depth += 1
                work[path, depth] = targets[arc]
                continue
            depth -= 1
            if work[lowest, gene] == work[found, gene]:
                while labels[gene] < 0:
                    held -= 1
                    labels[work[waiting, held]] = gene
                    sizes[gene] += 1
                if sizes[gene] > largest:
                    largest = sizes[gene]
    return largest


@kernel
def critical_weight(arcs: Arcs, size: int, work: IntArray) -> float:
    """The largest weight at which some component has `size` genes, or 0. Overwrites the arcs.

    Bisects on the weights themselves. Whenever a component is large enough, only its own arcs still matter.
    """
    indptr, targets, weights = arcs
    labels, sizes = work[0], work[1]
    low, high = 0.0, np.inf
    while True:
        undecided = 0
        for arc in range(indptr[len(labels)]):
            undecided += (weights[arc] > low) & (weights[arc] < high)
        if undecided == 0:
            return low
        skip, arc = undecided // 2, -1
        while skip >= 0:
            arc += 1
            skip -= (weights[arc] > low) & (weights[arc] < high)
        level = weights[arc]
        if label_components(arcs, level, work) < size:
            high = level
            continue
        low, count, begin = level, 0, 0
        for gene in range(len(labels)):
            if sizes[labels[gene]] >= size:
                for arc in range(begin, indptr[gene + 1]):
                    if weights[arc] >= level and labels[targets[arc]] == labels[gene]:
                        targets[count] = targets[arc]
                        weights[count] = weights[arc]
                        count += 1
            begin = indptr[gene + 1]
            indptr[gene + 1] = count
