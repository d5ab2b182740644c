"""Kaplan-Meier curves, above an at-risk table that shares their time axis."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from prognet.arrays import FloatArray
from prognet.figures.charts import Chart, StyledCurve, SurvivalChart
from prognet.figures.formatting import number_text, percent_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Range
from prognet.wording import count_text
from prognet_app.results.views.canvas import Canvas, stepped
from prognet_app.results.views.sketch import CENTRE, Key, around, faded, line_key, pen, polygon, write
from prognet_app.theme import theme

_SURVIVAL_RANGE = (0.0, 1.02)
_PIXELS_PER_TICK = 44
_REACH = 12
_WIDEST_GROUP_NAME = 120


class SurvivalView(Canvas):
    group_clicked = Signal(object)

    kind = SurvivalChart
    usage = "Click a group, or use the arrow keys, to select it. Scroll to zoom in on time."
    chart: SurvivalChart

    def __init__(self, name: str = "Survival curves") -> None:
        super().__init__(name)
        self.group: str | None = None
        self.box.setMouseEnabled(x=True, y=False)

    def select_group(self, label: str | None) -> None:
        if label != self.group:
            self.group = label
            self.viewport().update()

    def set_chart(self, chart: Chart) -> None:
        assert isinstance(chart, SurvivalChart)
        longest = max(chart.months[1], replace(chart, x_range=None).months[1])
        self.box.setLimits(xMin=0, xMax=longest, minXRange=longest / 200)
        super().set_chart(chart)

    def on_screen(self) -> SurvivalChart:
        return replace(self.chart, x_range=tuple(self.box.viewRange()[0])) if self.zoomed else self.chart

    def home(self) -> tuple[Range, Range]:
        return self.chart.months, self.chart.y_range or _SURVIVAL_RANGE

    def arrange(self) -> QRectF:
        curves = self.chart.curves
        names = max((self.text_width(each.curve.label) for each in curves), default=0)
        left = max(min(names, _WIDEST_GROUP_NAME) + 30, self.text_width("100%") + self.line + 12)
        area = QRectF(left, 8, self.width() - left - 14, self.height() - 14 - self.line * (2 + len(curves)))
        keys = [line_key(each.label, each.colour, each.style) for each in curves]
        keys += [
            Key(note, tip=tip, starts_line=not at)
            for at, (note, tip) in enumerate(zip(self.chart.notes, self.chart.note_tips, strict=True))
        ]
        if not self._place_in_corner(keys, area):
            area.setTop(self.place_keys(keys, at_top=True) + 6)
        return area

    def table_row(self, index: int) -> QRectF:
        """Where a curve's numbers at risk are."""
        return QRectF(0, self.area.bottom() + 4 + self.line * (2 + index), self.width(), self.line)

    def sketch(self, painter: QPainter) -> None:
        ticks, counts = self.on_screen().at_risk(max(3, min(int(self.area.width() / _PIXELS_PER_TICK), 11)))
        shares = np.linspace(0, 1, 5 if self.area.height() > 6 * self.line else 3)
        self.sketch_axes(
            painter,
            [(tick, f"{tick:g}") for tick in ticks],
            [(share, percent_text(share)) for share in shares],
            self.chart.x_label,
            self.chart.y_label,
        )
        write(painter, "At risk", self.table_row(-1).adjusted(4, 0, 0, 0), colour=theme().colours.muted)
        for index, (styled, numbers) in enumerate(zip(self.chart.curves, counts, strict=True)):
            self._sketch_row(painter, styled, self.table_row(index), ticks, numbers.tolist())
        painter.setClipRect(self.area.adjusted(-1, -6, 1, 1))
        for styled in self.chart.curves:
            self._sketch_band(painter, styled)
        for styled in self.chart.curves:
            self._sketch_curve(painter, styled)

    def describe(self, point: QPointF) -> str:
        if (styled := self._curve_at(point)) is None:
            return explain("at_risk") if self.table_row(-1).contains(point) else ""
        curve = styled.curve
        median = "not reached" if curve.median is None else f"{number_text(curve.median)} months"
        lines = [f"{curve.label}: {count_text(curve.patients, 'patient')}", f"Median: {median}"]
        if self.area.contains(point):
            months = self.to_data(point)[0]
            share = curve.survival_at(months)
            value, lower, upper = map(percent_text, (share.value, share.lower, share.upper))
            lines.append(f"Without an event at {number_text(months)} months: {value} ({lower} to {upper})")
        return "\n".join(lines)

    def click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        styled = self._curve_at(point)
        self._choose(styled.curve.label if styled and styled.curve.label != self.group else None)

    def step(self, by: int) -> None:
        self._choose(stepped([each.curve.label for each in self.chart.curves], self.group, by))

    def _choose(self, label: str | None) -> None:
        self.select_group(label)
        self.group_clicked.emit(label)

    def _place_in_corner(self, keys: list[Key], area: QRectF) -> bool:
        """Put the legend at the lower left or the upper right, if no curve passes there."""
        width, height = max((key.extent(self.small) for key in keys), default=0), self.line * len(keys)
        if width + 8 > area.width():
            return False
        start, end = self.on_screen().months
        across, down = (width + 12) / area.width() * (end - start), (height + 12) / max(area.height(), 1)
        curves = [each.curve for each in self.chart.curves]
        if all(_level(c.time, c.survival, start + across) > down for c in curves):
            corner = QPointF(area.left() + 6, area.bottom() - height - 4)
        elif all(_level(c.time, c.survival, end - across) < 1 - down for c in curves):
            corner = QPointF(area.right() - width - 2, area.top() + 6)
        else:
            return False
        self.keys = [
            (key, QRectF(corner.x(), corner.y() + row * self.line, width, self.line))
            for row, key in enumerate(keys)
        ]
        return True

    def _curve_at(self, point: QPointF) -> StyledCurve | None:
        for index, styled in enumerate(self.chart.curves):
            if self.table_row(index).contains(point) or self.keys[index][1].contains(point):
                return styled
        months, nearest, found = self.to_data(point)[0], float(_REACH), None
        for styled in self.chart.curves if self.area.contains(point) else ():
            distance = abs(self.to_y(_level(styled.curve.time, styled.curve.survival, months)) - point.y())
            if months <= styled.curve.time[-1] and distance < nearest:
                nearest, found = distance, styled
        return found

    def _is_muted(self, styled: StyledCurve) -> bool:
        return self.group != styled.curve.label and any(
            self.group == c.curve.label for c in self.chart.curves
        )

    def _steps(self, styled: StyledCurve, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The corners of a step function, in pixels; of the steps within one pixel, only the last."""
        curve = styled.curve
        rows = np.flatnonzero(np.append(True, curve.events[1:] > 0))
        x = np.clip(self.to_x(np.append(curve.time[rows], curve.time[-1])), -10, self.width() + 10)
        kept = np.append(np.diff(np.floor(x[:-1])) > 0, True)
        kept[0] = True
        x = x[np.append(kept, True)]
        return np.repeat(x, 2)[1:-1], np.repeat(self.to_y(values[rows[kept]]), 2)

    def _sketch_band(self, painter: QPainter, styled: StyledCurve) -> None:
        (x, upper), (_, lower) = (
            self._steps(styled, styled.curve.upper),
            self._steps(styled, styled.curve.lower),
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(styled.colour, 0.04 if self._is_muted(styled) else 0.17))
        painter.drawPolygon(polygon(np.append(x, x[::-1]), np.append(upper, lower[::-1])))

    def _sketch_curve(self, painter: QPainter, styled: StyledCurve) -> None:
        painter.setOpacity(0.35 if self._is_muted(styled) else 1)
        painter.setPen(pen(styled.colour, 2, styled.style))
        painter.drawPolyline(polygon(*self._steps(styled, styled.curve.survival)))
        months, survival = styled.censor_marks
        columns, firsts = np.unique(np.floor(self.to_x(months)) + 0.5, return_index=True)
        marks = zip(columns.tolist(), self.to_y(survival[firsts]).tolist(), strict=True)
        painter.setPen(pen(styled.colour))
        painter.drawLines([QLineF(x, y - 4.5, x, y) for x, y in marks])

    def _sketch_row(
        self, painter: QPainter, styled: StyledCurve, row: QRectF, ticks: FloatArray, numbers: list[int]
    ) -> None:
        if styled.curve.label == self.group:
            painter.fillRect(row, theme().colours.selection)
        painter.fillRect(QRectF(4, row.top() + 3, 4, row.height() - 6), styled.colour)
        write(painter, styled.curve.label, QRectF(12, row.top(), self.area.left() - 28, row.height()))
        for x, number in zip(self.to_x(ticks).tolist(), numbers, strict=True):
            write(painter, str(number), around(x, row.center().y(), 60, row.height()), CENTRE)


def _level(time: FloatArray, survival: FloatArray, months: float) -> float:
    return float(survival[max(int(np.searchsorted(time, months, side="right")) - 1, 0)])
