"""The axes and marks of a general plot. A mark with a label appears in the legend."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.figures.palette import BLUE, LineStyle, Marker

Range = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """`categories` name the positions 0, 1, 2 ...; on a vertical axis the first is at the top.

    An axis of counts is marked at `whole` numbers only. Only a forest's axis may be `log`.
    """

    label: str
    categories: tuple[str, ...] = ()
    log: bool = False
    percent: bool = False
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """`size` is the diameter in points. With `values`, colours come from the chart's scale.

    `names` identify the points, and those indexed by `labelled` are written out where there is room.
    `lower` and `upper` are vertical error bars.
    """

    x: FloatArray
    y: FloatArray
    label: str = ""
    colour: str = BLUE
    marker: Marker = "o"
    size: float | FloatArray = 4.0
    values: FloatArray | None = None
    names: tuple[str, ...] = ()
    labelled: tuple[int, ...] = ()
    lower: FloatArray | None = None
    upper: FloatArray | None = None

    def table(self) -> pd.DataFrame:
        sizes = self.size if np.ndim(self.size) else None
        places = {"x": self.x, "y": self.y, "lower": self.lower, "upper": self.upper}
        return _frame(name=self.names or None, **places, value=self.values, dot_size=sizes)


@dataclass(frozen=True, eq=False)
class Line:
    """`lower` and `upper` bound a band around it."""

    x: FloatArray
    y: FloatArray
    label: str = ""
    colour: str = BLUE
    style: LineStyle = "solid"
    lower: FloatArray | None = None
    upper: FloatArray | None = None

    def table(self) -> pd.DataFrame:
        return _frame(x=self.x, y=self.y, lower=self.lower, upper=self.upper)


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars of these `lengths`, centred on `at`. They stack on `base`, where that is given."""

    at: FloatArray
    lengths: FloatArray
    label: str = ""
    colour: str = BLUE
    width: float = 0.75
    horizontal: bool = False
    base: FloatArray | None = None

    def table(self) -> pd.DataFrame:
        return _frame(y=self.at, x=self.lengths) if self.horizontal else _frame(x=self.at, y=self.lengths)


@dataclass(frozen=True, eq=False)
class Boxes:
    """One Tukey box for each sample, centred on `at`."""

    at: FloatArray
    samples: tuple[FloatArray, ...]
    label: str = ""
    colour: str = BLUE
    width: float = 0.6
    horizontal: bool = False

    def table(self) -> pd.DataFrame:
        at = np.repeat(self.at, [len(sample) for sample in self.samples])
        values = np.concatenate([np.empty(0), *self.samples])
        return _frame(y=at, x=values) if self.horizontal else _frame(x=at, y=values)


@dataclass(frozen=True)
class Rule:
    """A reference line: where x or y equals `at`, or the diagonal where they equal each other."""

    along: Literal["x", "y", "diagonal"]
    at: float = 0.0
    label: str = ""
    colour: str | None = None
    style: LineStyle = "dashed"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({self.along: [self.at]} if self.label and self.along != "diagonal" else {})


Mark = Points | Line | Bars | Boxes | Rule


def _frame(**columns: object) -> pd.DataFrame:
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})
