"""A heat map with a column for each patient, under its clinical tracks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from prognet.arrays import BoolArray
from prognet.figures.charts import Chart, HeatMap
from prognet.figures.formatting import cell_text, number_text
from prognet.figures.marks import Range
from prognet.figures.palette import Pixels, rgba
from prognet_app.results.views.canvas import Canvas, stepped
from prognet_app.results.views.sketch import CENTRE, RIGHT, Key, dot_key, kept_together, pen, scale_key, write
from prognet_app.theme import theme

_LEVELS_IN_LEGEND = 8
_TALLEST_ROW = 36
_VEIL_OPACITY = 185


class HeatMapView(Canvas):
    """The first track holds the risk groups. `patients` names the population, for hovers only."""

    row_clicked = Signal(object)
    group_clicked = Signal(object)

    kind = HeatMap
    usage = "Click a row or a risk group to select it; the arrow keys go through the rows. Scroll to zoom."
    chart: HeatMap

    def __init__(self, name: str = "Heat map") -> None:
        super().__init__(name)
        self.patients: Sequence[str] = ()
        self.row_key: str | None = None
        self.members: BoolArray | None = None
        self._cells = QImage()
        self.box.setMouseEnabled(x=True, y=False)

    def select(self, row_key: str | None, members: BoolArray | None) -> None:
        """`members` marks the population's patients who stay bright."""
        self.row_key, self.members = row_key, members
        self.viewport().update()

    def members_of(self, group: str | None) -> BoolArray | None:
        """The population's patients in one of this map's own risk groups."""
        if self.chart is None or (places := self.chart.column_index) is None:
            return None
        inside = places[(self.chart.tracks[0].values == group).to_numpy()]
        return np.isin(np.arange(places.max() + 1), inside) if len(inside) else None

    def set_chart(self, chart: Chart) -> None:
        assert isinstance(chart, HeatMap)
        self._cells = _image(chart.scale.pixels(chart.values))
        columns = chart.values.shape[1]
        self.box.setLimits(xMin=0, xMax=columns, minXRange=min(columns, 10))
        super().set_chart(chart)

    def on_screen(self) -> HeatMap:
        return replace(self.chart, x_range=tuple(self.box.viewRange()[0])) if self.zoomed else self.chart

    def home(self) -> tuple[Range, Range]:
        rows, columns = self.chart.values.shape
        return (0, columns), (0, rows)

    def arrange(self) -> QRectF:
        chart = self.chart
        keys = [scale_key(chart.scale, self.small)]
        for track in chart.tracks:
            levels = [dot_key(*level) for level in track.legend[:_LEVELS_IN_LEGEND]]
            keys += kept_together([Key(f"{track.name}:"), *levels], self.small, self.width() - 20)
        names = [*chart.row_labels, *(track.name for track in chart.tracks)]
        left = min(max(map(self.text_width, names), default=0) + 12, self.width() * 0.3)
        top = self._track_height * len(chart.tracks) + 5
        height = self.height() - top - self.place_keys(keys) - self._caption_height
        return QRectF(left, top, self.width() - left - 4, min(height, _TALLEST_ROW * len(chart.values)))

    def row_place(self, row: int) -> QRectF:
        height = self.area.height() / len(self.chart.values)
        return QRectF(self.area.left(), self.area.top() + row * height, self.area.width(), height)

    def track_place(self, index: int) -> QRectF:
        return QRectF(
            self.area.left(), 2 + index * self._track_height, self.area.width(), self._track_height - 1
        )

    def sketch(self, painter: QPainter) -> None:
        chart, area, colours = self.chart, self.area, theme().colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for index, track in enumerate(chart.tracks):
            self._sketch_name(painter, track.name, self.track_place(index), colours.muted)
        self._sketch_row_names(painter)
        if self._caption_height:
            below = QRectF(area.left(), area.bottom() + 1, area.width(), self.line)
            write(painter, chart.x_label, below, CENTRE, colours.muted)
        whole = QRectF(area.left(), 0, area.width(), area.bottom())
        painter.setClipRect(whole)
        self._stretch(painter, self._cells, area)
        for index, track in enumerate(chart.tracks):
            self._stretch(painter, _image(track.pixels[None]), self.track_place(index))
        if (outside := self._outside_group()) is not None:
            veil = np.array([(0, 0, 0, 0), (*rgba(colours.surface)[:3], _VEIL_OPACITY)], dtype=np.uint8)
            self._stretch(painter, _image(veil[outside.astype(int)][None]), whole)
        painter.setPen(pen(colours.surface, 2))
        painter.drawLines([QLineF(self.to_x(at), 0, self.to_x(at), area.bottom()) for at in chart.breaks])
        painter.setPen(pen(colours.text, 1.5))
        painter.setClipping(False)
        for row in self._selected_rows():
            painter.drawRect(self.row_place(row))

    def describe(self, point: QPointF) -> str:
        chart, row, column = self.chart, self._row_at(point), self._column_at(point)
        if column is None:
            return "" if row is None else chart.row_labels[row]
        lines = []
        if chart.column_index is not None and chart.column_index[column] < len(self.patients):
            lines.append(self.patients[chart.column_index[column]])
        if row is not None:
            lines.append(f"{chart.row_labels[row]}: {number_text(float(chart.values[row, column]))}")
        for track in chart.tracks:
            value = track.values.iloc[column]
            lines.append(f"{track.name}: {'missing' if pd.isna(value) else cell_text('', value)}")
        return "\n".join(lines)

    def click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        row, column = self._row_at(point), self._column_at(point)
        if row is not None:
            self.row_clicked.emit(self.chart.row_keys[row])
        else:
            self.group_clicked.emit(None if column is None else self.chart.tracks[0].values.iloc[column])

    def step(self, by: int) -> None:
        self.row_clicked.emit(stepped(list(dict.fromkeys(self.chart.row_keys)), self.row_key, by))

    @property
    def _roomy(self) -> bool:
        return self.height() > 16 * self.line

    @property
    def _track_height(self) -> float:
        return self.line - (1 if self._roomy else 4)

    @property
    def _caption_height(self) -> float:
        return self.line + 2 if self._roomy else 0

    def _outside_group(self) -> BoolArray | None:
        places = self.chart.column_index
        if self.members is None or places is None or len(self.members) <= places.max():
            return None
        return ~self.members[places]

    def _selected_rows(self) -> list[int]:
        return [row for row, key in enumerate(self.chart.row_keys) if key == self.row_key]

    def _row_at(self, point: QPointF) -> int | None:
        row = math.floor((point.y() - self.area.top()) / self.row_place(0).height())
        return row if 0 <= row < len(self.chart.row_labels) else None

    def _column_at(self, point: QPointF) -> int | None:
        if not (self.area.left() <= point.x() < self.area.right() and point.y() < self.area.bottom()):
            return None
        return min(int(self.to_data(point)[0]), self.chart.values.shape[1] - 1)

    def _stretch(self, painter: QPainter, image: QImage, strip: QRectF) -> None:
        left, right = self.to_x(0), self.to_x(image.width())
        painter.drawImage(QRectF(left, strip.top(), right - left, strip.height()), image)

    def _sketch_name(self, painter: QPainter, name: str, strip: QRectF, colour: str) -> None:
        write(painter, name, QRectF(2, strip.top(), self.area.left() - 8, strip.height()), RIGHT, colour)

    def _sketch_row_names(self, painter: QPainter) -> None:
        """Where the rows are too thin for every name, the selected rows keep theirs."""
        selected, colours = self._selected_rows(), theme().colours
        apart = (self.line - 4) / self.row_place(0).height()
        named: list[int] = []
        for row in (*selected, *range(len(self.chart.row_labels))):
            if all(abs(row - other) >= max(apart, 1) for other in named):
                named.append(row)
                ink = colours.accent if row in selected else colours.text
                self._sketch_name(painter, self.chart.row_labels[row], self.row_place(row), ink)


def _image(pixels: Pixels) -> QImage:
    return QImage(pixels.tobytes(), pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888).copy()
