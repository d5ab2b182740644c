"""What a user does from launch to results, with real clicks and keys."""

import shutil
import stat
import threading

import pytest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from prognet.project.file import open_project
from prognet.readers.study_file import read_study
from prognet.study.verdict_stage import with_verdict
from prognet_app.preferences import data_folder, recent_files
from prognet_app.running import AnalysisRunner
from tests.app.own_files import write_own_files


@pytest.fixture
def files(tmp_path):
    return write_own_files(tmp_path / "study")


@pytest.fixture
def verdict_gate(monkeypatch):
    """Holds a run at the start of its verdict until it is set, or the run is cancelled."""
    gate = threading.Event()

    def held(*arguments):
        while not gate.wait(0.01):
            arguments[-1].check()
        return with_verdict(*arguments)

    monkeypatch.setattr("prognet.study.run.with_verdict", held)
    return gate


def set_up_quick_study(user, files):
    user.drop(*files.paths)
    user.settle()
    user.visit("analysis")
    user.press("NCI-PID")
    user.press("Advanced")
    user.type_into(user.find("Permutations", QDoubleSpinBox), "19")
    user.type_into(user.find("Repeats", QDoubleSpinBox), "1")


def run_to_the_end(user):
    user.visit("analysis")
    user.press("Run")
    user.settle()
    assert user.context.state.result.finished
    return user.context.state.result


def test_two_clicks_show_the_examples_subnetworks_before_the_verdict(window, user, verdict_gate):
    state = window.context.state
    user.press("Open the example")
    user.settle()
    user.press("Run")
    user.wait_until(lambda: "subnetworks" in window.stack.pages and window.page("subnetworks").isVisible())

    assert user.clicks == 2
    assert state.result.subnetworks
    assert state.running
    assert state.result.verdict is None
    assert user.sees("verdict is still to come")


def test_the_simulated_example_opens_ready_to_run(window, user):
    user.press("Open the simulated example")
    user.settle()

    assert [cohort.role for cohort in window.context.state.cohorts] == ["training", "validation"]
    assert user.find("Run").isEnabled()
    assert not window.context.state.unsaved


def test_own_files_with_an_ambiguous_status_run_in_under_ten_clicks(window, user, tmp_path):
    files = write_own_files(tmp_path / "study", status=(1, 2))
    deaths, state = int((files.table.os_status == 2).sum()), window.context.state
    user.will_pick(*files.paths)
    user.press("Choose files…")
    user.settle()

    assert not state.cohorts
    assert not user.find("Continue").isEnabled()
    assert user.find("2").accessibleDescription().startswith(f"{deaths} events")
    for name in ("2", "Continue", "Continue", "Run"):
        user.press(name)
        user.settle()

    assert user.clicks + len(files.paths) + 1 < 10  # with those in the file dialog
    assert state.cohorts[0].outcome.events == deaths
    assert state.cohort_settings[0].event_values == ("2",)
    assert state.analysis.networks == (files.network.as_posix(),)
    assert state.result.verdict.prognostic == "prognostic"
    assert user.sees("Verdict: prognostic.")


def test_cancel_keeps_the_first_results_and_a_rerun_finishes(window, user, files, verdict_gate):
    state = window.context.state
    set_up_quick_study(user, files)
    user.press("Run")
    user.wait_until(lambda: state.result and state.result.held_out)
    user.press("Cancel", within=window.strip)

    assert not window.context.shared(AnalysisRunner).active
    assert user.sees("stopped before it finished")
    user.settle()
    assert window.context.jobs.wait(60)  # with the gate still shut

    verdict_gate.set()
    user.press("Run again")
    user.settle()
    stopped, finished = (run.result for run in state.runs)
    assert (stopped.finished, stopped.verdict) == (False, None)
    assert finished.finished
    assert finished.held_out.c_index == stopped.held_out.c_index


def test_no_subnetwork_is_an_ordinary_result(window, user, tmp_path):
    set_up_quick_study(user, write_own_files(tmp_path, effect=0))
    user.type_into(user.find("Smallest subnetwork", QDoubleSpinBox), "20")
    result = run_to_the_end(user)

    assert result.subnetworks == ()
    assert window.stack.key == "overview"
    assert user.sees("no evidence")
    assert not window.messages.texts


def test_runs_keep_their_settings_and_go_out_of_date(window, user, files):
    state = window.context.state
    set_up_quick_study(user, files)
    run_to_the_end(user)
    user.visit("cohort")
    user.press("ER: Negative")
    user.settle()
    user.visit("overview")
    assert state.stale
    assert user.sees("Out of date")

    user.press("Run again")
    user.settle()
    assert [len(run.result.cohorts[0].patients) for run in state.runs] == [
        120,
        sum(files.table.ER == "Negative"),
    ]
    assert not state.stale

    user.choose(user.find("Run", QComboBox, window.strip), "Run 1")
    assert state.stale
    rename, restore, delete = window.strip.menu.actions()
    restore.trigger()
    assert not state.stale
    assert len(state.cohorts[0].patients) == 120
    user.will_answer("<b>All</b> & sundry")
    rename.trigger()
    assert [run.name for run in state.runs] == ["<b>All</b> & sundry", "Run 2"]
    user.will_answer("Delete")
    delete.trigger()
    assert state.run.name == "Run 2"


def test_a_saved_project_is_explored_and_rerun_without_its_files(launch, user, files, tmp_path):
    first, project = launch(), tmp_path / "work.prognet"
    set_up_quick_study(user, files)
    before = run_to_the_end(user)
    user.will_answer("Cancel")
    user.shortcut("Ctrl+Q")
    assert first.isVisible()

    user.will_answer("Save")
    user.will_pick(tmp_path / "work")
    user.shortcut("Ctrl+Q")
    user.wait_until(first.isHidden)
    assert recent_files() == [project]
    assert not list((data_folder() / "recovery").glob("*"))

    shutil.move(files.clinical.parent, tmp_path / "moved")
    state = launch().context.state
    user.settle()
    user.press("work.prognet")
    user.settle()
    assert state.result.held_out.c_index == before.held_out.c_index
    assert (state.unsaved, state.stale) == (False, False)
    assert "cannot be found" in user.visit("data").messages.texts["files"]
    assert run_to_the_end(user).held_out.c_index == before.held_out.c_index

    user.visit("cohort")
    user.will_pick(tmp_path / "moved")
    user.press("Find the files…")
    user.settle()
    user.press("ER: Positive")
    user.settle()
    assert len(state.cohorts[0].patients) == sum(files.table.ER == "Positive")


def test_a_save_that_fails_keeps_the_window_open(window, user, files, tmp_path):
    user.drop(*files.paths)
    user.settle()
    window.context.state.path = files.clinical / "inside a file.prognet"
    user.will_answer("Save")
    window.close()
    user.settle()

    assert window.isVisible()
    assert window.context.state.unsaved
    assert "outcomes.csv" in window.messages.texts["refused"]


def test_closing_during_a_run_is_clean(window, user, files, verdict_gate):
    set_up_quick_study(user, files)
    user.press("Run")
    user.wait_until(lambda: window.context.state.result)
    user.will_answer("Don't save")
    window.close()
    user.wait_until(window.isHidden)

    assert window.context.jobs.wait(60)
    assert not list((data_folder() / "recovery").glob("*"))


def test_unsaved_work_is_kept_privately_and_recovered_after_a_crash(launch, user, files, tmp_path):
    first, folder = launch(), data_folder() / "recovery"
    set_up_quick_study(user, files)
    before = run_to_the_end(user)
    user.wait_until(lambda: any(open_project(copy).runs for copy in folder.glob("*/*.prognet")))
    user.settle()
    (copy,) = folder.glob("*/*.prognet")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copy, copy.parent, folder)] == [
        0o600,
        0o700,
        0o700,
    ]
    assert "recovery" not in launch().messages.texts  # it belongs to a window that is still open
    user.window.close()

    shutil.copytree(copy.parent, folder / "crashed")  # a crash leaves the folder, and no live lock
    user.will_answer("Don't save")
    first.close()
    user.wait_until(first.isHidden)
    second = launch()
    user.press("Recover")
    user.settle()
    state = second.context.state
    assert state.unsaved
    assert [item.subnetwork for item in state.result.subnetworks] == [
        item.subnetwork for item in before.subnetworks
    ]

    user.will_pick(tmp_path / "recovered.prognet")
    user.shortcut("Ctrl+S")
    user.settle()
    assert not list(folder.glob("*/*.prognet"))
    assert len(open_project(tmp_path / "recovered.prognet").runs) == 1


def test_settings_go_through_a_study_file(window, user, files, tmp_path):
    set_up_quick_study(user, files)
    settings, study = window.context.state.settings, tmp_path / "mine.toml"
    user.will_pick(study)
    user.use_menu("Save settings as a study file…")
    user.settle()
    assert read_study(study) == settings

    user.will_answer("Don't save")
    user.drop(study)
    user.settle()
    assert window.context.state.title == "mine"
    assert window.context.state.settings == settings
