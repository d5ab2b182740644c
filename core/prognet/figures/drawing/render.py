"""From a chart to a figure, an image or a file. Any thread may call these."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from prognet.errors import InputError
from prognet.figures.charts import (
    WIDTHS,
    Chart,
    FlowChart,
    ForestChart,
    HeatMap,
    NetworkChart,
    PlotChart,
    SurvivalChart,
)
from prognet.figures.drawing.canvas import FONT, MARGIN, POINTS_PER_MM, Canvas, widest
from prognet.figures.drawing.flow import draw_flow
from prognet.figures.drawing.forest import draw_forest
from prognet.figures.drawing.heat_map import draw_heat_map
from prognet.figures.drawing.network import READABLE_SCALE, draw_network
from prognet.figures.drawing.plot import draw_plot
from prognet.figures.drawing.survival import draw_survival
from prognet.figures.drawing.typesetting import svg_to_pdf
from prognet.figures.palette import DARK, LIGHT, Pixels
from prognet.runtime.atomic import atomic_write

FORMATS = ("svg", "pdf", "png")
DPI = 300
ONE_COLUMN, TWO_COLUMNS = WIDTHS["One column"], WIDTHS["Two columns"]

_PAINTERS: dict[type, Callable[[Canvas, Any], None]] = {
    SurvivalChart: draw_survival,
    NetworkChart: draw_network,
    HeatMap: draw_heat_map,
    ForestChart: draw_forest,
    FlowChart: draw_flow,
    PlotChart: draw_plot,
}
# No date, so that the same chart gives the same file.
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
# For scripts that DejaVu lacks, whichever of these the computer has.
_OTHER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Hiragino Sans", "Arial Unicode MS")
# Print is small: on a screen, 7-point text is shown 12 pixels high.
_PIXELS_PER_POINT, _FEWEST_PIXELS_PER_POINT = 1.7, 1.35
# The share of its natural height in which a chart still reads well.
_SQUEEZED = 0.85

_settings_lock = threading.RLock()


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    defaults = {key: value for key, value in dict.items(mpl.rcParamsDefault) if key != "backend"}
    return defaults | {
        "font.family": ["sans-serif", *(name for name in _OTHER_FONTS if name in installed)],
        "font.sans-serif": [FONT, "Verdana", "Arial"],
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "svg.hashsalt": "prognet",
    }


@contextmanager
def _style() -> Iterator[None]:
    """matplotlib's settings are global, so one thread draws at a time, and a notebook's own are put back."""
    with _settings_lock, mpl.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def natural_width(chart: Chart) -> int:
    """One column where the chart reads well in one, or else two; in millimetres."""
    match chart:
        case NetworkChart():
            across, down = (READABLE_SCALE * (high - low) for low, high in chart.bounds)
            wide = max(across, down) > ONE_COLUMN * POINTS_PER_MM - 2 * MARGIN
        case PlotChart():
            with _style():
                wide = len(chart.x.categories) > 12 or widest(chart.y.categories) > 120
        case ForestChart():
            wide = chart.wide
        case HeatMap():
            wide = bool(chart.row_labels)
        case _:
            wide = False
    return TWO_COLUMNS if wide else ONE_COLUMN


def draw(
    chart: Chart,
    *,
    width: float | None = None,
    height: float | None = None,
    dark: bool = False,
    titled: bool = True,
) -> Figure:
    """Sizes are in millimetres, and text keeps its size at any of them."""
    across = (width or natural_width(chart)) * POINTS_PER_MM
    with _style():
        canvas = Canvas(across, height * POINTS_PER_MM if height else None, DARK if dark else LIGHT)
        if titled:
            canvas.heading(chart)
        _PAINTERS[type(chart)](canvas, chart)
        return canvas.finish()


def render_image(
    chart: Chart,
    width_px: int,
    height_px: int | None = None,
    *,
    pixel_ratio: float = 1.0,
    dark: bool = False,
    titled: bool = True,
) -> Pixels:
    """Rows of RGBA, `pixel_ratio` times the size asked for. A small image gets smaller text."""
    narrowest = (0.72 if natural_width(chart) == TWO_COLUMNS else 0.9) * natural_width(chart)
    per_mm = min(_PIXELS_PER_POINT * POINTS_PER_MM, width_px / narrowest)
    with _style():
        figure = draw(chart, width=width_px / per_mm, dark=dark, titled=titled)
        if height_px:
            needed = _SQUEEZED * figure.get_figheight() * 25.4
            per_mm = min(per_mm, max(height_px / needed, _FEWEST_PIXELS_PER_POINT * POINTS_PER_MM))
            figure = draw(chart, width=width_px / per_mm, height=height_px / per_mm, dark=dark, titled=titled)
        figure.set_dpi(25.4 * per_mm * pixel_ratio * (1 + 1e-9))
        image = FigureCanvasAgg(figure)
        image.draw()
        return np.array(image.buffer_rgba())


def encode(figure: Figure, file_format: str) -> bytes:
    """The figure as a file in one of the `FORMATS`, with its text editable in SVG and PDF."""
    if file_format == "pdf":
        return svg_to_pdf(encode(figure, "svg"))
    buffer = io.BytesIO()
    with _style():
        figure.savefig(buffer, format=file_format, dpi=DPI, **_SAVING[file_format])
    return buffer.getvalue()


def export_chart(chart: Chart, path: Path, width: float | None = None) -> None:
    """The file's ending chooses the format. `width` is in millimetres."""
    file_format = path.suffix.lower().lstrip(".")
    if file_format not in FORMATS:
        raise InputError(
            f"{path.name}: a figure is saved as SVG, PDF or PNG. End the name in .svg, .pdf or .png."
        )
    content = encode(draw(chart, width=width), file_format)
    with atomic_write(path) as file:
        file.write(content)
