"""A subnetwork, with its labels scaled together with the layout."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from prognet.arrays import FloatArray
from prognet.figures.charts import LABEL_DROP, LABEL_SIZE, RING_RADIUS, Arc, NetworkChart
from prognet.figures.drawing import keys
from prognet.figures.drawing.panel import Panel
from prognet.figures.drawing.text import printable, text_width
from prognet.figures.palette import GREY, HIGHER_RISK, LOWER_RISK, Theme

# In points for each unit of the layout.
_LARGEST_SCALE, READABLE_SCALE = 0.9, 0.66
_USUAL_HEIGHT, _TALLEST = 215.0, 520.0
_GAP = 4.0


def draw_network(panel: Panel, chart: NetworkChart) -> None:
    (x0, x1), (y0, y1) = chart.x_range or chart.bounds[0], chart.y_range or chart.bounds[1]
    legend = keys.legend_rows(panel, _keys(chart, panel.theme))
    foot = _GAP + keys.ROW * len(legend)
    tallest = float(np.clip(READABLE_SCALE * (y1 - y0), _USUAL_HEIGHT, _TALLEST))
    scale = min(panel.room / (x1 - x0), panel.axes_height(tallest, foot) / (y1 - y0))
    if not chart.x_range:
        scale = min(scale, _LARGEST_SCALE)
    height = panel.axes_height(max(scale * (y1 - y0), 110), foot)
    # The size of the labels depends on that of the axes, so the layout must not move them.
    across, down = scale * (x1 - x0) / panel.width, scale * (y1 - y0) / height
    axes = panel.body.add_axes(((1 - across) / 2, (1 - down) / 2, across, down), xlim=(x0, x1), ylim=(y0, y1))
    axes.set_axis_off()
    _draw_edges(axes, chart, scale)
    _draw_nodes(axes, chart, scale, panel.theme)
    panel.reserve_body(height, foot)
    panel.top += _GAP
    keys.draw_legend(panel, legend)


def _draw_edges(axes: Axes, chart: NetworkChart, scale: float) -> None:
    places = np.array([(node.x, node.y) for node in chart.nodes])
    edges = np.array(chart.edges, dtype=np.int64).reshape(-1, 2)
    indirect = np.array([node.connector for node in chart.nodes])[edges].any(axis=1)
    # A crowd of edges would otherwise bury the labels.
    strength = float(np.clip(1.6 * len(places) / max(len(edges), 1), 0.3, 0.8))
    for chosen, style in ((indirect, (0, (2.5, 2))), (~indirect, "solid")):
        segments = list(places[edges[chosen]])
        lines = LineCollection(segments, colors=GREY, linewidths=0.7 * scale, linestyles=style)
        axes.add_collection(lines).set(alpha=strength, zorder=1)


def _arc(radius: float, start: float = 0.0, span: float = 360.0) -> FloatArray:
    angles = np.radians(np.linspace(start, start + span, max(int(span / 9), 6)))
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _wedge(arc: Arc, radius: float, width: float) -> FloatArray:
    return np.vstack([_arc(radius, arc.start, arc.span), _arc(radius + width, arc.start, arc.span)[::-1]])


def _draw_nodes(axes: Axes, chart: NetworkChart, scale: float, theme: Theme) -> None:
    corners = np.array([(-1, 0), (1, 0), (1, -1), (-1, -1)])
    type_size = max(LABEL_SIZE * scale, 1.0)
    plates, discs, arcs, colours = [], [], [], []
    for node in chart.nodes:
        centre = np.array([node.x, node.y])
        size = (text_width(node.gene, LABEL_SIZE) / 2 + 0.8, LABEL_SIZE)
        plates.append(centre - (0, LABEL_DROP) + corners * size)
        discs.append(centre + _arc(node.radius))
        arcs += [centre + _wedge(arc, RING_RADIUS, arc.width) for arc in node.ring]
        colours += [arc.colour for arc in node.ring]
        ink = theme.muted if node.connector else theme.ink
        weight = "bold" if node.gene in chart.selected else "normal"
        label = axes.text(node.x, node.y - LABEL_DROP - LABEL_SIZE / 2, printable(node.gene), clip_on=True)
        label.set(size=type_size, color=ink, weight=weight, ha="center", va="center_baseline")
    outlines = [(1.6 if node.gene in chart.selected else 0.4) * scale for node in chart.nodes]
    fills = [node.colour for node in chart.nodes]
    for collection in (
        PolyCollection(plates, facecolors=theme.background, linewidths=0, alpha=0.75),
        PolyCollection(discs, facecolors=fills, edgecolors=theme.ink, linewidths=outlines),
        PolyCollection(arcs, facecolors=colours, linewidths=0),
    ):
        axes.add_collection(collection).set_zorder(2)


def _keys(chart: NetworkChart, theme: Theme) -> list[list[keys.Key]]:
    def layer_key(shown: Arc) -> keys.Key:
        wedges = [np.add(_wedge(arc, 2.4, 1.9), (4.3, 0)) for arc in chart.ring_key]
        fills = [theme.ink if arc is shown else (GREY, 0.4) for arc in chart.ring_key]
        return keys.Key(shown.layer, 8.6, [PolyCollection(wedges, facecolors=fills, linewidths=0)])

    directions = (HIGHER_RISK, LOWER_RISK)
    rings = [keys.line_key(text, colour, weight=2.5) for text, colour in chart.legend if colour in directions]
    dots = [(text, colour) for text, colour in chart.legend if colour not in directions]
    return [
        [keys.scale_key(chart.scale)],
        *([keys.marker_key(text, colour, size=6)] for text, colour in dots),
        keys.named("Ring", [layer_key(arc) for arc in chart.ring_key]),
        [*rings, keys.line_key("P ≥ 0.05", GREY, weight=0.6)],
    ]
