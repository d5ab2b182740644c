"""Drawing in pixels, in the theme's colours. Text is always drawn as it is, and never read as HTML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QLinearGradient, QPainter, QPen, QPolygonF

from prognet.arrays import FloatArray
from prognet.figures.palette import ColourScale, LineStyle
from prognet_app.theme import theme

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
_DASHES = {"solid": [], "dashed": [3.5, 1.8], "dotted": [1.0, 1.4], "dashdot": [4.0, 1.4, 1.0, 1.4]}
_KEY_GAP, _SYMBOL_GAP = 10, 4


def pen(colour: str, width: float = 1.0, style: LineStyle = "solid") -> QPen:
    made = QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap)
    if style != "solid":
        made.setDashPattern(_DASHES[style])
    return made


def faded(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def polygon(x: FloatArray, y: FloatArray) -> QPolygonF:
    made = pg.functions.create_qpolygonf(len(x))
    points = pg.functions.ndarray_from_qpolygonf(made)
    points[:, 0], points[:, 1] = x, y
    return made


def write(
    painter: QPainter, text: str, within: QRectF, align: Qt.AlignmentFlag = LEFT, colour: str | None = None
) -> None:
    """One line, centred vertically, and cut short if it does not fit."""
    painter.setPen(QColor(colour or theme().colours.text))
    text = QFontMetricsF(painter.font()).elidedText(text, Qt.TextElideMode.ElideRight, within.width() + 2)
    flags = align.value | Qt.AlignmentFlag.AlignVCenter.value
    painter.drawText(within, flags | Qt.TextFlag.TextDontClip.value | Qt.TextFlag.TextSingleLine.value, text)


def around(x: float, y: float, width: float, height: float) -> QRectF:
    return QRectF(x - width / 2, y - height / 2, width, height)


def disc(
    painter: QPainter, centre: QPointF, radius: float, fill: str | QColor, edge: QPen | None = None
) -> None:
    painter.setPen(edge or QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(fill))
    painter.drawEllipse(centre, radius, radius)


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a symbol of this width, then text. `tip` is shown on hover."""

    text: str
    symbol: Callable[[QPainter, QRectF], object] | None = None
    width: float = 0
    tip: str = ""
    starts_line: bool = False

    def extent(self, font: QFont) -> float:
        return self._indent + QFontMetricsF(font).horizontalAdvance(self.text)

    def paint(self, painter: QPainter, place: QRectF) -> None:
        if self.symbol:
            self.symbol(painter, QRectF(place.left(), place.top(), self.width, place.height()))
        write(painter, self.text, place.adjusted(self._indent, 0, 0, 0))

    @property
    def _indent(self) -> float:
        return self.width + _SYMBOL_GAP if self.symbol else 0


def flow(keys: Sequence[Key], font: QFont, width: float) -> list[QRectF]:
    """Places for the keys, in lines no wider than `width`, from (0, 0)."""
    height, x, y, places = QFontMetricsF(font).height() + 2, 0.0, 0.0, []
    for key in keys:
        extent = min(key.extent(font), width)
        if x and (key.starts_line or x + extent > width):
            x, y = 0.0, y + height
        places.append(QRectF(x, y, extent, height))
        x += extent + _KEY_GAP
    return places


def kept_together(keys: Sequence[Key], font: QFont, width: float) -> Sequence[Key]:
    """The keys as one, so that no line breaks between them, if one line can hold them."""
    places = flow(keys, font, width)
    if places[-1].top():
        return keys

    def symbol(painter: QPainter, whole: QRectF) -> None:
        for key, place in zip(keys, places, strict=True):
            key.paint(painter, place.translated(whole.topLeft()))

    return [Key("", symbol, places[-1].right() + _SYMBOL_GAP)]


def dot_key(text: str, colour: str, tip: str = "") -> Key:
    edge = pen(theme().colours.outline, 0.8)
    return Key(text, lambda painter, place: disc(painter, place.center(), 4.5, colour, edge), 9, tip)


def line_key(text: str, colour: str, style: LineStyle = "solid", *, width: float = 2, tip: str = "") -> Key:
    def symbol(painter: QPainter, place: QRectF) -> None:
        painter.setPen(pen(colour, width, style))
        painter.drawLine(QLineF(place.left(), place.center().y(), place.right(), place.center().y()))

    return Key(text, symbol, 20 if width <= 2 else 10, tip)


def scale_key(scale: ColourScale, font: QFont, tip: str = "") -> Key:
    low, high = (f"{end:.3g}".replace("-", "−") for end in (scale.low, scale.high))
    lead = f"{scale.label}  {low} "
    indent = QFontMetricsF(font).horizontalAdvance(lead)

    def symbol(painter: QPainter, place: QRectF) -> None:
        write(painter, lead, place)
        bar = place.adjusted(indent, 4, 0, -4)
        ramp = QLinearGradient(bar.topLeft(), bar.topRight())
        for step, colour in enumerate(scale.ramp):
            ramp.setColorAt(step / (len(scale.ramp) - 1), QColor(colour))
        painter.fillRect(bar, ramp)

    return Key(high, symbol, indent + 48, tip)
