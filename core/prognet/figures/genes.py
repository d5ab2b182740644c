"""Figures of the screen: the volcano plot, the hottest genes, and enrichment."""

from collections.abc import Collection
from typing import Any

import numpy as np

from prognet.discovery.heat import SIGNIFICANCE
from prognet.figures.charts import PlotChart
from prognet.figures.formatting import count_text
from prognet.figures.marks import Axis, Bars, Points, Rule
from prognet.figures.palette import GREEN, HIGHER_RISK, LOWER_RISK, PALE_GREY, VERMILION
from prognet.study.explore.genes import layer_names
from prognet.study.result import StudyResult

_LABELLED = 5
_SMALLEST_P = 1e-300
_FALSE_DISCOVERY_RATE = 0.05


def volcano_chart(
    result: StudyResult, *, layer: str | None = None, selected: Collection[str] = ()
) -> PlotChart:
    """Every tested feature of one layer, or of all. The points' names are genes."""
    features = result.features
    tested = (
        features["p_value"].notna() & (features["hazard_ratio"] > 0) & (features["hazard_ratio"] < np.inf)
    )
    features = features[tested if layer is None else tested & (features["layer"] == layer)]
    p_value, genes = features["p_value"].to_numpy(), features["gene"].to_numpy()
    x, y = np.log2(features["hazard_ratio"].to_numpy()), -np.log10(np.maximum(p_value, _SMALLEST_P))
    chosen, hot = features["gene"].isin(set(selected)).to_numpy(), p_value < SIGNIFICANCE

    def points(rows: np.ndarray, labelled: int, **style: Any) -> Points:
        best = tuple(np.argsort(p_value[rows], kind="stable")[:labelled].tolist()) if labelled else ()
        return Points(x[rows], y[rows], names=tuple(genes[rows]), labelled=best, **style)

    top = 0 if selected else _LABELLED
    marks: list[Points | Rule] = [
        points(~hot & ~chosen, 0, label="P ≥ 0.05", colour=PALE_GREY, size=2.0),
        points(hot & (x < 0) & ~chosen, top, label="Lower risk", colour=LOWER_RISK, size=2.8),
        points(hot & (x >= 0) & ~chosen, top, label="Higher risk", colour=HIGHER_RISK, size=2.8),
    ]
    if chosen.any():
        marks.append(points(chosen, 30, label="Selected", colour=GREEN, marker="D", size=5.0))
    discoveries = features["q_value"].to_numpy() < _FALSE_DISCOVERY_RATE
    if discoveries.any():
        marks.append(Rule("y", float(y[discoveries].min()), "q = 0.05"))
    covariates = ", ".join(result.settings.analysis.covariates)
    return PlotChart(
        title="Volcano plot",
        basis="apparent",
        subtitle=f"{layer or ', '.join(layer_names(result))} · {count_text(len(x), 'feature')}",
        caption=f"Each point is one feature’s Cox model in the training patients"
        f"{f', adjusted for {covariates}' if covariates else ''}. "
        f"{int(hot.sum()):,} of {len(x):,} have P < 0.05, "
        f"where chance alone would give about {round(SIGNIFICANCE * len(x)):,}; "
        f"{int(discoveries.sum()):,} have q < 0.05.",
        x=Axis("log₂ hazard ratio per SD"),
        y=Axis("−log₁₀ P"),
        marks=tuple(marks),
    )


def heat_chart(result: StudyResult, *, top: int = 20) -> PlotChart:
    hottest = result.genes[result.genes["heat"] > 0].head(top)
    members = (
        hottest["gene"].isin({g for item in result.subnetworks for g in item.subnetwork.genes}).to_numpy()
    )
    at, heat = np.arange(len(hottest), dtype=float), hottest["heat"].to_numpy()
    kinds = ((members, "In a subnetwork", VERMILION), (~members, "In none", PALE_GREY))
    return PlotChart(
        title="Hottest genes",
        subtitle=f"{int((result.genes['heat'] > 0).sum()):,} of {len(result.genes):,} genes have heat",
        caption="Heat is −2 ln P, summed over a gene’s layers with P < 0.05. Some genes are hot by chance.",
        basis="apparent",
        x=Axis("Heat"),
        y=Axis("Gene", tuple(hottest["gene"])),
        marks=tuple(
            Bars(at[k], heat[k], label, colour, horizontal=True) for k, label, colour in kinds if k.any()
        ),
    )
