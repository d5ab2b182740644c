"""Weighing the genes in many shuffles of the omics at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from prognet.arrays import BoolArray, IntArray
from prognet.discovery.heat import SIGNIFICANCE
from prognet.discovery.search import sources, weigh_tests
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.survival.shuffled_screens import Shuffles, screen_shuffles

Result = TypeVar("Result")

# More screens at once are quicker, but each holds a few numbers for every feature.
_SCREENS_AT_ONCE = 50


def on_shuffles(
    work: Callable[[Patients, Weighing], Result],
    space: SearchSpace,
    patients: Patients,
    draws: int,
    parts: Sequence[BoolArray],
    progress: Progress,
) -> list[Result]:
    """`work` on each of the `parts` of the patients in each draw, advancing `progress` each time.

    The weighings serve only to find subnetworks. Genes that no source reads count as not measured.
    """
    stand_ins, no_references = _wanted_stand_ins(space), np.full(space.pool.starts[-1], np.inf)

    def on_some(numbers: range) -> list[Result]:
        shuffled = [patients.shuffled(random_stream(space.settings.seed, "permutation", n)) for n in numbers]
        shuffles = Shuffles(
            np.array([one.rows for one in shuffled]), patients.outcome, patients.covariates, parts
        )
        screens = [
            screen_shuffles(
                layer.values,
                wanted,
                shuffles,
                min_detected=layer.min_detected,
                exact_below=SIGNIFICANCE,
                progress=progress,
            )
            for layer, wanted in zip(space.pool.layers, stand_ins, strict=True)
        ]

        def on_one(screen: int) -> Result:
            draw, part = divmod(screen, len(parts))
            taken, tests = shuffled[draw].take(parts[part]), tuple(layer.tests(screen) for layer in screens)
            return work(taken, weigh_tests(space, taken, tests, no_references))

        return parallel_map(on_one, range(len(shuffles.nulls)), progress)

    step = max(_SCREENS_AT_ONCE // len(parts), 1)
    return [each for first in range(0, draws, step) for each in on_some(range(draws)[first : first + step])]


def _wanted_stand_ins(space: SearchSpace) -> list[IntArray]:
    """The pool's `stand_ins`, with -1 for the features of genes that no source reads."""
    pool = space.pool
    unread = ~np.any([source.reads(space) for source in sources().values()], axis=0)
    wanted = [stand_ins.copy() for stand_ins in pool.stand_ins]
    for stand_ins, by_gene, starts in zip(wanted, pool.by_gene, pool.gene_starts, strict=True):
        stand_ins[by_gene[np.repeat(unread, np.diff(starts))]] = -1
    return wanted
