"""The Cox screen and SIMMS' weights, beside R's `coxph.fit` in a loop."""

import time
import timeit

import numpy as np

from prognet.cohort.model import Outcome
from prognet.survival.screen import screen_features
from prognet.survival.split_fits import fit_edges, fit_nodes
from tests.benchmarks.peers.r import run_r

FEATURES, GENES, PAIRS = 43_000, 2_000, 5_000
SAMPLE = 4_000

# Prints the loop's CPU seconds, and then the two numbers that `one` gives for each fit.
R_LOOP = """
library(survival)
y <- Surv(months, event)
control <- coxph.control()
fit <- function(x) coxph.fit(x, y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
%s
invisible(vapply(1:10, one, numeric(2)))
spent <- system.time(results <- vapply(seq_len(count), one, numeric(2)))
cat(format(c(spent[[1]] + spent[[2]], results), digits = 15))
"""
R_SCREEN = """
reduced <- fit(cbind(age))$loglik[2]
one <- function(j) {
  full <- fit(cbind(age, values[, j]))
  c(full$coefficients[2], pchisq(2 * (full$loglik[2] - reduced), 1, lower.tail = FALSE))
}
"""
R_WEIGHTS = """
one <- function(j) {
  if (j <= ncol(high)) {
    model <- fit(high[, j, drop = FALSE])
  } else {
    both <- high[, pairs[j - ncol(high), ]]
    model <- fit(cbind(both, both[, 1] == both[, 2]))
  }
  last <- length(model$coefficients)
  estimate <- model$coefficients[last]
  c(estimate / log(2), 2 * pnorm(-abs(estimate) / sqrt(model$var[last, last])))
}
"""


def compare():
    return [_screen(119, 19), _screen(1000, 300), _weights(1000, 300)]


def _outcome(rng, patients, events):
    return Outcome.of(np.ceil(rng.exponential(60, patients)), rng.permutation(patients) < events)


def _in_r(one, outcome, **arrays):
    printed = run_r(R_LOOP % one, months=outcome.time, event=outcome.event, **arrays)
    numbers = np.array(printed.split(), dtype=float)
    return float(numbers[0]), numbers[1:].reshape(-1, 2).T


def _row(work, run, peer, peer_seconds):
    seconds = float(np.median(timeit.repeat(run, timer=time.process_time, number=1, repeat=5)))
    return {
        "work": work,
        "peer": peer,
        "prognet_seconds": seconds,
        "peer_seconds": peer_seconds,
        "target": 20,
    }


def _screen(patients, events):
    rng = np.random.default_rng(patients)
    outcome, age = _outcome(rng, patients, events), rng.normal(60, 10, (patients, 1))
    values = rng.standard_normal((patients, FEATURES), dtype=np.float32)

    def run():
        return screen_features(values, np.arange(patients), outcome, age)

    found = run()
    seconds, expected = _in_r(R_SCREEN, outcome, age=age, values=values[:, :SAMPLE], count=SAMPLE)
    ours = np.array([found.coefficient / found.sd[0], found.p_value])
    np.testing.assert_allclose(ours[:, :SAMPLE], expected, rtol=0, atol=1e-6)
    work = f"Age-adjusted Cox screen, {FEATURES:,} features, n = {patients:,}"
    return _row(
        work, run, f"coxph.fit in a loop (scaled from {SAMPLE:,} features)", seconds * FEATURES / SAMPLE
    )


def _weights(patients, events):
    rng = np.random.default_rng(0)
    outcome = _outcome(rng, patients, events)
    levels = rng.integers(0, 2, (GENES, patients), dtype=np.int8)
    pairs = np.array([rng.choice(GENES, 2, replace=False) for _ in range(PAIRS)])

    def run():
        fits = fit_nodes(levels, outcome), fit_edges(levels, pairs, outcome)
        return np.hstack([[fit.log2_hazard_ratio, fit.p_value] for fit in fits])

    seconds, expected = _in_r(R_WEIGHTS, outcome, high=levels.T, pairs=pairs + 1, count=GENES + PAIRS)
    np.testing.assert_allclose(run(), expected, rtol=0, atol=1e-6)
    work = f"SIMMS' weights, {GENES:,} genes and {PAIRS:,} pairs, n = {patients:,}"
    return _row(work, run, "coxph.fit for the same fits", seconds)
