"""The gene panel: its genes, its accuracy at other sizes, and what each layer gives it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table, estimate_columns, or_nan
from prognet.citations import References
from prognet.evidence.panel import Panel, SizeAccuracy
from prognet.figures.charts import ForestChart, ForestRow, PlotChart
from prognet.figures.formatting import estimate_text, percent_text
from prognet.figures.marks import Axis, Bars, Rule
from prognet.figures.palette import HIGHER_RISK, LOWER_RISK
from prognet.results.model import StudyResult
from prognet.settings.analysis import PanelSize
from prognet.signature.panel import LEAST_LIKENESS
from prognet.signature.panel_prior import SHORTLIST
from prognet.wording import count_text, listed

_THERNEAU = "Therneau TM, et al. Martingale-based residuals for survival models. Biometrika 77:147 (1990)"
_MOST_BARS, _LEADING = 25, 5


def panel_sentence(result: StudyResult) -> str:
    """Empty where the run has no panel."""
    if not (result.panel and result.panel.genes):
        return ""
    leading = list(dict.fromkeys(one.gene for one in result.panel.genes))[:_LEADING]
    return f"The signature is {result.signature.makeup}, led by {listed(leading)}."


def size_label(accuracy: SizeAccuracy) -> str:
    return "All " * (accuracy.size == "all") + count_text(accuracy.genes, "gene")


def size_note(result: StudyResult) -> str:
    """What a reader must know if the user chose the size afterwards; else ""."""
    if not (result.panel and result.panel.earlier_sizes):
        return ""
    (planned, *between), size = result.panel.earlier_sizes, result.settings.analysis.panel_genes
    tried = [_size_text(one) for one in dict.fromkeys(between) if one not in (planned, size)]
    others = f" The results with {listed(tried)} were seen too." if tried else ""
    if size == planned:
        return (
            f"The panel has its planned size, {_size_text(size)}, which was kept after others were "
            f"tried.{others}"
        )
    seen = "held-out and validation" if result.validation else "held-out"
    return (
        f"The panel’s size, {_size_text(size)}, was chosen after the {seen} results had been seen, so they "
        f"may flatter it a little. The run had planned {_size_text(planned)}.{others}"
    )


def _size_text(size: PanelSize) -> str:
    return "all genes" if size == "all" else count_text(size, "gene")


def gene_table(panel: Panel) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "gene": one.gene,
            "layer": one.layer,
            "feature": one.feature,
            "direction": "higher risk" if one.weight > 0 else "lower risk",
            "weight": one.weight,
            "fold_share": or_nan(one.in_folds),
            "stand_ins": ", ".join(f"{gene} ({likeness:.2f})" for gene, likeness in one.stand_ins),
        }
        for one in panel.genes
    )


def shown_genes(panel: Panel) -> pd.DataFrame:
    """For a page: without the columns that say nothing in this study."""
    table = gene_table(panel)
    needless = ["layer"] * (len(panel.layer_shares) == 1) + ["feature"] * all(
        one.feature == one.gene for one in panel.genes
    )
    return table.drop(columns=needless, errors="ignore").dropna(axis=1, how="all")


def size_table(result: StudyResult, panel: Panel) -> pd.DataFrame:
    chosen = result.settings.analysis.panel_genes
    return pd.DataFrame(
        {"panel_genes": str(one.size), "genes": one.genes, "chosen": one.size == chosen}
        | estimate_columns("c_index", one.c_index)
        for one in panel.sizes
    )


def layer_table(panel: Panel) -> pd.DataFrame:
    """Empty with one layer."""
    return pd.DataFrame(
        {
            "layer": layer,
            "genes": sum(one.layer == layer for one in panel.genes),
            "score_share": panel.layer_shares[layer],
        }
        | estimate_columns("alone_c_index", c_index)
        for layer, c_index in panel.layer_alone.items()
    )


def size_chart(result: StudyResult, panel: Panel) -> ForestChart:
    chosen = result.settings.analysis.panel_genes
    return ForestChart(
        title="Accuracy by panel size",
        caption="Harrell’s C-index on the same held-out patients, with 95% intervals; the diamond is the "
        "size in use. Every fold chose its own genes. Sizes whose intervals mostly overlap are about as "
        "good.",
        basis="held out",
        rows=tuple(
            ForestRow(size_label(one), one.c_index, (estimate_text(one.c_index),), summary=one.size == chosen)
            for one in panel.sizes
        ),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)",),
        wide=False,
    )


def layer_chart(result: StudyResult, panel: Panel) -> ForestChart:
    assert result.held_out is not None
    table, whole = layer_table(panel), result.held_out.c_index
    rows = [
        ForestRow(f"{layer} alone", c_index, (estimate_text(c_index), str(genes), percent_text(share)))
        for (layer, c_index), genes, share in zip(
            panel.layer_alone.items(), table["genes"], table["score_share"], strict=True
        )
    ]
    return ForestChart(
        title="What each layer contributes",
        caption="The held-out C-index of a panel of the same size from each layer alone, and from all. "
        "Beside it are that layer’s genes in the study’s panel, and their share of its score’s variance.",
        basis="held out",
        rows=(
            *rows,
            ForestRow(
                "All layers", whole, (estimate_text(whole), str(len(panel.genes)), "100%"), summary=True
            ),
        ),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)", "Genes", "Share"),
    )


def weight_chart(panel: Panel) -> PlotChart:
    heaviest = sorted(panel.genes, key=lambda one: -abs(one.weight))[:_MOST_BARS]
    weights, several = np.array([one.weight for one in heaviest]), len(panel.layer_shares) > 1
    sides = ("Higher risk", HIGHER_RISK, weights > 0), ("Lower risk", LOWER_RISK, weights < 0)
    bars = (
        Bars(np.flatnonzero(side).astype(float), weights[side], label, colour, horizontal=True)
        for label, colour, side in sides
        if side.any()
    )
    return PlotChart(
        title="The panel’s weights",
        subtitle=f"The {len(heaviest)} largest of {len(panel.genes):,}" * (len(heaviest) < len(panel.genes)),
        caption="How far one SD more of each gene moves the score, in the score’s own SDs. A weight is no "
        "evidence for a gene: noise gives a panel too.",
        x=Axis("Weight"),
        y=Axis("", tuple(one.gene + f" ({one.layer})" * several for one in heaviest)),
        marks=(*bars, Rule("x", 0.0, style="solid")),
    )


def tables(result: StudyResult) -> Iterator[Table]:
    if panel := result.panel:
        yield Table("panel", "Genes of the panel", gene_table(panel))
        yield Table(
            "panel_sizes", "Held-out accuracy by panel size", size_table(result, panel), size_note(result)
        )
        yield Table("panel_layers", "What each layer gives the panel", layer_table(panel))


def figures(result: StudyResult) -> Iterator[Entry]:
    if not (panel := result.panel) or not panel.genes:
        return
    if panel.sizes:
        yield Entry(
            "panel_sizes", "Accuracy by size", partial(size_chart, result, panel), table="panel_sizes"
        )
    yield Entry("panel_weights", "Weights", partial(weight_chart, panel), table="panel")
    if panel.layer_alone:
        yield Entry("panel_layers", "Layers", partial(layer_chart, result, panel), table="panel_layers")


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    analysis, panel = result.settings.analysis, result.panel
    assert panel is not None
    model = (
        f"a Cox model of {listed(analysis.covariates)}"
        if analysis.covariates
        else "a Cox model without genes"
    )
    yield (
        f"The signature was {result.signature.makeup}, learnt apart from the "
        f"subnetworks. The deviance residuals {cite(_THERNEAU)} of {model} were regressed on up to "
        f"{SHORTLIST:,} standardised features by ridge regression, in which a feature’s prior variance was "
        "proportional to its z² times its variance, and the penalty was a tenth of the number of patients."
    )
    if len(panel.layer_shares) > 1:
        yield (
            "A layer’s prior grew with its own evidence, fell with the fourth root of its number of genes, "
            "and was 30% smaller for copy number, methylation and mutations."
        )
    if analysis.clinical_terms and analysis.covariates:
        yield "The features were first adjusted for the clinical variables, which are no part of the score."
    yield (
        "Genes entered by the size of their coefficients, without near copies of an earlier one, and each "
        "was weighted by its coefficient over its SD. A gene’s stand-ins are the likest of the other "
        f"ranked genes in its layer, with a correlation of at least {LEAST_LIKENESS}."
    )
    if note := size_note(result):
        yield note
