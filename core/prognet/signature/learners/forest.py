"""A random survival forest (Haider 2018), whose score is its ensemble mortality."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.signature.learner import Fit, Learner, Parameters, Training
from prognet.survival.forest import Forest, grow_forest

_ISHWARAN = "Ishwaran H, et al. Random survival forests. Ann Appl Stat 2:841 (2008)"


def _fit(training: Training) -> Fit:
    scores, seed = training.scores, training.settings.seed
    forest = grow_forest(scores, training.outcome, seed=seed, progress=training.progress)
    # Trees all but memorise their own patients, whose scores would spread far wider than new ones.
    return Fit(parameters=vars(forest), unseen=forest.out_of_bag_mortality(scores, seed=seed))


def _score(trees: Parameters, scores: FloatArray) -> FloatArray:
    roots, column, left = (np.asarray(trees[name], np.int64) for name in ("roots", "column", "left"))
    return Forest(roots, column, np.asarray(trees["value"], np.float64), left).mortality(scores)


LEARNERS = (Learner("forest", _fit, lambda cite: f"a random survival forest {cite(_ISHWARAN)}", _score),)
