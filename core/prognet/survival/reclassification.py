"""A new score against an existing one, on the same patients (Haider 2018, figure 5)."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.estimate import UNKNOWN, Estimate, given_events, normal_estimate
from prognet.survival.prediction import auc_influence, stratified_weights, time_auc


@dataclass(frozen=True)
class ScoreComparison:
    """Positive differences favour the new score. `nri`, the net reclassification index, is the sum of
    `event_nri` (the gain in sensitivity) and `non_event_nri` (the gain in specificity)."""

    patients: int
    new_auc: Estimate = UNKNOWN
    existing_auc: Estimate = UNKNOWN
    auc_difference: Estimate = UNKNOWN
    nri: Estimate = UNKNOWN
    event_nri: Estimate = UNKNOWN
    non_event_nri: Estimate = UNKNOWN


def compare_scores(
    new: FloatArray,
    existing: FloatArray,
    new_high: BoolArray,
    existing_high: BoolArray,
    outcome: Outcome,
    horizon: float,
) -> ScoreComparison:
    """The difference in AUC at the horizon (months), and the two-category NRI (Pencina 2011).

    Only patients with both scores count. Censoring is weighted for, and the paired intervals come from
    each patient's influence, as in DeLong's test.
    """
    both = np.isfinite(new) & np.isfinite(existing)
    new, existing, outcome = new[both], existing[both], outcome.take(both)
    weights = stratified_weights(outcome, horizon)
    if not weights.comparable:
        return ScoreComparison(len(outcome))
    new_auc, new_influence = auc_influence(new, weights, outcome.strata)
    existing_auc, existing_influence = auc_influence(existing, weights, outcome.strata)
    moved_up = new_high[both].astype(np.float64) - existing_high[both]
    event_gain, event_influence = _mean_influence(moved_up, weights.case)
    non_event_gain, non_event_influence = _mean_influence(-moved_up, weights.control)

    def estimate(value: float, influence: FloatArray) -> Estimate:
        return given_events(normal_estimate(value, float(np.linalg.norm(influence))), weights.fewest)

    return ScoreComparison(
        patients=len(outcome),
        new_auc=time_auc(new, outcome, horizon),
        existing_auc=time_auc(existing, outcome, horizon),
        auc_difference=estimate(new_auc - existing_auc, new_influence - existing_influence),
        nri=estimate(event_gain + non_event_gain, event_influence + non_event_influence),
        event_nri=estimate(event_gain, event_influence),
        non_event_nri=estimate(non_event_gain, non_event_influence),
    )


def _mean_influence(values: FloatArray, weight: FloatArray) -> tuple[float, FloatArray]:
    mean = float(np.average(values, weights=weight))
    return mean, weight * (values - mean) / weight.sum()
