"""What users saved with each released format opens whole."""

import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from prognet.analyses.analysis import analyses
from prognet.analyses.catalogue import study_figures, study_methods, study_tables
from prognet.analyses.main.patients import flow_chart
from prognet.analyses.main.verdict import caveats
from prognet.analyses.own_subnetwork import own_subnetwork
from prognet.analyses.running import left_out_notes
from prognet.citations import References
from prognet.project.file import open_project, save_project
from prognet.project.model import Project, Run
from prognet.report.outputs import write_outputs
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.applying import absolute_risk, apply_saved
from prognet.signature.file import read_signature
from prognet.study.run import run_study
from prognet.study.score import score_files
from prognet.study.verdict_stage import restated
from tests.core.test_project_file import assert_same

FOLDER = Path(__file__).parent / "data" / "version-1"
# Each folder, and the training cohort that its scores were asked for.
WITH_OUTPUTS = {FOLDER / "released": None, FOLDER.with_name("version-2"): "Alpha, plate P1"}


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


@pytest.fixture(scope="module", params=WITH_OUTPUTS, ids=lambda folder: folder.name)
def stored(request):
    return request.param, open_project(request.param / "study.prognet")


def test_a_stored_run_gives_every_table_that_was_reported_for_it(stored, tmp_path):
    folder, project = stored
    for run in project.runs:
        write_outputs(run, tmp_path / run.name, report=False, project=project)
    with ZipFile(folder / "reported.zip") as reported:
        assert {Path(name).parts[0] for name in reported.namelist()} == {run.name for run in project.runs}
        for name in reported.namelist():
            if name.endswith(".json"):
                then, now = json.loads(reported.read(name)), json.loads((tmp_path / name).read_text())
                assert {key: now[key] for key in then} == then
                continue
            then, now = (pd.read_csv(file, sep="\t") for file in (reported.open(name), tmp_path / name))
            pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-5, obj=name)


@pytest.mark.parametrize("kind", ["forest", "linear"])
def test_a_stored_signature_scores_new_patients_as_it_did(stored, kind):
    folder, _ = stored
    signature, cohort = read_signature(folder / f"signature_{kind}.json"), WITH_OUTPUTS[folder]
    if cohort is None and len(signature.cohorts) > 1:
        # 0.1.0 took each layer's scaling from another training cohort here, which today's scoring never does.
        mrna, cna = signature.layers
        swapped = replace(cna, centre=cna.centre[::-1], spread=cna.spread[::-1])
        signature, cohort = replace(signature, layers=(mrna, swapped)), signature.cohorts[0]
    now = score_files(
        signature,
        {layer: folder / f"new_{layer}.tsv" for layer in ("mrna", "cna")},
        clinical=folder / "new_clinical.tsv",
        cohort=cohort,
    ).table
    then = pd.read_csv(folder / f"scores_{kind}.tsv", sep="\t")
    columns = ["patient", "score", "group", "combined_score"]
    pd.testing.assert_frame_equal(now[columns], then[columns])


def test_a_stored_run_keeps_its_learner_whatever_the_default_becomes(stored, monkeypatch):
    monkeypatch.setattr(AnalysisSettings, "chosen_learner", property(lambda self: self.learner or "forward"))
    phrases = {"Published": "a lasso Cox", "Forest": "survival forest", "Standard": "ridge", "Ridge": "ridge"}
    for run in stored[1].runs:
        assert phrases[run.name] in study_methods(run.result, References())["Signature"]


def test_a_stored_verdict_is_described_as_the_test_that_it_was(stored):
    for result in (run.result for run in stored[1].runs if run.result.verdict.test):
        verdict, methods = result.verdict, study_methods(result, References())["Tests"]
        assert f"{len(verdict.test.null)} were used" in methods
        assert "martingale" not in methods
        assert verdict.replication == "not tested"
        if result.validation:
            assert verdict.standing != "prognostic"
            assert "takes no account of the validation" in " ".join(caveats(result))
            again = restated(result).verdict
            assert (again.sentence, again.replication_test is not None) == (verdict.sentence, True)


def test_a_stored_project_builds_all_its_figures_and_is_saved_again_whole(stored, tmp_path):
    _, project = stored
    for run in project.runs:
        entries = study_figures(run.result, own=run.own_subnetworks, layouts=run.layouts)
        assert all(len(entry.build().table()) for entry in entries)
    save_project(project, tmp_path / "again.prognet")
    assert_same(open_project(tmp_path / "again.prognet"), project)


def test_an_analysis_that_was_left_out_is_noted_once():
    result = open_project(FOLDER / "released" / "study.prognet").runs[-1].result
    assert list(result.left_out) == ["monte_carlo"]
    notes = [*result.notes, *left_out_notes(result)]
    assert sum("Monte Carlo cross-validation” was left out" in note for note in notes) == 1


def test_a_finished_run_is_reported_without_a_model_being_fitted(planted_result, tmp_path, monkeypatch):
    run = Run(
        "Run 1",
        planted_result,
        (own_subnetwork(planted_result, "Mine", ["TP53", *planted_result.genes["gene"][:4]]),),
    )
    save_project(Project(runs=(run,)), tmp_path / "study.prognet")
    (opened,) = open_project(tmp_path / "study.prognet").runs
    for name in (
        "analyses.main.risk_curves.compare_groups",
        "analyses.main.patients.kaplan_meier",
        "analyses.main.held_out.with_needed_bends",
        "analyses.main.enrichment.enrich",
    ):
        monkeypatch.setattr(f"prognet.{name}", None)
    tables = study_tables(opened.result, opened.own_subnetworks)
    assert {"held_out_cox", "enrichment", "characteristics"} <= {table.name for table in tables}
    assert all(entry.build().title for entry in study_figures(opened.result, own=opened.own_subnetworks))
    assert "median follow-up" in study_methods(opened.result, References())["Patients and data"]


def test_a_stored_filters_long_list_of_values_stays_out_of_the_figures(stored):
    cohort = stored[1].runs[0].result.training[0]
    assert any(step.reason.count(" or ") == 6 for step in cohort.patient_flow)
    assert any(reason.endswith("among the 7 listed") for reason, _ in flow_chart(cohort).steps)
