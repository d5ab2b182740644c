"""Where the names of a network's genes go, when the screen has less room than the layout allowed for."""

from itertools import groupby

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF

from prognet.figures.charts import LABEL_DROP, LABEL_SIZE, Node
from prognet_app.results.views.sketch import around

_CROWDED = 1.5  # labels this much larger than the layout allowed for also keep off each other's genes
_MOST_LABELS = 150
_MOST_TO_REARRANGE = 60
_SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (0.6, 0.9), (-0.6, 0.9), (0.6, -0.9), (-0.6, -0.9))


def place_labels(
    genes: list[tuple[Node, QPointF]], font: QFont, scale: float, area: QRectF
) -> list[tuple[Node, QRectF]]:
    """Earlier genes choose first. A name goes below its gene or, failing that, on any side that is free."""
    metrics, height, drop = QFontMetricsF(font), font.pixelSize(), LABEL_DROP * scale
    crowded = height > _CROWDED * LABEL_SIZE * scale
    discs = [around(at.x(), at.y(), 2 * node.radius * scale, 2 * node.radius * scale) for node, at in genes]
    placed: list[tuple[Node, QRectF]] = []
    taken: list[QRectF] = []

    def label_on(side: tuple[float, float], node: Node, at: QPointF) -> QRectF:
        width = metrics.horizontalAdvance(node.gene)
        x, y = at.x() + side[0] * (drop + width / 2), at.y() + side[1] * (drop + height / 2)
        return around(x, y, width, height)

    def is_free(place: QRectF) -> bool:
        padded = place.adjusted(-2, 0, 2, 0)
        labels = (other for _, other in placed)
        return area.contains(place) and not any(map(padded.intersects, (*labels, *discs)))

    for _, alike in groupby(genes[:_MOST_LABELS], key=lambda pair: pair[0].connector):
        waiting = []
        for node, at in alike:
            place = label_on(_SIDES[0], node, at)
            claimed = place.adjusted(-4, -2 * drop, 4, 2) if crowded else place
            if any(map(claimed.intersects, taken)):
                waiting.append((node, at))
            else:
                taken.append(claimed)
                placed.append((node, place))
        for node, at in waiting if len(genes) <= _MOST_TO_REARRANGE else ():
            if free := next(filter(is_free, (label_on(side, node, at) for side in _SIDES)), None):
                taken.append(free)
                placed.append((node, free))
    return placed
