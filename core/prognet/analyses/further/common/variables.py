"""The clinical columns and marker genes that the further analyses use: offered, checked and coded."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from prognet.analyses.main.patients import described_columns
from prognet.arrays import FloatArray, IntArray
from prognet.cohort.covariates.coding import NumberRange
from prognet.cohort.covariates.suitability import repeats_outcome
from prognet.cohort.levels import as_categories, is_numeric
from prognet.cohort.model import Cohort
from prognet.readers.gene_ids import resolve_genes
from prognet.results.model import StudyResult
from prognet.results.populations import Population
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.further import Holds

_MOST_LEVELS = 12
# A column of numbers with no more values than this, such as grade, is taken as categories.
_FEW_NUMBERS = 5


@dataclass(frozen=True, eq=False)
class Variable:
    """A column over several cohorts. `values`, by cohort, are numbers or index `levels`; NaN if missing."""

    name: str
    levels: tuple[str, ...]
    values: dict[str, FloatArray]

    def of(self, population: Population) -> FloatArray:
        return np.concatenate([self.values[c.name][population.rows_of(c)] for c in population.cohorts])

    def codes(self, population: Population) -> IntArray:
        return np.nan_to_num(self.of(population), nan=-1).astype(np.int64)

    def in_groups(self) -> "Variable":
        """Numbers cut at their median over all cohorts."""
        if self.levels:
            return self
        known = np.concatenate([values[np.isfinite(values)] for values in self.values.values()])
        cut = min(np.median(known), np.unique(known)[-2])
        groups = {name: np.where(np.isnan(v), np.nan, v > cut) for name, v in self.values.items()}
        return Variable(self.name, (f"{cut:.4g} or less", f"over {cut:.4g}"), groups)


def variable(cohorts: Sequence[Cohort], name: str) -> Variable:
    """A cohort that has a number in another unit than the first has no values."""
    columns = [cohort.clinical.get(name, pd.Series(np.nan, cohort.clinical.index)) for cohort in cohorts]
    together = pd.Series(np.concatenate([column.to_numpy(object) for column in columns]))
    levels: tuple[str, ...] = ()
    numeric = all(is_numeric(column) or not column.count() for column in columns)
    if numeric and together.nunique() > _FEW_NUMBERS:
        values = together.to_numpy(np.float64)
    else:
        categories = as_categories(together).cat
        levels = tuple(categories.categories)
        values = np.where(categories.codes < 0, np.nan, categories.codes)
    parts = np.split(values, np.cumsum([len(column) for column in columns])[:-1])
    if not levels and together.count():
        first = NumberRange.of(next(part[np.isfinite(part)] for part in parts if np.isfinite(part).any()))
        parts = [part * np.nan if first.in_another_unit(part) else part for part in parts]
    return Variable(name, levels, {cohort.name: part for cohort, part in zip(cohorts, parts, strict=True)})


def levels_among(codes: IntArray) -> IntArray:
    return np.unique(codes[codes >= 0])


def usual_columns(result: StudyResult) -> list[str]:
    names = described_columns(result.cohorts, result.settings.analysis.covariates)
    return [name for name in names if not column_problem(result.cohorts, name)]


def column_choices(result: StudyResult, holds: Holds) -> tuple[str, ...]:
    """The clinical columns that may be given for such an option."""
    cohorts = _cohorts_for(result.cohorts, holds)
    names = dict.fromkeys(str(name) for cohort in cohorts for name in cohort.clinical)
    return tuple(name for name in names if not column_problem(cohorts, name))


def symbols(typed: Sequence[str], analysis: AnalysisSettings) -> tuple[str, ...]:
    return tuple(dict.fromkeys(typed if analysis.keep_ids or not typed else resolve_genes(typed).symbols))


def setting_problems(
    cohorts: Sequence[Cohort], analysis: AnalysisSettings, keys: Collection[str] | None = None
) -> Iterator[str]:
    """A sentence for each column or gene that cannot be used, under these or all keys of the options."""
    layers = [layer for cohort in cohorts if cohort.role == "training" for layer in cohort.layers.values()]
    for key, (holds, names) in analysis.further.marked().items():
        if holds is Holds.PROJECTS or (keys is not None and key not in keys):
            continue
        for name in symbols(names, analysis) if holds is Holds.GENES else names:
            if holds is not Holds.GENES:
                if problem := column_problem(_cohorts_for(cohorts, holds), name):
                    yield f'Further analyses, {key}: the column "{name}" {problem}'
            elif not any(name in layer.genes for layer in layers):
                yield (
                    f'Further analyses, {key}: "{name}" was not measured in the training patients. '
                    "Check its spelling, or remove it."
                )


def _cohorts_for(cohorts: Sequence[Cohort], holds: Holds) -> Sequence[Cohort]:
    return [cohort for cohort in cohorts if cohort.role == "training" or holds is Holds.COLUMNS]


def column_problem(cohorts: Sequence[Cohort], name: str) -> str | None:
    having = [cohort for cohort in cohorts if name in cohort.clinical]
    if not having:
        known = [str(column) for cohort in cohorts for column in cohort.clinical]
        nearest = get_close_matches(name, known, n=1, cutoff=0)
        fix = f'The nearest one is "{nearest[0]}".' if nearest else "Remove it."
        return f"is not in {' or '.join(cohort.name for cohort in cohorts)}. {fix}"
    if any(repeats_outcome(cohort.clinical[name], cohort.outcome) for cohort in having):
        return "is the outcome again. Choose another."
    levels = len(variable(having, name).levels)
    if levels == 1 or not any(cohort.clinical[name].count() for cohort in having):
        return "does not vary among the patients. Choose another."
    if levels > _MOST_LEVELS:
        return f"has {levels} categories, and the limit is {_MOST_LEVELS}. Merge them, or choose another."
    return None
