"""What users saved with each released format opens whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from prognet.analyses.analysis import analyses
from prognet.analyses.main.held_out import caveats
from prognet.project.file import open_project
from prognet.report.outputs import write_outputs
from prognet.signature.applying import absolute_risk, apply_saved
from prognet.signature.file import read_signature
from prognet.study.run import run_study

FOLDER = Path(__file__).parent / "data" / "version-1"


@pytest.fixture(scope="module")
def project():
    return open_project(FOLDER / "study.prognet")


def test_a_version_1_project_keeps_its_runs_and_the_users_work(project):
    published, standard = project.runs
    assert [len(cohort.patients) for cohort in project.cohorts] == [90, 50, 40]
    assert sum((name in published.result.further) for name in analyses()) == 14
    assert len(published.result.hotnet2) == 2
    (own,) = standard.own_subnetworks
    assert standard.layouts == {"Mine": {own.subnetwork.genes[0]: (1.5, -2.0)}}


def test_a_version_1_project_reports_the_same_numbers(project, tmp_path):
    for run in project.runs:
        write_outputs(run, tmp_path / run.name, report=False, project=project)
    assert (tmp_path / "Published/tables/monte_carlo.tsv").exists()
    then, now = (
        json.loads((folder / "summary.json").read_text()) for folder in (FOLDER, tmp_path / "Standard")
    )
    assert {key: now[key] for key in then} == then


def test_a_version_1_project_runs_again_without_its_files(project):
    earlier = [run.result for run in project.runs]
    assert run_study(project.settings, cohorts=project.cohorts, earlier=earlier).held_out.c_index.value > 0.6


def test_a_version_1_signature_gives_the_same_scores(project):
    cohort, result = project.cohorts[1], project.runs[1].result
    scores = apply_saved(read_signature(FOLDER / "signature.json"), cohort.layers, name=cohort.name).score
    np.testing.assert_allclose(scores.values, result.scores[cohort.name].values, atol=1e-9)
    np.testing.assert_array_equal(scores.twelfths, result.scores[cohort.name].twelfths)


def test_a_version_1_signature_keeps_its_absolute_risks(project):
    stored, signature = (
        json.loads((FOLDER / "signature.json").read_text()),
        read_signature(FOLDER / "signature.json"),
    )
    applied = apply_saved(signature, project.cohorts[1].layers, name="")
    risk = stored["risk"]
    hazard = np.interp(stored["horizon"], risk["months"], risk["hazard"])
    expected = 1 - np.exp(-hazard * np.exp(risk["slope"] * applied.score.values - risk["offset"]))
    np.testing.assert_allclose(absolute_risk(signature, applied).values[:, 0], expected)


def test_a_version_1_baseline_of_several_cohorts_gives_no_risk(project, tmp_path):
    stored = json.loads((FOLDER / "signature.json").read_text())
    for layer in stored["layers"]:
        layer["centre"], layer["spread"] = layer["centre"] * 2, layer["spread"] * 2
    (tmp_path / "two.json").write_text(json.dumps(stored))
    signature = read_signature(tmp_path / "two.json")
    applied = apply_saved(signature, project.cohorts[1].layers, name="", stratum=1)
    assert "no baseline risk" in absolute_risk(signature, applied, stratum=1).withheld


def test_a_version_1_adjusted_estimate_names_its_variables(project):
    result = project.runs[1].result
    assert result.validation[0].adjustment.variables == result.settings.analysis.covariates
    assert result.validation[0].adjustment.patients == 50


def test_a_version_1_run_says_that_it_is_outdated(project):
    assert "Run the study again" in caveats(project.runs[1].result)[0]
