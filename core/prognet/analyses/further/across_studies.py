"""The same subnetworks, weighted and judged within each of several studies (Haider 2018, figure 1i and j)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_subnetworks
from prognet.analyses.exhibits import Entry, Table
from prognet.analyses.further.common.module_scores import VALIDATED, all_modules
from prognet.arrays import BoolArray
from prognet.cohort.identity.repeated_patients import same_patients
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.search_space import SearchSpace, index_modules
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import pool_cohorts
from prognet.errors import InputError
from prognet.evidence.unseen_patients import Trial, held_out_third, judge_subnetworks
from prognet.figures.charts import Basis, PlotChart
from prognet.figures.formatting import p_phrase
from prognet.figures.marks import Axis, Bars, Points
from prognet.figures.palette import GREY, ORANGE, SIGNED_RAMP, ColourScale
from prognet.results.model import StudyResult
from prognet.results.subnetworks import from_source
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Holds, Options
from prognet.survival.cox import martingale_residuals
from prognet.wording import distinct

_PERMUTATIONS = 999
_MOST_SUBNETWORKS = 25
# Each P's ceiling and its dot's diameter.
_SIZES = ((1.0, 3.0), (0.05, 5.5), (0.001, 8.0))


class OtherProjects(Options):
    other_projects: Annotated[tuple[str, ...], Holds.PROJECTS] = setting(
        (), "Other studies", "Saved .prognet files to compare with; the latest run of each is used."
    )


@dataclass(frozen=True, eq=False)
class AcrossStudies:
    """`subnetworks` has a row for each subnetwork and study, and `overlap` one for each group of studies."""

    subnetworks: pd.DataFrame
    overlap: pd.DataFrame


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


def _run(result: StudyResult, progress: Progress, others: Sequence[OtherStudy]) -> AcrossStudies:
    """Every module of the study's collections, and its diffusion subnetworks."""
    plans = list(_plans(result, others))
    if len(plans) < 2:
        raise InputError("The other studies were not opened, so there is nothing to compare with.")
    names = distinct((plan.name for plan in plans), pattern="{} ({})")
    with ANALYSIS.stage(progress, len(plans)):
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


def _plans(result: StudyResult, others: Sequence[OtherStudy]) -> Iterator[_Plan]:
    training, covariates = result.training, result.settings.analysis.covariates
    for cohort in training:
        rest = tuple(other for other in training if other is not cohort)
        yield _Plan(cohort.name, rest or training, (cohort,) if rest else (), covariates)
    for cohort in result.validation_cohorts:
        yield _Plan(cohort.name, training, (cohort,), covariates)
    for study in others:
        own = tuple(cohort for cohort in study.cohorts if cohort.role == "training")
        judges = tuple(cohort for cohort in study.cohorts if cohort.role == "validation")
        yield _Plan(study.name, own, judges, study.covariates)


def _share_patients(cohorts: Sequence[Cohort], others: Sequence[Cohort]) -> bool:
    return any(same_patients(cohort, other) for cohort in cohorts for other in others)


def _entangled(one: _Plan, other: _Plan) -> bool:
    """Two studies agree even on noise if the same patients judge both, or each gives the other's weights."""
    return _share_patients(one.judged, other.judged) or (
        _share_patients(one.judged, other.training) and _share_patients(other.judged, one.training)
    )


def _judge(result: StudyResult, name: str, plan: _Plan, progress: Progress) -> _Finding:
    pool = pool_cohorts(plan.training, plan.covariates)
    space = SearchSpace(pool, result.settings.analysis, index_modules(pool, result.collections))
    if plan.judges:
        trial = Trial.of(space, pool.patients, plan.judges, progress)
    else:
        trial = held_out_third(space, progress)
    diffused = [item.subnetwork for item in from_source(result, "diffusion")]
    candidates = [Candidate("diffusion", np.setdiff1d(pool.positions(one.genes), [-1])) for one in diffused]
    scores = trial.sums(subnetwork_terms(space, trial.weighing, [*candidates, *all_modules(space)]))
    basis: Basis = "validation" if any(cohort.role == "validation" for cohort in plan.judges) else "held out"
    labels = {"subnetwork": [*(one.name for one in diffused), *space.modules.names], "study": name}
    table = pd.DataFrame(labels).assign(basis=basis).join(judge_subnetworks(scores, trial.outcome))
    if _share_patients(plan.judged, result.training):
        # These patients chose the diffusion subnetworks' genes; modules are given beforehand.
        chosen_here = table.index < len(diffused)
        table.loc[chosen_here, ["basis", "p_value", "validated"]] = "apparent", np.nan, False
    return _Finding(table.drop(columns="q_value"), scores.high, trial.outcome)


def _overlap(findings: Sequence[_Finding], seed: int, apart: bool) -> dict[str, float]:
    """Among the subnetworks that all these studies could test."""
    tested = np.all([finding.table["p_value"].notna() for finding in findings], axis=0)
    hits = [finding.table["validated"].to_numpy(np.bool_)[tested] for finding in findings]
    by_chance = []
    for number, finding in enumerate(findings):
        rng = random_stream(seed, "overlap", number)
        by_chance.append(chance_hits(finding.high[:, tested], finding.outcome, hits[number].sum(), rng))
    shared, expected, p_value = overlap_test(hits, by_chance)
    counts = {"tested": int(tested.sum()), "validated_in_all": shared, "expected": expected}
    return counts | {"p_value": p_value if apart and tested.any() else np.nan}


def chance_hits(high: BoolArray, outcome: Outcome, count: int, rng: np.random.Generator) -> BoolArray:
    """Permutations by subnetworks: the `count` whose `high` groups fare worst when the outcomes are shuffled.

    Subnetworks that share genes succeed together, here as in the real data. Drawing them one by one, as
    Haider 2018 does, would make any overlap look rarer than it is.
    """
    residuals = np.tile(martingale_residuals(np.zeros(len(outcome)), outcome), (_PERMUTATIONS, 1))
    centred = high.astype(np.float64)
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        residuals[:, members] = rng.permuted(residuals[:, members], axis=1)
        centred[members] -= centred[members].mean(axis=0)
    size = np.linalg.norm(centred, axis=0)
    excess = np.where(size > 0, residuals @ centred / np.where(size > 0, size, 1.0), -np.inf)
    return np.argsort(np.argsort(-excess, axis=1), axis=1) < count


def overlap_test(hits: Sequence[BoolArray], by_chance: Sequence[BoolArray]) -> tuple[int, float, float]:
    """How many subnetworks are hits in every study, how many are expected, and the permutation P."""
    observed, null = int(np.all(hits, axis=0).sum()), np.all(by_chance, axis=0).sum(axis=1)
    return observed, float(null.mean()), float(((null >= observed).sum() + 1) / (len(null) + 1))


def _tables(result: StudyResult, found: AcrossStudies) -> Iterator[Table]:
    yield Table(
        "across_studies_overlap",
        "Subnetworks validated in several studies",
        found.overlap,
        f"{VALIDATED} The permutation P asks whether the same ones are validated more often than under "
        "shuffled outcomes. Studies that share patients, or that give each other’s weights, have none.",
        printed=True,
    )
    yield Table("across_studies", "Each subnetwork in each study", found.subnetworks, VALIDATED)


def _figures(result: StudyResult, found: AcrossStudies) -> Iterator[Entry]:
    if found.subnetworks["p_value"].notna().any():
        build = partial(_dots_chart, found.subnetworks)
        yield Entry("across_studies_dots", "Subnetworks by study", build, table="across_studies")
    if len(compared := found.overlap[found.overlap["tested"] > 0]):
        build = partial(_overlap_chart, compared)
        yield Entry("across_studies_shared", "Overlap of studies", build, table="across_studies_overlap")


def _dots_chart(table: pd.DataFrame) -> PlotChart:
    names = pd.Index(table.dropna(subset="p_value")["subnetwork"].unique()[:_MOST_SUBNETWORKS])
    studies, table = pd.Index(table["study"].unique()), table[table["subnetwork"].isin(names)]
    x, y = studies.get_indexer(table["study"]), names.get_indexer(table["subnetwork"])
    tested, p_values = table["p_value"].notna().to_numpy(), table["p_value"].dropna().to_numpy()
    sizes = np.select([p_values <= p for p, _ in _SIZES[::-1]], [size for _, size in _SIZES[::-1]])
    ratios = np.log2(table["hazard_ratio"].to_numpy()[tested])
    marks = [Points(x[tested], y[tested], size=sizes, values=ratios)]
    if not tested.all():
        marks.append(Points(x[~tested], y[~tested], "Not testable", GREY, "v", 2.5))
    return PlotChart(
        title="Subnetworks across studies",
        caption=f"High against low risk, for the {len(names)} subnetworks validated in the most studies. "
        "Each was weighted without the patients that judge it: a training cohort is judged by the other "
        "training cohorts’ weights or, if it is alone, a third of it by the rest. A subnetwork is not "
        "testable where its genes were not measured, or in the patients that chose them.",
        x=Axis("", tuple(studies)),
        y=Axis("Subnetwork", tuple(names)),
        marks=tuple(marks),
        scale=ColourScale("log2 HR", -2.0, 2.0, SIGNED_RAMP),
        size_key=tuple((f"P ≤ {p:g}" if p < 1 else "P > 0.05", size) for p, size in _SIZES),
    )


def _overlap_chart(table: pd.DataFrame) -> PlotChart:
    at = np.arange(len(table), dtype=float)
    labels = [
        studies if np.isnan(p_value) else f"{studies} ({p_phrase(p_value)})"
        for studies, p_value in zip(table["studies"], table["p_value"], strict=True)
    ]
    return PlotChart(
        title="Subnetworks validated in several studies",
        caption=f"{VALIDATED} Chance is the overlap of as many subnetworks as were validated in each study, "
        "taken as the best under shuffled outcomes; it allows for subnetworks that share genes. Studies "
        "that share patients, or give each other’s weights, agree even on noise and have no P.",
        x=Axis("Validated in all of these", whole=True),
        y=Axis("Studies", tuple(labels)),
        marks=(
            Bars(at, table["validated_in_all"].to_numpy(float), horizontal=True),
            Points(table["expected"].to_numpy(), at, "Expected by chance", ORANGE, "D"),
        ),
    )


def _has_several_studies(result: StudyResult) -> str | None:
    if len(result.cohorts) > 1 or OtherProjects.of(result.settings.analysis.further).other_projects:
        return None
    return "It takes a second cohort, or another saved study to compare with."


ANALYSIS = Analysis(
    name="across_studies",
    title="Across studies",
    description="Each subnetwork’s hazard ratio in this study’s cohorts and in other saved studies, and "
    "their overlap.",
    paper="Haider 2018, figure 1i and j",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=lambda *_: (
        "Across studies, subnetworks were weighted anew in each and judged in other patients. The overlap of "
        f"those validated was compared with that of as many top-ranked ones under {_PERMUTATIONS} "
        "permutations of the outcomes."
    ),
    options=OtherProjects,
    requirements=(has_subnetworks, _has_several_studies),
    order=10,
    asked=lambda settings: after_haider(settings) or bool(OtherProjects.of(settings.further).other_projects),
)
