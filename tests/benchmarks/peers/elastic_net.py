"""The cross-validated elastic net, beside the faster of cv.glmnet and scikit-survival's Coxnet."""

import time

import numpy as np
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from prognet.runtime.parallel import using_threads
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds
from tests.benchmarks.peers.r import run_r
from tests.core.model_data import simulate
from tests.core.slow_cox import slow_likelihood

PATIENTS, EVENTS, COHORTS, ALPHA, REPEATS = 95, 15, 10, 0.5, 20
# The peers' paths end at a hundredth of the largest penalty, which spares them their slowest fits.
CV_GLMNET = """
suppressMessages(library(glmnet))
fit <- function(rows) cv.glmnet(
  x[rows, ], survival::Surv(time[rows], event[rows]), family = "cox", alpha = 0.5,
  foldid = folds[rows] + 1, nlambda = 51, lambda.min.ratio = 1e-4^(50 / 99))
cohorts <- split(seq_along(time), cohort)
invisible(fit(cohorts[[1]]))
seconds <- system.time(fits <- lapply(cohorts, fit))[["elapsed"]]
cat(seconds, sapply(fits, function(one) one$index[1] - 1))
"""


def cohort(seed, columns):
    """Every other cohort is pure noise."""
    design, outcome = simulate(seed, PATIENTS, columns, EVENTS, effect=0.8 * (seed % 2))
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    return design, outcome, stratified_folds(outcome, 5, np.random.default_rng(seed))


def time_glmnet(cohorts, fits):
    designs, outcomes, folds = zip(*cohorts, strict=True)
    seconds, *chosen = run_r(
        CV_GLMNET,
        x=np.vstack(designs),
        time=np.concatenate([outcome.time for outcome in outcomes]),
        event=np.concatenate([outcome.event for outcome in outcomes]),
        folds=np.concatenate(folds),
        cohort=np.repeat(np.arange(COHORTS), PATIENTS),
    ).split()
    for fit, step in zip(fits, chosen, strict=True):
        assert fit.deviance[int(step)] - fit.deviance.min() < 1e-3, "cv.glmnet chose another penalty"
    return float(seconds)


def cost(beta, design, outcome, penalty):
    size = ALPHA * np.abs(beta).sum() + (1 - ALPHA) * beta @ beta / 2
    return penalty * size - slow_likelihood((design @ beta)[:, None], np.ones(1), outcome)[0] / PATIENTS


def time_coxnet(cohorts, fits):
    seconds = 0.0
    for (design, outcome, folds), fit in zip(cohorts, fits, strict=True):
        survival = Surv.from_arrays(outcome.event, outcome.time)
        model = CoxnetSurvivalAnalysis(l1_ratio=ALPHA, alphas=fit.penalties[0] * 1e-4 ** (np.arange(51) / 99))
        started = time.perf_counter()
        for left_out in (0, 1, 2, 3, 4, None):
            model.fit(design[folds != left_out], survival[folds != left_out])
        seconds += time.perf_counter() - started
        problem = design, outcome, fit.penalty
        theirs = model.coef_[:, fit.deviance.argmin()]
        assert cost(fit.coefficients, *problem) <= cost(theirs, *problem) + 1e-9, "Coxnet fitted better"
    return seconds


def compare():
    rows = []
    with using_threads(1):
        for columns in (15, 60):
            cohorts = [cohort(seed, columns) for seed in range(COHORTS)]
            fits = [cross_validated_elastic_net(*data, alpha=ALPHA) for data in cohorts]
            started = time.perf_counter()
            for data in cohorts * REPEATS:
                cross_validated_elastic_net(*data, alpha=ALPHA)
            seconds = (time.perf_counter() - started) / REPEATS
            peers = {
                "cv.glmnet, 51 penalties": time_glmnet(cohorts, fits),
                "Coxnet, 6 paths of 51 penalties, unscored": time_coxnet(cohorts, fits),
            }
            peer = min(peers, key=peers.get)
            rows.append(
                {
                    "work": f"Cross-validated elastic net, n = {PATIENTS}, p = {columns}",
                    "peer": peer,
                    "prognet_seconds": seconds / COHORTS,
                    "peer_seconds": peers[peer] / COHORTS,
                    "target": 20,
                }
            )
    return rows
