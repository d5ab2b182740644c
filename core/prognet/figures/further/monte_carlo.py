"""Zhang's figures 2, 4 and 5, and table 3."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.figures.charts import ForestChart, ForestRow, PlotChart
from prognet.figures.entry import Entry
from prognet.figures.formatting import estimate_text, p_text
from prognet.figures.further.pieces import estimate_in, group_curves
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Bars, Boxes, Mark, Rule
from prognet.figures.palette import BLUE, CATEGORY_COLOURS, GREY, ORANGE
from prognet.figures.validation import cox_forest
from prognet.study.explore.curves import risk_labels
from prognet.study.further.monte_carlo import KEPT_PERCENT
from prognet.study.further.results import GenomeWide, MonteCarlo, SubnetworkRisk
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER, slug

_MOST_RANKED, _MOST_FEATURES, _MOST_IN_FOREST = 60, 30, 15
_CHANCE = Rule("x", 0.5, "Chance")


def monte_carlo_entries(result: StudyResult, found: MonteCarlo) -> Iterator[Entry]:
    yield Entry("monte_carlo_ranking", FURTHER, "Monte Carlo ranking", partial(_ranking, found))
    if found.features["splits_chosen"].any():
        build = partial(_selections, found)
        yield Entry("monte_carlo_selections", FURTHER, "Features chosen", build, table="monte_carlo_features")


def _ranking(found: MonteCarlo) -> PlotChart:
    table = found.subnetworks.head(_MOST_RANKED)
    recurs = (table["recurs_in"] != "").to_numpy()
    marks: list[Mark] = [_CHANCE]
    for rows, label, colour in ((~recurs, "In one network", BLUE), (recurs, "In several networks", ORANGE)):
        if rows.any():
            at = np.flatnonzero(rows)
            marks.append(
                Boxes(
                    at.astype(float),
                    tuple(found.c_indices[at]),
                    label * bool(recurs.any()),
                    colour,
                    horizontal=True,
                )
            )
    shown = f" The first {len(table)} of {len(found.subnetworks)} are shown." * (
        len(found.subnetworks) > len(table)
    )
    return PlotChart(
        title="Subnetworks in Monte Carlo cross-validation",
        caption=f"C-index of each subnetwork’s elastic net in the test part of {found.c_indices.shape[1]} "
        f"random splits.{shown} The test patients helped to choose the subnetworks, so these values are "
        "high even on noise and are not evidence.",
        basis="apparent",
        x=Axis("Apparent C-index"),
        y=Axis("Subnetwork", tuple(table["subnetwork"])),
        marks=tuple(marks),
    )


def _selections(found: MonteCarlo) -> PlotChart:
    splits = found.c_indices.shape[1]
    name = found.subnetworks["subnetwork"].iloc[0]
    table = found.features[found.features["subnetwork"] == name].head(_MOST_FEATURES)
    shares, layers = table["splits_chosen"].to_numpy() / splits, table["layer"].to_numpy()
    bars = [
        Bars(
            np.flatnonzero(layers == layer).astype(float),
            shares[layers == layer],
            layer,
            colour,
            horizontal=True,
        )
        for layer, colour in zip(
            found.features["layer"].unique(), CATEGORY_COLOURS * len(layers), strict=False
        )
        if layer in layers
    ]
    return PlotChart(
        title="Features chosen in the leading subnetwork",
        subtitle=name,
        caption=f"The share of {splits} splits in which the elastic net gave the feature a weight. "
        + explain("apparent"),
        basis="apparent",
        x=Axis("Splits that chose it", percent=True),
        y=Axis("Gene", tuple(table["gene"])),
        marks=(*bars, Rule("x", KEPT_PERCENT / 100, "Kept above this")),
    )


def risk_score_entries(result: StudyResult, found: SubnetworkRisk) -> Iterator[Entry]:
    for cohort, rows in found.performance.groupby("cohort", sort=False):
        if rows["basis"].iloc[0] == "validation" and rows["hazard_ratio"].notna().any():
            build = partial(_validation_forest, rows)
            yield Entry(f"snrs_{slug(str(cohort))}", FURTHER, f"Risk scores: {cohort}", build, table="snrs")
    for one in sorted(found.curves, key=lambda one: list(found.performance["subnetwork"]).index(one.subject)):
        title = f"snRS of {one.subject}"
        curves = partial(group_curves, one, title, risk_labels(2))
        yield Entry(f"snrs_survival_{one.basis}", FURTHER, f"Survival ({one.basis}): {title}", curves)
    for cohort, rows in found.cox.groupby("cohort", sort=False) if len(found.cox) else ():
        name, basis = rows.iloc[0][["subnetwork", "basis"]]
        title, table = f"snRS of {name} and clinical factors", rows[rows["subnetwork"] == name]
        forest = partial(cox_forest, table, title=title, subtitle=str(cohort), basis=basis)
        yield Entry(f"snrs_cox_{basis}", FURTHER, f"Cox model ({basis}): {name}", forest, table="snrs_cox")


def _validation_forest(table: pd.DataFrame) -> ForestChart:
    scored = table[table["features"] > 0]
    rows = []
    for record in scored.head(_MOST_IN_FOREST).to_dict("records"):
        ratio = estimate_in(record, "hazard_ratio")
        cells = (
            str(record["features"]),
            estimate_text(ratio),
            p_text(record["log_rank_p"]),
            p_text(record["q_value"]),
        )
        rows.append(ForestRow(record["subnetwork"], ratio, cells))
    return ForestChart(
        title="Subnetwork risk scores (snRS)",
        subtitle=table["cohort"].iloc[0],
        caption=f"High against low risk, for the first {len(rows)} in the Monte Carlo ranking of the "
        f"{len(scored)} subnetworks with a feature measured here. Each score was refitted on the training "
        "patients from those features. P is from the log-rank test, and q is over all the subnetworks.",
        basis="validation",
        rows=tuple(rows),
        axis=Axis("Hazard ratio", log=True),
        reference=1.0,
        columns=("Features", "HR (95% CI)", "P", "q"),
    )


def genome_wide_entries(result: StudyResult, found: GenomeWide) -> Iterator[Entry]:
    yield Entry("genome_wide_models", FURTHER, "Genome-wide models", partial(_genome_wide, found))


def _genome_wide(found: GenomeWide) -> PlotChart:
    held_out = np.flatnonzero(found.models["basis"] == "held out")
    marks: list[Mark] = [
        _CHANCE,
        Boxes(held_out.astype(float), tuple(found.c_indices[held_out]), "Held out", horizontal=True),
    ]
    caption = (
        f"C-index in the test part of {found.c_indices.shape[1]} random splits, of elastic nets whose "
        "features were preselected within each training part."
    )
    if mixed := len(held_out) < len(found.models):
        label = "Best subnetwork (apparent)"
        marks.append(Boxes(np.array([len(held_out)]), (found.c_indices[-1],), label, GREY, horizontal=True))
        caption += " The subnetwork was chosen on all the patients, so it would lead even on noise."
    return PlotChart(
        title="Genome-wide models",
        caption=caption,
        basis=None if mixed else "held out",
        x=Axis("C-index"),
        y=Axis("Model", tuple(found.models["model"])),
        marks=tuple(marks),
    )
