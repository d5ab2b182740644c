"""Between a result's subnetworks and the training fit behind them, in both directions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from prognet.discovery.heat import screen_layers
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace, index_modules
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import pool_cohorts
from prognet.evidence.subnetwork_tests import validate_subnetworks
from prognet.evidence.unseen_patients import Fitted
from prognet.evidence.validation import ScoredCohort
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.runtime.progress import Progress
from prognet.signature.groups import RiskScores
from prognet.signature.learning import thaw
from prognet.survival.concordance import harrell_c_columns


def in_training(fitted: Fitted, subnetworks: Sequence[Subnetwork]) -> list[SubnetworkResult]:
    """The apparent scores of the fitted model's subnetworks, in its order."""
    pool, formula = fitted.space.pool, fitted.model.formula
    scores = formula.subnetwork_scores(fitted.model.scoring.standardised(pool, pool.patients))
    c_indices = harrell_c_columns(scores, pool.patients.outcome)
    cohorts = pool.rows_by_cohort()
    results = []
    for number, subnetwork in enumerate(subnetworks):
        own = RiskScores.cut_at(scores[:, number], formula.subnetwork_cuts[:, number])
        by_cohort = {name: own.take(rows) for name, rows in cohorts.items()}
        weighed = formula.linear and formula.learner
        coefficient = float(formula.coefficients[number] / formula.sd) if weighed else None
        results.append(SubnetworkResult(subnetwork, by_cohort, float(c_indices[number]), coefficient))
    return results


def with_cohort(
    results: Sequence[SubnetworkResult], fitted: Fitted, scored: ScoredCohort, progress: Progress
) -> list[SubnetworkResult]:
    """`results`, in the fitted model's order, with their scores and results in one more validation cohort."""
    name = scored.cohort.name
    validations = validate_subnetworks(fitted, scored, progress)
    return [
        replace(result, scores=result.scores | {name: scores}, validation=(*result.validation, found))
        for result, scores, found in zip(results, scored.refitted.subnetworks, validations, strict=True)
    ]


def ranked(results: Iterable[SubnetworkResult]) -> tuple[SubnetworkResult, ...]:
    """By the P that allows for selection, then stability, then heat. Validation cohorts have no say."""

    def weakness(result: SubnetworkResult) -> tuple[float, float, float]:
        heat = result.subnetwork.heat / float(np.sqrt(len(result.subnetwork.genes)))
        return result.p_value or 1.0, -(result.stability or 0.0), -heat

    return tuple(sorted(results, key=weakness))


def in_model_order(result: StudyResult) -> list[SubnetworkResult]:
    by_name = {item.subnetwork.name: item for item in result.subnetworks}
    return [by_name[name] for name in result.search_order]


def from_source(result: StudyResult, source: str) -> list[SubnetworkResult]:
    return [item for item in result.subnetworks if item.subnetwork.source == source]


def training_fit(result: StudyResult, progress: Progress) -> Fitted:
    """The stored signature as a model of the stored cohorts. Only the screen is computed again."""
    analysis = result.settings.analysis
    pool = pool_cohorts(result.training, analysis.covariates)
    space = SearchSpace(pool, analysis, index_modules(pool, result.collections))
    screens = screen_layers(pool, pool.patients, exact_below=1.0, progress=progress)
    candidates = []
    for found in (item.subnetwork for item in in_model_order(result)):
        module = space.modules.names.index(found.name) if found.source == "pathway" else -1
        candidates.append(Candidate(found.source, np.sort(pool.positions(found.genes)), module))
    return Fitted(space, weigh(space, pool.patients, screens), candidates, thaw(pool, result.signature))
