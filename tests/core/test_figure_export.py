import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

from prognet.analyses.main.network_chart import network_chart
from prognet.analyses.main.risk_curves import signature_curves
from prognet.errors import InputError
from prognet.figures.charts import WIDTHS, ForestChart, ForestRow, HeatMap, PlotChart
from prognet.figures.drawing.panel import Panel, lay_out
from prognet.figures.drawing.render import draw, encode, export_chart, paint, render_image, style
from prognet.figures.marks import Axis, Bars, Boxes, Line, Points, Rule
from prognet.figures.palette import DARK, LIGHT, SIGNED_RAMP, ColourScale, rgba
from prognet.figures.survival import survival_chart
from prognet.results.populations import populations
from prognet.survival.estimate import UNKNOWN, Estimate
from tests.core.exports import AWKWARD, pdf_pages, squeezed, svg_texts


@pytest.fixture(scope="module")
def curves(planted_result):
    return survival_chart(signature_curves(planted_result, populations(planted_result)[0], groups=3))


def rendered(chart, **options):
    figure = draw(chart, **options)
    FigureCanvasAgg(figure).draw()
    return figure


@pytest.mark.parametrize("width", WIDTHS.values())
def test_files_have_the_journals_width_and_editable_text(curves, width, tmp_path):
    for suffix in ("svg", "pdf", "PNG"):
        export_chart(curves, tmp_path / f"curves.{suffix}", width)
    with Image.open(tmp_path / "curves.PNG") as image:
        assert round(image.info["dpi"][0]) == 300
        assert image.width == pytest.approx(width / 25.4 * 300, abs=1)
    pdf = (tmp_path / "curves.pdf").read_bytes()
    assert PdfReader(io.BytesIO(pdf)).pages[0].mediabox.width == pytest.approx(width / 25.4 * 72, abs=0.1)
    for text in (curves.byline, *curves.notes, "Number at risk"):
        assert text in svg_texts((tmp_path / "curves.svg").read_bytes())
        assert squeezed(text) in squeezed(pdf_pages(pdf)[0])


def test_an_unknown_format_is_refused(curves, tmp_path):
    with pytest.raises(InputError, match=r"curves\.jpg"):
        export_chart(curves, tmp_path / "curves.jpg")


@pytest.mark.parametrize(
    ("width", "height", "months"), [(89, None, None), (183, 70, (10, 50)), (120, 150, (0, 30))]
)
def test_the_at_risk_numbers_are_right_and_under_their_ticks(planted_result, curves, width, height, months):
    figure = rendered(replace(curves, x_range=months), width=width, height=height)
    (axes,) = figure.axes
    assert months is None or axes.get_xlim() == months
    training = populations(planted_result)[0]
    time, groups = training.outcome.time, planted_result.held_out.scores[training.name].groups(3)
    expected = [
        (tick, np.sum(time[groups == group] >= tick)) for group in range(3) for tick in axes.get_xticks()
    ]
    numbers = [text for text in axes.texts if text.get_text().isdigit()]
    assert len(expected) >= 9
    for text, (tick, count) in zip(numbers, expected, strict=True):
        assert int(text.get_text()) == count
        assert text.get_window_extent().intervalx.mean() == pytest.approx(
            axes.transData.transform((tick, 0))[0]
        )
    assert len({line.get_linestyle() for line in axes.lines if line.get_drawstyle() != "default"}) > 1


def test_drawn_labels_do_not_overlap_and_follow_the_view(planted_result):
    largest = max(
        (item.subnetwork for item in planted_result.subnetworks), key=lambda found: len(found.edges)
    )
    chart = network_chart(planted_result, largest)
    for width in (89, 183):
        boxes = [text.get_window_extent() for text in rendered(chart, width=width).axes[0].texts]
        assert len(boxes) == len(chart.nodes)
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    zoomed = replace(chart.moved({largest.genes[0]: (12.0, 0.0)}), x_range=(-50, 80), y_range=(-40, 40))
    (axes,) = draw(zoomed).axes
    assert (axes.get_xlim(), axes.get_ylim(), axes.texts[0].get_position()[0]) == ((-50, 80), (-40, 40), 12)


def test_a_guide_leads_from_each_name_to_its_points():
    at = np.arange(2.0)
    chart = PlotChart(title="Dots", x=Axis("C"), y=Axis("", ("a", "b")), marks=(Points(at, at),))
    (axes,) = (each for each in rendered(chart).axes if len(each.get_yticks()) == 2)
    assert [line.get_visible() for line in axes.get_ygridlines()] == [True, True]


def test_a_forests_reference_line_does_not_cross_a_long_heading():
    row, heading = (
        ForestRow("A", Estimate(2, 1, 3)),
        ForestRow("Adjusted for clinical variables", heading=True),
    )
    figure = rendered(
        ForestChart(title="Forest", axis=Axis("HR", log=True), reference=1, rows=(row, heading, row))
    )
    (line,) = (line for axes in figure.axes for line in axes.lines if line.is_dashed())
    np.testing.assert_array_equal(line.get_ydata(), [0, 1, np.nan, 2, 3])


def awkward_charts():
    names, at = tuple(AWKWARD), np.arange(len(AWKWARD), dtype=float)
    scale, rng = ColourScale("$a$", -1, 1, SIGNED_RAMP), np.random.default_rng(1)
    samples = (*(rng.normal(size=40) for _ in names[1:]), np.array([np.nan]))
    wild = [Estimate(2, 1, 3), Estimate(1e9, 0, np.inf), UNKNOWN, None, Estimate(1, np.nan, np.nan), None]
    rows = tuple(ForestRow(name, estimate) for name, estimate in zip(names, wild, strict=True))
    dots = Points(at, at, size=at + 2, values=np.append(at[1:], np.nan))
    return [
        PlotChart(title="Boxes", x=Axis("", names), y=Axis("C"), marks=(Boxes(at, samples), Rule("y", 0.5))),
        PlotChart(title="Bars", x=Axis("n"), y=Axis("", names), marks=(Bars(at, at, horizontal=True),)),
        PlotChart(title="Dots", x=Axis("", names), y=Axis("", names), marks=(dots,), scale=scale),
        PlotChart(title="Lines", x=Axis("x"), y=Axis("y"), marks=tuple(Line(at, at + 1, n) for n in names)),
        PlotChart(
            title="Names",
            x=Axis("x"),
            y=Axis("y"),
            marks=(Points(at, at, names=names, labelled=(*range(6),)),),
        ),
        HeatMap(title="Map", values=np.eye(len(names)), scale=scale, row_labels=names, column_labels=names),
        ForestChart(title="Forest", rows=rows, axis=Axis("HR", log=True), reference=1),
    ]


@pytest.mark.parametrize("chart", awkward_charts(), ids=lambda chart: chart.title)
def test_users_text_stays_text_and_inside_the_figure(chart):
    figure = draw(replace(chart, subtitle="乳腺癌 \x07" + "long " * 80))
    assert set(AWKWARD) <= set(svg_texts(encode(figure, "svg")))
    assert all(squeezed(text) in squeezed(pdf_pages(encode(figure, "pdf"))[0]) for text in AWKWARD)
    assert len(chart.table()) >= len(AWKWARD)
    figure = rendered(chart)
    inked = figure.get_tightbbox()
    assert (inked.min >= -0.01).all()
    assert (inked.max <= figure.get_size_inches() + 0.01).all()


LONG = "A very long name, typed without a thought for the room that it takes in a figure"


def test_a_legend_wraps_and_leaves_no_name_out():
    at, names = np.arange(2.0), ["_control", LONG, *(f"Group {n}" for n in range(9))]
    figure = rendered(
        PlotChart(title="", x=Axis(""), y=Axis(""), marks=tuple(Line(at, at, n) for n in names))
    )
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    assert [text.get_text()[:20] for text in texts] == [name[:20] for name in names]
    boxes = [text.get_window_extent() for text in texts]
    assert all(box.x1 <= figure.bbox.x1 for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations([*boxes, figure.axes[0].get_tightbbox()], 2))


def test_a_log_axis_has_plain_numbers():
    row = ForestRow("A", Estimate(1.5, 0.4, 12))
    chart = ForestChart(title="", axis=Axis("HR", log=True), reference=1, rows=(row,))
    (axes,) = rendered(chart, width=89).axes
    assert [label.get_text() for label in axes.get_xticklabels(which="both")] == ["0.5", "1", "2", "5", "10"]


def test_charts_with_long_names_keep_to_their_own_subfigures(curves):
    boxes = Boxes(np.arange(2.0), (np.arange(9) * -1e4,) * 2)
    rows = (ForestRow(LONG * 2, heading=True), ForestRow(LONG, Estimate(2, 1, 3)))
    charts = [
        curves,
        PlotChart(title=LONG, x=Axis(LONG * 2, (LONG, LONG)), y=Axis(LONG), marks=(boxes,)),
        ForestChart(title="Forest", axis=Axis("HR", log=True), reference=1, rows=rows),
        next(chart for chart in awkward_charts() if isinstance(chart, HeatMap)),
    ]
    with style():
        places = Figure((7.2, 6)).subfigures(2, 2).ravel()
        panels = [Panel(place, LIGHT) for place in places]
        for panel, chart in zip(panels, charts, strict=True):
            paint(panel, chart)
        FigureCanvasAgg(lay_out(*panels)).draw()
    for place in places:
        for part in (*place.texts, *place.legends, *place.subfigs[0].axes):
            inked = part.get_tightbbox()
            assert (inked.min >= place.bbox.min).all()
            assert (inked.max <= place.bbox.max).all()


def test_threads_draw_the_same_file_whatever_matplotlib_is_set_to(curves):
    expected = encode(draw(curves), "svg")
    with mpl.rc_context({"font.size": 30, "axes.grid": True}), ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: encode(draw(curves), "svg"), range(3))) == {expected}
        assert mpl.rcParams["font.size"] == 30


def test_an_image_for_the_screen_has_its_size_and_theme(curves):
    image = render_image(curves, 501, 333, pixel_ratio=2, dark=True)
    assert image.shape == (666, 1002, 4)
    assert tuple(image[0, 0]) == rgba(DARK.background)


def test_a_low_image_gets_smaller_text_and_loses_nothing(curves):
    image = render_image(replace(curves, curves=curves.curves * 3), 280, 150)
    assert image.shape == (150, 280, 4)
    assert (image[[0, -1]] == rgba(LIGHT.background)).all()
