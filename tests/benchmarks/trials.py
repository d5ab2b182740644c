"""One study's evidence, without the tables and descriptions that a benchmark does not read."""

from dataclasses import dataclass, replace

import numpy as np

from prognet.evidence.cross_validation import nested_repeat, plain_repeat
from prognet.evidence.subnetwork_tests import selection_p_values
from prognet.evidence.verdict import added_value_test, passed, prognostic_test
from prognet.runtime.progress import Progress
from prognet.signature.learning import learn
from prognet.survival.concordance import harrell_c
from prognet.survival.folds import fold_mean


@dataclass(frozen=True)
class Trial:
    prognostic: bool
    c_index: object
    subnetworks: list
    p_values: object


def reseeded(space, seed):
    return replace(space, settings=space.settings.model_copy(update={"seed": seed}))


def trial(space, patients):
    progress, settings = Progress(), space.settings
    discovery, _ = learn(space, patients, progress)
    repeats = [plain_repeat(space, patients, repeat, progress) for repeat in range(settings.repeats)]
    by_fold = [
        harrell_c(p.signature.values, patients.outcome.take(p.rows)) for folds in repeats for p in folds
    ]
    return Trial(
        prognostic=passed(prognostic_test(space, patients, repeats[0], progress)),
        c_index=fold_mean(np.array(by_fold), settings.folds),
        subnetworks=[set(space.pool.genes[found.genes]) for found in discovery.candidates],
        p_values=selection_p_values(space, patients, discovery, progress),
    )


def added_value_trial(space, patients):
    """Whether each of the two tests passes. A study runs the second only after the first has."""
    progress = Progress()
    folds = nested_repeat(space, patients, 0, progress, reported=False)
    first = prognostic_test(space, patients, [fold.held_out for fold in folds], progress)
    return passed(first), passed(added_value_test(space, patients, folds, progress))
