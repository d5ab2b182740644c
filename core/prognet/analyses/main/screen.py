"""The screen of every feature against survival, and the genes' heat."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from prognet.analyses.exhibits import Entry, Table
from prognet.citations import References
from prognet.discovery.heat import SIGNIFICANCE
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Bars, Points, Rule
from prognet.figures.palette import GREEN, HIGHER_RISK, LOWER_RISK, PALE_GREY, VERMILION
from prognet.results.gene_lookup import layer_names
from prognet.results.model import StudyResult
from prognet.wording import count_text, listed, slug

_LABELLED = 5
_HOTTEST = 20
_SMALLEST_P = 1e-300
_FALSE_DISCOVERY_RATE = 0.05


def volcano_chart(
    result: StudyResult, *, layer: str | None = None, selected: Collection[str] = ()
) -> PlotChart:
    """Every tested feature of one layer, or of all. The points' names are genes."""
    features = result.features
    tested = features["p_value"].notna() & features["hazard_ratio"].between(0, np.inf, inclusive="neither")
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
    return PlotChart(
        title="Volcano plot",
        basis="apparent",
        subtitle=f"{layer or ', '.join(layer_names(result))} · {count_text(len(x), 'feature')}",
        caption=f"Each point is one feature’s Cox model in the training patients{_adjusted(result)}. "
        f"{int(hot.sum()):,} of {len(x):,} have P < 0.05, "
        f"where chance alone would give about {round(SIGNIFICANCE * len(x)):,}; "
        f"{int(discoveries.sum()):,} have q < 0.05.",
        x=Axis("log₂ hazard ratio per SD"),
        y=Axis("−log₁₀ P"),
        marks=tuple(marks),
    )


def _adjusted(result: StudyResult) -> str:
    covariates = result.settings.analysis.covariates
    return f", adjusted for {', '.join(covariates)}" if covariates else ""


def heat_chart(result: StudyResult) -> PlotChart:
    hot = result.genes[result.genes["heat"] > 0]
    hottest = hot.head(_HOTTEST)
    members = hottest["gene"].isin({g for item in result.subnetworks for g in item.subnetwork.genes})
    at, heat = np.arange(len(hottest), dtype=float), hottest["heat"].to_numpy()
    kinds = ((members, "In a subnetwork", VERMILION), (~members, "In none", PALE_GREY))
    return PlotChart(
        title="Hottest genes",
        subtitle=f"{len(hot):,} of {len(result.genes):,} genes have heat",
        caption="Heat is −2 ln P, summed over a gene’s layers with P < 0.05. Some genes are hot by chance.",
        basis="apparent",
        x=Axis("Heat"),
        y=Axis("Gene", tuple(hottest["gene"])),
        marks=tuple(
            Bars(at[k], heat[k], label, colour, horizontal=True) for k, label, colour in kinds if k.any()
        ),
    )


def tables(result: StudyResult) -> Iterator[Table]:
    features = result.features.sort_values("p_value", kind="stable", ignore_index=True)
    yield Table(
        "features", f"Cox model of every feature in the training patients{_adjusted(result)}", features
    )
    yield Table("genes", "Heat of every gene", result.genes)


def figures(result: StudyResult) -> Iterator[Entry]:
    if (result.genes["heat"] > 0).any():
        yield Entry("hottest_genes", "Hottest genes", partial(heat_chart, result))
    for layer in layer_names(result):
        build = partial(volcano_chart, result, layer=layer)
        yield Entry(f"volcano_{slug(layer)}", f"Volcano plot: {layer}", build, table="features")


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    adjusted = f", adjusted for {listed(analysis.covariates)}" if analysis.covariates else ""
    yield (
        f"Each standardised feature was tested in a Cox model {cite('cox')} with Efron’s ties "
        f"{cite('efron')}{adjusted}, by the likelihood-ratio test, with q values within each layer "
        f"{cite('benjamini')}. A patient with a missing value was left out of that feature’s model only."
    )
    if len(result.signature.cohorts) > 1:
        yield "Each cohort or batch was standardised on its own, and had its own baseline hazard."
    if result.features.duplicated(["layer", "gene"]).any():
        rule = (
            "the smallest of their P values" if analysis.published else f"Simes’ combined P {cite('simes')}"
        )
        yield f"A gene with several probes took {rule}."
    yield f"A gene’s heat was −2 times the sum of ln P over its layers with P < 0.05 {cite('zhang')}."
