"""Each subnetwork's score from one layer at a time, beside its score from all (Haider 2018)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_several_layers, has_subnetworks
from prognet.analyses.exhibits import Entry, Table
from prognet.analyses.further.common.samples import ALL_LAYERS, trial_in
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.evidence.unseen_patients import judge_subnetworks
from prognet.figures.charts import PlotChart
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Mark, Points, Rule
from prognet.figures.palette import GREY, LINE_COLOURS, MARKERS
from prognet.results.model import StudyResult
from prognet.results.populations import whole_populations
from prognet.results.subnetworks import training_fit
from prognet.runtime.progress import Progress

_MOST_SUBNETWORKS = 30


def _run(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """A row for each population, subnetwork and layer that gives it a score there."""
    parts = []
    with ANALYSIS.stage(progress):
        fitted = training_fit(result, progress)
        pool = fitted.space.pool
        terms = subnetwork_terms(fitted.space, fitted.weighing, fitted.candidates)
        layer_of = pool.layer_of(terms.first)
        choices = {layer.name: terms.take(layer_of == number) for number, layer in enumerate(pool.layers)}
        for population in whole_populations(result):
            measured = {name for cohort in population.cohorts for name in cohort.layers}
            present = [name for name in choices if name in measured]
            trial, basis = trial_in(fitted, population), population.basis
            for layer in [*present, ALL_LAYERS] if len(present) > 1 else ():
                progress.check()
                scores = trial.sums(choices.get(layer, terms))
                table = judge_subnetworks(scores, trial.outcome, tested=basis == "validation")
                names = {"subnetwork": list(result.search_order), "layer": layer}
                parts.append(pd.DataFrame({"cohort": population.name, "basis": basis} | names).join(table))
    table = pd.concat(parts, ignore_index=True).drop(columns="validated").dropna(subset="c_index")
    ranks = {item.subnetwork.name: rank for rank, item in enumerate(result.subnetworks)}
    order = np.lexsort((table["subnetwork"].map(ranks), table["basis"] == "apparent"))
    return table.iloc[order].reset_index(drop=True)


def _figures(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    for basis, rows in table.groupby("basis", sort=False):
        build = partial(_layers_chart, rows)
        yield Entry(f"layers_{basis}", f"Single layers against all ({basis})", build, table="layers")


def _layers_chart(table: pd.DataFrame) -> PlotChart:
    names = pd.Index(table["subnetwork"].unique()[:_MOST_SUBNETWORKS])
    table, basis = table[table["subnetwork"].isin(names)], table["basis"].iloc[0]
    marks: list[Mark] = [Rule("x", 0.5, "Chance")]
    for place, layer in enumerate([ALL_LAYERS, *sorted(set(table["layer"]) - {ALL_LAYERS})]):
        rows = table[table["layer"] == layer]
        colour = LINE_COLOURS[(place - 1) % len(LINE_COLOURS)] if place else GREY
        marker = MARKERS[place % len(MARKERS)]
        at = names.get_indexer(rows["subnetwork"])
        marks.append(Points(rows["c_index"].to_numpy(), at, layer, colour, marker, 4.0 if place else 7.0))
    apparent = basis == "apparent"
    favoured = " All layers together have more weights to fit, which favours them here." * apparent
    return PlotChart(
        title="Single layers against all",
        subtitle=table["cohort"].iloc[0],
        caption=f"The C-index of the {len(names)} leading subnetworks, scored from one layer or from all. "
        f"{explain(basis)}{favoured}",
        basis=basis,
        x=Axis("Apparent C-index" if apparent else "C-index"),
        y=Axis("Subnetwork", tuple(names)),
        marks=tuple(marks),
    )


ANALYSIS = Analysis(
    name="layers",
    title="Single layers against all",
    description="Each subnetwork’s score from one layer at a time, beside its score from all layers.",
    paper="Haider 2018, supplementary figure 25",
    run=_run,
    tables=lambda _, table: [
        Table("layers", "Single layers against all", table, "Hazard ratios are of high against low risk.")
    ],
    figures=_figures,
    methods=lambda *_: "Each subnetwork was also scored from one layer at a time.",
    requirements=(has_subnetworks, has_several_layers),
    order=9,
    asked=after_haider,
)
