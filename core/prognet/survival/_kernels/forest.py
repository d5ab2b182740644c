"""Survival trees in flat arrays. Patients are in the order of `risk_sets`: backwards in time."""

import math
from typing import NamedTuple

import numpy as np

from prognet.runtime.compiled import kernel

LEAF = -1
CUTS = 10


class Training(NamedTuple):
    """`later_times` counts the distinct event times at or after each patient's, so ties share a value."""

    design: np.ndarray
    event: np.ndarray
    later_times: np.ndarray


class Nodes(NamedTuple):
    """See `Forest`. `first` and `end` delimit a node's patients while its tree grows."""

    column: np.ndarray
    value: np.ndarray
    left: np.ndarray
    first: np.ndarray
    end: np.ndarray


class Splits(NamedTuple):
    """The splits tried at one node: CUTS for each of the leading `columns`, which are shuffled anew."""

    columns: np.ndarray
    cut: np.ndarray
    below: np.ndarray
    excess: np.ndarray
    variance: np.ndarray


@kernel
def _ends_a_tie(data: Training, rows: np.ndarray, i: int) -> bool:
    return (
        i == len(rows) - 1
        or not data.event[rows[i + 1]]
        or data.later_times[rows[i + 1]] != data.later_times[rows[i]]
    )


@kernel
def log_rank_tests(data: Training, rows: np.ndarray, splits: Splits) -> None:
    """Of the patients at or below each cut: the number, observed less expected events, and its variance."""
    columns, cut, below, excess, variance = splits
    for split in range(len(cut)):
        below[split] = excess[split] = variance[split] = 0.0
    tied = 0.0
    for i in range(len(rows)):
        event = 1.0 if data.event[rows[i]] else 0.0
        for candidate in range(len(cut) // CUTS):
            value = data.design[rows[i], columns[candidate]]
            for split in range(np.uint64(candidate * CUTS), np.uint64((candidate + 1) * CUTS)):
                low = 1.0 if value <= cut[split] else 0.0
                below[split] += low
                excess[split] += low * event
        tied += event
        if event and _ends_a_tie(data, rows, i):
            per_patient, spread = 1.0 / (i + 1), tied * (i + 1 - tied) / max(i, 1)
            for split in range(len(cut)):
                share = below[split] * per_patient
                excess[split] -= tied * share
                variance[split] += spread * share * (1.0 - share)
            tied = 0.0


@kernel
def _best_split(
    data: Training, rows: np.ndarray, leaf_size: int, splits: Splits, rng: np.random.Generator
) -> int:
    """Draw splits, and return the index of the best, or -1."""
    columns, cut, below, excess, variance = splits
    for candidate in range(len(cut) // CUTS):
        drawn = candidate + int(rng.random() * (len(columns) - candidate))
        columns[candidate], columns[drawn] = columns[drawn], columns[candidate]
        for split in range(candidate * CUTS, (candidate + 1) * CUTS):
            cut[split] = data.design[rows[int(rng.random() * len(rows))], columns[candidate]]
    log_rank_tests(data, rows, splits)
    best, largest = -1, 0.0
    for split in range(len(cut)):
        if leaf_size <= below[split] <= len(rows) - leaf_size and variance[split] > 1e-9:
            statistic = excess[split] * excess[split] / variance[split]
            if statistic > largest:
                best, largest = split, statistic
    return best


@kernel
def _divide(values: np.ndarray, cut: float, rows: np.ndarray, spare: np.ndarray) -> tuple[int, float]:
    """Put the rows at or below the cut first, both parts in order. Return their count and mid-gap."""
    low = high = 0
    next_value = math.inf
    for row in rows:
        if values[row] <= cut:
            rows[low] = row
            low += 1
        else:
            spare[high] = row
            high += 1
            next_value = min(next_value, values[row])
    for i in range(high):
        rows[low + i] = spare[i]
    middle = 0.5 * (cut + next_value)
    return low, middle if middle < next_value else cut


@kernel
def _mortality(data: Training, rows: np.ndarray) -> float:
    """The Nelson-Aalen cumulative hazard of these patients, summed over all training event times."""
    total = tied = 0.0
    for i in range(len(rows)):
        if data.event[rows[i]]:
            tied += 1.0
            if _ends_a_tie(data, rows, i):
                total += data.later_times[rows[i]] * tied / (i + 1)
                tied = 0.0
    return total


@kernel
def grow_trees(
    data: Training,
    samples: np.ndarray,
    leaf_size: int,
    splits: Splits,
    spare: np.ndarray,
    nodes: Nodes,
    rng: np.random.Generator,
) -> None:
    """Grow a tree on each row of `samples`, which is reordered. `nodes` is trees by nodes."""
    column, value, left, first, end = nodes
    for tree in range(len(samples)):
        first[0], end[0] = 0, samples.shape[1]
        node, count = 0, 1
        while node < count:
            rows = samples[tree, first[node] : end[node]]
            split = _best_split(data, rows, leaf_size, splits, rng) if len(rows) >= 2 * leaf_size else -1
            if split < 0:
                column[tree, node], value[tree, node] = LEAF, _mortality(data, rows)
            else:
                chosen = splits.columns[split // CUTS]
                low, value[tree, node] = _divide(data.design[:, chosen], splits.cut[split], rows, spare)
                column[tree, node], left[tree, node] = chosen, count - node
                first[count], end[count] = first[node], first[node] + low
                first[count + 1], end[count + 1] = first[node] + low, end[node]
                count += 2
            node += 1


@kernel
def drop_down(
    design: np.ndarray, roots: np.ndarray, nodes: tuple[np.ndarray, ...], found: np.ndarray
) -> None:
    """Fill `found` (trees by patients) with the value of the leaf that each patient reaches."""
    column, value, left = nodes
    for tree in range(len(roots)):
        for patient in range(len(design)):
            node = roots[tree]
            while column[node] != LEAF:
                node += left[node] + (design[patient, column[node]] > value[node])
            found[tree, patient] = value[node]
