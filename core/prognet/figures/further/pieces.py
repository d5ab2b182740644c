"""What several figures of the further analyses share."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from prognet.arrays import IntArray
from prognet.figures.charts import SurvivalChart
from prognet.figures.palette import CATEGORY_COLOURS, GREY, YELLOW
from prognet.figures.survival import comparison_chart
from prognet.study.further.results import GroupSurvival
from prognet.survival.estimate import Estimate

Record = Mapping[Hashable, Any]

# Yellow is too faint for a line.
LINE_COLOURS = (*(colour for colour in CATEGORY_COLOURS if colour != YELLOW), GREY)

# A map of patients by patients shows no more with more, and its table grows by the square.
_MOST_IN_SQUARE = 200


def estimate_in(row: Record, name: str) -> Estimate:
    """The reverse of `estimate_columns`."""
    return Estimate(row[name], row[f"{name}_lower"], row[f"{name}_upper"], row.get(f"{name}_p_value"))


def evenly_spaced(order: IntArray) -> IntArray:
    return order[np.unique(np.linspace(0, len(order) - 1, _MOST_IN_SQUARE).round().astype(np.int64))]


def patients_label(shown: int, total: int) -> str:
    return f"{total:,} patients" if shown == total else f"{shown} of {total:,} patients, evenly spaced"


def group_curves(found: GroupSurvival, title: str, ordered_labels: tuple[str, ...] = ()) -> SurvivalChart:
    return comparison_chart(
        found.comparison,
        title=title,
        population=found.population,
        endpoint=found.endpoint,
        basis=found.basis,
        ordered_labels=ordered_labels,
    )
