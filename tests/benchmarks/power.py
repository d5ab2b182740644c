"""How often planted signal is found: python -m tests.benchmarks.power [verdict] [subnetworks] [COHORTS]"""

from functools import partial
from itertools import product

import numpy as np

from prognet.datasets.simulation import simulate_cohorts
from prognet.evidence.global_test import Omics, prognostic_test
from prognet.evidence.null_tests import passed
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from tests.benchmarks.trials import print_parts, trial
from tests.studies import space_for

HAZARD_RATIOS = (1.5, 2.0, 3.0)
EVENTS = (25, 50, 100, 200)
EVENT_SHARE = 0.4


def means(measure, cohorts):
    """The start of each row, and the mean of `measure(space, planted)` over its simulated cohorts."""

    def one_cohort(hazard_ratio, events, seed):
        patients = (round(events / EVENT_SHARE),)
        simulated = simulate_cohorts(
            patients=patients, event_share=EVENT_SHARE, hazard_ratio=hazard_ratio, planted=2, seed=seed
        )
        return measure(space_for(simulated.cohorts, repeats=1, seed=seed), simulated.planted)

    for hazard_ratio, events in product(HAZARD_RATIOS, EVENTS):
        results = parallel_map(partial(one_cohort, hazard_ratio, events), range(100, 100 + cohorts))
        yield {"Hazard ratio per SD": hazard_ratio, "Events": events}, np.mean(results, axis=0)


def verdict(cohorts=20):
    def prognostic(space, _):
        omics = Omics.of(space, Progress())
        return passed(prognostic_test(omics, space.pool.patients, space.settings, Progress()))

    for row, share in means(prognostic, cohorts):
        yield row | {"Called prognostic": f"{share:.0%}"}


def subnetworks(cohorts=20):
    def recovery(space, planted):
        found = trial(space, space.pool.patients)
        matches = np.array(
            [
                [len(genes & set(true)) >= len(genes | set(true)) / 2 for genes in found.subnetworks]
                for true in planted
            ]
        )
        significant = matches & (found.p_values <= 0.05)
        return matches.any(axis=1).mean(), significant.any(axis=1).mean(), found.c_index.value

    for row, (recovered, significant, c_index) in means(recovery, cohorts):
        yield row | {
            "Recovered": f"{recovered:.0%}",
            "Recovered with P ≤ 0.05": f"{significant:.0%}",
            "Mean held-out C": f"{c_index:.2f}",
        }


if __name__ == "__main__":
    print_parts(verdict, subnetworks)
