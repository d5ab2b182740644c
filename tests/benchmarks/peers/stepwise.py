"""Stepwise Cox models, beside R's `step`."""

import time

import numpy as np

from prognet.runtime.parallel import using_threads
from prognet.survival.stepwise import stepwise
from tests.benchmarks.peers.r import run_r
from tests.core.model_data import simulate

PATIENTS, COLUMNS, EVENTS = 1000, 50, 320
STEP = """
library(survival)
scores <- data.frame(x)
y <- Surv(as.vector(time), as.vector(event))
everything <- reformulate(names(scores), "y")
first <- if ("{direction}" == "forward") y ~ 1 else everything
seconds <- system.time(
  fit <- step(coxph(first, scores), list(upper = everything), direction = "{direction}", trace = 0)
)[["elapsed"]]
beta <- coef(fit)[names(scores)]
cat(seconds, format(ifelse(is.na(beta), 0, beta), digits = 12))
"""


def compare():
    design, outcome = simulate(0, PATIENTS, COLUMNS, EVENTS, effect=0.3)
    rows = []
    for direction in ("forward", "backward"):
        with using_threads(1):
            stepwise(design[:, :3], outcome, direction=direction)
            started = time.perf_counter()
            fit = stepwise(design, outcome, direction=direction)
            seconds = time.perf_counter() - started
        printed = run_r(STEP.format(direction=direction), x=design, time=outcome.time, event=outcome.event)
        peer_seconds, *coefficients = map(float, printed.split())
        np.testing.assert_allclose(fit.coefficients, coefficients, atol=1e-6)
        rows.append(
            {
                "work": f"Stepwise Cox, {direction}, n = {PATIENTS:,}, p = {COLUMNS}",
                "peer": "R's step on coxph",
                "prognet_seconds": seconds,
                "peer_seconds": peer_seconds,
                "target": 20,
            }
        )
    return rows
