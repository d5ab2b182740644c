"""Zhang's subnetwork risk score (snRS): a Cox model of the features that the Monte Carlo splits kept."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.covariates import usual_covariates
from prognet.discovery.matching import shared_features
from prognet.discovery.space import SearchSpace
from prognet.errors import InputError
from prognet.evidence.adjusting import obstacle, own_terms
from prognet.evidence.trials import Scores, features_of, standardised_design, weighted_terms
from prognet.evidence.validation import c_estimate, per_sd
from prognet.runtime.progress import Progress
from prognet.signature.learning import Model, plain_model
from prognet.study.explore.curves import risk_labels
from prognet.study.explore.populations import Population, basis_in, populations, whole_populations
from prognet.study.further.monte_carlo import feature_names
from prognet.study.further.results import GroupSurvival, SubnetworkRisk
from prognet.study.further.samples import stage, trial_in
from prognet.study.result import StudyResult
from prognet.study.steps.rebuilding import rebuild
from prognet.study.tables.frames import estimate_columns, stacked
from prognet.survival.cox import fit_cox
from prognet.survival.curves import GroupComparison, compare_groups
from prognet.survival.estimate import Estimate, bare, q_values

SCORE_TERM = "snRS, per SD"
_WITH_CURVES = 2


def risk_scores(result: StudyResult, progress: Progress) -> SubnetworkRisk:
    assert result.further.monte_carlo is not None
    table = result.further.monte_carlo.features
    kept = {str(name): rows for name, rows in table[table["kept"]].groupby("subnetwork", sort=False)}
    if not kept:
        raise InputError("The Monte Carlo splits kept no feature, so there is no risk score.")
    judged = [whole_populations(result)[0], *(p for p in populations(result) if p.role == "validation")]
    performance, cox, curves = [], [], []
    with stage(progress, "risk_scores", len(judged)):
        fitted = rebuild(result, progress)
        space, pool = fitted.space, fitted.space.pool
        features = []
        for rows in kept.values():
            numbers = features_of(fitted.weighing, pool.positions(rows["gene"]))
            features.append(numbers[feature_names(pool, numbers).merge(rows, how="left")["kept"].notna()])
        for population in judged:
            scores = trial_in(fitted, population).scores(partial(_model, space, features, progress))
            measured = np.any([shared_features(pool.layers, c.layers) for c in population.cohorts], axis=0)
            counts = [int(measured[numbers].sum()) for numbers in features]
            outcome, basis = population.outcome, basis_in(population)
            groups = [
                compare_groups(high, risk_labels(2), outcome, tested=basis == "validation")
                for high in scores.high.T
            ]
            performance.append(_performance(list(kept), counts, scores, groups, population))
            if population in whole_populations(result):
                cox.append(_cox_tables(result, list(kept), scores, population, progress))
                curves += [
                    GroupSurvival(name, population.name, population.endpoint, basis, found)
                    for name, found in zip(kept, groups, strict=True)
                    if len(found.curves) > 1
                ][:_WITH_CURVES]
            progress.advance()
        weights = [_coefficients(space, numbers) for numbers in features]
    coefficients = {
        name: feature_names(pool, numbers).assign(weight=weight, ridge=ridge)
        for name, numbers, (weight, ridge) in zip(kept, features, weights, strict=True)
    }
    return SubnetworkRisk(
        stacked("subnetwork", coefficients),
        pd.concat(performance, ignore_index=True),
        pd.concat(cox, ignore_index=True),
        tuple(curves),
    )


def _coefficients(space: SearchSpace, features: IntArray) -> tuple[FloatArray, bool]:
    """Log hazard ratios per SD, and whether a ridge was needed, as the plain model has no finite fit."""
    patients = space.pool.patients
    design = standardised_design(space, patients, features)
    if len(features) < patients.outcome.events and (fit := fit_cox(design, patients.outcome)).converged:
        return fit.coefficients, False
    return fit_cox(design, patients.outcome, ridge=np.ones(len(features))).coefficients, True


def _model(
    space: SearchSpace, features: Sequence[IntArray], progress: Progress, measured: BoolArray | None
) -> Model:
    """Refitted on the training patients from the features that the other cohort has too."""
    shared = [numbers if measured is None else numbers[measured[numbers]] for numbers in features]
    weights = []
    for numbers in shared:
        progress.check()
        weights.append(_coefficients(space, numbers)[0] if len(numbers) else np.empty(0))
    return plain_model(space, space.pool.patients, weighted_terms(shared, weights))


def _performance(
    names: list[str], counts: list[int], scores: Scores, groups: list[GroupComparison], population: Population
) -> pd.DataFrame:
    def c_index(score: FloatArray) -> Estimate:
        estimate = c_estimate(score, population.outcome)
        return bare(estimate) if population.role == "training" else estimate

    table = pd.DataFrame(
        {"subnetwork": name, "cohort": population.name, "basis": basis_in(population), "features": count}
        | estimate_columns("c_index", c_index(score) if count else None)
        | estimate_columns("hazard_ratio", found.hazard_ratios[-1])
        | {"log_rank_p": np.nan if found.log_rank_p is None else found.log_rank_p}
        for name, count, score, found in zip(names, counts, scores.subnetworks.T, groups, strict=True)
    )
    return table.assign(q_value=q_values(table["log_rank_p"].to_numpy()))


def _cox_tables(
    result: StudyResult, names: list[str], scores: Scores, population: Population, progress: Progress
) -> pd.DataFrame:
    settings, outcome = result.settings.analysis, population.outcome
    usual = usual_covariates(whole_populations(result)[0].clinical)
    factors = settings.further.cox_columns or (*settings.covariates, *usual)
    usable = [
        name for name in dict.fromkeys(factors) if not any(obstacle(c, name) for c in population.cohorts)
    ]
    clinical = own_terms(population.cohorts, usable, outcome)
    by_name = {}
    for name, score in zip(names, scores.subnetworks.T, strict=True):
        progress.check()
        if (scaled := per_sd(score, outcome)).any():
            table = clinical.cox_table(SCORE_TERM, scaled, outcome)
            if population.role == "training":
                # The score was fitted to these outcomes, which spoils inference in every model with it.
                for part in ("lower", "upper", "p"):
                    table.loc[0, f"univariable_{part}"] = table[f"multivariable_{part}"] = np.nan
            table.insert(0, "basis", basis_in(population))
            table.insert(0, "cohort", population.name)
            by_name[name] = table
    return stacked("subnetwork", by_name)
