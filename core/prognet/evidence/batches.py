"""Dividing a cohort by the batches, centres or series that would otherwise pass for biology."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.clinical.columns import named_column
from prognet.cohort.covariates.coding import is_category
from prognet.cohort.covariates.suitability import is_outcome, outcome_columns
from prognet.cohort.levels import as_categories, is_numeric, name_words
from prognet.cohort.model import Cohort, Outcome, subset
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.discovery.scaling import scales_by_stratum, standardise
from prognet.errors import InputError
from prognet.runtime.parallel import random_stream
from prognet.settings.cohort import CohortSettings
from prognet.survival.cox import martingale_residuals
from prognet.survival.curves import log_rank_p

_SMALLEST_BATCH = 5

_TECHNICAL = re.compile(
    r"\b(batch|cent(er|re)|site|hospital|institut\w*|series|gse|study|cohort|data ?set|plate|platform|gpl|"
    r"tss|flow ?cell|country|scanner|sequencer|(scan|hybridi[sz]ation|processing|sequencing) (date|year))"
    r"(e?s|id|\d+)?\b"
    # These also begin the names of measurements, such as "lab LDH".
    r"|\b(clinic|trial|source|chip|slide|run|lane|lab|laboratory|instrument)"
    r"( ?(id|name|code|number))?( ch1)?$"
)
# Series often differ only in the therapy of their day, which is then all that the table says about them.
_TREATMENT = re.compile(r"(treatment|therapy|regimen|protocol|arm|era)( (group|arm|type|protocol|regimen))?")
# These say where the tumour grew or how the patient fared, and not where the sample was handled.
_BIOLOGY = re.compile(
    r"\b(tumou?r|primary|anatomic\w*|metasta\w*|disease|biopsy|recurrence|relapse|icd|germinal|resection|"
    r"response|cause|death)\b|^(n|no|num|number) "
)
# Lenient, since a batch that is missed gives a false verdict, and a needless one only costs some power.
_OUTCOME_P = 0.1
_USUAL_P, _SURE_P, _SHUFFLES = 0.05, 0.005, 199
_FEWEST_TO_TEST = 20
_SAMPLED_FEATURES = 1000


def stratified(cohorts: Sequence[Cohort], settings: Sequence[CohortSettings]) -> tuple[Cohort, ...]:
    chosen = {one.name: one.batch for one in settings}
    return tuple(with_batches(cohort, chosen.get(cohort.name)) for cohort in cohorts)


def with_batches(cohort: Cohort, setting: str | None) -> Cohort:
    """Divided by the column of this name, by none for "", and for None by those that confound it."""
    if cohort.batches:
        whole = Outcome.of(cohort.outcome.time, cohort.outcome.event)
        cohort = replace(cohort, outcome=whole, batch_columns=(), batches=())
    if setting:
        name = named_column(cohort.clinical, setting, cohort.name)
        if is_outcome(cohort, name):
            raise InputError(
                f'{cohort.name}: "{name}" is an outcome, so it cannot be the batch. Choose another.'
            )
        _ask_if_too_small(cohort, name)
        return _divided(cohort, name)
    remaining = [] if setting == "" else _candidate_columns(cohort)
    for name in remaining:
        _ask_if_too_small(cohort, name)
    while tested := [(p, name) for name in remaining if (p := _outcome_p(cohort, name)) < _OUTCOME_P]:
        remaining.remove(name := min(tested)[1])
        limit = _USUAL_P if _TECHNICAL.search(name_words(name)) else _SURE_P
        divided = _divided(cohort, name)
        if _omics_p(cohort, divided.outcome.strata) <= limit:
            cohort = divided
    return cohort


def batch_choices(cohort: Cohort) -> list[str]:
    """The columns that divide the patients into groups large enough to be batches."""
    most, columns = len(cohort.patients) // _SMALLEST_BATCH, cohort.clinical.items()
    dividing = [str(name) for name, one in columns if 1 < one.nunique() <= most and is_category([one])]
    outcomes = outcome_columns(cohort, dividing)
    return list(dict.fromkeys([*_candidate_columns(cohort), *(n for n in dividing if n not in outcomes)]))


def batch_sentence(cohort: Cohort) -> str:
    """For a cohort that has batches."""
    joined = len(cohort.clinical[list(cohort.batch_columns)].drop_duplicates()) > len(cohort.batches)
    return (
        f"In {cohort.name}, patients are compared only within the {len(cohort.batches)} groups of "
        f"{' and '.join(cohort.batch_columns)}, so that differences between these cannot pass for biology."
    ) + f" Groups of under {_SMALLEST_BATCH} patients are joined, and so are not allowed for." * joined


def _candidate_columns(cohort: Cohort) -> list[str]:
    """The columns whose names suggest a batch, centre or series."""
    technical = [str(name) for name, column in cohort.clinical.items() if _may_be_batch(name, column)]
    outcomes = outcome_columns(cohort, technical)
    return [name for name in technical if name not in outcomes]


def _may_be_batch(name: object, column: pd.Series) -> bool:
    words = name_words(name)
    if _BIOLOGY.search(words) or not (_TECHNICAL.search(words) or _TREATMENT.fullmatch(words)):
        return False
    return not is_numeric(column) or bool((column.dropna() % 1 == 0).all())


def _ask_if_too_small(cohort: Cohort, name: str) -> None:
    """Tiny batches can only be joined, which is no help where they confound among themselves."""
    codes = as_categories(cohort.clinical[name]).cat.codes.to_numpy(np.int64)
    small = (codes >= 0) & (np.bincount(codes + 1)[codes + 1] < _SMALLEST_BATCH)
    if small.sum() < _FEWEST_TO_TEST:
        return
    outcome, groups = cohort.outcome.take(small), np.unique(codes[small], return_inverse=True)[1]
    residuals = martingale_residuals(np.zeros(len(groups)), outcome)[:, None]
    outcomes_differ = _between_p(residuals, groups, outcome.strata) <= _USUAL_P
    if outcomes_differ and _omics_p(subset(cohort, small), groups) <= _SURE_P:
        text = (
            f'{cohort.name}: {len(groups):,} patients are in {groups.max() + 1} groups of "{name}" that '
            "differ in both omics and outcome, which would pass for biology. Comparing patients within a "
            f"group takes {_SMALLEST_BATCH} of them. Leave those groups out with a filter, or go on knowing "
            "this."
        )
        answer = Answer("Compare all together", "the verdict may then be false", {"batch": ""})
        raise AmbiguousInputError(Question(text, (answer,)))


def _divided(cohort: Cohort, name: str) -> Cohort:
    """Its present batches, each split by this column. Groups too small to be standardised are joined."""
    levels = as_categories(cohort.clinical[name]).astype(object).fillna("unknown").to_numpy()
    labels = np.empty(len(levels), dtype=object)
    for stratum in np.unique(cohort.outcome.strata):
        members = cohort.outcome.strata == stratum
        prefix = f"{cohort.batches[stratum]}, " if cohort.batches else ""
        labels[members] = [f"{prefix}{name} {level}" for level in _without_small(levels[members])]
    batches, strata = np.unique(labels, return_inverse=True)
    if len(batches) == len(cohort.strata):
        return cohort
    outcome = replace(cohort.outcome, strata=strata)
    columns = (*cohort.batch_columns, name)
    return replace(cohort, outcome=outcome, batch_columns=columns, batches=tuple(batches))


def _without_small(levels: np.ndarray) -> np.ndarray:
    counts = pd.Series(levels).value_counts().sort_index().sort_values(kind="stable")
    small = list(counts.index[counts < _SMALLEST_BATCH])
    if 0 < counts[small].sum() < _SMALLEST_BATCH:
        small = list(counts.index[: len(small) + 1])
        return np.where(np.isin(levels, small), f"{small[-1]} and others", levels)
    return np.where(np.isin(levels, small), "others", levels)


def _outcome_p(cohort: Cohort, name: str) -> float:
    """Of the log-rank test between the new groups, within the present batches."""
    groups = _divided(cohort, name).outcome.strata
    p_value = log_rank_p(np.eye(groups.max() + 1)[groups], cohort.outcome)
    return 1.0 if p_value is None else p_value


def _omics_p(cohort: Cohort, groups: IntArray) -> float:
    """In the layer where it is smallest."""
    strata, p_values = cohort.outcome.strata, []
    for layer in cohort.layers.values():
        values = layer.values[:, :: len(layer.features) // _SAMPLED_FEATURES + 1].astype(np.float64)
        scaled = standardise(values, strata, *scales_by_stratum(values, strata, len(cohort.strata)))
        p_values.append(_between_p(np.nan_to_num(scaled), groups, strata))
    return min(p_values, default=1.0)


def _between_p(values: FloatArray, groups: IntArray, strata: IntArray) -> float:
    """The permutation P of the variance between the groups, within strata."""
    rng, draws = random_stream(0, "batches"), np.tile(groups, (_SHUFFLES + 1, 1))
    for stratum in np.unique(strata):
        draws[1:, strata == stratum] = rng.permuted(draws[1:, strata == stratum], axis=1)
    between = np.array([_between(values, drawn) for drawn in draws])
    return float(np.mean(between >= between[0] * (1 - 1e-9)))


def _between(values: FloatArray, groups: IntArray) -> float:
    means = csr_array((np.bincount(groups)[groups] ** -0.5, (groups, np.arange(len(groups))))) @ values
    return float((means**2).sum())
