"""The quick statistics behind a click: survival by risk group, for any subject, population and endpoint."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.cohort.model import Cohort, Outcome
from prognet.cohort.selection import endpoints
from prognet.discovery.pool import pooled_outcome
from prognet.evidence.validation import POOLED
from prognet.signature.groups import GROUP_LABELS, RiskScores, quantile_cuts
from prognet.study.characteristics import characteristics, described_columns
from prognet.study.genes import gene_features, standardised_values
from prognet.study.memo import once_each
from prognet.study.result import StudyResult, SubnetworkResult
from prognet.study.sections import Basis
from prognet.survival.curves import GroupComparison, compare_groups
from prognet.survival.estimate import out_of_fold

SIGNATURE_SUBJECT = "Signature"
POOLED_NAMES = {"training": "All training cohorts", "validation": POOLED}


_endpoints = once_each(endpoints)


@dataclass(frozen=True)
class Population:
    """One cohort, or all those of one role, each with its own baseline hazard."""

    name: str
    role: Literal["training", "validation"]
    cohorts: tuple[Cohort, ...]

    @property
    def patients(self) -> tuple[str, ...]:
        return tuple(patient for cohort in self.cohorts for patient in cohort.patients)

    @property
    def outcome(self) -> Outcome:
        return pooled_outcome(self.cohorts)

    @property
    def clinical(self) -> pd.DataFrame:
        if len(self.cohorts) == 1:
            return self.cohorts[0].clinical
        return pd.concat([cohort.clinical.dropna(axis=1, how="all") for cohort in self.cohorts])

    @property
    def endpoint(self) -> str:
        return " or ".join(dict.fromkeys(cohort.endpoint for cohort in self.cohorts))

    @property
    def endpoints(self) -> tuple[str, ...]:
        """The study's endpoint, then the others that every cohort records."""
        recorded = [_endpoints(cohort) for cohort in self.cohorts]
        shared = [name for name in recorded[0] if all(name in other for other in recorded)]
        return tuple(dict.fromkeys([self.endpoint, *shared]))

    def follow_up(self, endpoint: str) -> tuple[IntArray, Outcome]:
        """The patients who have this endpoint, and their outcomes."""
        if endpoint == self.endpoint:
            return np.arange(len(self.outcome)), self.outcome
        starts = np.cumsum([0, *(len(cohort.patients) for cohort in self.cohorts)])
        rows, outcomes = zip(*(_endpoints(cohort)[endpoint] for cohort in self.cohorts), strict=True)
        strata = np.repeat(np.arange(len(rows)), [len(part) for part in rows])
        time, event = (np.concatenate([getattr(o, name) for o in outcomes]) for name in ("time", "event"))
        return np.concatenate(rows) + starts[strata], Outcome.of(time, event, strata)

    def joined(self, by_cohort: dict[str, RiskScores]) -> RiskScores | None:
        """The cohorts' scores end to end; NaN, and in no group, where a cohort's are absent or all equal."""
        scores = (by_cohort.get(cohort.name) for cohort in self.cohorts)
        found = [part if part and np.ptp(part.values) > 0 else None for part in scores]
        parts = [part or _unscored(len(c.patients)) for part, c in zip(found, self.cohorts, strict=True)]
        return RiskScores.joined(parts) if any(found) else None


def _unscored(patients: int) -> RiskScores:
    return RiskScores(np.full(patients, np.nan), np.full(patients, -1, dtype=np.int8))


@dataclass(frozen=True, eq=False)
class RiskCurves:
    """`groups` indexes `labels` for each of the population's patients, and is -1 for one in no group.

    Only validation cohorts have a log-rank P. Out-of-fold groups share training patients, so held-out curves
    have the verdict's `permutation_p` instead.
    """

    subject: str
    population: str
    endpoint: str
    basis: Basis | None
    comparison: GroupComparison
    labels: tuple[str, ...]
    groups: IntArray
    permutation_p: float | None = None


def populations(result: StudyResult) -> tuple[Population, ...]:
    """Training, then validation; where a role has several cohorts, all of them together come first."""
    found = []
    for cohorts in (result.training, result.validation_cohorts):
        if len(cohorts) > 1:
            found.append(Population(POOLED_NAMES[cohorts[0].role], cohorts[0].role, cohorts))
        found += [Population(cohort.name, cohort.role, (cohort,)) for cohort in cohorts]
    return tuple(found)


def whole_populations(result: StudyResult) -> list[Population]:
    """All the training patients and then, if there are any, all the validation patients."""
    return list({p.role: p for p in reversed(populations(result))}.values())[::-1]


def risk_label(group: str) -> str:
    return f"{group.capitalize()} risk"


def risk_labels(count: int) -> tuple[str, ...]:
    return tuple(map(risk_label, GROUP_LABELS[count]))


def basis_in(population: Population) -> Basis:
    """The basis of whatever was chosen or weighted on all the training patients."""
    return "apparent" if population.role == "training" else "validation"


def signature_scores(
    result: StudyResult, population: Population, *, apparent: bool = False
) -> tuple[RiskScores | None, Basis]:
    """In training cohorts the out-of-fold scores, once there are any, unless the `apparent` are asked for."""
    if population.role == "training" and result.held_out and not apparent:
        return population.joined(result.held_out.scores), "held out"
    return population.joined(result.scores), basis_in(population)


def signature_curves(
    result: StudyResult,
    population: Population,
    *,
    endpoint: str | None = None,
    groups: int | None = None,
    apparent: bool = False,
) -> RiskCurves | None:
    scores, basis = signature_scores(result, population, apparent=apparent)
    if scores is None:
        return None
    count = groups or result.signature.group_count
    curves = _curves(SIGNATURE_SUBJECT, population, endpoint, basis, scores.groups(count), risk_labels(count))
    test = result.verdict.test if result.verdict else None
    as_tested = population.cohorts == result.training and curves.endpoint == population.endpoint
    return (
        replace(curves, permutation_p=test.p_value) if test and basis == "held out" and as_tested else curves
    )


def subnetwork_curves(
    result: StudyResult,
    item: SubnetworkResult,
    population: Population,
    *,
    endpoint: str | None = None,
    groups: int | None = None,
) -> RiskCurves | None:
    if (scores := population.joined(item.scores)) is None:
        return None
    count, basis = groups or result.signature.group_count, basis_in(population)
    return _curves(
        item.subnetwork.name, population, endpoint, basis, scores.groups(count), risk_labels(count)
    )


def gene_curves(
    result: StudyResult,
    gene: str,
    population: Population,
    *,
    layer: str | None = None,
    endpoint: str | None = None,
    groups: int | None = None,
) -> RiskCurves | None:
    """By quantiles within each cohort; without a `layer`, in the most significant one that was measured."""
    features = gene_features(result, [gene]).sort_values("p_value")
    values = standardised_values(population.cohorts, features)
    usable = np.isfinite(values).any(axis=0) & ((features["layer"] == layer).to_numpy() | (layer is None))
    if not usable.any():
        return None
    column, count = int(usable.argmax()), groups or result.signature.group_count
    strata, members = population.outcome.strata, np.full(len(values), -1)
    for stratum in range(len(population.cohorts)):
        if (rows := (strata == stratum) & np.isfinite(values[:, column])).any():
            members[rows] = _quantile_groups(values[rows, column], count)
    labels = tuple(label.capitalize() for label in GROUP_LABELS[count])
    subject = f"{gene} ({features['layer'].iloc[column]})"
    return _curves(subject, population, endpoint, basis_in(population), members, labels)


def _quantile_groups(values: np.ndarray, count: int) -> IntArray:
    groups = RiskScores.cut_at(values, quantile_cuts(values)).groups(count)
    # Where most calls tie at the highest value, every patient would fall at or below the cut.
    return groups if groups.any() else np.where(values == values.max(), count - 1, 0)


def cohort_curves(cohort: Cohort) -> RiskCurves:
    everyone = np.zeros(len(cohort.patients), dtype=np.int64)
    population = Population(cohort.name, cohort.role, (cohort,))
    return _curves("All patients", population, None, None, everyone, ("All patients",))


def _curves(
    subject: str,
    population: Population,
    endpoint: str | None,
    basis: Basis | None,
    groups: IntArray,
    labels: tuple[str, ...],
) -> RiskCurves:
    endpoint = endpoint or population.endpoint
    rows, outcome = population.follow_up(endpoint)
    comparison = compare_groups(groups[rows], labels, outcome, tested=basis == "validation")
    if basis == "held out":
        ratios = tuple(ratio and out_of_fold(ratio) for ratio in comparison.hazard_ratios)
        comparison = replace(comparison, hazard_ratios=ratios)
    return RiskCurves(subject, population.name, endpoint, basis, comparison, labels, groups)


def group_characteristics(population: Population, curves: RiskCurves) -> pd.DataFrame:
    """The clinical variables, as text, with a column for each risk group."""
    clinical = population.clinical
    parts = {label: clinical[curves.groups == group] for group, label in enumerate(curves.labels)}
    names = described_columns(population.cohorts)
    return characteristics({label: part for label, part in parts.items() if len(part)}, names)
