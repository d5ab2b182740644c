"""Zhang's subnetwork risk score (snRS): a Cox model of the features that the Monte Carlo splits kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_zhang, has_diffusion_subnetworks
from prognet.analyses.exhibits import Entry, Table, estimate_columns, estimate_in, or_nan, stacked
from prognet.analyses.further.common.samples import trial_in
from prognet.analyses.further.monte_carlo import KEPT_PERCENT, feature_names
from prognet.analyses.main.risk_curves import group_survival, risk_labels
from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.covariates.suitability import usual_covariates
from prognet.discovery.matching import shared_features
from prognet.discovery.search_space import SearchSpace
from prognet.errors import InputError
from prognet.evidence.adjusting import obstacle, own_terms
from prognet.evidence.unseen_patients import Scores, features_of, standardised_design, weighted_terms
from prognet.evidence.validation import c_estimate, per_sd
from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.cox_forest import cox_forest
from prognet.figures.formatting import estimate_text, p_text
from prognet.figures.marks import Axis
from prognet.figures.survival import GroupSurvival, survival_chart
from prognet.results.model import StudyResult
from prognet.results.populations import Population, populations, whole_populations
from prognet.results.subnetworks import training_fit
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Holds, Options
from prognet.signature.learning import Model, plain_model
from prognet.survival.cox import fit_cox
from prognet.survival.estimate import Estimate, bare, q_values
from prognet.wording import slug

_MOST_IN_FOREST = 15
_SCORE_TERM = "snRS, per SD"
_WITH_CURVES = 2


class _Options(Options):
    cox_columns: Annotated[tuple[str, ...], Holds.TRAINING_COLUMNS] = setting(
        (),
        "Clinical factors",
        "Columns for the Cox table. By default the study's variables, and age, stage and grade.",
    )


@dataclass(frozen=True, eq=False)
class SubnetworkRisk:
    """Zhang's snRS. `curves` are those of the subnetworks that lead the Monte Carlo ranking."""

    coefficients: pd.DataFrame
    performance: pd.DataFrame
    cox: pd.DataFrame
    curves: tuple[GroupSurvival, ...]


def _run(result: StudyResult, progress: Progress) -> SubnetworkRisk:
    table = result.further["monte_carlo"].features
    kept = {str(name): rows for name, rows in table[table["kept"]].groupby("subnetwork", sort=False)}
    if not kept:
        raise InputError("The Monte Carlo splits kept no feature, so there is no risk score.")
    judged = [whole_populations(result)[0], *(p for p in populations(result) if p.role == "validation")]
    coefficients, performance, cox, curves = {}, [], [], []
    with ANALYSIS.stage(progress, len(judged)):
        fitted = training_fit(result, progress)
        space, pool = fitted.space, fitted.space.pool
        features = []
        for rows in kept.values():
            numbers = features_of(fitted.weighing, pool.positions(rows["gene"]))
            features.append(numbers[feature_names(pool, numbers).merge(rows, how="left")["kept"].notna()])
        for population in judged:
            scores = trial_in(fitted, population).scores(partial(_model, space, features, progress))
            measured = np.any([shared_features(pool.layers, c.layers) for c in population.cohorts], axis=0)
            counts = [int(measured[numbers].sum()) for numbers in features]
            groups = [
                group_survival(name, population, population.basis, high, risk_labels(2))
                for name, high in zip(kept, scores.high.T, strict=True)
            ]
            performance.append(_performance(counts, scores, groups, population))
            if population in whole_populations(result):
                cox.append(_cox_tables(result, list(kept), scores, population, progress))
                curves += [found for found in groups if len(found.comparison.curves) > 1][:_WITH_CURVES]
            progress.advance()
        for name, numbers in zip(kept, features, strict=True):
            weight, ridge = _coefficients(space, numbers)
            coefficients[name] = feature_names(pool, numbers).assign(weight=weight, ridge=ridge)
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
    counts: list[int], scores: Scores, groups: list[GroupSurvival], population: Population
) -> pd.DataFrame:
    def c_index(score: FloatArray) -> Estimate:
        estimate = c_estimate(score, population.outcome)
        return bare(estimate) if population.role == "training" else estimate

    table = pd.DataFrame(
        {"subnetwork": found.subject, "cohort": population.name, "basis": population.basis, "features": count}
        | estimate_columns("c_index", c_index(score) if count else None)
        | estimate_columns("hazard_ratio", found.comparison.hazard_ratios[-1])
        | {"log_rank_p": or_nan(found.comparison.log_rank_p)}
        for count, score, found in zip(counts, scores.subnetworks.T, groups, strict=True)
    )
    return table.assign(q_value=q_values(table["log_rank_p"].to_numpy()))


def _cox_tables(
    result: StudyResult, names: list[str], scores: Scores, population: Population, progress: Progress
) -> pd.DataFrame:
    settings = result.settings.analysis
    cohorts, outcome = population.cohorts, population.outcome
    usual = usual_covariates(whole_populations(result)[0].clinical)
    factors = _Options.of(settings.further).cox_columns or (*settings.covariates, *usual)
    usable = [name for name in dict.fromkeys(factors) if not any(obstacle(c, name) for c in cohorts)]
    clinical = own_terms(cohorts, usable, outcome)
    by_name = {}
    for name, score in zip(names, scores.subnetworks.T, strict=True):
        progress.check()
        if (scaled := per_sd(score, outcome)).any():
            table = clinical.cox_table(_SCORE_TERM, scaled, outcome)
            if population.role == "training":
                # The score was fitted to these outcomes, which spoils inference in every model with it.
                for part in ("lower", "upper", "p"):
                    table.loc[0, f"univariable_{part}"] = table[f"multivariable_{part}"] = np.nan
            table.insert(0, "basis", population.basis)
            table.insert(0, "cohort", population.name)
            by_name[name] = table
    return stacked("subnetwork", by_name)


def _tables(result: StudyResult, found: SubnetworkRisk) -> Iterator[Table]:
    note = "Hazard ratios are of high against low risk. Apparent rows have no P, and are not evidence."
    yield Table("snrs", "Subnetwork risk scores (snRS)", found.performance, note)
    note = "In the training patients, no model that holds the score has a P, as the score was fitted to them."
    yield Table("snrs_cox", "Each snRS beside the clinical factors", found.cox, note)
    note = "Log hazard ratios per SD. A ridge was added where the plain Cox model has no finite fit."
    yield Table("snrs_weights", "Terms of each snRS", found.coefficients, note)


def _figures(result: StudyResult, found: SubnetworkRisk) -> Iterator[Entry]:
    for cohort, rows in found.performance.groupby("cohort", sort=False):
        if rows["basis"].iloc[0] == "validation" and rows["hazard_ratio"].notna().any():
            build = partial(_validation_forest, rows)
            yield Entry(f"snrs_{slug(str(cohort))}", f"Risk scores: {cohort}", build, table="snrs")
    for one in sorted(found.curves, key=lambda one: list(found.performance["subnetwork"]).index(one.subject)):
        title = f"snRS of {one.subject}"
        curves = partial(survival_chart, replace(one, subject=title, labels=risk_labels(2)))
        yield Entry(f"snrs_survival_{one.basis}", f"Survival ({one.basis}): {title}", curves)
    for cohort, rows in found.cox.groupby("cohort", sort=False) if len(found.cox) else ():
        name, basis = rows.iloc[0][["subnetwork", "basis"]]
        title, table = f"snRS of {name} and clinical factors", rows[rows["subnetwork"] == name]
        forest = partial(cox_forest, table, title=title, subtitle=str(cohort), basis=basis)
        yield Entry(f"snrs_cox_{basis}", f"Cox model ({basis}): {name}", forest, table="snrs_cox")


def _validation_forest(table: pd.DataFrame) -> ForestChart:
    scored = table[table["features"] > 0]
    rows = []
    for record in scored.head(_MOST_IN_FOREST).to_dict("records"):
        ratio = estimate_in(record, "hazard_ratio")
        tests = p_text(record["log_rank_p"]), p_text(record["q_value"])
        cells = str(record["features"]), estimate_text(ratio), *tests
        rows.append(ForestRow(record["subnetwork"], ratio, cells))
    return ForestChart(
        title="Subnetwork risk scores (snRS)",
        subtitle=table["cohort"].iloc[0],
        caption=f"High against low risk, for the first {len(rows)} in the Monte Carlo ranking of the "
        f"{len(scored)} subnetworks with a feature measured here. Each score was refitted on the training "
        "patients from those features. P is from the log-rank test, and q is over all the subnetworks.",
        basis="validation",
        rows=tuple(rows),
        axis=Axis("Hazard ratio", log=True),
        reference=1.0,
        columns=("Features", "HR (95% CI)", "P", "q"),
    )


ANALYSIS = Analysis(
    name="risk_scores",
    title="Subnetwork risk scores",
    description="A Cox score (snRS) from each subnetwork’s chosen features, beside clinical factors and in "
    "the validation cohorts.",
    paper="Zhang 2016, table 3 and figure 4",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=lambda *_: (
        f"Features chosen in over {KEPT_PERCENT}% of the splits formed a multivariable Cox score (snRS), "
        "with a ridge where it had no finite fit. It was cut at the median, and refitted from the shared "
        "features for each validation cohort."
    ),
    options=_Options,
    requirements=(has_diffusion_subnetworks,),
    order=2,
    asked=after_zhang,
    needs="monte_carlo",
)
