"""How often planted subnetworks are found: python -m tests.benchmarks.power [COHORTS PER ROW]"""

import sys
from itertools import product

import numpy as np

from prognet.datasets.simulation import simulate_cohorts
from prognet.runtime.parallel import parallel_map, using_threads
from tests.benchmarks.tables import print_table
from tests.benchmarks.trials import trial
from tests.studies import space_for

HAZARD_RATIOS = (1.5, 2.0, 3.0)
EVENTS = (25, 50, 100, 200)
EVENT_SHARE = 0.4


def one_cohort(hazard_ratio, events, seed):
    """The verdict, the held-out C, and the shares of planted subnetworks recovered and significant."""
    patients = (round(events / EVENT_SHARE),)
    simulated = simulate_cohorts(
        patients=patients, event_share=EVENT_SHARE, hazard_ratio=hazard_ratio, planted=2, seed=seed
    )
    space = space_for(simulated.cohorts, repeats=1, seed=seed)
    found = trial(space, space.pool.patients)
    matches = np.array(
        [
            [len(genes & set(true)) >= len(genes | set(true)) / 2 for genes in found.subnetworks]
            for true in simulated.planted
        ]
    )
    significant = matches & (found.p_values <= 0.05)
    return found.prognostic, found.c_index.value, matches.any(axis=1).mean(), significant.any(axis=1).mean()


def row(hazard_ratio, events, cohorts):
    results = parallel_map(lambda seed: one_cohort(hazard_ratio, events, seed), range(100, 100 + cohorts))
    prognostic, c_index, recovered, significant = np.mean(results, axis=0)
    return {
        "Hazard ratio per SD": hazard_ratio,
        "Events": events,
        "Recovered": f"{recovered:.0%}",
        "Recovered with P ≤ 0.05": f"{significant:.0%}",
        "Called prognostic": f"{prognostic:.0%}",
        "Mean held-out C": f"{c_index:.2f}",
    }


if __name__ == "__main__":
    with using_threads(None):
        count = int(sys.argv[1]) if sys.argv[1:] else 20
        print_table([row(ratio, events, count) for ratio, events in product(HAZARD_RATIOS, EVENTS)])
