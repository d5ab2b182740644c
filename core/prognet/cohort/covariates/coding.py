"""Clinical covariates as columns of a design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.levels import in_natural_order, is_numeric, level_counts, level_key, level_keys
from prognet.readers.cells import is_number, some

_SMALLEST_REFERENCE = 5
# Whole numbers are codes for categories if they take no more values than this, each for several patients.
_MOST_CODES, _PATIENTS_PER_CODE = 8, 3
_KNOT_QUANTILES = (0.15, 0.38, 0.62, 0.85)
# The nearest mix-ups of units, millimetres for centimetres and months for years, are 10- and 12-fold.
_ANOTHER_UNIT, _VALUES_TO_TELL_A_UNIT = 6.0, 5
# Codes have shifted, as from 0 and 1 to 1 and 2, if one is gone and this share of the values are new.
_UNSEEN_SHARE = 0.05
# Prior SDs of log hazard ratios: of a category from the mean, of a slope per SD, and of its change at a knot.
_CATEGORY_SD, _SLOPE_SD, _BEND_SD = 1.5, 3.0, 0.5


@dataclass(frozen=True)
class NumberRange:
    """A numeric covariate in the training patients, rounded so that no figure is one patient's own.

    Its effect may bend at the `knots`. `spread` is about one SD, but does not heed outliers.
    """

    low: float
    median: float
    high: float
    spread: float
    knots: tuple[float, ...]

    @classmethod
    def of(cls, values: FloatArray) -> "NumberRange":
        step = 10.0 ** np.floor(np.log10(np.ptp(values) or 1.0))
        low, high = np.floor(values.min() / step) * step, np.ceil(values.max() / step) * step
        quantiles = np.quantile(values, _KNOT_QUANTILES)
        spread = float(f"{np.ptp(quantiles) / 2 or step:.2g}")
        digits = 1 - int(np.floor(np.log10(spread)))
        rounded = np.unique(quantiles.round(digits)).tolist()
        knots = tuple(knot for knot in rounded if values.min() < knot < values.max())
        return cls(float(low), round(float(np.median(values)), digits), float(high), spread, knots)

    def bends(self, values: FloatArray) -> FloatArray:
        """A column for each knot, whose slope changes there by 1 per SD. Outside the range it is 0."""
        columns = np.empty((len(values), len(self.knots)))
        for column, knot in zip(columns.T, self.knots, strict=True):
            height = (knot - self.low) * (self.high - knot) / (self.high - self.low) / self.spread
            column[:] = np.interp(values, [self.low, knot, self.high], [0.0, height, 0.0])
        return columns

    def far_outside(self, values: FloatArray) -> BoolArray:
        """Further from the range than it is wide or, for a positive quantity, under half of its start."""
        width = self.high - self.low
        return (values > self.high + width) | (values < (self.low / 2 if self.low > 0 else self.low - width))

    def in_another_unit(self, values: FloatArray) -> bool:
        values = values[np.isfinite(values)]
        if 2 * self.far_outside(values).sum() > len(values):
            return True
        if len(values) < _VALUES_TO_TELL_A_UNIT or self.low < 0 or self.median <= 0:
            return False
        ratio = float(np.median(values)) / self.median
        return ratio > _ANOTHER_UNIT or 0 < ratio < 1 / _ANOTHER_UNIT


@dataclass(frozen=True)
class CovariateCoding:
    """`levels` lists each categorical covariate's categories, the reference first. Others are numbers."""

    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    ranges: dict[str, NumberRange] = field(default_factory=dict)

    @property
    def terms(self) -> tuple[str, ...]:
        terms: list[str] = []
        for name in self.names:
            levels = self.levels.get(name)
            terms += [name] if levels is None else [f"{name}: {level} vs {levels[0]}" for level in levels[1:]]
        return tuple(terms)

    @property
    def variables(self) -> tuple[str, ...]:
        """The covariate behind each term."""
        return tuple(name for name in self.names for _ in self.levels.get(name, ("", ""))[1:])

    def design(self, clinical: pd.DataFrame) -> FloatArray:
        """Patients by terms, float64.

        NaN stands for a missing value, an absent column, an unseen category or a number far out of range.
        """
        blocks: list[FloatArray] = [np.empty((len(clinical), 0))]
        for name in self.names:
            if name in self.levels:
                position = {level_key(level): index for index, level in enumerate(self.levels[name])}
                codes = level_keys(_column(clinical, name)).map(position).to_numpy(np.float64)[:, None]
                blocks.append(np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(position))))
                continue
            numbers = _numbers(clinical, name)
            if known := self.ranges.get(name):
                numbers = np.where(known.far_outside(numbers), np.nan, numbers)
            blocks.append(numbers[:, None])
        return np.hstack(blocks)

    def among(self, design: FloatArray) -> "CovariateCoding":
        """With the ranges of these patients alone."""
        ranges = {name: NumberRange.of(design[:, self.variables.index(name)]) for name in self.ranges}
        return replace(self, ranges=ranges)

    def with_bends(self, design: FloatArray) -> FloatArray:
        """The clinical model's columns: the `design`, and then each number's bends."""
        bends = (known.bends(design[:, self.variables.index(name)]) for name, known in self.ranges.items())
        return np.hstack([design, *bends])

    def prior_root(self) -> FloatArray:
        """L, such that the coefficients of `with_bends` have the prior covariance LL'.

        It keeps a category without events from a risk of 0, and treats the reference like any other.
        """
        variables = np.array(self.variables, dtype=object)
        count = len(variables) + sum(len(known.knots) for known in self.ranges.values())
        covariance = _BEND_SD**2 * np.eye(count)
        for name in self.names:
            terms = np.flatnonzero(variables == name)
            covariance[np.ix_(terms, terms)] = (
                (_SLOPE_SD / self.ranges[name].spread) ** 2
                if name in self.ranges
                else _CATEGORY_SD**2 * (np.eye(len(terms)) + 1)
            )
        return np.linalg.cholesky(covariance)

    def conflicts(self, clinical: pd.DataFrame) -> list[str]:
        """A clause for each covariate that a model trained with this coding would misread in this table."""
        found = list(self.unit_conflicts(clinical).values())
        for name, levels in self.levels.items():
            keys, known = level_keys(_column(clinical, name)).dropna(), list(map(level_key, levels))
            unseen = keys[~keys.isin(known)]
            shifted = len(unseen) >= _UNSEEN_SHARE * len(keys) > 0 and not set(known) <= set(keys)
            if shifted and all(map(is_number, known)) and keys.isin(known).any():
                found.append(
                    f'"{name}" is {some(in_natural_order(set(keys)))} here, and {some(levels)} in training, '
                    "so its codes seem to mean something else"
                )
        return found

    def unit_conflicts(self, clinical: pd.DataFrame) -> dict[str, str]:
        """For each covariate that this table seems to give in another unit, a clause that says so."""
        return {
            name: f'"{name}" is typically {np.nanmedian(numbers):.6g} here, and between {known.low:g} and '
            f"{known.high:g} in training (typically {known.median:g}), so it seems to be in another unit"
            for name, known in self.ranges.items()
            if known.in_another_unit(numbers := _numbers(clinical, name))
        }


def _column(clinical: pd.DataFrame, name: str) -> pd.Series:
    return clinical[name] if name in clinical else pd.Series(np.nan, clinical.index)


def _numbers(clinical: pd.DataFrame, name: str) -> FloatArray:
    return pd.to_numeric(_column(clinical, name).astype(object), errors="coerce").to_numpy(np.float64)


def is_category(columns: Sequence[pd.Series]) -> bool:
    """Whether these cohorts' columns of one name hold words, or a few whole numbers such as grades."""
    if not all(is_numeric(column) or not column.count() for column in columns):
        return True
    values = np.concatenate([np.empty(0), *(column.dropna().to_numpy(np.float64) for column in columns)])
    few = min(_MOST_CODES, max(len(values) / _PATIENTS_PER_CODE, 2))
    return bool((values == values.round()).all() and 0 < len(np.unique(values)) <= few)


def code_covariates(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> CovariateCoding:
    """One coding for all the tables, made without their outcomes.

    The reference is the first category in natural order that has five patients, or else the most common.
    """
    levels, ranges = {}, {}
    for name in names:
        columns = [table[name] for table in tables if name in table]
        if is_category(columns):
            counts = level_counts(pd.concat([column.astype(object) for column in columns]))
            by_size = sorted(counts, key=lambda level: -min(counts[level], _SMALLEST_REFERENCE))
            levels[name] = (*by_size[:1], *(level for level in counts if level != by_size[0]))
        elif np.isfinite(values := np.concatenate([_numbers(table, name) for table in tables])).any():
            ranges[name] = NumberRange.of(values[np.isfinite(values)])
    return CovariateCoding(tuple(names), levels, ranges)
