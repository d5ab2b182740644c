"""A frozen signature's results in cohorts that had no part in making it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.covariates.suitability import is_outcome
from prognet.cohort.model import Cohort, Outcome, subset
from prognet.discovery.training_pool import pooled_endpoint, pooled_outcome, same_endpoint
from prognet.errors import InputError
from prognet.evidence.adjusting import RECORDED_SHARE, obstacle, own_terms
from prognet.evidence.at_horizon import at_horizon
from prognet.evidence.results import Adjustment, Validation
from prognet.readers.cells import some
from prognet.signature.applying import Applied, absolute_risk
from prognet.signature.groups import GROUP_LABELS, RiskScores
from prognet.signature.model import Signature
from prognet.survival.concordance import concordance_influence, has_pairs
from prognet.survival.cox import hazard_ratios
from prognet.survival.curves import compare_groups
from prognet.survival.estimate import FEWEST_EVENTS, UNKNOWN, Estimate, given_events, share_estimate

POOLED = "All validation cohorts"


@dataclass(frozen=True, eq=False)
class ScoredCohort:
    """`refitted` is `unchanged` itself where the cohort has every feature, or nothing could be refitted.

    `replacements` are the genes that a refitted panel has in place of missing ones.
    """

    cohort: Cohort
    unchanged: Applied
    refitted: Applied
    replacements: tuple[str, ...] = ()

    def take(self, rows: IntArray, reason: str) -> "ScoredCohort":
        if len(rows) == len(self.cohort.patients):
            return self
        unchanged = self.unchanged.take(rows)
        refitted = unchanged if self.refitted is self.unchanged else self.refitted.take(rows)
        cohort = subset(self.cohort, rows, reason=reason)
        note = f"Left out. {reason}: {some(cohort.patient_flow[-1].left_out, 20)}."
        return ScoredCohort(
            replace(cohort, notes=(*cohort.notes, note)), unchanged, refitted, self.replacements
        )

    def scorable(self) -> "ScoredCohort":
        """Without the patients whom scoring would refuse, who join the patient flow."""
        with_values = np.flatnonzero(~self.refitted.sparse)
        covered = self.take(with_values, "Values for under half of the signature’s weight")
        on_scale = np.flatnonzero(~covered.refitted.off_scale)
        kept = covered.take(on_scale, "Not on the scale of the other patients")
        if self.cohort.outcome.events and not kept.cohort.outcome.events:
            raise InputError(
                f"{self.cohort.name}: no patient with an event can be scored. That takes values for at "
                "least half of the signature’s weight, in genes that vary, and the average patient has "
                f"{self.refitted.patient_coverage.mean():.0%}. Check for missing or constant values, or "
                "remove this cohort."
            )
        return kept


def validate(
    signature: Signature, scored: Sequence[ScoredCohort], existing_score: str | None = None
) -> Validation:
    """The results in one cohort or, for several, pooled with a baseline hazard each and each patient once."""
    pooled, listed = len(scored) > 1, sum(len(part.cohort.patients) for part in scored)
    if pooled:
        scored = [p.take(rows, "Counted elsewhere") for p in scored if len(rows := p.cohort.counted_rows)]
    cohorts = [part.cohort for part in scored]
    outcome = pooled_outcome(cohorts)
    scores = RiskScores.joined([part.refitted.score for part in scored])
    standardised = per_sd(scores.values, outcome)
    groups = scores.groups(signature.group_count)
    indicators = groups[:, None] == np.unique(groups)[1:]

    names, clinical_notes = _adjustable(signature, cohorts)
    clinical = own_terms(cohorts, names, outcome)

    def adjusted(columns: FloatArray) -> tuple[Estimate | None, ...]:
        if not clinical.terms:
            return (None,) * columns.shape[1]
        return hazard_ratios(np.hstack([columns, clinical.design]), outcome)[: columns.shape[1]]

    risks = [absolute_risk(signature, part.unchanged, endpoint=part.cohort.endpoint) for part in scored]
    withheld = next((risk.withheld for risk in risks if risk.withheld), "")
    existing = _existing(cohorts, existing_score)
    conflicts = [clause for cohort in cohorts for clause in signature.covariates.conflicts(cohort.clinical)]
    compared = None if conflicts else _against_clinical_model(signature, cohorts, scores.values, outcome)
    comparison, clinical_c, combined_c = compared or (None, None, None)
    validation = Validation(
        name=POOLED if pooled else cohorts[0].name,
        endpoint=pooled_endpoint(cohorts),
        pooled_endpoints=tuple(cohort.endpoint for cohort in cohorts) if pooled else (),
        patients=len(outcome),
        events=outcome.events,
        coverage=float(np.concatenate([part.unchanged.patient_coverage for part in scored]).mean()),
        relative=any(part.refitted.relative for part in scored),
        refitted=any(part.refitted is not part.unchanged for part in scored),
        replacements=tuple(dict.fromkeys(gene for part in scored for gene in part.replacements)),
        c_index=c_estimate(scores.values, outcome),
        unchanged_c_index=c_estimate(np.concatenate([p.unchanged.score.values for p in scored]), outcome),
        groups=compare_groups(groups, GROUP_LABELS[signature.group_count], outcome, tested=True),
        hazard_ratio_per_sd=hazard_ratios(standardised[:, None], outcome)[0],
        adjustment=clinical.adjustment(outcome),
        adjusted_per_sd=adjusted(standardised[:, None])[0],
        adjusted_groups=(None, *adjusted(indicators.astype(np.float64))),
        comparison=comparison,
        clinical_c_index=clinical_c,
        combined_c_index=combined_c,
        cox_table=clinical.cox_table("Signature, per SD", standardised, outcome),
        at_horizon=at_horizon(
            scores,
            outcome,
            signature.horizon,
            existing=existing,
            risk=None if withheld else np.concatenate([risk.values[:, 0] for risk in risks]),
            as_trained=same_endpoint(signature.endpoint, *(cohort.endpoint for cohort in cohorts)),
        ),
        notes=(),
    )
    notes = [*_notes(signature, validation, scored), *clinical_notes]
    notes += [f"The trained clinical model is not applied: {conflict}." for conflict in conflicts]
    if withheld:
        notes.append(f"There is no calibration or absolute risk: {withheld}.")
    if listed > len(outcome):
        notes.append(f"{listed - len(outcome):,} patients who are in several of these cohorts count once.")
    if existing_score and existing is None:
        notes.append(
            f'There is no numeric column "{existing_score}" here, so no existing score was compared.'
        )
    return replace(validation, notes=tuple(notes))


def c_estimate(score: FloatArray, outcome: Outcome) -> Estimate:
    """Harrell's C of a score that was fixed beforehand, with a test against 0.5.

    It is unknown where no two patients can be compared, and has no interval where the score is constant
    or events are few.
    """
    c, influence = concordance_influence(score, outcome)
    if not influence.any():
        return replace(UNKNOWN, value=c) if has_pairs(outcome) else UNKNOWN
    events = outcome.take(np.isfinite(score)).events
    return given_events(share_estimate(c, float(np.linalg.norm(influence)), null=0.5), events)


def per_sd(score: FloatArray, outcome: Outcome) -> FloatArray:
    """The score in SDs of each stratum's own patients."""
    scaled = np.zeros(len(score))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        if np.ptp(score[members]) > 1e-12:
            scaled[members] = (score[members] - score[members].mean()) / score[members].std(ddof=1)
    return scaled


def existing_score_problem(cohorts: Sequence[Cohort], column: str | None) -> str | None:
    for cohort in cohorts:
        if column and is_outcome(cohort, column):
            return (
                f'{cohort.name}: "{column}" is an outcome, so it cannot be the existing score. '
                "Choose a score that was known at the start of follow-up."
            )
    return None


def _adjustable(signature: Signature, cohorts: Sequence[Cohort]) -> tuple[list[str], list[str]]:
    """The covariates to allow for, and notes on the rest. Only cohorts with the same ones are pooled."""
    coding = signature.covariates
    obstacles = [
        {name: cause for name in coding.names if (cause := obstacle(cohort, name))}
        | coding.unit_conflicts(cohort.clinical)
        for cohort in cohorts
    ]
    if any(own.keys() != obstacles[0].keys() for own in obstacles):
        return [], ["The cohorts differ in their usable clinical variables, so no adjusted result is pooled."]
    causes = "; ".join(dict.fromkeys(cause for own in obstacles for cause in own.values()))
    notes = [f"No hazard ratio here allows for {' or '.join(obstacles[0])}: {causes}."] if causes else []
    return [name for name in coding.names if name not in obstacles[0]], notes


def _against_clinical_model(
    signature: Signature, cohorts: Sequence[Cohort], score: FloatArray, outcome: Outcome
) -> tuple[Adjustment, Estimate, Estimate] | None:
    """The trained clinical and combined models' C-indices, where every cohort has all that they need."""
    coding, alone, both = signature.covariates, signature.clinical_risk, signature.combined_risk
    designs = [coding.design(cohort.clinical) for cohort in cohorts]
    complete = [np.isfinite(design).all(axis=1) for design in designs]
    if not (alone and both) or min(map(np.mean, complete)) < RECORDED_SHARE:
        return None
    columns, compared = coding.with_bends(np.vstack(designs)), outcome.take(np.concatenate(complete))
    return (
        Adjustment(coding.names, len(compared), compared.events),
        c_estimate(alone.predictor(score, columns), outcome),
        c_estimate(both.predictor(score, columns), outcome),
    )


def _existing(cohorts: Sequence[Cohort], column: str | None) -> FloatArray | None:
    if problem := existing_score_problem(cohorts, column):
        raise InputError(problem)
    if column is None or any(column not in cohort.clinical for cohort in cohorts):
        return None
    values = pd.concat([cohort.clinical[column].astype(object) for cohort in cohorts])
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64)
    return numbers if np.isfinite(numbers).any() else None


def _notes(signature: Signature, validation: Validation, scored: Sequence[ScoredCohort]) -> Iterator[str]:
    carried = f"The average patient here has values for {validation.coverage:.0%} of the signature’s weight."
    if np.isnan(validation.c_index.value):
        yield "No patient here had an event while another was still followed, so there is no C-index."
    elif validation.refitted:
        yield (
            f"{carried} Its weights were refitted on the training patients from the genes measured here; "
            f"unchanged, it has a C-index of {validation.unchanged_c_index.value:.2f}."
        )
    elif validation.coverage < 0.995:
        yield carried
    if validation.replacements and len(scored) == 1:
        yield f"In place of the missing genes, the panel here has {some(validation.replacements, 50)}."
    if validation.events < FEWEST_EVENTS:
        yield f"With under {FEWEST_EVENTS} events, no interval or P would hold, so none is given."
    if causes := [cause for part in scored for cause in part.refitted.relative.values()]:
        yield f"Scores and risk groups are ranks within the cohort, as {causes[0]}."
    if validation.at_horizon is None:
        yield f"Follow-up or events are too few for results at {signature.horizon:g} months."
