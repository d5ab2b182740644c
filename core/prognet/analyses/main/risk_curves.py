"""The quick statistics behind a click: survival by risk group, for any subject, population and endpoint."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.analyses.main.patients import characteristics, described_columns
from prognet.arrays import IntArray
from prognet.cohort.model import Cohort
from prognet.figures.charts import Basis
from prognet.figures.survival import GroupSurvival, RiskCurves
from prognet.results.gene_lookup import gene_features, standardised_values
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.populations import Population, signature_scores
from prognet.signature.groups import GROUP_LABELS, RANK_LABELS, RiskScores, quantile_cuts
from prognet.survival.curves import compare_groups
from prognet.survival.estimate import out_of_fold

SIGNATURE_SUBJECT = "Signature"


def risk_labels(count: int, *, ranked: bool = False) -> tuple[str, ...]:
    """`ranked` groups were cut among their own cohort's scores, and not where the training patients' were."""
    if ranked:
        return tuple(label.capitalize() for label in RANK_LABELS[count])
    return tuple(f"{label.capitalize()} risk" for label in GROUP_LABELS[count])


def labels_in(result: StudyResult, population: Population, count: int) -> tuple[str, ...]:
    return risk_labels(count, ranked=result.is_ranked(*population.cohorts))


def signature_curves(
    result: StudyResult, population: Population, *, endpoint: str | None = None, groups: int | None = None
) -> RiskCurves | None:
    scores, basis = signature_scores(result, population)
    if scores is None:
        return None
    count = groups or result.signature.group_count
    labels = labels_in(result, population, count)
    curves = _curves(SIGNATURE_SUBJECT, population, basis, scores.groups(count), labels, endpoint)
    as_tested = population.cohorts == result.training and curves.endpoint == population.endpoint
    verdict = result.verdict
    if verdict and verdict.test and verdict.of_held_out_c and basis == "held out" and as_tested:
        return replace(curves, permutation_p=verdict.test.p_value)
    return curves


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
    count = groups or result.signature.group_count
    labels = labels_in(result, population, count)
    return _curves(item.subnetwork.name, population, population.basis, scores.groups(count), labels, endpoint)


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
    cohorts, members = population.cohort_numbers, np.full(len(values), -1)
    for number in range(len(population.cohorts)):
        if (rows := (cohorts == number) & np.isfinite(values[:, column])).any():
            members[rows] = _quantile_groups(values[rows, column], count)
    labels = tuple(label.capitalize() for label in GROUP_LABELS[count])
    subject = f"{gene} ({features['layer'].iloc[column]})"
    return _curves(subject, population, population.basis, members, labels, endpoint)


def _quantile_groups(values: np.ndarray, count: int) -> IntArray:
    groups = RiskScores.cut_at(values, quantile_cuts(values)).groups(count)
    # Where most calls tie at the highest value, every patient would fall at or below the cut.
    return groups if groups.any() else np.where(values == values.max(), count - 1, 0)


def cohort_curves(cohort: Cohort) -> RiskCurves:
    everyone = np.zeros(len(cohort.patients), dtype=np.int64)
    population = Population.of(cohort.name, [cohort])
    return _curves("All patients", population, None, everyone, ("All patients",))


def _curves(
    subject: str,
    population: Population,
    basis: Basis | None,
    groups: IntArray,
    labels: tuple[str, ...],
    endpoint: str | None = None,
) -> RiskCurves:
    found = group_survival(subject, population, basis, groups, labels, endpoint)
    comparison = found.comparison
    if basis == "held out":
        ratios = tuple(ratio and out_of_fold(ratio) for ratio in comparison.hazard_ratios)
        comparison = replace(comparison, hazard_ratios=ratios, log_rank_p=None)
    return RiskCurves(**vars(replace(found, comparison=comparison, labels=labels)), groups=groups)


def group_survival(
    subject: str,
    population: Population,
    basis: Basis | None,
    groups: IntArray,
    labels: tuple[str, ...],
    endpoint: str | None = None,
) -> GroupSurvival:
    """Of groups without an order. `groups` index the `labels`; by default the endpoint is the study's."""
    endpoint = endpoint or population.endpoint
    rows, outcome = population.follow_up(endpoint)
    pooled = [one.endpoint if endpoint == population.endpoint else endpoint for one in population.cohorts]
    return GroupSurvival(
        subject=subject,
        population=population.name,
        endpoint=endpoint,
        basis=basis,
        comparison=compare_groups(groups[rows], labels, outcome, tested=basis != "apparent"),
        pooled_endpoints=tuple(pooled) if len(pooled) > 1 else (),
    )


def group_characteristics(population: Population, curves: RiskCurves) -> pd.DataFrame:
    """The clinical variables, as text, with a column for each risk group."""
    clinical = population.clinical
    parts = {label: clinical[curves.groups == group] for group, label in enumerate(curves.labels)}
    names = described_columns(population.cohorts)
    return characteristics({label: part for label, part in parts.items() if len(part)}, names)
