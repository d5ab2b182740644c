"""The verdict as it is shown: its tests, their charts, and what a reader must know beside it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table
from prognet.analyses.main.panel import size_note
from prognet.citations import References
from prognet.discovery.coexpression import FEWEST_GENES, LEAST_CORRELATION, MOST_VARIABLE_GENES
from prognet.discovery.unit_features import MOST_FEATURES
from prognet.evidence.answers import NullTest, Verdict
from prognet.evidence.batches import batch_sentence
from prognet.evidence.null_tests import MOST_DRAWS
from prognet.figures.charts import PlotChart
from prognet.figures.formatting import p_phrase
from prognet.figures.marks import Axis, Bars, Rule
from prognet.figures.palette import PALE_GREY, VERMILION
from prognet.results.model import StudyResult
from prognet.wording import count_text, listed, sentence_case


class _Question(NamedTuple):
    """A test's figure, and its name in tables. `null` says what its null data are."""

    key: str
    name: str
    title: str
    null: str


_CHANCE = _Question("verdict_test", "Chance", "Is it more than chance?", "Shuffled data")
_ADDED = _Question(
    "added_value_test",
    "Added value",
    "Does it add to clinical variables?",
    "Outcomes from clinical variables",
)
_REPLICATION = _Question("replication_test", "Replication", "Does it replicate?", "Shuffled outcomes")
# Each part of a test: in a sentence, and as a statistic.
_PARTS = {
    "dense": ("many weak genes", "Evidence for many weak genes (from z²)"),
    "sparse": ("a few strong genes", "Evidence for a few strong genes (from z⁸)"),
    "coexpression": ("one co-expression subnetwork", "Evidence for one subnetwork (weighted |z|)"),
    "score": ("the signature", "Evidence for the signature (z)"),
}


def _tests(result: StudyResult) -> list[tuple[_Question, NullTest]]:
    verdict = result.verdict
    tests = (verdict.test, verdict.added_test, verdict.replication_test) if verdict else (None,) * 3
    return [(one, test) for one, test in zip((_CHANCE, _ADDED, _REPLICATION), tests, strict=True) if test]


def _statistic(question: _Question, test: NullTest) -> str:
    """A test without parts is that of the held-out C-index."""
    if not test.parts:
        return "gain in C-index" if question is _ADDED else "held-out C-index"
    return _PARTS[min(test.parts, key=test.parts.__getitem__)][1]


def _caption(question: _Question, test: NullTest) -> str:
    draws = count_text(test.draws, "null data set")
    if not test.parts:
        claim = "adds to the clinical variables" if question is _ADDED else "predicts outcome"
        return (
            f"The test of whether the signature {claim}: the first repeat of the cross-validation, against "
            f"the whole analysis redone on {draws}. The test stops once P ≤ 0.05 is out of reach."
        )
    shown = f" The first {len(test.null):,} are drawn." * (len(test.null) < test.draws)
    if question is _REPLICATION:
        return (
            "The one-sided test of the frozen signature in the validation patients, each counted once, "
            f"against {draws} with outcomes shuffled within each cohort.{shown}"
        )
    beyond = ", beyond the clinical variables" * (question is _ADDED)
    parts = listed([f"{_PARTS[part][0]} ({p_phrase(p_value)})" for part, p_value in test.parts.items()])
    return (
        f"The test of whether the omics are related to the outcome{beyond}, against {draws}.{shown} It looks "
        f"for {parts}. The best of these is shown, and the test’s P allows for that choice."
    )


def _null_chart(question: _Question, test: NullTest) -> PlotChart:
    everything = np.append(test.null, test.observed)
    counts, edges = np.histogram(test.null, np.histogram_bin_edges(everything, 40 if test.parts else 20))
    centres, real = (edges[:-1] + edges[1:]) / 2, "Real data" if test.parts else "Real data, first repeat"
    return PlotChart(
        title=question.title,
        subtitle=p_phrase(test.p_value, "Permutation P") + ", borderline" * test.borderline,
        caption=_caption(question, test),
        basis="validation" if question is _REPLICATION else None if test.parts else "held out",
        x=Axis(sentence_case(_statistic(question, test))),
        y=Axis("Null data sets", whole=True),
        marks=(
            Bars(centres, counts.astype(float), question.null, PALE_GREY, width=0.9 * (edges[1] - edges[0])),
            Rule("x", test.observed, real, VERMILION, "solid"),
        ),
    )


def _test_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"test": question.name, "p_value": test.p_value, "draws": test.draws, "borderline": test.borderline}
        | {f"{part}_p": p_value for part, p_value in test.parts.items() if len(test.parts) > 1}
        for question, test in _tests(result)
    )


def _null_table(result: StudyResult) -> pd.DataFrame:
    """Draw 0 is the real data."""
    rows = [
        (question.name, _statistic(question, test), draw, value)
        for question, test in _tests(result)
        for draw, value in enumerate([test.observed, *test.null])
    ]
    return pd.DataFrame(rows, columns=["test", "statistic", "draw", "value"])


def caveats(result: StudyResult) -> list[str]:
    """What a reader must know beside the verdict."""
    outdated = (
        f"These results are from Prognet {result.versions['prognet']}, which could count a patient twice, "
        "take a batch for biology, and mislabel adjusted estimates. Run the study again."
    )
    batches = [batch_sentence(cohort) for cohort in result.cohorts if cohort.batches]
    unheeded = result.verdict and result.validation and not result.verdict.replication_sentence
    earlier = "This verdict is from an earlier release, and takes no account of the validation cohorts."
    return [
        *filter(None, [outdated * result.outdated, earlier * bool(unheeded), size_note(result), *batches])
    ]


def test_methods(result: StudyResult, cite: References) -> Iterator[str]:
    verdict, analysis = result.verdict, result.settings.analysis
    if not (verdict and verdict.test):
        yield "No permutation test was run."
        return
    within = " within each cohort or batch" if len(result.signature.cohorts) > 1 else ""
    if verdict.of_held_out_c:
        permutations = analysis.permutations
        yield from _held_out_test_methods(verdict, permutations, within, cite)
    else:
        permutations = analysis.searches_on_null_data
        yield from _global_test_methods(verdict, within, bool(result.networks))
    if verdict.replication_test:
        yield (
            "Replication was tested by the Cox score statistic of the frozen signature, per SD and "
            f"stratified by validation cohort, against {verdict.replication_test.draws:,} permutations of "
            "the outcomes within cohorts; no patient was counted twice."
        )
    if verdict.replication_test and result.pooled_validation:
        yield "Each cohort was also tested singly, and their hazard ratios were compared by Cochran’s Q."
    if any(test.parts for _, test in _tests(result)):
        yield (
            "Draws were doubled while P was within three Monte Carlo standard errors of 0.05, up to "
            f"{MOST_DRAWS:,}; a P that was still that near is called borderline."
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


def _global_test_methods(verdict: Verdict, within: str, has_network: bool) -> Iterator[str]:
    assert verdict.test is not None
    yield (
        "To test whether the omics are related to outcome, each feature was given a score statistic z "
        "against the martingale residuals of the Cox model without any variable. Features were weighted by "
        f"their variance, with an equal share for each layer; a layer gave at most its {MOST_FEATURES:,} "
        "most variable features, and a segment of copy number counted once."
    )
    clustered = "coexpression" in verdict.test.parts
    if clustered:
        among = "along network edges" if has_network else f"among the {MOST_VARIABLE_GENES:,} most variable"
        yield (
            f"Without the outcome, genes were clustered {among} by average linkage, down to a correlation "
            f"of {LEAST_CORRELATION}, into co-expression subnetworks of at least {FEWEST_GENES} genes."
        )
    strongest = ["the largest |z| × log₂(genes) × mean SD of a subnetwork’s mean"] * clustered
    yield (
        f"The statistics were {listed(['the weighted sum of z²', 'that of z⁸', *strongest])}. The smallest "
        f"of their P values was compared with the same in {verdict.test.draws:,} permutations of the "
        f"residuals{within} (Tippett’s method)."
    )
    if verdict.added_test:
        yield (
            "To test for added value, features and residuals were adjusted for the clinical variables, and "
            f"the same statistics were compared with those of {verdict.added_test.draws:,} sets of outcomes "
            "drawn from the Cox model of these variables alone, in which numbers could have bends and steps."
        )


def _held_out_test_methods(verdict: Verdict, planned: int, within: str, cite: References) -> Iterator[str]:
    assert verdict.test is not None
    yield (
        "To test whether the signature predicts outcome, the first repeat’s held-out C-index was compared "
        "with that of the same procedure after patients’ omics were permuted against their clinical "
        f"data{within}. Up to {count_text(planned, 'permutation')} were planned, stopping once P ≤ "
        f"0.05 was out of reach {cite('besag')}; {verdict.test.draws} were used."
    )
    if verdict.added_test:
        yield (
            "To test for added value, the gain in held-out C-index over the clinical variables was "
            f"compared in the same way with the gain in {count_text(verdict.added_test.draws, 'data set')} "
            "whose outcomes were drawn from the Cox model of the clinical variables alone."
        )


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("tests", "The tests behind the verdict", _test_table(result))
    yield Table("null_tests", "The tests’ statistics on real and null data", _null_table(result))


def figures(result: StudyResult) -> Iterator[Entry]:
    for question, test in _tests(result):
        yield Entry(question.key, f"{question.name} test", partial(_null_chart, question, test))
