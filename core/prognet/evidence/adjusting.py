"""The clinical terms that a Cox model of a score can allow for in given patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prognet.arrays import FloatArray
from prognet.cohort.covariates.coding import CovariateCoding, code_covariates, is_category
from prognet.cohort.covariates.suitability import MAX_CATEGORIES, repeats_outcome
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.heat import SIGNIFICANCE
from prognet.evidence.results import Adjustment
from prognet.survival.cox import complete_rows, fit_cox
from prognet.survival.cox_table import cox_table
from prognet.survival.estimate import FEWEST_EVENTS

# A covariate that fewer patients have would make the adjusted model one of another cohort.
RECORDED_SHARE = 0.5
_ESTIMATES = ("_hazard_ratio", "_lower", "_upper", "_p")


@dataclass(frozen=True, eq=False)
class ClinicalTerms:
    """`design` is patients by `terms`, and `variables` names the covariate behind each term.

    A `curved` covariate has several columns under one term.
    """

    design: FloatArray
    terms: tuple[str, ...]
    variables: tuple[str, ...]
    curved: tuple[str, ...]

    def adjustment(self, outcome: Outcome) -> Adjustment | None:
        _, complete = complete_rows(self.design, outcome)
        names = tuple(dict.fromkeys(self.variables))
        return Adjustment(names, len(complete), complete.events) if names else None

    def cox_table(self, term: str, score: FloatArray, outcome: Outcome) -> pd.DataFrame:
        design = np.column_stack([score, self.design])
        table = cox_table(design, [term, *self.terms], outcome, variables=["", *self.variables])
        # A curve has no one hazard ratio, and those of its pieces would be misread.
        curved = np.isin(["", *self.variables], self.curved)
        table.loc[curved, table.columns.str.endswith(_ESTIMATES)] = np.nan
        return table.drop_duplicates("term", ignore_index=True)


def obstacle(cohort: Cohort, name: str) -> str:
    """A clause that says why nothing can be adjusted for this column in this cohort, or "" if it can."""
    column = cohort.clinical.get(name)
    if column is None or not column.count():
        return f"{name} is not recorded"
    if column.notna().mean() < RECORDED_SHARE:
        return f"most patients lack {name}"
    if not _varies(column, cohort.outcome):
        return f"{name} is the same for all patients{' of a batch' * (column.nunique() > 1)}"
    if is_category([column]) and column.nunique() > MAX_CATEGORIES:
        return f"{name} has over {MAX_CATEGORIES} categories"
    return f"{name} is the outcome again" * repeats_outcome(column, cohort.outcome)


def own_terms(cohorts: Sequence[Cohort], names: Sequence[str], outcome: Outcome) -> ClinicalTerms:
    """Coded among the patients who have them all, so that every category and reference named is there."""
    table = pd.concat([cohort.clinical[list(names)].astype(object) for cohort in cohorts], ignore_index=True)
    complete = table.notna().all(axis=1).to_numpy()
    varying = [name for name in names if _varies(table.loc[complete, name], outcome.take(complete))]
    coding = code_covariates([table[complete].infer_objects()], varying)
    return with_needed_bends(coding, coding.design(table), outcome)


def with_needed_bends(coding: CovariateCoding, design: FloatArray, outcome: Outcome) -> ClinicalTerms:
    """A number gets its bends where a straight line does not fit, or a score could pass for their shape."""
    bends = {
        name: known.bends(design[:, coding.variables.index(name)]) for name, known in coding.ranges.items()
    }
    bends = {name: columns for name, columns in bends.items() if _fit_better(design, columns, outcome)}
    added = tuple(name for name, columns in bends.items() for _ in columns.T)
    terms = tuple(f"{term}, as a curve" if term in bends else term for term in (*coding.terms, *added))
    variables = (*coding.variables, *added)
    return ClinicalTerms(np.hstack([design, *bends.values()]), terms, variables, tuple(bends))


def _fit_better(design: FloatArray, bends: FloatArray, outcome: Outcome) -> bool:
    both, outcome = complete_rows(np.hstack([design, bends]), outcome)
    if not bends.size or outcome.events < FEWEST_EVENTS * bends.shape[1]:
        return False
    straight, bent = fit_cox(both[:, : design.shape[1]], outcome), fit_cox(both, outcome)
    gain = max(bent.log_likelihood - straight.log_likelihood, 0.0)
    return bool(chdtrc(bends.shape[1], 2 * gain) < SIGNIFICANCE)


def _varies(column: pd.Series, outcome: Outcome) -> bool:
    """Within a stratum, as only that can be estimated."""
    return bool((column.groupby(outcome.strata).nunique() > 1).any())
