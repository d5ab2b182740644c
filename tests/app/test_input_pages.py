"""The Data, Cohort and Analysis pages."""

import os
import shutil

import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit

from prognet.cohort.loading import load_cohorts
from prognet.settings.analysis import AnalysisSettings
from prognet_app.inputs.add_cohort import AddCohortDialog
from tests.app.own_files import write_own_files


@pytest.fixture
def files(tmp_path):
    return write_own_files(tmp_path / "study")


@pytest.fixture
def state(window, user, files):
    """A window with one's own files loaded."""
    user.drop(*files.paths)
    user.settle()
    return window.context.state


def test_files_dropped_one_at_a_time_make_a_cohort(window, user, files):
    user.drop(files.matrix)
    user.settle()
    assert "Add a clinical table" in window.page("data").messages.texts["lacking"]

    user.drop(files.clinical)
    user.settle()
    assert not window.page("data").messages.texts
    assert user.sees(f"120 patients, {sum(files.table.os_status == 'Dead')} events")


def test_columns_that_cannot_be_guessed_are_chosen_from_lists(window, user, files):
    files.table.rename(columns={"os_months": "Zeit", "os_status": "<b>Lage</b>"}).to_csv(
        files.clinical, index=False
    )
    user.drop(files.clinical, files.matrix)
    user.settle()
    assert "no survival columns" in window.page("data").messages.texts["stuck"]

    for name, text in (("Time", "Zeit"), ("Status", "<b>Lage</b>")):
        user.choose(user.find(name, QComboBox), text)
        user.settle()
    user.press("Months")
    user.settle()
    assert window.context.state.cohorts[0].outcome.time.tolist() == pytest.approx(
        files.table.os_months.tolist()
    )


def test_codes_for_missing_are_asked_typed_and_asked_again(window, user, files):
    status = (files.table.os_status == "Dead").astype(int)
    files.table.assign(os_status=[9] * 4 + status.tolist()[4:]).to_csv(files.clinical, index=False)
    user.drop(files.clinical, files.matrix)
    user.settle()
    user.press("A missing value")
    user.settle()
    assert len(window.context.state.cohorts[0].patients) == 116

    user.visit("data")
    user.press("Ask again")
    user.settle()
    assert user.sees("116 patients have a value")
    user.type_into(user.find("Missing codes", QLineEdit), "9, -99")
    user.settle()
    assert window.context.state.cohort_settings[0].missing == ("9", "-99")
    assert not user.sees("116 patients have a value")


@pytest.mark.parametrize("name", ["empty.tsv", "broken.prognet", "broken.toml"])
def test_a_file_that_cannot_be_read_leaves_the_study_as_it_was(window, user, state, tmp_path, name):
    before = (state.settings, state.cohorts)
    (tmp_path / name).write_text("" if name == "empty.tsv" else "[[ not this")
    user.drop(tmp_path / name)
    user.settle()

    assert name in (window.messages.texts | window.page("data").messages.texts)["refused"]
    assert (state.settings, state.cohorts) == before


def test_a_layer_of_other_patients_is_explained_and_undone(window, user, state, tmp_path):
    before = (state.settings, state.cohorts)
    user.drop(write_own_files(tmp_path / "other", prefix="Q").matrix)
    user.settle()
    assert "no patient in common" in window.page("data").messages.texts["stuck"]
    assert (state.settings, state.cohorts) == before

    user.visit("analysis")
    assert not user.find("Run").isEnabled()
    user.press("Undo it")
    user.settle()
    assert user.find("Run").isEnabled()
    assert (state.settings, state.cohorts) == before


def test_a_second_layer_joins_and_leaves_without_losing_choices(user, state, files):
    user.visit("cohort")
    user.press("ER: Negative")
    user.drop(shutil.copy(files.matrix, files.matrix.with_name("protein.tsv")))
    user.settle()
    assert len(state.cohorts[0].layers) == 2

    user.choose(user.find("Use protein.tsv as"), "Do not use")
    user.settle()
    assert list(state.cohorts[0].layers) == ["mrna"]
    assert state.cohort_settings[0].keep == {"ER": ("Negative",)}


def test_the_default_network_returns_when_the_users_own_is_not_used(user, state):
    user.choose(user.find("Use interactions.tsv as"), "Do not use")
    user.settle()
    assert state.analysis.networks == AnalysisSettings().networks


def test_a_whole_second_cohort_is_asked_about(user, state, tmp_path):
    other = write_own_files(tmp_path / "elsewhere", patients=60, prefix="Q", seed=1)
    user.will_answer("Add as a validation cohort")
    user.drop(other.clinical, other.matrix)
    user.settle()
    assert [(each.name, each.role) for each in state.cohorts] == [
        ("study", "training"),
        ("elsewhere", "validation"),
    ]

    user.type_into(user.find("Cohort name", QLineEdit), "study")
    user.settle()
    assert user.sees("Another cohort is named")
    user.will_answer("Remove")
    user.press("Remove this cohort")
    user.settle()
    assert [each.name for each in state.cohorts] == ["study"]


def test_three_quick_clicks_give_triple_negative_as_the_command_line_would(user, state, files):
    page = user.visit("cohort")
    for receptor in ("ER", "PR", "HER2"):
        user.press(f"{receptor}: Negative")
    user.settle()

    expected = files.table[(files.table[["ER", "PR", "HER2"]] == "Negative").all(axis=1)]
    assert state.cohorts[0].patients == tuple(expected.patient)
    assert load_cohorts(state.cohort_settings)[0].patients == tuple(expected.patient)
    assert page.counts["patients"].text() == str(len(expected))
    assert page.counts["events"].text() == str(sum(expected.os_status == "Dead"))
    assert "events" in " ".join(page.warnings.texts.values())


def test_a_range_a_limit_and_the_exported_flow_agree(user, state, files, tmp_path):
    page = user.visit("cohort")
    user.type_into(user.find("age: from", QDoubleSpinBox), "50")
    user.choose(page.limit, "First 3 years")
    user.settle()
    user.will_pick(tmp_path / "flow.tsv")
    user.press("Export the flow")
    user.settle()

    left_out = pd.read_csv(tmp_path / "flow.tsv", sep="\t").patient_left_out.dropna()
    assert set(left_out) == set(files.table.patient[files.table.age < 50])
    assert len(state.cohorts[0].patients) == 120 - len(left_out)
    assert state.cohorts[0].outcome.time.max() == 36


def test_the_outcome_is_offered_neither_as_a_filter_nor_as_a_variable(user, state):
    page = user.visit("cohort")
    adder = page.covariates.adder
    assert [adder.itemText(index) for index in range(1, adder.count())] == ["ER", "PR", "HER2"]
    assert not user.sees("os_status", within=page.filters)


def test_categories_are_merged_by_giving_them_one_name(window, user, files):
    files.table.assign(grade=["low", "mid", "high"] * 40).to_csv(files.clinical, index=False)
    user.drop(files.clinical, files.matrix)
    user.settle()
    user.visit("cohort")

    def merge():
        user.type_into(user.find("mid", QLineEdit), "high")
        user.press("Merge")

    QTimer.singleShot(0, merge)
    user.press("Merge…")
    user.settle()
    assert window.context.state.cohorts[0].clinical.grade.value_counts().to_dict() == {"high": 80, "low": 40}


def test_the_usual_variables_are_proposed(user, state):
    user.visit("analysis")
    user.press("Compare")
    user.settle()
    assert state.analysis.covariates == ("age",)


def test_a_file_that_was_corrected_is_read_again(user, state, files):
    files.table.head(100).to_csv(files.clinical, index=False)
    os.utime(files.clinical, ns=(0, 0))
    user.visit("analysis")
    user.press("Read it again")
    user.settle()
    assert len(state.cohorts[0].patients) == 100
    assert not user.sees("has changed")


def test_the_advanced_form_covers_the_settings_and_refuses_nonsense(user, state):
    page = user.visit("analysis")
    user.press("Advanced")
    elsewhere = {"covariates", "networks", "modules", "further"}
    assert set(page.advanced.form.controls) == set(AnalysisSettings.model_fields) - elsewhere

    user.choose(user.find("Learner", QComboBox), "Lasso")
    user.type_into(user.find("Horizon (months)", QDoubleSpinBox), "24,5")
    user.type_into(user.find("Restart probability", QLineEdit), "0.4")
    user.press("IntAct")
    assert (state.analysis.learner, state.analysis.horizon, state.analysis.beta) == (
        "lasso",
        24.5,
        (0.4, 0.45),
    )

    user.type_into(user.find("Restart probability", QLineEdit), "7, 7")
    assert "invalid" in page.messages.texts
    assert state.analysis.beta == (0.4, 0.45)
    user.press("Restore the defaults")
    assert state.analysis == AnalysisSettings(networks=state.analysis.networks)


def test_the_last_source_of_subnetworks_cannot_be_unticked(user, state):
    page = user.visit("analysis")
    for name in ("interactions.tsv", "NCI-PID"):
        user.press(name)
        user.settle()
    assert "at least one" in page.messages.texts["invalid"]
    assert user.find("NCI-PID").isChecked()


def test_a_study_file_that_leaves_the_status_open_is_asked_about(window, user, tmp_path):
    files = write_own_files(tmp_path, status=(1, 2))
    study = tmp_path / "open.toml"
    study.write_text('[[cohort]]\nclinical = "outcomes.csv"\nlayers = { mrna = "expression.tsv" }\n')
    user.will_answer("2")
    user.drop(study)
    user.settle()
    assert window.context.state.cohorts[0].outcome.events == sum(files.table.os_status == 2)


def test_the_dialog_gives_a_validation_cohort_and_leaves_the_study_alone(window, user, state, tmp_path):
    other = write_own_files(tmp_path / "second" / "study", patients=60, prefix="Q", seed=1)
    matrix = other.matrix.rename(other.matrix.with_name("values.tsv"))
    added = []
    dialog = AddCohortDialog(window.context, window, [other.clinical])
    dialog.added.connect(lambda *pair: added.append(pair))
    dialog.open()
    user.settle()
    assert not dialog.add_button.isEnabled()

    user.drop(matrix, on=dialog)
    user.settle()
    user.press("Add this cohort")
    ((settings, cohort),) = added
    assert (settings.name, settings.role, list(settings.layers)) == ("study 2", "validation", ["mrna"])
    assert (cohort.name, len(cohort.patients)) == ("study 2", 60)
    assert len(state.cohorts) == 1


@pytest.mark.shared
def test_tcga_breast_files_give_the_triple_negative_cohort(window, user, shared):
    folder = shared / "data/cohorts/tcga_brca"
    user.drop(folder / "clinical.tsv", folder / "mrna.tsv.gz", folder / "cna.tsv.gz")
    user.settle()
    page = user.visit("cohort")
    for receptor in ("er", "pr", "her2"):
        user.press(f"{receptor}: Negative")
    user.settle()
    assert (page.counts["patients"].text(), page.counts["events"].text()) == ("115", "22")
