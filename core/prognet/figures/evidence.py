"""Figures of the evidence: the models on held-out patients, the two tests, and single subnetworks."""

import numpy as np

from prognet.evidence.results import SIGNATURE, NullTest
from prognet.figures.charts import ForestChart, ForestRow, PlotChart
from prognet.figures.formatting import count_text, estimate_text, p_phrase, p_text, percent_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Bars, Rule
from prognet.figures.palette import PALE_GREY, VERMILION
from prognet.study.result import StudyResult, SubnetworkResult

_BELOW_CHANCE = " A model of no use often falls below 0.5 in cross-validation, which is no inverse effect."


def performance_chart(result: StudyResult) -> ForestChart:
    analysis, models = result.settings.analysis, result.held_out.models if result.held_out else ()
    return ForestChart(
        title="Signature and alternatives",
        subtitle=f"{count_text(analysis.repeats, 'repeat')} of {analysis.folds} folds",
        caption="Harrell’s C-index of each model on the same held-out patients, with 95% intervals that "
        "allow for the training sets’ variation. 0.5 is chance, and 1 is perfect."
        + _BELOW_CHANCE
        * any(m.harrell_c.value < 0.5 for m in models),
        basis="held out",
        rows=tuple(
            ForestRow(m.model, m.harrell_c, (estimate_text(m.harrell_c),), summary=m.model == SIGNATURE)
            for m in models
        ),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)",),
        wide=False,
    )


def null_chart(test: NullTest, *, added: bool = False) -> PlotChart:
    """The verdict's test or, if `added`, that of the gain over the clinical variables."""
    everything = np.append(test.null, test.observed)
    counts, edges = np.histogram(test.null, np.histogram_bin_edges(everything, 20))
    null = "Outcomes from clinical variables" if added else "Shuffled data"
    question = "adds to the clinical variables" if added else "predicts outcome"
    return PlotChart(
        title="Does it add to clinical variables?" if added else "Is it better than chance?",
        subtitle=p_phrase(test.p_value, "Permutation P"),
        caption=f"The test of whether the signature {question}: the first repeat of the cross-validation, "
        f"against the whole analysis redone on {count_text(len(test.null), 'null data set')}. "
        "The test stops once P ≤ 0.05 is out of reach.",
        basis="held out",
        x=Axis("Gain in held-out C-index" if added else "Held-out C-index"),
        y=Axis("Null data sets", whole=True),
        marks=(
            Bars(
                (edges[:-1] + edges[1:]) / 2,
                counts.astype(float),
                null,
                PALE_GREY,
                0.9 * (edges[1] - edges[0]),
            ),
            Rule("x", test.observed, "Real data, first repeat", VERMILION, "solid"),
        ),
    )


def subnetwork_forest(item: SubnetworkResult) -> ForestChart:
    return ForestChart(
        title=item.subnetwork.name,
        caption=f"Hazard ratio per SD of the score; q is across subnetworks. {explain('beats_random')}",
        basis="validation",
        rows=tuple(
            ForestRow(
                v.cohort,
                v.hazard_ratio,
                (
                    str(v.genes_measured),
                    estimate_text(v.hazard_ratio),
                    p_text(v.q_value),
                    percent_text(v.beats_random),
                ),
            )
            for v in item.validation
        ),
        axis=Axis("Hazard ratio per SD", log=True),
        reference=1.0,
        columns=("Genes", "HR (95% CI)", "q", "Beats random"),
    )
