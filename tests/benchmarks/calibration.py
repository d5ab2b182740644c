"""How often noise is called real.

python -m tests.benchmarks.calibration [verdict] [added_value] [replication] [subnetworks] [SHUFFLES]
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binomtest

from prognet.cohort.model import Outcome, subset
from prognet.evidence.global_test import Omics, added_value_test, prognostic_test
from prognet.evidence.null_tests import passed
from prognet.evidence.replication import replicate
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from tests.benchmarks.trials import print_parts, reseeded, trial
from tests.studies import real_cohort, run_cohorts, space_for, with_values

COHORTS = {"TNBC": ("age",), "NKI": (), "UNC": ()}
# The tests draw more wherever the answer is in doubt, so starting with fewer only saves time.
QUICK = AnalysisSettings(permutations=999)
SHAPES = {
    "linear": lambda x: x,
    "U-shaped": lambda x: 0.7 * x**2,
    "step": lambda x: 2.0 * (x > 0.33),
}


def rate(hits):
    interval = binomtest(int(sum(hits)), len(hits)).proportion_ci()
    return f"{np.mean(hits):.1%} ({interval.low:.1%} to {interval.high:.1%})"


def shuffled(outcome, rng, blocks=None):
    order = np.arange(len(outcome))
    blocks = outcome.strata if blocks is None else blocks
    for block in np.unique(blocks):
        order[blocks == block] = rng.permutation(order[blocks == block])
    return outcome.take(order)


def tied(outcome):
    """With three distinct times."""
    return replace(outcome, time=np.ceil(3 * outcome.time / outcome.time.max()))


def ten_events(outcome):
    """Follow-up ends at the tenth."""
    return outcome.until(np.sort(outcome.time[outcome.event])[9])


def skewed(cohort):
    return with_values(cohort, lambda values: np.exp(2 * (values - values.mean(axis=0)) / values.std(axis=0)))


def mutated(cohort):
    """Each gene is mutated in the 1% of patients who express it most."""
    values = cohort.layers["mrna"].values
    calls = (values > np.quantile(values, 0.99, axis=0)).astype(np.float32)
    layer = replace(cohort.layers["mrna"], values=calls, kind="mutation", min_detected=0.0)
    return replace(cohort, layers={"mutation": layer})


def same(anything):
    return anything


# What each does to a cohort's features, and to its outcome.
HARD_CASES = {
    "skewed features": (skewed, same),
    "rare mutations": (mutated, same),
    "heavy ties": (same, tied),
    "ten events": (same, ten_events),
}


def passes(test, name, cohort, draw_outcome, count, covariates=()):
    space = space_for([cohort], covariates=covariates)
    omics = Omics.of(space, Progress())

    def once(seed):
        patients = replace(space.pool.patients, outcome=draw_outcome(random_stream(seed, name)))
        return passed(test(omics, patients, reseeded(QUICK, seed), Progress()))

    return parallel_map(once, range(count))


def verdict(count=300):
    cohorts = {name: real_cohort(name) for name in COHORTS}
    for name, (features, outcome) in HARD_CASES.items():
        cohorts[f"NKI, {name}"] = replace(features(cohorts["NKI"]), outcome=outcome(cohorts["NKI"].outcome))
    for name, cohort in cohorts.items():
        hits = passes(prognostic_test, name, cohort, partial(shuffled, cohort.outcome), count)
        yield {"Cohort": name, "Shuffles": count, "Called prognostic": rate(hits)}


def simulated(log_hazard, change, rng):
    """An outcome in which 40% have the event."""
    lifetime, follow_up = rng.exponential(np.exp(-log_hazard)), rng.uniform(24, 144, len(log_hazard))
    lifetime *= np.quantile(follow_up / lifetime, 0.6)
    return change(Outcome.of(np.minimum(lifetime, follow_up), lifetime <= follow_up))


def mirroring(cohort, shape):
    """The cohort with a covariate x, and its log hazard, which 100 genes mirror by 2 SDs per SD."""
    values = cohort.layers["mrna"].values
    leading = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, 0]
    x = 0.9 * leading / leading.std() + 0.44 * random_stream(0, "covariate").standard_normal(len(leading))
    log_hazard = shape(x)
    shift = 2 * values.std(axis=0) * (np.arange(values.shape[1]) < 100)
    mirror = np.outer(log_hazard / log_hazard.std(), shift).astype(np.float32)
    cohort = with_values(cohort, lambda values: values + mirror)
    return replace(cohort, clinical=cohort.clinical.assign(x=x)), log_hazard


def added_value(count=300):
    """This test alone. A study asks it only after a "prognostic" verdict, which can only lower the share."""

    def row(name, cohort, draw_outcome, covariates):
        hits = passes(added_value_test, name, cohort, draw_outcome, count, covariates)
        return {"The omics mirror": name, "Outcomes": count, 'Called "adds"': rate(hits)}

    nki = real_cohort("NKI", ("er", "grade"))
    blocks = nki.clinical.groupby(["er", "grade"], observed=True).ngroup().to_numpy()
    yield row("ER status and grade", nki, partial(shuffled, nki.outcome, blocks=blocks), ("er", "grade"))
    cases = {f"A number, {name}": (nki, shape, same, same) for name, shape in SHAPES.items()}
    cases["A number, step, 60 patients"] = (subset(nki, np.arange(60)), SHAPES["step"], same, same)
    cases |= {f"A number, {name}": (nki, SHAPES["linear"], *changes) for name, changes in HARD_CASES.items()}
    for name, (cohort, shape, features, outcome) in cases.items():
        cohort, log_hazard = mirroring(cohort, shape)
        yield row(name, features(cohort), partial(simulated, log_hazard, outcome), ("x",))


def replication(count=1000):
    """NKI's signature, in validation cohorts whose outcomes are shuffled."""
    others = [replace(real_cohort(name), role="validation") for name in ("Duke", "UNC", "GSE25066")]
    result = run_cohorts([real_cohort("NKI"), *others], permutations=0, repeats=1, further={"analyses": ()})
    everyone, scores = result.validation_cohorts, result.scores
    duke, own = everyone[0], scores["Duke"].values

    def row(name, cohorts, values=own):
        def once(seed):
            rng = random_stream(seed, name)
            null = [replace(cohort, outcome=shuffled(cohort.outcome, rng)) for cohort in cohorts]
            changed = scores | {"Duke": replace(scores["Duke"], values=values)}
            return passed(replicate(null, changed, reseeded(QUICK, seed), Progress()).test)

        hits = parallel_map(once, range(count))
        return {"Validation": name, "Shuffles": count, 'Called "replicates"': rate(hits)}

    yield row("Duke, UNC and GSE25066", everyone)
    yield row("Duke", [duke])
    yield row("Duke, skewed score", [duke], np.exp(2 * own / own.std()))
    yield row("Duke, score of a rare mutation", [duke], 1.0 * (own > np.quantile(own, 0.98)))
    yield row("Duke, heavy ties", [replace(duke, outcome=tied(duke.outcome))])
    yield row("Duke, ten events", [replace(duke, outcome=ten_events(duke.outcome))])


def subnetworks(count=100):
    """The slow part: it redoes the search and the cross-validation for each shuffle."""

    def on_noise(space, seed):
        patients = space.pool.patients
        outcome = shuffled(patients.outcome, random_stream(seed, "calibration"))
        return trial(
            replace(space, settings=reseeded(space.settings, seed)), replace(patients, outcome=outcome)
        )

    trials = {}
    for number, (name, covariates) in enumerate(COHORTS.items()):
        space = space_for([real_cohort(name, covariates)], covariates=covariates)
        trials[name] = parallel_map(partial(on_noise, space), range(number * count, (number + 1) * count))
    trials["**All**"] = [one for part in trials.values() for one in part]
    for name, part in trials.items():
        covers = [t.c_index.lower <= 0.5 <= t.c_index.upper for t in part]
        yield {
            "Cohort": name,
            "Shuffles": len(part),
            "Any subnetwork at P ≤ 0.05": rate([(t.p_values <= 0.05).any() for t in part]),
            "Mean held-out C": f"{np.mean([t.c_index.value for t in part]):.3f}",
            "Interval covers 0.5": f"{np.mean(covers):.0%}",
        }


if __name__ == "__main__":
    print_parts(verdict, added_value, replication, subnetworks)
