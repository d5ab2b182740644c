"""How closely a score goes with another variable. No outcome enters here."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.signature.groups import RiskScores
from prognet.survival.estimate import UNKNOWN, Z_95, Estimate, ratio_estimate

SPEARMAN, ODDS_RATIO, RANK_VARIANCE = "Spearman’s ρ", "Odds ratio", "Share of rank variance"


def rank_correlations(values: FloatArray) -> FloatArray:
    """Spearman's correlation between the columns, each pair on the rows that have both."""
    return pd.DataFrame(values).corr(method="spearman").to_numpy()


def associate(scores: RiskScores, values: FloatArray, levels: Sequence[str] = ()) -> tuple[str, Estimate]:
    """The measure that suits complete `values`, which are numbers or index `levels`, and its estimate.

    Numbers get Spearman's correlation. Two categories get the odds of the second in high-risk against
    low-risk patients, with Fisher's test. More get the Kruskal-Wallis test.
    """
    from scipy import stats

    present = np.unique(values)
    if levels and len(present) == 2:
        measure = f"{ODDS_RATIO} of {levels[int(present[1])]}, high vs low risk"
    else:
        measure = RANK_VARIANCE if levels else SPEARMAN
    if len(present) < 2 or len(values) < 4 or np.ptp(scores.values) < 1e-12:
        return measure, UNKNOWN
    if measure == SPEARMAN:
        found = stats.spearmanr(scores.values, values)
        rho = float(np.clip(found.statistic, -1 + 1e-12, 1 - 1e-12))
        # Bonett and Wright's (2000) interval.
        margin = Z_95 * math.sqrt((1 + rho**2 / 2) / (len(values) - 3))
        lower, upper = (math.tanh(math.atanh(rho) + shift) for shift in (-margin, margin))
        return measure, Estimate(rho, lower, upper, float(found.pvalue))
    if measure == RANK_VARIANCE:
        found = stats.kruskal(*(scores.values[values == level] for level in present))
        return measure, replace(
            UNKNOWN, value=found.statistic / (len(values) - 1), p_value=float(found.pvalue)
        )
    counts = np.bincount(2 * scores.groups(2) + (values == present[1]), minlength=4)
    ratio = UNKNOWN
    if counts.all():
        ratio = ratio_estimate(float(np.log(counts) @ [1, -1, -1, 1]), math.sqrt((1 / counts).sum()))
    return measure, replace(ratio, p_value=float(stats.fisher_exact(counts.reshape(2, 2)).pvalue))
