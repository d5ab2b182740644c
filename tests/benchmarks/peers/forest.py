"""The random survival forest, beside scikit-survival's."""

import time

import numpy as np
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

from prognet.runtime.parallel import using_threads
from prognet.survival.concordance import harrell_c
from prognet.survival.forest import grow_forest
from tests.core.model_data import simulate

PATIENTS, COLUMNS, TREES, PEER_TREES = 1000, 50, 1000, 200


def compare():
    design, outcome = simulate(0, 3 * PATIENTS, COLUMNS, PATIENTS)
    training = np.arange(len(design)) < PATIENTS
    data = design[training], outcome.take(training)
    peer = RandomSurvivalForest(
        PEER_TREES, min_samples_leaf=15, max_samples=0.66, low_memory=True, random_state=0
    )
    with using_threads(1):
        grow_forest(*data, trees=1, seed=0)
        started = time.perf_counter()
        forest = grow_forest(*data, trees=TREES, seed=0)
        halfway = time.perf_counter()
        peer.fit(data[0], Surv.from_arrays(data[1].event, data[1].time))
        ended = time.perf_counter()
    ours, theirs = (
        harrell_c(predict(design[~training]), outcome.take(~training))
        for predict in (forest.mortality, peer.predict)
    )
    assert ours > theirs - 0.01, f"Held-out C is {ours:.3f}, against scikit-survival's {theirs:.3f}"
    return [
        {
            "work": f"Survival forest, {TREES:,} trees, n = {PATIENTS:,}, p = {COLUMNS}",
            "peer": f"scikit-survival, which tries every cut (extrapolated from {PEER_TREES} trees)",
            "prognet_seconds": halfway - started,
            "peer_seconds": (ended - halfway) * TREES / PEER_TREES,
            "target": 20,
        }
    ]
