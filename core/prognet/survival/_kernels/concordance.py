"""Concordant and discordant pairs, counted in a Fenwick tree. Patients are in the order of `risk_sets`."""

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM


@kernel
def _insert(tree: np.ndarray, rank: int) -> None:
    """Add a rank to a Fenwick tree, whose unused cell 0 keeps the total. Rank 0 stands for no score."""
    tree[0] += rank > 0
    while 0 < rank < len(tree):
        tree[rank] += 1
        rank += rank & -rank


@kernel
def _lower_less_higher(tree: np.ndarray, rank: int) -> int:
    balance = -tree[0]
    for node in (rank - 1, rank):
        while node > 0:
            balance += tree[node]
            node -= node & -node
    return balance


@kernel
def count_pairs(
    scores: np.ndarray,
    ascending: np.ndarray,
    steps: np.ndarray,
    both_ends: bool,
    rank: np.ndarray,
    tree: np.ndarray,
    counts: np.ndarray,
) -> None:
    for column in range(len(scores)):
        current, last = 0, np.nan
        for i in ascending[column]:
            current += scores[column, i] != last
            last = scores[column, i]
            rank[i] = current if last == last else 0
        for s in range(len(steps)):
            if steps[s, OPENS_STRATUM]:
                tree[:] = 0
            for i in range(steps[s, ENTRY], steps[s, FIRST_EVENT]):
                _insert(tree, rank[i])
            for i in range(steps[s, FIRST_EVENT], steps[s, END]):
                if rank[i]:
                    counts[0, column, i] = _lower_less_higher(tree, rank[i])
                    counts[1, column, i] = tree[0]
            for i in range(steps[s, FIRST_EVENT], steps[s, END]):
                _insert(tree, rank[i])
        if not both_ends:
            continue
        # Forwards in time, with the earlier events in the tree.
        for s in range(len(steps) - 1, -1, -1):
            if s == len(steps) - 1 or steps[s + 1, OPENS_STRATUM]:
                tree[:] = 0
            for i in range(steps[s, END] - 1, steps[s, ENTRY] - 1, -1):
                if rank[i]:
                    counts[0, column, i] -= _lower_less_higher(tree, rank[i])
                    counts[1, column, i] += tree[0]
                if i == steps[s, FIRST_EVENT]:
                    for tied in range(i, steps[s, END]):
                        _insert(tree, rank[tied])
