"""What the interactive views share: pyqtgraph's pan and zoom, a legend, hovers, clicks and keys."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QToolTip

from prognet.figures.charts import Chart
from prognet.figures.marks import Range
from prognet_app.results.views.sketch import CENTRE, RIGHT, Key, around, flow, pen, write
from prognet_app.theme import theme
from prognet_app.widgets.text import tooltip

Ticks = Sequence[tuple[float, str]]
Item = TypeVar("Item")

_CLICK_SLACK = 4
_ZOOM_STEP, _PAN_STEP = 0.8, 0.15
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
KEYS_HELP = "Keys: + and − zoom, Shift with an arrow pans, Home shows all, and Esc clears the selection."


class Canvas(pg.GraphicsView):
    """A subclass lays itself out in `arrange`, and paints in pixels in `sketch`. `area` holds the data."""

    kind: type[Chart]
    usage = ""
    chart: Any = None

    def __init__(self, name: str) -> None:
        super().__init__(background=None)
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.addItem(self.box)
        self.area = QRectF(0, 0, 1, 1)
        self.zoomed = False
        self.keys: list[tuple[Key, QRectF]] = []
        self.small = QFont(self.font())
        self.small.setPointSizeF(self.font().pointSizeF() * 0.88)
        self.line = QFontMetricsF(self.small).height() + 2
        self._pressed_at: QPointF | None = None
        self.setAccessibleName(name)
        self.setAccessibleDescription(f"{self.usage} {KEYS_HELP}")
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAcceptDrops(False)
        self.setMinimumSize(180, 90)
        self.box.sigRangeChangedManually.connect(self._moved_by_hand)
        theme().changed.connect(self._lay_out)

    def home(self) -> tuple[Range, Range]:
        """The ranges that are shown until the user zooms."""
        raise NotImplementedError

    def arrange(self) -> QRectF:
        """Set `keys`, and return the area that is left for the data."""
        raise NotImplementedError

    def sketch(self, painter: QPainter) -> None:
        raise NotImplementedError

    def describe(self, point: QPointF) -> str:
        """The hover text of what is at this point."""
        raise NotImplementedError

    def click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        raise NotImplementedError

    def step(self, by: int) -> None:
        """Select the next (1) or previous (-1) thing, or nothing (0)."""
        raise NotImplementedError

    def set_chart(self, chart: Chart) -> None:
        """The user's zoom stays if this is another version of the same chart."""
        if self.chart is None or _identity(chart) != _identity(self.chart):
            self.zoomed = False
        self.chart = chart
        self._lay_out()

    def on_screen(self) -> Chart:
        """The chart as the user has left it, for export."""
        x_range, y_range = map(tuple, self.box.viewRange())
        return replace(self.chart, x_range=x_range, y_range=y_range) if self.zoomed else self.chart

    def show_all(self) -> None:
        self.zoomed = False
        self._lay_out()

    def to_x(self, x: Any) -> Any:
        """From data to pixels, for a number or an array."""
        low, high = self.box.viewRange()[0]
        return (x - low) * (self.area.width() / (high - low)) + self.area.left()

    def to_y(self, y: Any) -> Any:
        low, high = self.box.viewRange()[1]
        return (high - y) * (self.area.height() / (high - low)) + self.area.top()

    def to_data(self, point: QPointF) -> tuple[float, float]:
        (left, right), (bottom, top) = self.box.viewRange()
        across, down = point.x() - self.area.left(), point.y() - self.area.top()
        return (
            float(left + across / self.area.width() * (right - left)),
            float(top - down / self.area.height() * (top - bottom)),
        )

    def text_width(self, text: str) -> float:
        return QFontMetricsF(self.small).horizontalAdvance(text)

    def place_keys(self, keys: Sequence[Key], *, at_top: bool = False, left: float = 4) -> float:
        """Lay the legend along one edge, and return its height."""
        places = flow(keys, self.small, self.width() - left - 4)
        height = places[-1].bottom() if places else 0
        top = 1 if at_top else self.height() - height - 1
        self.keys = [(key, place.translated(left, top)) for key, place in zip(keys, places, strict=True)]
        return height + 4

    def sketch_axes(self, painter: QPainter, x: Ticks, y: Ticks, x_label: str, y_label: str) -> None:
        """The axes take two lines of text below the area, and about three to its left."""
        area, colours, line = self.area, theme().colours, self.line
        for value, text in y:
            at = round(self.to_y(value)) + 0.5
            painter.setPen(pen(colours.border))
            painter.drawLine(QLineF(area.left(), at, area.right(), at))
            write(painter, text, QRectF(0, at - line / 2, area.left() - 6, line), RIGHT, colours.muted)
        floor = round(area.bottom()) + 0.5
        for value, text in x:
            at = round(self.to_x(value)) + 0.5
            write(painter, text, around(at, floor + 3 + line / 2, 80, line), CENTRE, colours.muted)
            painter.drawLine(QLineF(at, floor, at, floor + 3))
        painter.setPen(pen(colours.muted))
        painter.drawLine(QLineF(area.left(), floor, area.right(), floor))
        write(painter, x_label, QRectF(area.left(), floor + line + 1, area.width(), line), CENTRE)
        painter.save()
        widest = max((self.text_width(text) for _, text in y), default=0)
        painter.translate(max(area.left() - widest - 10 - line / 2, line / 2), area.center().y())
        painter.rotate(-90)
        write(
            painter, y_label, around(0, 0, 2 * min(area.center().y(), area.height() / 2 + line), line), CENTRE
        )
        painter.restore()

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        painter.fillRect(exposed, QColor(theme().colours.surface))

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if self.chart is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.small)
        painter.save()
        self.sketch(painter)
        painter.restore()
        for key, place in self.keys:
            key.paint(painter, place)
        if self.hasFocus() and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange):
            painter.setPen(pen(theme().colours.accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:  # that one opens the menu
            self._pressed_at = event.position()
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            super().mouseMoveEvent(event)
        elif self.chart is not None:
            point = event.position()
            tips = (key.tip for key, place in self.keys if place.contains(point) and key.tip)
            text = next(tips, "") or self.describe(point)
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is not None and not dragged(pressed_at, event.position()):
            self.click(event.position(), event.modifiers())

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, arrow = event.key(), arrow_of(event)
        movable = np.array(self.box.mouseEnabled(), dtype=float)
        if key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.box.scaleBy(tuple(_ZOOM_STEP ** (-movable if key == Qt.Key.Key_Minus else movable)))
            self._moved_by_hand()
        elif arrow and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.box.translateBy(tuple(np.ptp(self.box.viewRange(), axis=1) * arrow * movable * _PAN_STEP))
            self._moved_by_hand()
        elif arrow:
            self.step(arrow[0] - arrow[1])
        elif key == Qt.Key.Key_Home:
            self.show_all()
        elif key == Qt.Key.Key_Escape:
            self.step(0)
        else:
            event.ignore()

    def _moved_by_hand(self, *_: object) -> None:
        self.zoomed = True
        self._lay_out()

    def _lay_out(self) -> None:
        if self.chart is None:
            return
        area = self.arrange()
        self.area = QRectF(area.left(), area.top(), max(area.width(), 20), max(area.height(), 20))
        self.box.setGeometry(self.area)
        if not self.zoomed:
            x_range, y_range = self.home()
            self.box.setRange(xRange=x_range, yRange=y_range, padding=0)
        self.viewport().update()


def _identity(chart: Chart) -> tuple:
    return chart.title, chart.subtitle, chart.x_range


def dragged(start: QPointF, end: QPointF) -> bool:
    return (end - start).manhattanLength() > _CLICK_SLACK


def arrow_of(event: QKeyEvent) -> tuple[int, int] | None:
    return _ARROWS.get(event.key())  # type: ignore[call-overload]


def stepped(items: Sequence[Item], current: Item | None, by: int) -> Item | None:
    """The item `by` places from `current`, going round; None where `by` is 0."""
    if not (by and items):
        return None
    return items[(items.index(current) + by) % len(items)] if current in items else items[min(by, 0)]
