"""Which clinical columns can serve as covariates, and what is wrong with those that cannot."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from prognet.cohort.covariates.coding import is_category
from prognet.cohort.endpoint.finding import find_endpoints
from prognet.cohort.levels import is_numeric, level_counts, level_key, level_keys, name_words
from prognet.cohort.model import Cohort, Outcome
from prognet.cohort.outcome_names import UNNAMED
from prognet.runtime.once_each import once_each

MAX_CATEGORIES = 30

# For each of the usual covariates, the names that it goes by, the best first.
_USUAL = (
    (r"age", r"age (at|in|years?|yrs?|y)\b.*", r"(patient|diagnosis) age.*", r"years to birth"),
    (r"stage", r"(ajcc )?(pathologic(al)? )?(tumou?r |figo |tnm )?stage( diagnoses)?", r"clinical stage"),
    (r"grade", r"(neoplasm )?(histologic(al)? |tumou?r )grade( diagnoses)?"),
)


def usual_covariates(clinical: pd.DataFrame) -> tuple[str, ...]:
    """The columns for age, stage and grade, where they vary and four patients in five have them."""
    words = {str(name): name_words(name) for name in clinical}

    def usable(column: pd.Series) -> bool:
        most = len(column) if is_numeric(column) else MAX_CATEGORIES
        return bool(column.notna().mean() >= 0.8 and 1 < column.nunique() <= most)

    found: list[str] = []
    for patterns in _USUAL:
        named = [name for pattern in patterns for name in words if re.fullmatch(pattern, words[name])]
        named = [name for name in named if not re.search(r"death|last|relapse|recurrence", words[name])]
        found += [name for name in named if usable(clinical[name])][:1]
    return tuple(found)


def repeats_outcome(column: pd.Series, outcome: Outcome) -> bool:
    """Whether the column is the status or the time again, in whatever coding, unit or scale."""
    known = column.notna().to_numpy()
    values, time, event = column[known], outcome.time[known], outcome.event[known]
    if len(values) < 10 or values.nunique() < 2:
        return False
    if values.nunique() <= 4:
        by_level = pd.Series(event).groupby(level_keys(values).to_numpy()).nunique()
        return bool(by_level.max() == 1 and 1 < event.sum() < len(event) - 1)
    if not is_numeric(values):
        return False
    # Times cut at a follow-up limit would hide the likeness.
    early = time < time.max()
    if np.unique(time[early]).size < 5 or values[early].nunique() < 5:
        return False
    return bool(abs(np.corrcoef(values[early].rank(), pd.Series(time[early]).rank())[0, 1]) > 0.999)


def outcome_columns(cohort: Cohort, names: Iterable[str]) -> list[str]:
    """Those that are the cohort's outcome again, or the time or status of another endpoint."""
    clinical = cohort.clinical
    if not (present := [name for name in names if name in clinical]):
        return []
    others = _endpoint_columns(cohort)
    return [name for name in present if name in others or repeats_outcome(clinical[name], cohort.outcome)]


@once_each
def _endpoint_columns(cohort: Cohort) -> set[str]:
    named = (one for one in find_endpoints(cohort.clinical) if one.name != UNNAMED)
    return {name for one in named for name in one.time_and_event}


def is_outcome(cohort: Cohort, name: str) -> bool:
    return bool(outcome_columns(cohort, [name]))


def covariate_problems(cohort: Cohort, names: Sequence[str]) -> tuple[str, ...]:
    """A sentence for each covariate that cannot be estimated, or should not be used, in this cohort."""
    problems = ((name, _problem(cohort, name)) for name in names)
    return tuple(f'The covariate "{name}" {problem}' for name, problem in problems if problem)


def _problem(cohort: Cohort, name: str) -> str | None:
    if name not in cohort.clinical or cohort.clinical[name].isna().all():
        return f"is not recorded in {cohort.name}."
    column = cohort.clinical[name]
    if column.nunique() == 1:
        return f"is the same for every patient of {cohort.name}, so it adjusts for nothing. Remove it."
    if is_outcome(cohort, name):
        return "is the outcome again, and would hide every other effect. Remove it."
    if not is_category([column]):
        return None
    counts = level_counts(column)
    if len(counts) > MAX_CATEGORIES:
        return f"has {len(counts)} categories, and the limit is {MAX_CATEGORIES}. Merge them, or remove it."
    if single := [f'"{level}"' for level, count in counts.items() if count == 1]:
        return f"has only one patient in {', '.join(single)}. Merge each such category with another."
    return None


def main_stages(column: pd.Series) -> dict[str, tuple[str, ...]]:
    """The merge that takes substages such as `Stage IIB` to I, II, III and IV; empty if there are none."""
    merged: dict[str, tuple[str, ...]] = {}
    for level in level_counts(column):
        if found := re.fullmatch(r"(iv|i{1,3}|[1-4])[a-c]?\d?", level_key(level)):
            merged[found[1].upper()] = (*merged.get(found[1].upper(), ()), level)
    return merged if any(len(levels) > 1 for levels in merged.values()) else {}
