"""The verdict as it is shown: its tests, their charts, and what a reader must know beside it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table
from prognet.citations import References
from prognet.evidence.answers import NullTest
from prognet.evidence.batches import batch_sentence
from prognet.figures.charts import PlotChart
from prognet.figures.formatting import p_phrase
from prognet.figures.marks import Axis, Bars, Rule
from prognet.figures.palette import PALE_GREY, VERMILION
from prognet.results.model import StudyResult
from prognet.wording import count_text


def null_chart(test: NullTest, *, added: bool = False) -> PlotChart:
    """The verdict's test or, if `added`, that of the gain over the clinical variables."""
    everything = np.append(test.null, test.observed)
    counts, edges = np.histogram(test.null, np.histogram_bin_edges(everything, 20))
    centres = (edges[:-1] + edges[1:]) / 2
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
            Bars(centres, counts.astype(float), null, PALE_GREY, width=0.9 * (edges[1] - edges[0])),
            Rule("x", test.observed, "Real data, first repeat", VERMILION, "solid"),
        ),
    )


def _null_table(result: StudyResult) -> pd.DataFrame:
    """Draw 0 is the real data."""
    verdict = result.verdict
    tests = {"held-out C-index": verdict.test, "gain in C-index": verdict.added_test} if verdict else {}
    rows = [
        (name, draw, value)
        for name, test in tests.items()
        if test
        for draw, value in enumerate([test.observed, *test.null])
    ]
    return pd.DataFrame(rows, columns=["statistic", "draw", "value"])


def caveats(result: StudyResult) -> list[str]:
    """What a reader must know beside the verdict."""
    outdated = (
        f"These results are from Prognet {result.versions['prognet']}, which could count a patient twice, "
        "take a batch for biology, and mislabel adjusted estimates. Run the study again."
    )
    batches = [batch_sentence(cohort) for cohort in result.cohorts if cohort.batches]
    return [outdated] * result.outdated + batches


def test_methods(result: StudyResult, cite: References) -> Iterator[str]:
    verdict, permutations = result.verdict, result.settings.analysis.permutations
    if not (verdict and verdict.test):
        yield "No permutation test was run."
        return
    within = " within each cohort or batch" if len(result.signature.cohorts) > 1 else ""
    yield (
        "To test whether the signature predicts outcome, the first repeat’s held-out C-index was compared "
        "with that of the same procedure after patients’ omics were permuted against their clinical "
        f"data{within}. Up to {count_text(permutations, 'permutation')} were planned, stopping once P ≤ "
        f"0.05 was out of reach {cite('besag')}; {len(verdict.test.null)} were used."
    )
    if verdict.added_test:
        yield (
            "To test for added value, the gain in held-out C-index over the clinical variables was "
            "compared in the same way with the gain in "
            f"{count_text(len(verdict.added_test.null), 'data set')} whose outcomes were drawn from the Cox "
            "model of the clinical variables alone."
        )
    if any(item.p_value is not None for item in result.subnetworks):
        yield (
            "Each subnetwork’s adjusted P compares its heat in excess of chance, per square root of its "
            f"size, with the best of any subnetwork discovered in each of {permutations} permutations "
            f"{cite('westfall')}. Its stability is the share of folds that found a subnetwork with a "
            "Jaccard index of at least 0.5 to it."
        )
    if any(item.chance_stability is not None for item in result.subnetworks):
        yield "That is set against the stability of the leading subnetwork in permuted data."
    yield "These tests are one-sided; Cox and log-rank tests are two-sided."


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("null_tests", "The tests’ statistics on real and null data", _null_table(result))


def figures(result: StudyResult) -> Iterator[Entry]:
    if result.verdict and (test := result.verdict.test):
        yield Entry("verdict_test", "Test against chance", partial(null_chart, test))
    if result.verdict and (test := result.verdict.added_test):
        yield Entry("added_value_test", "Test of added value", partial(null_chart, test, added=True))
