"""Cox's likelihood straight from its definition, and the data that the kernels' tests share."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.cohort.model import Outcome

R_VALUES = Path(__file__).parent / "data" / "survival"


def r_cohort(name):
    table = pd.read_csv(R_VALUES / f"{name}.tsv", sep="\t")
    return table, Outcome.of(table.time, table.status)


def r_models(name):
    return json.loads((R_VALUES / "models.json").read_text())[name]


def random_outcome(rng, patients, *, strata=1, events=0.6):
    """With many ties, and times of 0."""
    time = rng.integers(0, patients // 2 + 1, patients)
    return Outcome.of(time, rng.random(patients) < events, rng.integers(0, strata, patients))


def slow_likelihood(design, coefficients, outcome):
    """Efron's log partial likelihood, its gradient and its information."""
    predictor = design @ coefficients
    total, gradient, information = 0.0, np.zeros(design.shape[1]), np.zeros((design.shape[1],) * 2)
    for stratum, time in set(zip(outcome.strata[outcome.event], outcome.time[outcome.event], strict=True)):
        at_risk = (outcome.strata == stratum) & (outcome.time >= time)
        tied = at_risk & outcome.event & (outcome.time == time)
        for gone, patient in enumerate(np.flatnonzero(tied)):
            weight = np.exp(predictor) * (at_risk - tied * gone / tied.sum())
            centred = design - weight @ design / weight.sum()
            total += predictor[patient] - np.log(weight.sum())
            gradient += centred[patient]
            information += (centred.T * weight) @ centred / weight.sum()
    return total, gradient, information
