"""Colours that suit light and dark backgrounds, colour-blind readers and greyscale print."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

LineStyle = Literal["solid", "dashed", "dotted", "dashdot"]
Marker = Literal["o", "s", "^", "v", "D"]
Pixels = NDArray[np.uint8]

# Okabe and Ito's colours.
BLUE, SKY, GREEN, YELLOW = "#0072b2", "#56b4e9", "#009e73", "#f0e442"
ORANGE, VERMILION, PINK = "#e69f00", "#d55e00", "#cc79a7"
GREY, PALE_GREY = "#808890", "#bcc2c8"
HIGHER_RISK, LOWER_RISK = "#c42745", SKY

CATEGORY_COLOURS = (BLUE, ORANGE, GREEN, YELLOW, VERMILION, SKY, "#55307a", PINK)
# Yellow is too faint for a line.
LINE_COLOURS = (*(colour for colour in CATEGORY_COLOURS if colour != YELLOW), GREY)
LINE_STYLES: tuple[LineStyle, ...] = ("solid", "dashed", "dotted", "dashdot")
MARKERS: tuple[Marker, ...] = ("o", "s", "^", "D", "v")

# From the lowest risk group to the highest.
RISK_COLOURS = {2: (BLUE, ORANGE), 3: (BLUE, GREEN, ORANGE), 4: (BLUE, SKY, ORANGE, VERMILION)}

# Each ramp's lightness runs one way, so that it keeps its order in greyscale.
HEAT_RAMP = ("#fff8dc", "#fedd84", "#fea63c", "#dd640c", "#8c3404")
SIGNED_RAMP = ("#0b1f4d", "#24589e", "#8c959c", "#e8bd3e", "#fff6b0")
AMOUNT_RAMP = ("#f1f6fb", "#b5d2ea", "#5da5d1", "#2068ad", "#0b2a5c")
_LEVEL_RAMP = ("#d8e67a", "#4fbf80", "#2c7f8e", "#4b2a7a")


@dataclass(frozen=True)
class Theme:
    background: str
    ink: str
    muted: str
    grid: str


LIGHT = Theme(background="#ffffff", ink="#1b1f24", muted="#59626c", grid="#e3e6ea")
DARK = Theme(background="#1d222b", ink="#e8ebee", muted="#a6aeb7", grid="#383e46")


def rgba(colour: str) -> tuple[int, ...]:
    return (*bytes.fromhex(colour[1:]), 255)


@dataclass(frozen=True)
class ColourScale:
    """`ramp` is spread evenly from `low` to `high`; values beyond them take the end colours."""

    label: str
    low: float
    high: float
    ramp: tuple[str, ...]

    def pixels(self, values: ArrayLike) -> Pixels:
        """RGBA along a new last axis; transparent where a value is missing."""
        share = (np.asarray(values, dtype=np.float32) - self.low) / ((self.high - self.low) or 1.0)
        stops = np.array([rgba(colour) for colour in self.ramp])
        levels, at = np.linspace(0, 1, 255), np.linspace(0, 1, len(stops))
        lookup = np.zeros((256, 4), dtype=np.uint8)
        lookup[:255] = np.column_stack([np.interp(levels, at, channel) for channel in stops.T]).round()
        return lookup[np.where(np.isnan(share), 255, np.clip(share, 0, 1) * 254 + 0.5).astype(np.uint8)]

    def colours(self, values: ArrayLike) -> list[str]:
        return ["#" + pixel[:3].tobytes().hex() for pixel in self.pixels(values)]


def level_colours(count: int) -> list[str]:
    """Fills for categories, from light to dark."""
    return ColourScale("", 0, 1, _LEVEL_RAMP).colours(np.linspace(0, 1, count))
