"""One study's evidence, without the tables and descriptions that a benchmark does not read."""

import sys
from dataclasses import dataclass

import numpy as np

from prognet.evidence.cross_validation import plain_repeat
from prognet.evidence.subnetwork_tests import selection_p_values
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.signature.learning import learn
from prognet.survival.concordance import harrell_c
from prognet.survival.folds import fold_mean
from tests.benchmarks.tables import print_table


@dataclass(frozen=True)
class Trial:
    c_index: object
    subnetworks: list
    p_values: object


def reseeded(settings, seed):
    return settings.model_copy(update={"seed": seed})


def trial(space, patients):
    progress, settings = Progress(), space.settings
    discovery, _ = learn(space, patients, progress)
    repeats = [plain_repeat(space, patients, repeat, progress) for repeat in range(settings.repeats)]
    by_fold = [
        harrell_c(p.signature.values, patients.outcome.take(p.rows)) for folds in repeats for p in folds
    ]
    return Trial(
        c_index=fold_mean(np.array(by_fold), settings.folds),
        subnetworks=[set(space.pool.genes[found.genes]) for found in discovery.candidates],
        p_values=selection_p_values(space, patients, discovery, progress),
    )


def print_parts(*parts):
    """Each part is a function that gives a table's rows. The command line may name some, and their size."""
    by_name = {part.__name__: part for part in parts}
    size = [int(word) for word in sys.argv[1:] if word.isdigit()]
    with using_threads(None):
        for name in [word for word in sys.argv[1:] if not word.isdigit()] or by_name:
            print_table(list(by_name[name](*size)))
