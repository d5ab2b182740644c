"""Replication, and what the answers say to a reader."""

from dataclasses import replace

import numpy as np
import pytest

from prognet.analyses.main.overview import answers
from prognet.cohort.model import Outcome
from prognet.evidence.replication import replicate
from prognet.report.first_page import first_page
from prognet.results.summary import run_summary
from prognet.runtime.progress import Progress
from prognet.study.verdict_stage import restated
from prognet.survival.estimate import Estimate


@pytest.fixture(scope="module")
def result(planted_result):
    return planted_result.with_analysis(permutations=199)


def validated_in(result, *cohorts):
    """Copies of the validation cohort: each is a sign for its scores, and any changes to it."""
    (cohort,), (validation,) = result.validation_cohorts, result.validation
    names, own = "ABC"[: len(cohorts)], result.scores[cohort.name]
    by_name = dict(zip(names, cohorts, strict=True))
    copies = [replace(cohort, name=name, **changes) for name, (_, changes) in by_name.items()]
    return restated(
        replace(
            result,
            cohorts=(*result.training, *copies),
            reported=None,
            scores={name: replace(own, values=sign * own.values) for name, (sign, _) in by_name.items()},
            validation=tuple(replace(validation, name=name) for name in names),
        )
    )


def with_accuracy(result, *c_index):
    first, *others = result.held_out.models
    held_out = replace(result.held_out, models=(replace(first, harrell_c=Estimate(*c_index)), *others))
    return replace(result, held_out=held_out, validation=())


def with_test(result, **changes):
    test = replace(result.verdict.test, **changes)
    return restated(replace(result, verdict=replace(result.verdict, test=test, added_test=None)))


def test_replication_leads_everywhere(result):
    verdict = result.verdict
    assert (run_summary(result)["replication"], result.signature.verdict) == ("replicates", "prognostic")
    assert answers(result)[0].startswith("The signature replicates: it held in the only validation cohort")
    _, box, *_ = first_page(result, [])
    assert box["title"] == "Verdict: replicates"
    assert box["text"].startswith(verdict.replication_sentence)


def test_a_signature_that_points_the_wrong_way_is_not_replicated(result):
    failed = validated_in(result, (-1, {}))
    verdict = failed.verdict
    assert (verdict.prognostic, verdict.replication) == ("prognostic", "no evidence")
    assert verdict.standing == failed.signature.verdict == "not replicated"
    assert verdict.test is result.verdict.test
    assert answers(failed)[0].startswith("The signature is not replicated")
    assert f"With {result.validation[0].events} events in validation, a hazard ratio" in verdict.detail


def test_the_first_sentence_counts_the_cohorts_and_says_if_they_disagree(result):
    alike, mixed = (validated_in(result, (1, {}), (1, {}), (sign, {})).verdict for sign in (1, -1))
    assert "held in 3 of 3 (A, B and C), with no sign that the cohorts disagree" in alike.sentences[0]
    assert "held in 2 of 3 (A and B), and the cohorts disagree" in mixed.sentences[0]
    assert (alike.standing, mixed.standing) == ("replicates", "replicates unevenly")


def test_no_patient_counts_twice(result):
    again = {"counted_elsewhere": result.validation_cohorts[0].patients}
    once, twice = validated_in(result, (1, {})).verdict, validated_in(result, (1, {}), (1, again)).verdict
    assert twice.replication_test.observed == once.replication_test.observed
    assert twice.replication_sentence == once.replication_sentence


def test_under_ten_events_cannot_test_replication(result):
    outcome = result.validation_cohorts[0].outcome
    few = {"outcome": replace(outcome, event=outcome.event & (np.cumsum(outcome.event) < 10))}
    alone, beside = validated_in(result, (1, few)).verdict, validated_in(result, (1, {}), (1, few)).verdict
    assert (alone.replication, alone.standing) == ("not tested", "prognostic in training")
    assert alone.sentences[-1].endswith("there are only 9.")
    assert "held in 1 of 2 (A; 1 had too few events to tell)." in beside.sentences[0]


def test_replication_is_calibrated_with_ten_events_and_a_skewed_score(result, monkeypatch):
    monkeypatch.setattr("prognet.evidence.null_tests.MOST_DRAWS", 199)
    (cohort,), rng = result.validation_cohorts, np.random.default_rng(0)
    own = result.scores[cohort.name]
    scores, p_values = {cohort.name: replace(own, values=np.exp(2 * own.values))}, []
    for seed in range(400):
        null = replace(cohort, outcome=Outcome.of(rng.integers(1, 4, 160), rng.permutation(160) < 10))
        settings = result.with_analysis(seed=seed).settings.analysis
        p_values.append(replicate([null], scores, settings, Progress()).test.p_value)
    assert np.mean(np.array(p_values) <= 0.05) == pytest.approx(0.05, abs=0.025)


@pytest.mark.parametrize(
    ("c_index", "standing", "words"),
    [
        ((0.7, 0.62, 0.78), "prognostic", "and the signature predicts it in"),
        ((0.56, 0.51, 0.61), "signal, but poor prediction", "but the signature predicts it poorly"),
        ((0.63, 0.48, 0.78), "signal, but uncertain prediction", "leaves open how well"),
    ],
)
def test_certain_signal_does_not_vouch_for_the_signature(result, c_index, standing, words):
    changed = restated(with_accuracy(result, *c_index))
    verdict = changed.verdict
    assert (verdict.prognostic, verdict.standing, changed.signature.verdict) == (
        "prognostic",
        *[standing] * 2,
    )
    assert words in verdict.sentence
    assert "held-out C-index {:.2f}, 95% CI {:.2f} to {:.2f}".format(*c_index) in verdict.sentence


def test_no_evidence_says_what_could_have_been_detected(result):
    verdict = with_test(replace(result, validation=()), p_value=0.4).verdict
    # Schoenfeld's formula: exp((1.645 + 0.842) / √96), and (2.487 / ln 1.5)² events.
    assert "With 96 events in training, a score known in advance needs" in verdict.detail
    assert "about 1.29 per SD" in verdict.detail
    assert "takes about 38 events" in verdict.detail
    assert (verdict.prognostic, verdict.added_value) == ("no evidence", "not tested")


@pytest.mark.parametrize(("p_value", "answer"), [(0.0496, "prognostic"), (0.0504, "no evidence")])
def test_a_borderline_p_is_called_so_on_either_side(result, p_value, answer):
    changed = with_test(replace(result, validation=()), p_value=p_value, borderline=True)
    assert (run_summary(changed)["verdict"], run_summary(changed)["borderline"]) == (answer, True)
    assert changed.verdict.standing == "borderline"
    assert f"P = {p_value}, which is borderline" in changed.verdict.sentence
