"""Heat maps' columns of patients: the strips above them, and which are shown when there are many."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.cohort.levels import is_numeric, level_counts, level_key, level_keys
from prognet.figures.charts import Track
from prognet.figures.formatting import number_text
from prognet.figures.palette import AMOUNT_RAMP, ColourScale, level_colours, rgba

# A map of patients by patients shows no more with more, and its table grows by the square.
_MOST_IN_SQUARE = 200


def category_track(name: str, codes: IntArray, labels: Sequence[str], colours: Sequence[str]) -> Track:
    """`codes` index `labels`, and are -1 where the value is missing."""
    colours = [colours[place % len(colours)] for place in range(len(labels))]
    pixels = np.array([*map(rgba, colours), (0, 0, 0, 0)], dtype=np.uint8)[codes]
    values = pd.Series(np.array([*labels, None], dtype=object)[codes])
    return Track(name, values, pixels, tuple(zip(labels, colours, strict=True)))


def clinical_track(name: str, column: pd.Series) -> Track:
    """A strip for a clinical column whose rows are already in the map's order."""
    if is_numeric(column) and column.nunique() > 5:
        scale = ColourScale(name, column.min(), column.max(), AMOUNT_RAMP)
        legend = ((number_text(scale.low), AMOUNT_RAMP[0]), (number_text(scale.high), AMOUNT_RAMP[-1]))
        return Track(name, column.reset_index(drop=True), scale.pixels(column.to_numpy(float)), legend)
    levels = list(level_counts(column))
    codes = level_keys(column).map({level_key(level): place for place, level in enumerate(levels)})
    places = codes.to_numpy(float, na_value=-1).astype(int)
    return category_track(name, places, levels, level_colours(len(levels)))


def evenly_spaced(order: IntArray) -> IntArray:
    return order[np.unique(np.linspace(0, len(order) - 1, _MOST_IN_SQUARE).round().astype(np.int64))]


def patients_label(shown: int, total: int) -> str:
    return f"{total:,} patients" if shown == total else f"{shown} of {total:,} patients, evenly spaced"
