"""A scatter plot of up to a million named points, which can be clicked and boxed."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter

from prognet.arrays import FloatArray
from prognet.figures.charts import Chart, PlotChart
from prognet.figures.formatting import number_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Points, Range, Rule
from prognet_app.results.views.canvas import Canvas, Ticks, dragged
from prognet_app.results.views.sketch import CENTRE, around, dot_key, faded, line_key, pen, write
from prognet_app.theme import theme

_REACH = 7
_PIXELS_PER_POINT = 1.5
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_LABEL_SIDES = ((0, -1), (1, 0), (-1, 0), (0, 1))


class VolcanoView(Canvas):
    genes_picked = Signal(object, bool)  # the genes, strongest first, and whether they add to the others
    stepped = Signal(int)

    kind = PlotChart
    usage = (
        "Click a point, or drag a box around several; hold Ctrl to add to the selection. "
        "Scroll to zoom, and drag with the middle button to pan."
    )
    chart: PlotChart

    def __init__(self, name: str = "Volcano plot") -> None:
        super().__init__(name)
        self._ruler = pg.AxisItem("bottom")
        self._box_corners: tuple[QPointF, QPointF] | None = None
        self._picture: tuple[tuple, QImage] | None = None
        self.box.setLimits(minXRange=1e-3, minYRange=1e-3, maxXRange=1e4, maxYRange=1e4)

    def set_chart(self, chart: Chart) -> None:
        self._picture = None
        super().set_chart(chart)

    def home(self) -> tuple[Range, Range]:
        wide = max((float(np.abs(mark.x).max()) for mark in self._clouds), default=0) or 1
        high = max((float(mark.y.max()) for mark in self._clouds), default=0) or 1
        return (-1.12 * wide, 1.12 * wide), (0, 1.1 * high)

    def arrange(self) -> QRectF:
        keys = [dot_key(mark.label, mark.colour) for mark in self._clouds]
        keys += [
            line_key(rule.label, theme().colours.muted, rule.style, width=1, tip=explain("q_value"))
            for rule in self._rules
        ]
        left, top = self.line + 40, self.place_keys(keys, at_top=True) + 6
        return QRectF(left, top, self.width() - left - 12, self.height() - top - 2 * self.line - 4)

    def sketch(self, painter: QPainter) -> None:
        (x_range, y_range), colours = self.box.viewRange(), theme().colours
        x, y = self._ticks(x_range, self.area.width()), self._ticks(y_range, self.area.height())
        self.sketch_axes(painter, x, y, self.chart.x.label, self.chart.y.label)
        painter.setClipRect(self.area)
        painter.drawImage(QPointF(), self._points_picture())
        for rule in self._rules:
            painter.setPen(pen(colours.muted, 1, rule.style))
            at = float(np.clip(self.to_y(rule.at), -1, self.height()))
            painter.drawLine(QLineF(self.area.left(), at, self.area.right(), at))
        for name, place in self._labels():
            painter.fillRect(place, faded(colours.surface, 0.7))
            write(painter, name, place, CENTRE)
        if self._box_corners:
            painter.setPen(pen(colours.accent))
            painter.setBrush(faded(colours.accent, 0.12))
            painter.drawRect(QRectF(*self._box_corners).normalized())

    def describe(self, point: QPointF) -> str:
        if (found := self._nearest(point)) is None:
            below = point.y() > self.area.bottom()
            return "" if self.area.contains(point) else explain("hazard_ratio" if below else "p_value")
        name, x, y = found
        return f"{name}\n{self.chart.x.label}: {number_text(x)}\n{self.chart.y.label}: {number_text(y)}"

    def click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        found = self._nearest(point)
        self.genes_picked.emit((found[0],) if found else (), bool(modifiers & _ADDING))

    def step(self, by: int) -> None:
        self.stepped.emit(by)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._box_corners = (event.position(), event.position())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._box_corners:
            self._box_corners = (self._box_corners[0], event.position())
            self.viewport().update()
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        corners, self._box_corners = self._box_corners, None
        self.viewport().update()
        if corners is None:
            super().mouseReleaseEvent(event)
        elif dragged(corners[0], event.position()):
            genes = self._genes_within(QRectF(corners[0], event.position()).normalized())
            self.genes_picked.emit(genes, bool(event.modifiers() & _ADDING))
        else:
            self.click(event.position(), event.modifiers())

    @property
    def _clouds(self) -> list[Points]:
        return [mark for mark in self.chart.marks if isinstance(mark, Points) and len(mark.x)]

    @property
    def _rules(self) -> list[Rule]:
        return [mark for mark in self.chart.marks if isinstance(mark, Rule)]

    def _ticks(self, span: Range, pixels: float) -> Ticks:
        values = self._ruler.tickValues(*span, pixels)[0][1]
        return [(value, f"{round(value, 9) + 0.0:g}".replace("-", "−")) for value in values]

    def _inside(self, region: QRectF) -> Iterator[tuple[Points, np.ndarray]]:
        region = region.intersected(self.area)
        (left, top), (right, bottom) = self.to_data(region.topLeft()), self.to_data(region.bottomRight())
        for mark in self._clouds if not region.isEmpty() else ():
            yield (
                mark,
                np.flatnonzero((mark.x >= left) & (mark.x <= right) & (mark.y >= bottom) & (mark.y <= top)),
            )

    def _nearest(self, point: QPointF) -> tuple[str, float, float] | None:
        nearest, found = np.inf, None
        for mark, rows in self._inside(around(point.x(), point.y(), 2 * _REACH, 2 * _REACH)):
            distances = np.hypot(self.to_x(mark.x[rows]) - point.x(), self.to_y(mark.y[rows]) - point.y())
            if len(rows) and distances.min() < nearest:
                nearest, row = distances.min(), rows[distances.argmin()]
                found = mark.names[row], float(mark.x[row]), float(mark.y[row])
        return found

    def _genes_within(self, region: QRectF) -> tuple[str, ...]:
        parts = [
            (np.array(mark.names, dtype=object)[rows], mark.y[rows]) for mark, rows in self._inside(region)
        ]
        if not parts:
            return ()
        names, heights = (np.concatenate(side) for side in zip(*parts, strict=True))
        return tuple(dict.fromkeys(names[np.argsort(-heights)].tolist()))

    def _labels(self) -> Iterator[tuple[str, QRectF]]:
        taken: list[QRectF] = []
        for mark in reversed(self._clouds):
            for row in mark.labelled:
                name, x, y = mark.names[row], self.to_x(mark.x[row]), self.to_y(mark.y[row])
                width, height = self.text_width(name), self.line - 3
                for across, down in _LABEL_SIDES:
                    place = around(x + across * (width / 2 + 6), y + down * (height / 2 + 4), width, height)
                    if self.area.contains(place) and not any(place.intersects(other) for other in taken):
                        taken.append(place.adjusted(-3, 0, 3, 0))
                        yield name, place
                        break

    def _points_picture(self) -> QImage:
        """All the points as one image, which lasts until the ranges or the size change."""
        ratio = self.devicePixelRatioF()
        state = (*map(tuple, self.box.viewRange()), self.area.getRect(), ratio)
        if self._picture is None or self._picture[0] != state:
            size = self.size() * ratio
            picture = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            picture.fill(0)
            with QPainter(picture) as painter:
                for mark in self._clouds:
                    radius = float(np.max(mark.size)) * _PIXELS_PER_POINT * ratio / 2
                    x, y = self.to_x(mark.x) * ratio, self.to_y(mark.y) * ratio
                    ink = stamp_discs(x, y, radius, size.width(), size.height())
                    layer = QImage(
                        ink.data, size.width(), size.height(), size.width(), QImage.Format.Format_Indexed8
                    )
                    colour = faded(mark.colour, 0).rgba()
                    layer.setColorTable([colour | opacity << 24 for opacity in range(256)])
                    painter.drawImage(0, 0, layer)
            picture.setDevicePixelRatio(ratio)
            self._picture = state, picture
        return self._picture[1]


def stamp_discs(x: FloatArray, y: FloatArray, radius: float, width: int, height: int) -> np.ndarray:
    """Opacity from 0 to 255, rows by columns. Points that share a pixel cost as much as one."""
    reach = int(radius + 1)
    inside = (x >= reach) & (x < width - reach) & (y >= reach) & (y < height - reach)
    occupied = np.zeros(width * height, dtype=bool)
    occupied[y[inside].astype(np.intp) * width + x[inside].astype(np.intp)] = True
    centres, ink = np.flatnonzero(occupied), np.zeros(width * height, dtype=np.uint8)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    cover = (np.clip(radius + 0.5 - np.hypot(down, across), 0, 1) * 255).astype(np.uint8)
    for offset in np.argsort(cover)[np.count_nonzero(cover == 0) :]:
        ink[centres + down[offset] * width + across[offset]] = cover[offset]
    return ink.reshape(height, width)
