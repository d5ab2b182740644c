"""matplotlib's settings while a figure is drawn or saved."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import fontManager

from prognet.figures.drawing.text import FONT, TEXT
from prognet.figures.palette import LIGHT, Theme

# For scripts that DejaVu lacks, whichever of these the computer has.
_OTHER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Hiragino Sans", "Arial Unicode MS")
_MISSING_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"

_lock = threading.RLock()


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
