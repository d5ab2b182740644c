"""From a finished run to a validation cohort, a saved signature and new patients."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from prognet.analyses.catalogue import further_figures
from prognet.analyses.own_subnetwork import own_subnetwork
from prognet.figures.glossary import explain
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet.signature.file import read_signature, write_signature
from prognet.study.run import run_study
from tests.app.own_files import write_own_files
from tests.app.results import click_row, follow_menu, open_result, open_tab


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    files = write_own_files(tmp_path_factory.mktemp("training"))
    cohort = CohortSettings(name="Training", clinical=files.clinical, layers={"mrna": files.matrix})
    analysis = AnalysisSettings(networks=(str(files.network),), modules=(), permutations=19, repeats=1)
    return run_study(StudySettings(cohort=(cohort,), analysis=analysis))


@pytest.fixture
def other(tmp_path):
    return write_own_files(tmp_path / "Other hospital", prefix="V", seed=1)


def add_cohort(user, files):
    user.drop(files.clinical, files.matrix)
    user.settle()
    user.press("Add this cohort")
    user.settle()


def test_dropped_cohorts_are_validated_and_compared_with_an_existing_score(
    window, user, trained, other, tmp_path
):
    page, state = open_result(user, trained, "validate"), window.context.state
    own = own_subnetwork(trained, "Mine", trained.genes["gene"].head(4).tolist())
    state.update_run(state.run_key, own_subnetworks=(own,))
    add_cohort(user, other)

    (validation,) = state.result.validation
    results = page.results
    assert validation.c_index.lower > 0.6
    assert state.result.verdict.test is trained.verdict.test
    assert (trained.verdict.replication, state.result.verdict.replication) == ("not tested", "replicates")
    assert user.sees(state.result.verdict.replication_sentence)
    assert not state.stale
    assert "subgroups_validation" in {entry.key for entry in further_figures(state.result, "subgroups")}
    assert [each.cohort for each in state.run.own_subnetworks[0].validation] == [validation.name]
    assert results.forest.panel.chart.rows[0].estimate == validation.hazard_ratio_per_sd
    assert sum(each.curve.patients for each in results.gallery.panel.chart.curves) == len(other.table)
    open_tab(user, results.gallery.tabs, "Calibration")
    assert results.gallery.panel.title.text().startswith("Calibration")

    user.choose(results.existing, "age")
    user.settle()
    assert "Difference in AUC" in set(results.measures.frame["measure"])
    assert all(results.measures.frame["meaning"])
    assert user.sees("Difference in AUC: The signature’s AUC minus that of the existing score")
    click_row(user, results.measures, 0)
    assert user.sees(f"C-index: {explain('c_index')}")

    add_cohort(user, write_own_files(tmp_path / "Third", prefix="W", seed=2))
    assert [row.summary for row in results.forest.panel.chart.rows] == [False, False, True]
    assert results.cohort.value == state.result.validation[1].name


def test_a_saved_signature_is_validated_without_a_run(launch, user, trained, other, tmp_path):
    launch()
    open_result(user, trained, "validate")
    user.will_pick(tmp_path / "kept")
    user.press("Save signature…")
    user.settle()
    assert read_signature(tmp_path / "kept.json").subnetworks == trained.signature.subnetworks
    user.window.hide()

    launch()
    page = user.visit("validate")
    (tmp_path / "other.json").write_text("{}")
    user.drop(tmp_path / "other.json")
    user.settle()
    assert "other.json" in page.messages.texts["refused"]
    assert not page.add_button.isEnabled()

    user.will_pick(tmp_path / "kept.json")
    user.press("Open a signature…")
    user.settle()
    add_cohort(user, other)
    assert page.results.forest.panel.chart.rows[0].estimate.lower > 1
    assert user.context.state.result is None
    assert user.sees("Do not use patients that it was trained on")


def test_a_saved_signature_leaves_out_its_training_patients(window, user, trained, other, tmp_path):
    page = open_result(user, trained, "validate")
    write_signature(trained.signature, tmp_path / "kept.json")
    user.drop(tmp_path / "kept.json")
    user.settle()
    same = write_own_files(tmp_path / "Again", prefix="A")
    add_cohort(user, same)
    assert "also in the training cohort" in page.messages.texts["refused"]
    assert not page.validator.saved.validations

    new, known = (
        pd.read_csv(files.matrix, sep=None, engine="python", index_col=0) for files in (other, same)
    )
    new.iloc[:, :30] = known.iloc[:, :30].to_numpy()
    new.to_csv(other.matrix, sep="," if other.matrix.suffix == ".csv" else "\t")
    add_cohort(user, other)
    assert sum(each.curve.patients for each in page.results.gallery.panel.chart.curves) == 90
    assert user.sees("Also in the training cohort Training: 30.")


def test_a_saved_signature_is_not_offered_its_own_training_cohort(window, user, planted_result, tmp_path):
    page = open_result(user, planted_result, "validate")
    write_signature(planted_result.signature, tmp_path / "kept.json")
    user.drop(tmp_path / "kept.json")
    user.settle()
    assert page.validator.unchecked_cohorts == list(planted_result.validation_cohorts)

    user.qtbot.mousePress(page.known_button, Qt.MouseButton.LeftButton)
    follow_menu(user, planted_result.validation[0].name)
    (validation,) = page.validator.saved.validations
    assert validation.c_index.value == pytest.approx(planted_result.validation[0].unchanged_c_index.value)
    user.press("Close this signature")
    user.settle()
    assert page.validator.subject.validations == planted_result.validation


def test_new_patients_are_scored_and_exported(window, user, trained, tmp_path):
    page = open_result(user, trained, "validate")
    user.press("Score new patients…")
    dialog = page.findChild(QDialog)
    user.will_pick(trained.settings.cohort[0].layers["mrna"])
    user.press("Choose mrna")
    user.press("Score")
    user.settle()
    user.will_pick(tmp_path / "scores.csv")
    user.press("Export scores…")
    user.settle()
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores["score"].to_numpy() == pytest.approx(trained.scores["Training"].values, abs=1e-4)

    (tmp_path / "notes.tsv").write_text("not a matrix")
    user.will_pick(tmp_path / "notes.tsv")
    user.press("Choose mrna")
    user.press("Score")
    user.settle()
    assert "notes.tsv" in dialog.messages.texts["state"]
    assert dialog.table.frame.empty
    user.press("Close")


def test_a_file_dropped_on_the_scoring_dialog_is_taken(window, user, trained):
    page = open_result(user, trained, "validate")
    user.press("Score new patients…")
    dialog = page.findChild(QDialog)
    user.drop(trained.settings.cohort[0].layers["mrna"], on=dialog)
    user.press("Score")
    user.settle()
    assert len(dialog.table.frame) == len(trained.training[0].patients)
    user.press("Close")
