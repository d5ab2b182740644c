"""Text made to fit a width in points. matplotlib neither shortens text nor wraps it to a given width."""

from collections.abc import Sequence
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

FONT = "DejaVu Sans"
TEXT, SMALL, TITLE = 7.0, 6.2, 8.2
LINE = 9.5


@cache
def _advance(letter: str, bold: bool) -> float:
    """In ems. A letter that another font must supply counts as one."""
    font = get_font(findfont(FontProperties(family=[FONT], weight="bold" if bold else "normal")))
    if not font.get_char_index(ord(letter)):
        return 1.0
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def text_width(text: str, size: float = TEXT, *, bold: bool = False) -> float:
    return size * max(sum(_advance(letter, bold) for letter in line) for line in text.split("\n"))


def widest(texts: Sequence[str], size: float = TEXT, *, bold: bool = False) -> float:
    return max((text_width(text, size, bold=bold) for text in texts), default=0.0)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def fitted(text: str, width: float, size: float = TEXT, *, bold: bool = False) -> str:
    """One line, cut short with an ellipsis if it is too wide."""
    text = " ".join(printable(text).split())
    if text_width(text, size, bold=bold) <= width + 0.01:
        return text
    used = size * _advance("…", bold)
    for place, letter in enumerate(text):
        used += size * _advance(letter, bold)
        if used > width:
            return text[:place].rstrip() + "…"
    return text


def wrapped(text: str, width: float, size: float = TEXT, *, lines: int = 2, bold: bool = False) -> list[str]:
    done = [""]
    for word in text.split():
        longer = f"{done[-1]} {word}".strip()
        if done[-1] and len(done) < lines and text_width(longer, size, bold=bold) > width + 0.01:
            done.append(word)
        else:
            done[-1] = longer
    return [fitted(line, width, size, bold=bold) for line in done]
