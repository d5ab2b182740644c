"""What the interactive views really draw."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont

from prognet.analyses.main.network_chart import network_chart
from prognet.analyses.main.risk_curves import signature_curves
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Points
from prognet.figures.survival import survival_chart
from prognet.results.populations import populations
from prognet_app.results.views.network import NetworkView
from prognet_app.results.views.survival import SurvivalView
from prognet_app.results.views.volcano import VolcanoView, stamp_discs
from prognet_app.theme import theme


@pytest.fixture
def shown(qtbot):
    def show(view, chart, size):
        qtbot.addWidget(view)
        view.resize(*size)
        view.set_chart(chart)
        view.show()
        return view

    return show


def colour_at(view, point):
    return view.grab().toImage().pixelColor(int(point.x()), int(point.y()))


@pytest.mark.parametrize("size", [(380, 260), (1200, 700)])
def test_no_two_labels_of_the_largest_network_overlap(shown, planted_result, size):
    largest = max((item.subnetwork for item in planted_result.subnetworks), key=lambda s: len(s.edges))
    view = shown(NetworkView(), network_chart(planted_result, largest), size)
    view.select_gene(view.chart.nodes[-1].gene)
    font = QFont()
    font.setPixelSize(9)
    labels = view.label_places([(node, view.centre_of(node.gene)) for node in view.chart.nodes], font)
    assert len(labels) > 5
    assert view.gene in {node.gene for node, _ in labels}
    assert not any(a.intersects(b) for (_, a), (_, b) in itertools.combinations(labels, 2))


def test_a_gene_with_no_room_below_is_named_on_another_side(shown, planted_result):
    chart = network_chart(planted_result, planted_result.subnetworks[0].subnetwork)
    view, font = shown(NetworkView(), chart, (600, 400)), QFont()
    font.setPixelSize(12)
    neighbours = [(node, QPointF(300 + 8 * place, 200)) for place, node in enumerate(chart.nodes[:2])]
    (_, below), (_, other) = view.label_places(neighbours, font)
    assert below.top() > 200 > other.bottom()


def test_a_gene_has_its_colour_and_hover_in_both_themes(shown, planted_result):
    chart = network_chart(planted_result, planted_result.subnetworks[0].subnetwork)
    view, node = shown(NetworkView(), chart, (1000, 700)), chart.nodes[0]
    for mode in ("light", "dark"):
        theme().set_mode(mode)
        assert colour_at(view, view.centre_of(node.gene)) == QColor(node.colour)
        assert colour_at(view, QPointF(1, 1)) == QColor(theme().colours.surface)
    assert view.describe(view.centre_of(node.gene)) == node.hover


@pytest.mark.parametrize("size", [(380, 280), (1000, 600)])
def test_a_curve_passes_where_the_axes_say(shown, planted_result, size):
    chart = survival_chart(signature_curves(planted_result, populations(planted_result)[0]))
    view, low = shown(SurvivalView(), replace(chart, x_range=(12, 72)), size), chart.curves[0]
    assert (view.to_x(12), view.to_x(72)) == pytest.approx((view.area.left(), view.area.right()))
    assert view.table_row(len(chart.curves) - 1).bottom() <= view.height()
    for months in (20, 45, 70):
        point = QPointF(view.to_x(months), view.to_y(low.curve.survival_at(months).value))
        assert QColor(low.colour) in [colour_at(view, point + QPointF(0, off)) for off in (-1, 0, 1)]
        assert view.describe(point).startswith("Low risk")


def test_one_of_450_000_points_is_drawn_and_found(shown):
    x, y = np.random.default_rng(0).random((2, 450_000))
    x[7], y[7] = -0.5, 2
    points = Points(x, y, colour="#d55e00", names=tuple(map(str, range(len(x)))))
    view = shown(VolcanoView(), PlotChart(title="", x=Axis("x"), y=Axis("y"), marks=(points,)), (700, 400))
    point = QPointF(view.to_x(-0.5), view.to_y(2))
    assert colour_at(view, point) == QColor("#d55e00")
    assert view.describe(point).splitlines()[0] == "7"
    assert view.describe(point + QPointF(30, 0)) == ""


def test_stamped_discs_match_each_pixels_distance_to_the_nearest_point():
    x, y = np.random.default_rng(1).uniform(4, 26, (2, 40))
    rows, columns = np.indices((30, 36))
    nearest = np.hypot(rows[..., None] - y.astype(int), columns[..., None] - x.astype(int)).min(axis=2)
    expected = (np.clip(2.6 - nearest, 0, 1) * 255).astype(np.uint8)
    np.testing.assert_array_equal(stamp_discs(np.append(x, -50), np.append(y, 1e9), 2.1, 36, 30), expected)
