"""Haider's benchmarks: ways to score a module, the number of modules, the comparators and the layers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.discovery.module_count import ENOUGH, ModuleCount
from prognet.figures.charts import ForestChart, ForestRow, PlotChart
from prognet.figures.entry import Entry
from prognet.figures.formatting import estimate_text, sentence_case
from prognet.figures.further.pieces import LINE_COLOURS, estimate_in
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Bars, Boxes, Line, Mark, Points, Rule
from prognet.figures.palette import GREY, LINE_STYLES, MARKERS, ORANGE
from prognet.study.further.results import ALL_LAYERS, ModuleScores
from prognet.study.further.tables import VALIDATED
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER

_MOST_SUBNETWORKS = 30


def module_model_entries(result: StudyResult, found: ModuleScores) -> Iterator[Entry]:
    if len(found.modules):
        build = partial(_c_indices, found)
        yield Entry(
            "module_models_c_index", FURTHER, "Node and edge models", build, table="module_models_by_module"
        )
        ranked = partial(_ranked_p, found, "Modules under the three models")
        yield Entry(
            "module_models_ranked", FURTHER, "Modules ranked by P", ranked, table="module_models_by_module"
        )


def scoring_method_entries(result: StudyResult, found: ModuleScores) -> Iterator[Entry]:
    if len(found.modules):
        yield Entry(
            "scoring_methods_validated",
            FURTHER,
            "Validated modules",
            partial(_validated, found),
            table="scoring_methods",
        )
        ranked = partial(_ranked_p, found, "Modules under each way of scoring")
        yield Entry(
            "scoring_methods_ranked",
            FURTHER,
            "Modules ranked by P",
            ranked,
            table="scoring_methods_by_module",
        )


def _c_indices(found: ModuleScores) -> PlotChart:
    summary, at = found.summary, np.arange(len(found.summary), dtype=float)
    samples = tuple(
        found.modules.loc[found.modules["method"] == m, "c_index"].to_numpy() for m in summary["method"]
    )
    signatures = summary["signature_c_index"].to_numpy()
    return PlotChart(
        title="Node and edge models",
        subtitle=found.sample.name,
        caption="The C-index of every pathway module when scored by its genes (nodes), by its interactions "
        f"(edges) or by both, and of the signature that each model gives. {explain(found.sample.basis)}",
        basis=found.sample.basis,
        x=Axis("C-index"),
        y=Axis("Model", tuple(summary["method"])),
        marks=(
            Rule("x", 0.5, "Chance"),
            Boxes(at, samples, "Single modules", horizontal=True),
            Points(signatures, at, "Signature", ORANGE, "D", 5.5),
        ),
    )


def _ranked_p(found: ModuleScores, title: str) -> PlotChart:
    marks: list[Mark] = [Rule("y", -np.log10(0.05), "P = 0.05")]
    for place, (method, rows) in enumerate(found.modules.groupby("method", sort=False)):
        p_values = rows.loc[rows["hazard_ratio"] > 1, "p_value"].to_numpy()
        label = f"{method} ({rows['validated'].sum()})"
        heights = -np.log10(np.maximum(p_values, 1e-300))
        marks.append(
            Line(np.arange(len(heights)) + 1.0, heights, label, LINE_COLOURS[place], LINE_STYLES[place])
        )
    return PlotChart(
        title=title,
        subtitle=found.sample.name,
        caption="The modules whose high-risk group fared worse, from the smallest P to the largest. The "
        f"number validated is in brackets. {VALIDATED}",
        basis=found.sample.basis,
        x=Axis("Rank of the module", whole=True),
        y=Axis("−log10 P"),
        marks=tuple(marks),
    )


def _validated(found: ModuleScores) -> PlotChart:
    summary = found.summary
    at, scored = np.arange(len(summary), dtype=float), summary["modules_scored"].to_numpy()
    return PlotChart(
        title="Validated modules, by way of scoring",
        subtitle=found.sample.name,
        caption=f"{VALIDATED} By chance alone, one in 40 of the modules that get a score would be. Modules "
        "share genes, so the counts swing together.",
        basis=found.sample.basis,
        x=Axis("Validated modules", whole=True),
        y=Axis("Method", tuple(summary["method"])),
        marks=(
            Bars(at, summary["validated"].to_numpy(float), horizontal=True),
            Points(scored / 40, at, "Expected by chance", ORANGE, "D"),
        ),
    )


def module_count_entries(result: StudyResult, found: ModuleCount) -> Iterator[Entry]:
    kept = result.settings.analysis.top_modules
    yield Entry("module_count_sets", FURTHER, "Number of modules", partial(_module_count, found, kept))


def _module_count(found: ModuleCount, kept: int | str) -> PlotChart:
    chosen = int(np.argmax(found.sizes == found.chosen))
    used = "" if kept == "auto" else f" This run was set to keep {kept}."
    return PlotChart(
        title="Number of modules",
        caption=f"Fit of {len(found.c_indices)} random sets of each size to the training patients. The "
        f"smallest size with {ENOUGH:.0%} of the best mean lead over chance is {found.chosen}.{used} "
        f"{explain('apparent')}",
        basis="apparent",
        x=Axis("Modules in the set", tuple(map(str, found.sizes))),
        y=Axis("Apparent C-index"),
        marks=(
            Rule("x", chosen, "Enough", ORANGE),
            Boxes(np.arange(len(found.sizes), dtype=float), tuple(found.c_indices.T)),
        ),
    )


def comparator_entries(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    build = partial(_comparators, table)
    yield Entry("comparators_c_index", FURTHER, "Models without modules", build, table="comparators")


def _comparators(table: pd.DataFrame) -> ForestChart:
    rows = []
    for basis, part in table.groupby("basis", sort=False):
        rows.append(ForestRow(sentence_case(str(basis)), heading=True))
        for record in part.to_dict("records"):
            c_index, lead = estimate_in(record, "c_index"), estimate_in(record, "lead")
            cells = estimate_text(c_index), estimate_text(lead, difference=True)
            rows.append(ForestRow(record["model"], c_index, cells))
    return ForestChart(
        title="The pathway signature and models without modules",
        subtitle="; ".join(table["cohort"].unique()),
        caption="C-indices with 95% intervals. Both other models take all the genes of all the modules: "
        "one selects among them, and one scores them as a single module. Held-out values are means over "
        "the folds of the first repeat.",
        rows=tuple(rows),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)", "Signature’s lead"),
    )


def layer_entries(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    for basis, rows in table.groupby("basis", sort=False):
        build = partial(_layers, rows)
        yield Entry(f"layers_{basis}", FURTHER, f"Single layers against all ({basis})", build, table="layers")


def _layers(table: pd.DataFrame) -> PlotChart:
    names = pd.Index(table["subnetwork"].unique()[:_MOST_SUBNETWORKS])
    table, basis = table[table["subnetwork"].isin(names)], table["basis"].iloc[0]
    marks: list[Mark] = [Rule("x", 0.5, "Chance")]
    for place, layer in enumerate([ALL_LAYERS, *sorted(set(table["layer"]) - {ALL_LAYERS})]):
        rows = table[table["layer"] == layer]
        colour = LINE_COLOURS[(place - 1) % len(LINE_COLOURS)] if place else GREY
        marker = MARKERS[place % len(MARKERS)]
        at = names.get_indexer(rows["subnetwork"])
        marks.append(Points(rows["c_index"].to_numpy(), at, layer, colour, marker, 4.0 if place else 7.0))
    favoured = " All layers together have more weights to fit, which favours them here." * (
        basis == "apparent"
    )
    return PlotChart(
        title="Single layers against all",
        subtitle=table["cohort"].iloc[0],
        caption=f"The C-index of the {len(names)} leading subnetworks, scored from one layer or from all. "
        f"{explain(basis)}{favoured}",
        basis=basis,
        x=Axis("Apparent C-index" if basis == "apparent" else "C-index"),
        y=Axis("Subnetwork", tuple(names)),
        marks=tuple(marks),
    )
