"""How often noise is called real: python -m tests.benchmarks.calibration [SHUFFLES PER COHORT]"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

from prognet.runtime.parallel import parallel_map, random_stream, using_threads
from tests.benchmarks.tables import print_table
from tests.benchmarks.trials import added_value_trial, reseeded, trial
from tests.studies import real_cohort, space_for

COHORTS = {"TNBC": ("age",), "NKI": (), "UNC": ()}


def shuffled_outcomes(patients, seed, blocks=None):
    rng, order = random_stream(seed, "calibration"), np.arange(len(patients))
    blocks = np.zeros(len(order)) if blocks is None else blocks
    for block in np.unique(blocks):
        order[blocks == block] = rng.permutation(order[blocks == block])
    return replace(patients, outcome=patients.outcome.take(order))


def rate(hits):
    interval = binomtest(int(sum(hits)), len(hits)).proportion_ci()
    return f"{np.mean(hits):.1%} ({interval.low:.1%} to {interval.high:.1%})"


def summary(name, trials):
    return {
        "Cohort": name,
        "Shuffles": len(trials),
        "Called prognostic": rate([t.prognostic for t in trials]),
        "Any subnetwork at P ≤ 0.05": rate([(t.p_values <= 0.05).any() for t in trials]),
        "Mean held-out C": f"{np.mean([t.c_index.value for t in trials]):.3f}",
        "Interval covers 0.5": f"{np.mean([t.c_index.lower <= 0.5 <= t.c_index.upper for t in trials]):.0%}",
    }


def on_noise(name, seeds):
    space = space_for([real_cohort(name, COHORTS[name])], covariates=COHORTS[name])
    return parallel_map(
        lambda seed: trial(reseeded(space, seed), shuffled_outcomes(space.pool.patients, seed)), seeds
    )


def within_er_and_grade(seeds):
    cohort = real_cohort("NKI", ("er", "grade"))
    space = space_for([cohort], covariates=("er", "grade"))
    blocks = cohort.clinical.groupby(["er", "grade"], observed=True).ngroup().to_numpy()
    tests = parallel_map(
        lambda seed: added_value_trial(
            reseeded(space, seed), shuffled_outcomes(space.pool.patients, seed, blocks)
        ),
        seeds,
    )
    return {
        "Shuffles": len(tests),
        "Called prognostic": rate([first for first, _ in tests]),
        'Called "adds"': rate([first and second for first, second in tests]),
        "Second test alone at P ≤ 0.05": rate([second for _, second in tests]),
    }


def main(shuffles):
    trials = {name: on_noise(name, range(n * shuffles, (n + 1) * shuffles)) for n, name in enumerate(COHORTS)}
    trials["**All**"] = [one for part in trials.values() for one in part]
    print_table([summary(name, part) for name, part in trials.items()])
    print_table([within_er_and_grade(range(2 * shuffles))])


if __name__ == "__main__":
    with using_threads(None):
        main(int(sys.argv[1]) if sys.argv[1:] else 100)
