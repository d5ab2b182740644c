"""The tables and figures that a subject or an analysis offers, and the parts of its tables."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prognet.figures.charts import Chart
from prognet.survival.estimate import UNKNOWN, Estimate

OVERVIEW = "Overview"
COHORT = "Cohort"
PANEL = "Panel"
GENES = "Genes"
SUBNETWORKS = "Subnetworks"
PATIENTS = "Patients"
VALIDATION = "Validation"
FURTHER = "Further analyses"


@dataclass(frozen=True, eq=False)
class Table:
    """`name` is a safe file stem. A `printed` one is also in the report, among the further analyses."""

    name: str
    title: str
    frame: pd.DataFrame
    description: str = ""
    printed: bool = False


@dataclass(frozen=True)
class Entry:
    """A figure that is listed at once, and built when it is wanted.

    `key` is a safe file stem. `subject` names the subnetwork or cohort, where it is about one.
    `table` names the study's table that holds its numbers already, if there is one.
    """

    key: str
    title: str
    build: Callable[[], Chart]
    subject: str = ""
    table: str | None = None
    section: str = FURTHER


def estimate_columns(name: str, estimate: Estimate | None, *, tested: bool = False) -> dict[str, float]:
    known = estimate or UNKNOWN
    columns = {name: known.value, f"{name}_lower": known.lower, f"{name}_upper": known.upper}
    return columns | {f"{name}_p_value": or_nan(known.p_value)} if tested else columns


def estimate_in(row: Mapping[Hashable, Any], name: str) -> Estimate:
    """The reverse of `estimate_columns`."""
    return Estimate(row[name], row[f"{name}_lower"], row[f"{name}_upper"], row.get(f"{name}_p_value"))


def or_nan(value: float | None) -> float:
    return np.nan if value is None else value


def stacked(key: str, frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The frames one under another, with their names in a first column."""
    filled = {name: frame for name, frame in frames.items() if len(frame)}
    if not filled:
        return pd.DataFrame()
    return pd.concat(filled, names=[key]).reset_index(key).reset_index(drop=True)
