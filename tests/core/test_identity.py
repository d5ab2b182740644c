from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.identity.repeated_patients import repeats, same_patients
from prognet.cohort.model import Cohort, Layer, Outcome
from prognet.study.later_validation import with_validation
from tests.core.cohort_files import Files
from tests.repeats import (
    CHANGES,
    changed,
    deposit,
    every_real_cohort,
    with_genes,
    with_outcome,
    with_repeats,
    with_unrelated_outcome,
)
from tests.studies import settings_for, with_values

MILD = [name for name in CHANGES if name != "noise 1 SD"]


def people(size=80, genes=300, seed=0, kind="expression"):
    """Three strong subtypes, on genes of different levels and spreads."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3, genes))[rng.integers(3, size=size)] + rng.normal(size=(size, genes))
    values = values * rng.uniform(0.4, 1, genes) + rng.normal(8, 1, genes)
    names, patients = tuple(f"G{n}" for n in range(genes)), tuple(f"P{n}" for n in range(size))
    outcome = Outcome.of(rng.uniform(1, 120, size), rng.random(size) < 0.5)
    layers = {"mrna": Layer("mrna", names, names, values.astype(np.float32), kind)}
    return Cohort(
        "P", "training", "overall survival", patients, outcome, pd.DataFrame(index=patients), layers
    )


@given(
    seed=st.integers(0, 10_000),
    change=st.sampled_from(MILD),
    shared=st.integers(0, 60),
    genes=st.integers(80, 300),
)
def test_exactly_the_shared_patients_are_matched(seed, change, shared, genes):
    everyone, rng = people(seed=seed), np.random.default_rng(seed)
    training = deposit(everyone, range(20, 80), "T", "training")
    again = with_genes(changed(deposit(everyone, range(20 + shared), "V"), change, rng), genes, rng)
    assert same_patients(again, training) == {20 + row: row for row in range(shared)}


@given(
    seed=st.integers(0, 10_000),
    change=st.sampled_from(["unchanged", "shifted", "30% missing", "noise 0.2 SD", "noise 0.5 SD"]),
    count=st.integers(1, 80),
    times=st.integers(1, 3),
)
def test_exactly_the_repeats_leave_a_cohort(seed, change, count, times):
    rows = list(range(count)) * times
    cohort = with_repeats(people(seed=seed), rows, change, np.random.default_rng(seed))
    assert repeats(cohort) == dict(enumerate(rows, 80))


@pytest.mark.parametrize(
    "later", [np.round, lambda months: months + 12], ids=["rounded", "brought up to date"]
)
def test_repeats_whose_follow_up_differs_leave_too(later):
    cohort = with_repeats(people(), list(range(12)), "noise 0.2 SD", np.random.default_rng(0))
    time = np.where(np.arange(92) < 80, cohort.outcome.time, later(cohort.outcome.time))
    assert repeats(replace(cohort, outcome=Outcome.of(time, cohort.outcome.event))) == dict(
        enumerate(range(12), 80)
    )


@pytest.mark.parametrize("shared", [1, 10])
@pytest.mark.parametrize("outcome", ["another endpoint", "in days"])
def test_outcomes_need_not_be_equal_between_cohorts(shared, outcome):
    everyone, rng = people(), np.random.default_rng(1)
    again = changed(changed(deposit(everyone, range(30 + shared), "V"), "noise 0.2 SD", rng), "z-scored", rng)
    in_days = replace(again, outcome=Outcome.of(again.outcome.time * 30.4375, again.outcome.event))
    again = in_days if outcome == "in days" else with_unrelated_outcome(again, rng)
    assert list(same_patients(again, deposit(everyone, range(30, 80), "T"))) == list(range(30, 30 + shared))


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_handful_of_patients_is_compared_on_the_larger_cohorts_scale(size):
    everyone = people()
    few = changed(deposit(everyone, range(size), "V"), "shifted", None)
    assert same_patients(few, deposit(everyone, range(size - 1, 80), "T")) == {size - 1: 0}
    assert not repeats(few)


def test_probes_are_matched_with_genes():
    everyone, rng = people(), np.random.default_rng(1)
    layer = everyone.layers["mrna"]
    values = np.hstack([CHANGES["noise 0.5 SD"](layer.values, rng) + level for level in (0, 2)])
    probes = Layer("arrays", tuple(f"{n}_at" for n in range(600)), layer.genes * 2, values, "expression")
    again = deposit(replace(everyone, layers={"arrays": probes}), range(25), "V")
    assert same_patients(again, deposit(everyone, range(20, 80), "T")) == {20 + n: n for n in range(5)}


def test_equal_profiles_with_different_outcomes_stay_in_one_cohort():
    cohort = with_values(people(), lambda values: values[[0, 1, 0, *range(3, 80)]])
    assert abs(cohort.outcome.time[2] - cohort.outcome.time[0]) > 12
    assert without_overlap([cohort]) == (cohort,)


def test_a_limit_on_follow_up_does_not_make_outcomes_equal(tmp_path):
    files = Files(tmp_path, size=60)
    files.values[1] = files.values[0]
    files.columns["os_months"][:2] = 50, 70
    assert len(files.load(follow_up_limit=40).patients) == 60


@pytest.mark.parametrize("kind", ["mutation", "copy number"])
def test_quiet_genomes_are_not_one_patient_but_busy_ones_are(kind):
    rng = np.random.default_rng(0)
    calls = (rng.random((80, 300)) < 0.25).astype(np.float32)
    calls[:40] = np.eye(300)[np.arange(40) // 2]
    everyone = with_values(people(kind=kind), lambda _: calls)
    everyone = replace(everyone, outcome=everyone.outcome.take(np.r_[np.arange(40) // 2, 40:80]))
    assert repeats(with_repeats(everyone, [50], "unchanged", rng)) == {80: 50}
    assert not same_patients(deposit(everyone, range(0, 80, 2), "V"), deposit(everyone, range(1, 80, 2), "T"))


def test_the_first_id_stays_and_the_other_is_named_with_it():
    cohort = with_repeats(people(), [3], "noise 0.2 SD", np.random.default_rng(0))
    (kept,) = without_overlap([replace(cohort, patients=(*cohort.patients[:-1], "A1"))])
    assert (len(kept.patients), kept.patients[-1]) == (80, "A1")
    assert kept.patient_flow[-1].left_out == ("S00003",)
    assert "S00003 (= A1)" in kept.notes[-1]


def test_a_patient_belongs_to_the_first_training_cohort_and_then_the_first_validation_cohort():
    everyone = people(120)
    plan = [("V", 50, 100), ("T", 0, 40), ("W", 90, 120), ("U", 30, 60)]
    cohorts = without_overlap(
        [
            deposit(everyone, range(start, stop), name, "training" if name in "TU" else "validation")
            for name, start, stop in plan
        ]
    )
    assert [len(cohort.patients) for cohort in cohorts] == [40, 40, 20, 20]
    assert "W00009 (= V00049)" in cohorts[2].notes[-1]
    assert not any(cohort.counted_elsewhere for cohort in cohorts)


@pytest.mark.parametrize("names", [("overall survival", "relapse-free survival"), ("survival", "survival")])
def test_under_two_endpoints_both_cohorts_keep_a_patient(names):
    everyone = people()
    first = replace(deposit(everyone, range(50), "V"), endpoint=names[0])
    later = deposit(everyone, range(30, 80), "W")
    earlier_events = np.where(later.outcome.event, later.outcome.time / 2, later.outcome.time)
    later = with_outcome(later, Outcome.of(earlier_events, later.outcome.event), names[1])
    cohorts = without_overlap([first, later])
    assert [len(cohort.patients) for cohort in cohorts] == [50, 50]
    assert [cohort.counted_elsewhere for cohort in cohorts] == [(), later.patients[:20]]
    again = without_overlap(cohorts)[1]
    assert (again.notes, again.counted_elsewhere) == (cohorts[1].notes, later.patients[:20])
    assert not without_overlap(cohorts[1:])[0].counted_elsewhere


def test_unnamed_endpoints_with_equal_outcomes_are_one():
    everyone = replace(people(), endpoint="survival")
    _, later = without_overlap([deposit(everyone, range(50), "V"), deposit(everyone, range(30, 80), "W")])
    assert (len(later.patients), later.counted_elsewhere) == (30, ())


def test_a_validation_cohort_listed_twice_keeps_its_patients():
    _, later = without_overlap([deposit(people(), range(80), name) for name in "VW"])
    assert len(later.patients) == 80
    assert later.counted_elsewhere == later.patients


def test_a_cohort_added_after_a_run_loses_the_patients_already_there(planted, planted_result):
    training, rng = planted.cohorts[0], np.random.default_rng(0)
    strangers = with_values(
        deposit(training, range(60), "New"),
        lambda values: np.vstack([values[:20], rng.permuted(values[20:], axis=0)]),
    )
    new = changed(strangers, "gene-centred", rng)
    result = with_validation(planted_result, settings_for([training]).cohort[0].updated(name="New"), new)
    assert result.cohorts[:2] == planted_result.cohorts
    assert result.cohorts[2].patients == new.patients[20:]


@pytest.mark.shared
@pytest.mark.parametrize("disease", ["glioma_*", "gse*", "colorectal_gse2*", "nki295"])
def test_no_two_real_patients_are_taken_for_one(disease):
    cohorts = list({cohort.name: cohort for cohort in every_real_cohort(disease)}.values())
    assert without_overlap(cohorts) == tuple(cohorts)


@pytest.mark.shared
def test_real_patients_are_found_renamed_and_centred():
    everyone, rng = every_real_cohort("ovarian_emtab386")[0], np.random.default_rng(0)
    order = rng.permutation(129)
    again = changed(deposit(everyone, order[55:], "V"), "gene-centred", rng)
    _, new = without_overlap([deposit(everyone, order[:85], "T", "training"), again])
    assert new.patients == again.patients[30:]
