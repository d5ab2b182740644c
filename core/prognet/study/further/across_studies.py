"""The same subnetworks, weighted and judged within each of several studies (Haider 2018, figure 1i and j)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.identity import same_patients
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.module_index import index_modules
from prognet.discovery.pool import pool_cohorts
from prognet.discovery.scoring import subnetwork_terms
from prognet.discovery.search import Candidate
from prognet.discovery.space import SearchSpace
from prognet.errors import InputError
from prognet.evidence.overlap import chance_hits, overlap_test
from prognet.evidence.trials import Trial, held_out_third, judge_subnetworks
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.study.further.modules import all_modules
from prognet.study.further.requirements import from_source
from prognet.study.further.results import AcrossStudies
from prognet.study.further.samples import stage
from prognet.study.result import StudyResult
from prognet.study.sections import Basis, distinct


@dataclass(frozen=True, eq=False)
class OtherStudy:
    """Another saved study's patients, and the covariates that it adjusted for."""

    name: str
    cohorts: tuple[Cohort, ...]
    covariates: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Plan:
    """Without `judges`, a third of the `training` patients judge."""

    name: str
    training: tuple[Cohort, ...]
    judges: tuple[Cohort, ...]
    covariates: tuple[str, ...]

    @property
    def judged(self) -> tuple[Cohort, ...]:
        return self.judges or self.training


@dataclass(frozen=True, eq=False)
class _Finding:
    table: pd.DataFrame
    high: BoolArray
    outcome: Outcome


def across_studies(
    result: StudyResult, progress: Progress, others: Sequence[OtherStudy] = ()
) -> AcrossStudies:
    """Every module of the study's collections, and its diffusion subnetworks."""
    plans = list(_plans(result, others))
    if len(plans) < 2:
        raise InputError("The other studies were not opened, so there is nothing to compare with.")
    names = distinct((plan.name for plan in plans), pattern="{} ({})")
    with stage(progress, "across_studies", len(plans)):
        findings = []
        for name, plan in zip(names, plans, strict=True):
            findings.append(_judge(result, name, plan, progress))
            progress.advance()
        pairs = list(combinations(range(len(plans)), 2))
        entangled = {(a, b) for a, b in pairs if _entangled(plans[a], plans[b])}
        groups = list(dict.fromkeys([*pairs, tuple(range(len(plans)))]))
        rows = []
        for group in groups:
            progress.check()
            apart = entangled.isdisjoint(combinations(group, 2))
            overlap = _overlap([findings[study] for study in group], result.settings.analysis.seed, apart)
            rows.append({"studies": " + ".join(names[study] for study in group)} | overlap)
    table = pd.concat([finding.table for finding in findings], ignore_index=True)
    by_name = table.assign(evidence=np.log(table["p_value"]) * table["validated"]).groupby("subnetwork")
    table["validated_in"] = by_name["validated"].transform("sum")
    order = np.lexsort((by_name.ngroup(), by_name["evidence"].transform("sum"), -table["validated_in"]))
    return AcrossStudies(table.iloc[order].reset_index(drop=True), pd.DataFrame(rows))


def _share_patients(cohorts: Sequence[Cohort], others: Sequence[Cohort]) -> bool:
    return any(same_patients(cohort, other) for cohort in cohorts for other in others)


def _entangled(one: _Plan, other: _Plan) -> bool:
    """Two studies agree even on noise if the same patients judge both, or each gives the other's weights."""
    return _share_patients(one.judged, other.judged) or (
        _share_patients(one.judged, other.training) and _share_patients(other.judged, one.training)
    )


def _plans(result: StudyResult, others: Sequence[OtherStudy]) -> Iterator[_Plan]:
    training, covariates = result.training, result.settings.analysis.covariates
    for cohort in training:
        rest = tuple(other for other in training if other is not cohort)
        yield _Plan(cohort.name, rest or training, (cohort,) if rest else (), covariates)
    for cohort in result.validation_cohorts:
        yield _Plan(cohort.name, training, (cohort,), covariates)
    for study in others:
        own, judges = (
            tuple(c for c in study.cohorts if c.role == role) for role in ("training", "validation")
        )
        yield _Plan(study.name, own, judges, study.covariates)


def _judge(result: StudyResult, name: str, plan: _Plan, progress: Progress) -> _Finding:
    pool = pool_cohorts(plan.training, plan.covariates)
    space = SearchSpace(pool, result.settings.analysis, index_modules(pool, result.collections))
    trial = (
        Trial.of(space, pool.patients, plan.judges, progress)
        if plan.judges
        else held_out_third(space, progress)
    )
    diffused = [item.subnetwork for item in from_source(result, "diffusion")]
    candidates = [Candidate("diffusion", np.setdiff1d(pool.positions(one.genes), [-1])) for one in diffused]
    scores = trial.sums(subnetwork_terms(space, trial.weighing, [*candidates, *all_modules(space)]))
    table = judge_subnetworks(scores, trial.outcome)
    basis: Basis = "validation" if any(cohort.role == "validation" for cohort in plan.judges) else "held out"
    table.insert(0, "basis", basis)
    table.insert(0, "study", name)
    table.insert(0, "subnetwork", [*(one.name for one in diffused), *space.modules.names])
    if _share_patients(plan.judged, result.training):
        # These patients chose the diffusion subnetworks' genes; modules are given beforehand.
        chosen_here = table.index < len(diffused)
        table.loc[chosen_here, ["basis", "p_value", "validated"]] = "apparent", np.nan, False
    return _Finding(table.drop(columns="q_value"), scores.high, trial.outcome)


def _overlap(findings: Sequence[_Finding], seed: int, apart: bool) -> dict[str, float]:
    """Among the subnetworks that all these studies could test."""
    tested = np.all([finding.table["p_value"].notna() for finding in findings], axis=0)
    hits = [finding.table["validated"].to_numpy(np.bool_)[tested] for finding in findings]
    by_chance = [
        chance_hits(
            finding.high[:, tested], finding.outcome, hit.sum(), random_stream(seed, "overlap", number)
        )
        for number, (finding, hit) in enumerate(zip(findings, hits, strict=True))
    ]
    shared, expected, p_value = overlap_test(hits, by_chance)
    counts = {"tested": int(tested.sum()), "validated_in_all": shared, "expected": expected}
    return counts | {"p_value": p_value if apart and tested.any() else np.nan}
