"""A subnetwork that can be panned, zoomed and rearranged."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter

from prognet.figures.charts import (
    LABEL_DROP,
    LABEL_SIZE,
    NODE_RADIUS,
    RING_RADIUS,
    Arc,
    Chart,
    NetworkChart,
    Node,
)
from prognet.figures.glossary import explain
from prognet.figures.marks import Range
from prognet.figures.palette import GREY, HIGHER_RISK, LOWER_RISK
from prognet_app.results.views.canvas import Canvas, arrow_of, dragged, stepped
from prognet_app.results.views.gene_labels import place_labels
from prognet_app.results.views.sketch import (
    CENTRE,
    Key,
    around,
    disc,
    dot_key,
    faded,
    line_key,
    pen,
    scale_key,
    write,
)
from prognet_app.theme import theme

_LARGEST_FIT = 1.9  # pixels per unit, so that four genes do not fill the screen
_LABEL_PIXELS = (9, 15)
_NUDGE = 6.0


class NetworkView(Canvas):
    gene_clicked = Signal(object)
    gene_moved = Signal(str, float, float)

    kind = NetworkChart
    usage = (
        "Click a gene, or use the arrow keys, to select it. Drag it, or hold Ctrl with an arrow, to move it. "
        "Scroll to zoom, and drag the background to pan."
    )
    chart: NetworkChart

    def __init__(self, name: str = "Network") -> None:
        super().__init__(name)
        self.gene: str | None = None
        self._held: tuple[str, QPointF, QPointF] | None = None
        self._moving = False
        self._bounds: tuple[Range, Range] = ((0, 1), (0, 1))
        self.box.setLimits(minXRange=20, maxXRange=1e5)

    def select_gene(self, gene: str | None) -> None:
        if gene != self.gene:
            self.gene = gene
            self.viewport().update()

    def set_chart(self, chart: Chart) -> None:
        assert isinstance(chart, NetworkChart)
        self._bounds = chart.bounds  # kept while genes are dragged, so that the others stay put
        super().set_chart(chart)

    def show_all(self) -> None:
        self._bounds = self.chart.bounds
        super().show_all()

    def on_screen(self) -> Chart:
        selected = tuple(node.gene for node in self.chart.nodes if node.gene == self.gene)
        return replace(super().on_screen(), selected=selected)  # type: ignore[call-arg]

    def home(self) -> tuple[Range, Range]:
        bounds, size = np.array(self._bounds), np.array([self.area.width(), self.area.height()])
        half = size / min(_LARGEST_FIT, *((size - 12) / np.ptp(bounds, axis=1))) / 2
        (left, bottom), (right, top) = bounds.mean(axis=1) - half, bounds.mean(axis=1) + half
        return (left, right), (bottom, top)

    def arrange(self) -> QRectF:
        chart, ring = self.chart, explain("ring")
        keys = [scale_key(chart.scale, self.small, explain("heat"))]
        for text, colour in chart.legend:
            if colour in (HIGHER_RISK, LOWER_RISK):
                keys.append(line_key(text, colour, width=4, tip=ring))
            else:
                keys.append(dot_key(text, colour, explain(text.lower())))
        if len(chart.ring_key) > 1:
            keys += [Key(arc.layer, partial(_sketch_ring_key, arc), 13, ring) for arc in chart.ring_key]
        self.box.setAspectLocked(self.zoomed)
        return QRectF(0, 0, self.width(), self.height() - self.place_keys(keys))

    def centre_of(self, gene: str) -> QPointF:
        node = next(node for node in self.chart.nodes if node.gene == gene)
        return QPointF(self.to_x(node.x), self.to_y(node.y))

    def sketch(self, painter: QPainter) -> None:
        painter.setClipRect(self.area)
        centres = [QPointF(x, y) for x, y in self._places().tolist()]
        self._sketch_edges(painter, centres)
        visible = self.area.adjusted(-80, -80, 80, 80)
        shown = [pair for pair in zip(self.chart.nodes, centres, strict=True) if visible.contains(pair[1])]
        scale = self._scale
        for node, centre in shown:
            _sketch_node(painter, node, centre, scale, selected=node.gene == self.gene)
        self._sketch_labels(painter, shown)

    def describe(self, point: QPointF) -> str:
        node = self._node_at(point)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if node else Qt.CursorShape.ArrowCursor)
        return node.hover if node else ""

    def click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        node = self._node_at(point)
        self.gene_clicked.emit(node.gene if node else None)

    def step(self, by: int) -> None:
        self.gene_clicked.emit(stepped([node.gene for node in self.chart.nodes], self.gene, by))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() == Qt.MouseButton.LeftButton and (node := self._node_at(point)):
            self._held, self._moving = (node.gene, point, self.centre_of(node.gene) - point), False
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            super().mouseMoveEvent(event)
        elif self._moving or dragged(self._held[1], event.position()):
            self._moving = True
            self._move(self._held[0], event.position() + self._held[2])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held is None:
            super().mouseReleaseEvent(event)
        elif self._moving:
            self.gene_moved.emit(held[0], *self._move(held[0], event.position() + held[2]))
        else:
            self.gene_clicked.emit(held[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        arrow, held = arrow_of(event), event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if arrow and held and self.gene and any(node.gene == self.gene for node in self.chart.nodes):
            target = self.centre_of(self.gene) + QPointF(arrow[0], -arrow[1]) * _NUDGE
            self.gene_moved.emit(self.gene, *self._move(self.gene, target))
        else:
            super().keyPressEvent(event)

    def label_places(self, shown: list[tuple[Node, QPointF]], font: QFont) -> list[tuple[Node, QRectF]]:
        """In a drawing too small for all labels, the selected gene keeps its own, and then the hottest do."""
        ranked = sorted(shown, key=lambda pair: self._precedence(pair[0]))
        return place_labels(ranked, font, self._scale, self.area)

    @property
    def _scale(self) -> float:
        return self.to_x(1.0) - self.to_x(0.0)

    def _precedence(self, node: Node) -> tuple[bool, bool, float]:
        return node.gene != self.gene, node.connector, -node.heat if node.heat > 0 else 0

    def _places(self) -> np.ndarray:
        x, y = np.array([(node.x, node.y) for node in self.chart.nodes]).T
        return np.column_stack([self.to_x(x), self.to_y(y)])

    def _node_at(self, point: QPointF) -> Node | None:
        distances = np.hypot(*(self._places() - point.toTuple()).T)
        near = self.area.contains(point) and distances.min() <= max(LABEL_DROP * self._scale, 6)
        return self.chart.nodes[distances.argmin()] if near else None

    def _move(self, gene: str, point: QPointF) -> tuple[float, float]:
        inside = self.area.adjusted(8, 8, -8, -8)
        x, y = np.clip(point.toTuple(), inside.topLeft().toTuple(), inside.bottomRight().toTuple())
        place = self.to_data(QPointF(x, y))
        self.chart = self.chart.moved({gene: place})
        self.viewport().update()
        return place

    def _sketch_edges(self, painter: QPainter, centres: list[QPointF]) -> None:
        nodes, colours = self.chart.nodes, theme().colours
        plain: list[QLineF] = []
        selected: list[QLineF] = []
        for a, b in self.chart.edges:
            lines = selected if self.gene in (nodes[a].gene, nodes[b].gene) else plain
            lines.append(QLineF(centres[a], centres[b]))
        # Qt draws lines of one pixel many times faster than wider ones.
        painter.setOpacity(0.8 if len(plain) < 150 else 0.35)
        painter.setPen(pen(colours.faint, 0))
        painter.drawLines(plain)
        painter.setOpacity(1)
        painter.setPen(pen(colours.accent, 1.6))
        painter.drawLines(selected)

    def _sketch_labels(self, painter: QPainter, shown: list[tuple[Node, QPointF]]) -> None:
        font, colours = QFont(self.small), theme().colours
        font.setPixelSize(int(np.clip(LABEL_SIZE * self._scale, *_LABEL_PIXELS)))
        painter.setFont(font)
        backing = faded(colours.surface, 0.75)
        for node, place in self.label_places(shown, font):
            painter.fillRect(place, backing)
            ink = (
                colours.accent
                if node.gene == self.gene
                else colours.muted
                if node.connector
                else colours.text
            )
            write(painter, node.gene, place, CENTRE, ink)


def _sketch_node(painter: QPainter, node: Node, centre: QPointF, scale: float, *, selected: bool) -> None:
    colours = theme().colours
    if selected:
        halo = (node.radius + NODE_RADIUS * 0.75) * scale + 1
        disc(painter, centre, halo, colours.selection, pen(colours.accent, 1.5))
    disc(painter, centre, node.radius * scale, node.colour, pen(GREY, 0))
    for arc in node.ring:
        _sketch_arc(
            painter, arc, centre, (RING_RADIUS + arc.width / 2) * scale, arc.width * scale, arc.colour
        )


def _sketch_arc(
    painter: QPainter, arc: Arc, centre: QPointF, radius: float, width: float, colour: str
) -> None:
    painter.setPen(pen(colour, width))
    circle = around(centre.x(), centre.y(), 2 * radius, 2 * radius)
    painter.drawArc(circle, round(arc.start * 16), round(arc.span * 16))


def _sketch_ring_key(arc: Arc, painter: QPainter, place: QRectF) -> None:
    colours = theme().colours
    disc(painter, place.center(), 5, QColor(Qt.GlobalColor.transparent), pen(colours.outline))
    _sketch_arc(painter, arc, place.center(), 5, 3, colours.text)
