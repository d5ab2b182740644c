"""Numbers that stand for a missing value in a clinical table, such as 999 and -99."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.clinical.columns import spellings
from prognet.cohort.levels import is_numeric, level_key, level_keys, level_label
from prognet.cohort.questions import Answer, asking
from prognet.readers.cells import is_number, some
from prognet.readers.tables import Cell

ColumnRole = Literal["time", "status", "other"]

_CODE = re.compile(r"-?(9+[5-9]|88+|77+|9{2,}\.9+)|-[1789]|[89]")
_REPEATED = 3


@dataclass(frozen=True)
class MissingCodes:
    """The user's codes. Those of a column stand in for the table's, and end all guessing in it."""

    everywhere: tuple[str, ...] = ()
    by_column: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def _own(self, column: str) -> tuple[str, ...] | None:
        alike = (self.by_column[name] for name in spellings(column, self.by_column))
        return self.by_column.get(column, next(alike, None))

    def settles(self, column: str) -> bool:
        return self._own(column) is not None

    def found_in(self, cells: pd.Series) -> list[Cell]:
        """The distinct cells of a column that are codes."""
        own = self._own(str(cells.name))
        keys = {level_key(code.replace(",", ".")) for code in (self.everywhere if own is None else own)}
        distinct = cells.unique() if keys else ()
        return [cell for cell in distinct if level_key(str(cell).replace(",", ".")) in keys]

    def ask_if_doubtful(
        self, column: pd.Series, source: str, role: ColumnRole, *, sure: Sequence[str], real: Sequence[str]
    ) -> None:
        """Raises a question if a number may or may not be a code. `sure` are codes, and `real` are not."""
        name = str(column.name)
        doubtful = [] if self.settles(name) else _doubtful_codes(column, role)
        doubtful = [code for code in doubtful if code not in map(level_key, real)]
        if not doubtful:
            return

        def answer(label: str, count: int, codes: Sequence[str]) -> Answer:
            # An answer ends the guessing in this column, so it repeats the codes that were sure.
            by_column = {**self.by_column, name: (*self.everywhere, *sure, *codes)}
            return Answer(label, f"{count:,} patients have a value", {"missing_in": by_column})

        known, coded = column.count(), level_keys(column).isin(doubtful).sum()
        found = f'{source}: "{name}" is {some(doubtful)} for {coded:,} of the patients.'
        answers = answer("A missing value", known - coded, doubtful), answer("A real value", known, ())
        raise asking(f"{found} What does that stand for?", answers)


def _candidates(column: pd.Series) -> tuple[dict[float, int], FloatArray, FloatArray]:
    """How often each number that looks like a code occurs; and the other numbers, with their counts."""
    values = column.to_numpy(np.float64)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    alike = np.array([_CODE.fullmatch(f"{value:.12g}") is not None for value in distinct.tolist()], bool)
    codes = dict(zip(distinct[alike].tolist(), counts[alike].tolist(), strict=True))
    return codes if not alike.all() else {}, distinct[~alike], counts[~alike]


def _distance(code: float, others: FloatArray) -> float:
    """How far outside the other values it lies, in units of their range."""
    return float(max(others[0] - code, code - others[-1], 0) / max(others[-1] - others[0], 1))


def sure_codes(column: pd.Series) -> list[float]:
    """The numbers that can be nothing but codes."""
    if not is_numeric(column):
        return []
    codes, others, _ = _candidates(column)

    def is_sure(code: float) -> bool:
        if code < 0 and others[0] >= (10 if code == -1 else 0):
            return True
        if 10 < code < 100:
            return bool(code == 99 and others[-1] < 10 and (others == others.round()).all())
        return abs(code) > 10 and len(others) > 1 and _distance(code, others) > 2

    return list(filter(is_sure, codes))


def _doubtful_codes(column: pd.Series, role: ColumnRole) -> list[str]:
    if not is_numeric(column):
        numbers = [level for level in column.dropna().unique() if is_number(level)]
        return numbers if all(map(_CODE.fullmatch, numbers)) else []
    codes, others, counts = _candidates(column)

    def is_doubtful(code: float) -> bool:
        if code in (8, 77, 88) and role != "status" and codes[code] < _REPEATED:
            return False
        if code == -1:
            return bool(role != "time" and others[0] >= 0 and len(others) > (1 if role == "status" else 2))
        if abs(code) < 10:
            return bool(role != "time" and code > 0 and set(others) <= {0, 1, 2, 3, 4} and len(others) > 1)
        repeated, distance = codes[code] >= (2 if abs(code) >= 99 else _REPEATED), _distance(code, others)
        spike = abs(code) >= 99 and codes[code] >= _REPEATED * counts[others != 0].max(initial=1)
        return distance > (0.2 if repeated else 1) or bool(spike)

    return [level_label(code) for code in codes if is_doubtful(code)]
