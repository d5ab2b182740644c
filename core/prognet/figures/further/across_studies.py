"""Haider's figure 1i and j: subnetworks by study, and how many hold up in several."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.figures.charts import PlotChart
from prognet.figures.entry import Entry
from prognet.figures.formatting import p_phrase
from prognet.figures.marks import Axis, Bars, Points
from prognet.figures.palette import GREY, ORANGE, SIGNED_RAMP, ColourScale
from prognet.study.further.results import AcrossStudies
from prognet.study.further.tables import VALIDATED
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER

_MOST_SUBNETWORKS = 25
# Each P's ceiling and its dot's diameter.
_SIZES = ((1.0, 3.0), (0.05, 5.5), (0.001, 8.0))


def across_study_entries(result: StudyResult, found: AcrossStudies) -> Iterator[Entry]:
    if found.subnetworks["p_value"].notna().any():
        yield Entry(
            "across_studies_dots",
            FURTHER,
            "Subnetworks by study",
            partial(_dots, found),
            table="across_studies",
        )
    if len(compared := found.overlap[found.overlap["tested"] > 0]):
        build = partial(_overlap, compared)
        yield Entry(
            "across_studies_shared", FURTHER, "Overlap of studies", build, table="across_studies_overlap"
        )


def _dots(found: AcrossStudies) -> PlotChart:
    table = found.subnetworks
    names = pd.Index(table.dropna(subset="p_value")["subnetwork"].unique()[:_MOST_SUBNETWORKS])
    studies, table = pd.Index(table["study"].unique()), table[table["subnetwork"].isin(names)]
    x, y = studies.get_indexer(table["study"]), names.get_indexer(table["subnetwork"])
    tested, p_values = table["p_value"].notna().to_numpy(), table["p_value"].dropna().to_numpy()
    sizes = np.select([p_values <= p for p, _ in _SIZES[::-1]], [size for _, size in _SIZES[::-1]])
    ratios = np.log2(table["hazard_ratio"].to_numpy()[tested])
    marks = [Points(x[tested], y[tested], size=sizes, values=ratios)]
    if not tested.all():
        marks.append(Points(x[~tested], y[~tested], "Not testable", GREY, "v", 2.5))
    return PlotChart(
        title="Subnetworks across studies",
        caption=f"High against low risk, for the {len(names)} subnetworks validated in the most studies. "
        "Each was weighted without the patients that judge it: a training cohort is judged by the other "
        "training cohorts’ weights or, if it is alone, a third of it by the rest. A subnetwork is not "
        "testable where its genes were not measured, or in the patients that chose them.",
        x=Axis("", tuple(studies)),
        y=Axis("Subnetwork", tuple(names)),
        marks=tuple(marks),
        scale=ColourScale("log2 HR", -2.0, 2.0, SIGNED_RAMP),
        size_key=tuple((f"P ≤ {p:g}" if p < 1 else "P > 0.05", size) for p, size in _SIZES),
    )


def _overlap(table: pd.DataFrame) -> PlotChart:
    at = np.arange(len(table), dtype=float)
    labels = [
        studies if np.isnan(p_value) else f"{studies} ({p_phrase(p_value)})"
        for studies, p_value in zip(table["studies"], table["p_value"], strict=True)
    ]
    return PlotChart(
        title="Subnetworks validated in several studies",
        caption=f"{VALIDATED} Chance is the overlap of as many subnetworks as were validated in each study, "
        "taken as the best under shuffled outcomes; it allows for subnetworks that share genes. Studies "
        "that share patients, or give each other’s weights, agree even on noise and have no P.",
        x=Axis("Validated in all of these", whole=True),
        y=Axis("Studies", tuple(labels)),
        marks=(
            Bars(at, table["validated_in_all"].to_numpy(float), horizontal=True),
            Points(table["expected"].to_numpy(), at, "Expected by chance", ORANGE, "D"),
        ),
    )
