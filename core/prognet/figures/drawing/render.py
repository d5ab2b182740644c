"""From a chart to a figure, an image or a file. Any thread may call these."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import numpy as np
import typst
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from PIL import Image

from prognet.errors import InputError
from prognet.figures import charts
from prognet.figures.charts import WIDTHS, Chart
from prognet.figures.drawing.flow import draw_flow
from prognet.figures.drawing.forest import draw_forest
from prognet.figures.drawing.heat_map import draw_heat_map
from prognet.figures.drawing.network import READABLE_SCALE, draw_network
from prognet.figures.drawing.panel import MARGIN, Panel, lay_out
from prognet.figures.drawing.plot import draw_plot
from prognet.figures.drawing.survival import draw_survival
from prognet.figures.drawing.text import FONT, TEXT, widest
from prognet.figures.palette import DARK, LIGHT, Pixels, Theme
from prognet.runtime.atomic import atomic_write

FORMATS = ("svg", "pdf", "png")
DPI = 300
POINTS_PER_MM = 72 / 25.4
ONE_COLUMN, TWO_COLUMNS = WIDTHS["One column"], WIDTHS["Two columns"]

_PAINTERS: dict[type, Callable[[Panel, Any], None]] = {
    charts.SurvivalChart: draw_survival,
    charts.NetworkChart: draw_network,
    charts.HeatMap: draw_heat_map,
    charts.ForestChart: draw_forest,
    charts.FlowChart: draw_flow,
    charts.PlotChart: draw_plot,
}
# Print is small: on a screen, 7-point text is shown 12 pixels high.
_PIXELS_PER_POINT, _FEWEST_PIXELS_PER_POINT = 1.7, 1.35
# The share of its natural height in which a chart still reads well.
_SQUEEZED = 0.85
_ONE_IMAGE = (
    b'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg")'
)
# For scripts that DejaVu lacks, whichever of these the computer has.
_OTHER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Hiragino Sans", "Arial Unicode MS")
_MISSING_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"

_lock = threading.RLock()


def natural_width(chart: Chart) -> int:
    """One column where the chart reads well in one, or else two; in millimetres."""
    match chart:
        case charts.NetworkChart():
            across, down = (READABLE_SCALE * (high - low) for low, high in chart.bounds)
            wide = max(across, down) > ONE_COLUMN * POINTS_PER_MM - 2 * MARGIN
        case charts.PlotChart():
            with style():
                wide = len(chart.x.categories) > 12 or widest(chart.y.categories) > 120
        case charts.ForestChart():
            wide = chart.wide
        case charts.HeatMap():
            wide = bool(chart.row_labels)
        case _:
            wide = False
    return TWO_COLUMNS if wide else ONE_COLUMN


def paint(panel: Panel, chart: Chart, *, titled: bool = True) -> None:
    """Call this within `style`, and `lay_out` once all of a page's panels are painted."""
    if titled:
        panel.heading(chart)
    _PAINTERS[type(chart)](panel, chart)


def _painted(
    chart: Chart, width: float, height: float | None, dpi: float, theme: Theme, titled: bool
) -> Panel:
    """A page with one chart on it. Sizes are in points."""
    page = Figure((width / 72, (height or width) / 72), dpi)
    FigureCanvasAgg(page)
    panel = Panel(page, theme, fixed=bool(height))
    paint(panel, chart, titled=titled)
    page.set_figheight(panel.height / 72)
    return panel


def draw(chart: Chart, *, width: float | None = None, height: float | None = None) -> Figure:
    """Sizes are in millimetres, and text keeps its size at any of them. Too small a height is exceeded."""
    across = (width or natural_width(chart)) * POINTS_PER_MM
    with style():
        return lay_out(_painted(chart, across, height and height * POINTS_PER_MM, DPI, LIGHT, titled=True))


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
    zoom = min(_PIXELS_PER_POINT, width_px / (narrowest * POINTS_PER_MM))
    theme = DARK if dark else LIGHT

    def painted(zoom: float, height: int | None) -> Panel:
        dpi = 72 * zoom * pixel_ratio * (1 + 1e-9)
        return _painted(chart, width_px / zoom, height and height / zoom, dpi, theme, titled)

    with style(theme):
        panel = painted(zoom, None)
        if height_px:
            zoom = min(zoom, max(height_px / (_SQUEEZED * panel.height), _FEWEST_PIXELS_PER_POINT))
            while (panel := painted(zoom, height_px)).height * zoom > height_px + 1e-6:
                zoom = 0.98 * height_px / panel.height
        return _pixels(lay_out(panel))


def _pixels(figure: Figure) -> Pixels:
    canvas = cast(FigureCanvasAgg, figure.canvas)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def encode(figure: Figure, file_format: str) -> bytes:
    """The figure as a file in one of the `FORMATS`, with its text editable in SVG and PDF."""
    if file_format == "pdf":
        return svg_to_pdf(encode(figure, "svg"))
    buffer = io.BytesIO()
    with style():
        if file_format == "svg":
            # No date, so that the same chart gives the same file.
            figure.savefig(buffer, format="svg", dpi=DPI, metadata={"Date": None})
        else:
            # Without the alpha channel of `savefig`, the file is smaller and quicker to compress.
            image = Image.fromarray(_pixels(figure)).convert("RGB")
            image.save(buffer, "png", dpi=(figure.dpi, figure.dpi), compress_level=3)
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


@cache
def fonts() -> typst.Fonts:
    """Those of Typst and matplotlib. The computer's own fill in for scripts that these lack."""
    return typst.Fonts(font_paths=[str(Path(mpl.get_data_path(), "fonts", "ttf"))])


def svg_to_pdf(svg: bytes) -> bytes:
    """Text stays text. matplotlib's own PDF takes ten times as long, most of it in subsetting fonts."""
    return typst.compile(_ONE_IMAGE, sys_inputs={"svg": svg.decode()}, font_paths=fonts())


@cache
def _settings(theme: Theme) -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    defaults = {key: value for key, value in dict.items(mpl.rcParamsDefault) if key != "backend"}
    ticks = {"color": theme.ink, "major.size": 2.5, "major.width": 0.6, "major.pad": 2}
    return defaults | {
        "font.family": ["sans-serif", *(name for name in _OTHER_FONTS if name in installed)],
        "font.sans-serif": [FONT, "Verdana", "Arial"],
        "font.size": TEXT,
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "svg.hashsalt": "prognet",
        "figure.facecolor": theme.background,
        "axes.facecolor": "none",
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "lines.markeredgewidth": 0,
        **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), theme.ink),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        **dict.fromkeys(("legend.borderpad", "legend.borderaxespad", "legend.handletextpad"), 0),
        **{f"{side}tick.{name}": value for side in "xy" for name, value in ticks.items()},
    }


@contextmanager
def style(theme: Theme = LIGHT) -> Iterator[None]:
    """matplotlib's settings are global, so one thread draws at a time, and a notebook's own are put back."""
    with _lock, mpl.rc_context(_settings(theme)):
        # For this package only, and left in place: `catch_warnings` would undo other threads' filters.
        warnings.filterwarnings("ignore", _MISSING_GLYPH, module=__package__)
        yield
