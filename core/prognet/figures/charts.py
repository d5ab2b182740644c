"""What a figure shows, with layout, colours and labels decided, for any toolkit to draw."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.figures.marks import Axis, Mark, Range
from prognet.figures.palette import ColourScale, LineStyle, Pixels
from prognet.survival.curves import Curve
from prognet.survival.estimate import UNKNOWN, Estimate

# Journals' usual figure widths, in millimetres.
WIDTHS = {"One column": 89, "One and a half columns": 120, "Two columns": 183}

# A network's geometry, in its own units: labels grow and shrink with the drawing, so they never collide.
NODE_RADIUS, CONNECTOR_RADIUS, RING_RADIUS = 7.0, 4.0, 8.2
LABEL_SIZE, LABEL_DROP = 8.0, 12.0

Legend = tuple[tuple[str, str], ...]
Basis = Literal["held out", "validation", "apparent"]
_MONTH_STEPS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 6, 12, 24, 36, 60, 120, 240, 600)


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart(ABC):
    """`basis` says which patients a result comes from. A range of None shows everything."""

    title: str
    subtitle: str = ""
    caption: str = ""
    basis: Basis | None = None
    x_range: Range | None = None
    y_range: Range | None = None

    @property
    def byline(self) -> str:
        return " · ".join(part for part in ((self.basis or "").capitalize(), self.subtitle) if part)

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The numbers behind the figure."""


@dataclass(frozen=True, eq=False)
class StyledCurve:
    """`label` is for the legend, and `curve.label` names the group."""

    curve: Curve
    label: str
    colour: str
    style: LineStyle

    @property
    def censor_marks(self) -> tuple[FloatArray, FloatArray]:
        censored = self.curve.censored > 0
        return self.curve.time[censored], self.curve.survival[censored]


@dataclass(frozen=True, eq=False, kw_only=True)
class SurvivalChart(Chart):
    """`notes` are lines of statistics, to be shown with the curves, and `note_tips` explain them."""

    curves: tuple[StyledCurve, ...]
    y_label: str
    x_label: str = "Months"
    notes: tuple[str, ...] = ()
    note_tips: tuple[str, ...] = ()

    @property
    def months(self) -> Range:
        return self.x_range or (0.0, max((float(c.curve.time[-1]) for c in self.curves), default=0) or 1.0)

    def at_risk(self, most: int = 8) -> tuple[FloatArray, list[IntArray]]:
        """At most this many ticks within the months shown, and each curve's patients at risk at them."""
        ticks = month_ticks(*self.months, most)
        return ticks, [styled.curve.at_risk_at(ticks) for styled in self.curves]

    def table(self) -> pd.DataFrame:
        names = ["label", "time", "survival", "lower", "upper", "at_risk", "events", "censored"]
        parts = [pd.DataFrame({name: getattr(c.curve, name) for name in names}) for c in self.curves]
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=names)
        return table.rename(columns={"label": "group", "time": "months"})


@dataclass(frozen=True)
class Arc:
    """One layer's part of a node's ring, from `RING_RADIUS` outwards.

    Angles are in degrees, anticlockwise from three o'clock.
    """

    layer: str
    start: float
    span: float
    width: float
    colour: str
    hazard_ratio: float
    q_value: float


@dataclass(frozen=True)
class Node:
    """y points up. The label is centred under the node, with its top `LABEL_DROP` below the centre."""

    gene: str
    x: float
    y: float
    colour: str
    heat: float
    connector: bool
    label_width: float
    ring: tuple[Arc, ...] = ()
    hover: str = ""

    @property
    def radius(self) -> float:
        return CONNECTOR_RADIUS if self.connector else NODE_RADIUS


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkChart(Chart):
    """`edges` index `nodes`. `ring_key` holds each layer's place on the ring; `legend` is (text, colour)."""

    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, int], ...]
    scale: ColourScale
    ring_key: tuple[Arc, ...]
    legend: Legend
    selected: tuple[str, ...] = ()

    def moved(self, positions: Mapping[str, tuple[float, float]]) -> Self:
        places = [positions.get(node.gene, (node.x, node.y)) for node in self.nodes]
        nodes = (replace(node, x=x, y=y) for node, (x, y) in zip(self.nodes, places, strict=True))
        return replace(self, nodes=tuple(nodes))

    @property
    def bounds(self) -> tuple[Range, Range]:
        """The x and y ranges that hold every node, ring and label."""
        x, y, half = np.array([(n.x, n.y, max(n.label_width / 2, LABEL_DROP) + 2) for n in self.nodes]).T
        bottom, top = float(y.min() - LABEL_DROP - LABEL_SIZE - 4), float(y.max() + LABEL_DROP + 2)
        return (float((x - half).min()), float((x + half).max())), (bottom, top)

    def table(self) -> pd.DataFrame:
        partners: list[list[str]] = [[] for _ in self.nodes]
        for a, b in self.edges:
            partners[a].append(self.nodes[b].gene)
            partners[b].append(self.nodes[a].gene)
        return pd.DataFrame(
            {"gene": n.gene, "role": "connector" if n.connector else "member", "heat": n.heat}
            | {f"{a.layer} {name}": getattr(a, name) for a in n.ring for name in ("hazard_ratio", "q_value")}
            | {"x": n.x, "y": n.y, "interacts_with": ", ".join(genes)}
            for n, genes in zip(self.nodes, partners, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Track:
    """A strip above a heat map, with a value and an RGBA pixel for each column."""

    name: str
    values: pd.Series
    pixels: Pixels
    legend: Legend


@dataclass(frozen=True, eq=False, kw_only=True)
class HeatMap(Chart):
    """Cell (i, j) spans x from j to j + 1 and y from i to i + 1, with row 0 at the top.

    Patients have no labels: `column_index` gives their places in the population. `row_keys` name the gene
    or subnetwork of each row. `breaks` are the columns before which a line is drawn.
    """

    values: FloatArray
    scale: ColourScale
    row_labels: tuple[str, ...] = ()
    column_labels: tuple[str, ...] = ()
    x_label: str = ""
    tracks: tuple[Track, ...] = ()
    row_keys: tuple[str, ...] = ()
    column_index: IntArray | None = None
    breaks: tuple[int, ...] = ()

    def table(self) -> pd.DataFrame:
        """One row for each column of the map."""
        rows, columns = self.values.shape
        names = self.row_labels or [f"row {i + 1}" for i in range(rows)]
        parts = [pd.Series(self.column_labels or range(1, columns + 1), name="column")]
        parts += [track.values.reset_index(drop=True).rename(track.name) for track in self.tracks]
        return pd.concat([*parts, pd.DataFrame(self.values.T, columns=list(names))], axis=1)


@dataclass(frozen=True)
class ForestRow:
    """`cells` go under the chart's `columns`. A `summary` is drawn as a diamond; a `heading` has no mark."""

    label: str
    estimate: Estimate | None = None
    cells: tuple[str, ...] = ()
    summary: bool = False
    heading: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestChart(Chart):
    """Estimates with their intervals. `reference` is the value that means no effect.

    One that is not `wide` is meant for a single column.
    """

    rows: tuple[ForestRow, ...]
    axis: Axis
    reference: float
    columns: tuple[str, ...] = ()
    wide: bool = True

    def table(self) -> pd.DataFrame:
        records, section = [], ""
        for row in self.rows:
            if row.heading:
                section = row.label
                continue
            cells = dict(zip(self.columns, row.cells, strict=False))
            records.append({"section": section, "label": row.label} | asdict(row.estimate or UNKNOWN) | cells)
        table = pd.DataFrame(records).dropna(axis=1, how="all")
        return table if section else table.drop(columns="section", errors="ignore")


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowChart(Chart):
    """`steps` are (reason, how many remain), starting with all patients."""

    steps: tuple[tuple[str, int], ...]
    ending: str

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.steps, columns=["step", "remaining"])
        return table.assign(left_out=-table["remaining"].diff().fillna(0).astype(int))


@dataclass(frozen=True, eq=False, kw_only=True)
class PlotChart(Chart):
    """Marks on two axes, drawn in order. `size_key` is (text, diameter), for points that differ in size."""

    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    scale: ColourScale | None = None
    size_key: tuple[tuple[str, float], ...] = ()
    notes: tuple[str, ...] = ()
    square: bool = False

    def table(self) -> pd.DataFrame:
        parts = [part.assign(series=mark.label) for mark in self.marks if len(part := mark.table())]
        if not parts:
            return pd.DataFrame(columns=["series"])
        table = pd.concat(parts, ignore_index=True)
        for name, axis in (("x", self.x), ("y", self.y)):
            if axis.categories and name in table:
                table[name] = table[name].round().map(dict(enumerate(axis.categories)))
        table.insert(0, "series", table.pop("series"))
        value = self.scale.label if self.scale else "value"
        return table.rename(columns={"x": self.x.label or "x", "y": self.y.label or "y", "value": value})


def month_ticks(start: float, end: float, most: int) -> FloatArray:
    """At most `most` round numbers of months, in whole years where the range allows."""
    start = max(start, 0.0)
    span = max(end - start, 0.0)
    step = next((step for step in _MONTH_STEPS if span / step < most), span / max(most - 1, 1))
    return np.arange(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1) * float(step)
