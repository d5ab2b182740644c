"""What the clinical table shows to differ between patients must not pass for the omics' merit."""

from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from prognet.cohort.model import Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import InputError
from prognet.evidence.batches import with_batches
from prognet.project.file import open_project
from prognet.project.model import Project, Run
from prognet.report.outputs import write_outputs
from prognet.study.run import run_study
from tests.studies import run_cohorts, settings_for, with_values


def noise(seed, patients=200):
    return simulate_cohorts(
        patients=(patients,), genes=1000, planted=1, layers=("mrna",), hazard_ratio=1, seed=seed
    )


def with_hazard(cohort, log_hazard, rng):
    lifetime, follow_up = (
        rng.exponential(80 * np.exp(log_hazard.mean() - log_hazard)),
        rng.uniform(30, 120, len(log_hazard)),
    )
    outcome = Outcome.of(np.minimum(lifetime, follow_up), lifetime < follow_up)
    return replace(cohort, outcome=outcome, clinical=cohort.clinical[[]])


def two_series(seed, column="centre", *, omics=0.6, log_ratio=1.2):
    """No gene says anything within a series."""
    rng, second = np.random.default_rng(seed), np.arange(200) >= 90
    cohort = with_hazard(noise(seed).cohorts[0], log_ratio * second, rng)
    cohort = with_values(cohort, lambda values: values + np.outer(second, rng.normal(0, omics, 1000)))
    return replace(cohort, clinical=cohort.clinical.assign(**{column: np.where(second, "B", "A")}))


def test_two_series_without_signal_predict_nothing():
    quick = {"permutations": 0, "repeats": 1, "further": {"analyses": ()}}
    results = [run_cohorts([two_series(seed)], **quick) for seed in range(6)]
    assert all(result.subnetworks for result in results)
    assert results[0].signature.cohorts == ("Simulated training, centre A", "Simulated training, centre B")
    assert np.mean([result.held_out.c_index.value for result in results]) == pytest.approx(0.5, abs=0.04)
    settings = settings_for([two_series(0)], **quick)
    settings = settings.model_copy(update={"cohort": (settings.cohort[0].updated(batch=""),)})
    assert run_study(settings, cohorts=results[0].cohorts).held_out.c_index.value > 0.58


@pytest.mark.parametrize(
    ("column", "found"),
    [
        *(
            (name, True)
            for name in ("Batch", "study_id", "Tissue Source Site", "hospital", "plate", "treatment")
        ),
        *(
            (name, False)
            for name in ("er", "subtype", "tumor_site", "number of sites", "lab LDH", "treatment_response")
        ),
    ],
)
def test_only_a_column_that_names_a_batch_is_taken_for_one(column, found):
    assert with_batches(two_series(1, column), None).batch_columns == (column,) * found


def test_a_batch_must_follow_both_the_omics_and_the_outcome():
    for change in ({"omics": 0}, {"log_ratio": 0}):
        assert sum(bool(with_batches(two_series(seed, **change), None).batches) for seed in range(10)) <= 2


def test_the_setting_names_any_column_but_an_outcome():
    cohort = noise(1).cohorts[0]
    assert with_batches(cohort, "Subtype").batches == ("subtype A", "subtype B", "subtype C")
    with pytest.raises(InputError, match="is an outcome"):
        with_batches(cohort, "os_event")
    with pytest.raises(InputError, match='no column "site"'):
        with_batches(cohort, "site")


@pytest.mark.parametrize(("strays", "sizes"), [(2, [92, 108]), (6, [90, 104, 6])])
def test_tiny_batches_and_unknown_ones_are_joined(strays, sizes):
    cohort = two_series(1)
    centre = [*cohort.clinical.centre[: 200 - strays], None, *map(str, range(strays - 1))]
    divided = with_batches(replace(cohort, clinical=cohort.clinical.assign(centre=centre)), "centre")
    assert np.bincount(divided.outcome.strata).tolist() == sizes


def test_centres_too_small_to_allow_for_are_asked_about():
    rng, centre = np.random.default_rng(0), np.arange(200) // 4
    cohort = with_hazard(noise(0).cohorts[0], rng.normal(0, 1.2, 50)[centre], rng)
    cohort = replace(cohort, clinical=cohort.clinical.assign(centre=centre * 1.0))
    assert not with_batches(cohort, None).batches
    confounded = with_values(cohort, lambda values: values + rng.normal(0, 0.5, (50, 1000))[centre])
    with pytest.raises(InputError, match='200 patients are in 50 groups of "centre"'):
        with_batches(confounded, None)
    assert not with_batches(confounded, "").batches


def test_batches_of_any_cohort_reach_the_report_and_the_project(tmp_path):
    first = two_series(3)
    rows = np.arange(200) % 2 == 0
    cohorts = [subset(first, rows), replace(subset(first, ~rows), name="Other", role="validation")]
    result = run_cohorts(cohorts, permutations=0, repeats=1, folds=3)
    assert [cohort.batch_columns for cohort in result.cohorts] == [("centre",)] * 2
    assert result.validation[0].groups.balanced
    run = Run("Run", result)
    write_outputs(run, tmp_path, report=True, project=Project(result.settings, result.cohorts, (run,)))
    assert "only within the 2 groups of centre" in " ".join(
        PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split()
    )
    assert (
        open_project(tmp_path / "study.prognet").runs[0].result.signature.cohorts == result.signature.cohorts
    )
