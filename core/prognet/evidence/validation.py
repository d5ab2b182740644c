"""A frozen signature's results in cohorts that had no part in making it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.pool import pooled_endpoint, pooled_outcome
from prognet.evidence.at_horizon import at_horizon
from prognet.evidence.results import Validation
from prognet.signature.applying import Applied
from prognet.signature.groups import GROUP_LABELS, RiskScores
from prognet.signature.model import Signature
from prognet.signature.risk import RiskModel
from prognet.survival.concordance import concordance_influence, has_pairs
from prognet.survival.cox_table import cox_table
from prognet.survival.curves import compare_groups
from prognet.survival.estimate import UNKNOWN, Estimate, share_estimate
from prognet.survival.hazard_ratios import hazard_ratios

POOLED = "All validation cohorts"
# A covariate that fewer patients have would make the adjusted model one of another cohort.
RECORDED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class ScoredCohort:
    """`refitted` is `unchanged` itself where the cohort has every feature, or nothing could be refitted."""

    cohort: Cohort
    unchanged: Applied
    refitted: Applied


def c_estimate(score: FloatArray, outcome: Outcome) -> Estimate:
    """Harrell's C of a score that was fixed beforehand, with a test against 0.5.

    It is unknown where no two patients can be compared, and has no interval where the score is constant.
    """
    c, influence = concordance_influence(score, outcome)
    if not influence.any():
        return replace(UNKNOWN, value=c) if has_pairs(outcome) else UNKNOWN
    return share_estimate(c, float(np.linalg.norm(influence)), null=0.5)


def per_sd(score: FloatArray, outcome: Outcome) -> FloatArray:
    """The score in SDs of each stratum's own patients."""
    scaled = np.zeros(len(score))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        if np.ptp(score[members]) > 1e-12:
            scaled[members] = (score[members] - score[members].mean()) / score[members].std(ddof=1)
    return scaled


def validate(
    signature: Signature, scored: Sequence[ScoredCohort], existing_score: str | None = None
) -> Validation:
    """The results in one cohort or, for several, pooled with a baseline hazard each."""
    cohorts = [part.cohort for part in scored]
    outcome = pooled_outcome(cohorts)
    scores = RiskScores.joined([part.refitted.score for part in scored])
    standardised = per_sd(scores.values, outcome)
    groups = scores.groups(signature.group_count)
    endpoints = {cohort.endpoint for cohort in cohorts}

    design = np.vstack([signature.covariates.design(cohort.clinical) for cohort in cohorts])
    recorded = np.isfinite(design).mean(axis=0) >= RECORDED_SHARE
    covariates = design[:, recorded]
    terms = [term for term, kept in zip(signature.covariates.terms, recorded, strict=True) if kept]
    present = np.unique(groups)
    adjusted_per_sd = None
    adjusted_groups: tuple[Estimate | None, ...] = (None,) * (len(present) - 1)
    if terms:
        adjusted_per_sd = hazard_ratios(np.column_stack([standardised, covariates]), outcome)[0]
        indicators = groups[:, None] == present[1:]
        adjusted_groups = hazard_ratios(np.column_stack([indicators, covariates]), outcome)[
            : len(present) - 1
        ]

    def model_c(model: RiskModel | None) -> Estimate | None:
        return (
            c_estimate(model.predictor(scores.values, design), outcome) if model and recorded.all() else None
        )

    existing = _existing(cohorts, existing_score)
    same_endpoint = endpoints == {signature.endpoint}
    validation = Validation(
        name=cohorts[0].name if len(cohorts) == 1 else POOLED,
        endpoint=pooled_endpoint(cohorts),
        patients=len(outcome),
        events=outcome.events,
        coverage=float(np.array([part.unchanged.coverage for part in scored])[outcome.strata].mean()),
        relative=any(part.refitted.relative for part in scored),
        c_index=c_estimate(scores.values, outcome),
        unchanged_c_index=c_estimate(np.concatenate([p.unchanged.score.values for p in scored]), outcome),
        groups=compare_groups(groups, GROUP_LABELS[signature.group_count], outcome, tested=True),
        hazard_ratio_per_sd=hazard_ratios(standardised[:, None], outcome)[0],
        adjusted_per_sd=adjusted_per_sd,
        adjusted_groups=(None, *adjusted_groups),
        clinical_c_index=model_c(signature.clinical_risk),
        combined_c_index=model_c(signature.combined_risk),
        cox_table=cox_table(
            np.column_stack([standardised, covariates]), ["Signature, per SD", *terms], outcome
        ),
        at_horizon=at_horizon(signature, scores, outcome, existing, same_endpoint)
        if len(endpoints) == 1
        else None,
        notes=(),
    )
    lacking = [name for name in signature.covariates.names if not any(_codes(term, name) for term in terms)]
    notes = list(_notes(signature, validation, scored, lacking))
    if existing_score and existing is None:
        notes.append(
            f'There is no numeric column "{existing_score}" here, so no existing score was compared.'
        )
    return replace(validation, notes=tuple(notes))


def _codes(term: str, covariate: str) -> bool:
    return term == covariate or term.startswith(f"{covariate}: ")


def _existing(cohorts: Sequence[Cohort], column: str | None) -> FloatArray | None:
    if column is None or any(column not in cohort.clinical for cohort in cohorts):
        return None
    values = pd.concat([cohort.clinical[column].astype(object) for cohort in cohorts])
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64)
    return numbers if np.isfinite(numbers).any() else None


def _notes(
    signature: Signature, validation: Validation, scored: Sequence[ScoredCohort], lacking: Sequence[str]
) -> Iterator[str]:
    carried = f"The genes measured here carry {validation.coverage:.0%} of the signature's weight."
    if np.isnan(validation.c_index.value):
        yield "No patient here had an event while another was still followed, so there is no C-index."
    elif any(part.refitted is not part.unchanged for part in scored):
        yield (
            f"{carried} Its weights were refitted on the training patients from those genes alone; "
            f"unchanged, it has a C-index of {validation.unchanged_c_index.value:.2f}."
        )
    elif validation.coverage < 0.995:
        yield carried
    if validation.relative:
        yield (
            "These data are on another scale than the training data, so each cohort was standardised on its "
            "own, and its risk groups are relative to that cohort."
        )
    if validation.endpoint != signature.endpoint:
        yield (
            f"The signature was trained on {signature.endpoint}, and the endpoint here is "
            f"{validation.endpoint}, so there is no calibration or absolute risk."
        )
    elif validation.at_horizon is None:
        yield f"Follow-up or events are too few for results at {signature.horizon:g} months."
    if lacking:
        yield f"Most of these patients lack {', '.join(lacking)}, so no result allows for that."
