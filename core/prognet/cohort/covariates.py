"""Clinical covariates as columns of a design matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.levels import is_numeric, level_counts, level_key, level_keys, name_words
from prognet.cohort.model import Cohort, Outcome

MAX_CATEGORIES = 30
_SMALLEST_REFERENCE = 5

# For each of the usual covariates, the names that it goes by, the best first.
_USUAL = (
    (r"age", r"age (at|in|years?|yrs?|y)\b.*", r"(patient|diagnosis) age.*", r"years to birth"),
    (r"stage", r"(ajcc )?(pathologic(al)? )?(tumou?r |figo |tnm )?stage( diagnoses)?", r"clinical stage"),
    (r"grade", r"(neoplasm )?(histologic(al)? |tumou?r )grade( diagnoses)?"),
)


@dataclass(frozen=True)
class CovariateCoding:
    """`levels` lists each categorical covariate's categories, the reference first. Others are numbers."""

    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]

    @property
    def terms(self) -> tuple[str, ...]:
        terms: list[str] = []
        for name in self.names:
            levels = self.levels.get(name)
            terms += [name] if levels is None else [f"{name}: {level} vs {levels[0]}" for level in levels[1:]]
        return tuple(terms)

    def design(self, clinical: pd.DataFrame) -> FloatArray:
        """Patients by terms, float64; NaN for a missing value, an unseen category or an absent column."""
        blocks = [np.empty((len(clinical), 0))]
        for name in self.names:
            column = clinical[name] if name in clinical else pd.Series(np.nan, clinical.index)
            if name in self.levels:
                position = {level_key(level): index for index, level in enumerate(self.levels[name])}
                codes = level_keys(column).map(position).to_numpy(np.float64)[:, None]
                blocks.append(np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(position))))
            else:
                numbers = pd.to_numeric(column.astype(object), errors="coerce")
                blocks.append(numbers.to_numpy(np.float64)[:, None])
        return np.hstack(blocks)


def code_covariates(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> CovariateCoding:
    """One coding for all the tables, made without their outcomes.

    The reference is the first category in natural order that has five patients, or else the most common.
    """
    levels = {}
    for name in names:
        columns = [table[name] for table in tables if name in table]
        if not all(map(is_numeric, columns)):
            counts = level_counts(pd.concat([column.astype(object) for column in columns]))
            by_size = sorted(counts, key=lambda level: -min(counts[level], _SMALLEST_REFERENCE))
            levels[name] = (*by_size[:1], *(level for level in counts if level != by_size[0]))
    return CovariateCoding(tuple(names), levels)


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
    """Whether the column is the status or the time again, in whatever coding or unit."""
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
    return bool(abs(np.corrcoef(values[early], time[early])[0, 1]) > 0.999)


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
    if repeats_outcome(column, cohort.outcome):
        return "is the outcome again, and would hide every other effect. Remove it."
    if is_numeric(column):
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
