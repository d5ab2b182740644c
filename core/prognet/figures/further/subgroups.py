"""Haider's figure 4c: forest plots of subgroups."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.entry import Entry
from prognet.figures.formatting import estimate_text, number_text, p_text
from prognet.figures.further.pieces import estimate_in
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis
from prognet.study.further.subgroups import EVENTS_FOR_A_VALUE
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER, PATIENTS, slug
from prognet.survival.estimate import FEWEST_EVENTS


def subgroup_entries(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    caption = "The signature’s hazard ratio, per SD of the whole cohort’s scores, within each subgroup."
    return _entries("subgroups", PATIENTS, "Signature in subgroups", caption, table)


def subgroup_model_entries(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    caption = "The hazard ratio, per SD, of a signature that was discovered within that subgroup alone."
    return _entries("subgroup_models", FURTHER, "A model for each subgroup", caption, table)


def _entries(name: str, section: str, title: str, caption: str, table: pd.DataFrame) -> Iterator[Entry]:
    for basis, rows in table.groupby("basis", sort=False):
        if rows["hazard_ratio"].notna().any():
            build = partial(_forest, rows, title, caption)
            yield Entry(f"{name}_{slug(str(basis))}", section, f"{title} ({basis})", build, table=name)


def _forest(table: pd.DataFrame, title: str, caption: str) -> ForestChart:
    basis = table["basis"].iloc[0]
    shown = 4 if basis == "validation" else 3
    rows = []
    for column, part in table.groupby("column", sort=False):
        records = part.to_dict("records")
        if column:
            p_value = records[0].get("interaction_p", np.nan)
            test = () if np.isnan(p_value) else ("", "", "Interaction", p_text(p_value))
            rows.append(ForestRow(str(column), cells=test, heading=True))
        for record in records:
            ratio = estimate_in(record, "hazard_ratio")
            counts = f"{record['events']}/{record['patients']}"
            cells = counts, number_text(record["c_index"]), estimate_text(ratio), p_text(ratio.p_value)
            rows.append(ForestRow(record["subgroup"], ratio, cells[:shown], summary=not column))
    widened = (
        " These are the first repeat’s out-of-fold scores, which are not independent, so the intervals are "
        "widened and there is no P. The verdict’s C-index is the mean over the folds of all repeats."
    )
    return ForestChart(
        title=title,
        subtitle=table["cohort"].iloc[0],
        caption=f"{caption} A subgroup needs {EVENTS_FOR_A_VALUE} events for an estimate, and "
        f"{FEWEST_EVENTS} for an interval. Among many subgroups, some stand out by chance. {explain(basis)}"
        + widened
        * (basis == "held out"),
        basis=basis,
        rows=tuple(rows),
        axis=Axis("Hazard ratio per SD", log=True),
        reference=1.0,
        columns=("Events/patients", "C-index", "HR (95% CI)", "P")[:shown],
    )
