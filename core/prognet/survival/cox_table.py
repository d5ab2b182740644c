"""The table of univariable and multivariable Cox models, with a check of proportional hazards."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import complete_rows, fit_cox, hazard_ratios, moments_by_stratum
from prognet.survival.curves import product_limit
from prognet.survival.estimate import FEWEST_EVENTS, UNKNOWN

_COLUMN_NAMES = {"value": "hazard_ratio", "lower": "lower", "upper": "upper", "p_value": "p"}


def cox_table(
    design: FloatArray, terms: Sequence[str], outcome: Outcome, *, variables: Sequence[str]
) -> pd.DataFrame:
    """One row per column of the design; NaN where a number can't be estimated.

    Columns: `term`; then `univariable_` and `multivariable_` before each of `hazard_ratio`, `lower`,
    `upper`, `p`, `patients` and `events`; then `proportional_hazards_p` of the multivariable model.
    Terms that code one variable share their univariable model, so that each level is compared with the
    reference level. `variables` names each term's variable.
    """
    design = np.asarray(design, dtype=np.float64)
    names = np.array(list(variables))
    alone = together = _model_rows(design, np.arange(len(terms)), outcome)
    if len(set(names)) > 1:
        alone = pd.concat(_model_rows(design, np.flatnonzero(names == name), outcome) for name in set(names))
    table = alone.sort_index().add_prefix("univariable_").join(together.add_prefix("multivariable_"))
    table.insert(0, "term", list(terms))
    table["proportional_hazards_p"] = proportional_hazards_p(design, outcome)
    return table.reset_index(drop=True)


def _model_rows(design: FloatArray, columns: np.ndarray, outcome: Outcome) -> pd.DataFrame:
    design, outcome = complete_rows(design[:, columns], outcome)
    ratios = [asdict(ratio or UNKNOWN) for ratio in hazard_ratios(design, outcome)]
    rows = pd.DataFrame(ratios, index=columns, columns=list(_COLUMN_NAMES), dtype=float)
    return rows.rename(columns=_COLUMN_NAMES).assign(patients=len(outcome), events=outcome.events)


def proportional_hazards_p(design: FloatArray, outcome: Outcome) -> FloatArray:
    """For each column, the P of the score test that its effect changes with time (Grambsch and Therneau).

    Time is on the Kaplan-Meier scale, as in `cox.zph` of R's survival 3. A small P speaks against
    proportional hazards. Only complete rows are used.
    """
    design, outcome = complete_rows(design, outcome)
    p_values = np.full(design.shape[1], np.nan)
    if outcome.events < FEWEST_EVENTS:
        return p_values
    fit = fit_cox(design, outcome)
    testable = fit.finite
    if not testable.any():
        return p_values
    scale = np.where(fit.estimable, design.std(axis=0), 1.0)
    time, survival, _ = product_limit(outcome)
    score, information = np.zeros(testable.sum()), np.zeros((3, testable.sum(), testable.sum()))
    for moments in moments_by_stratum(design / scale, fit.coefficients * scale, outcome):
        elapsed = 1 - survival[np.searchsorted(time[1:], moments.time)]
        score += elapsed @ moments.residual[:, testable]
        information += [moments.information(elapsed**power)[np.ix_(testable, testable)] for power in range(3)]
    fixed, mixed, varying = information
    variance = np.diag(varying - mixed @ np.linalg.pinv(fixed, hermitian=True) @ mixed)
    p_values[testable] = chdtrc(1, score**2 / np.where(variance > 1e-9, variance, np.nan))
    return p_values
