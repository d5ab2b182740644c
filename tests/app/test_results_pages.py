"""The overview, patients, further analyses and report."""

import zipfile
from dataclasses import replace

import pandas as pd
from pypdf import PdfReader
from PySide6.QtCore import Qt

from prognet.analyses.analysis import analyses
from prognet.study.verdict_stage import restated
from tests.app.results import click_at, follow_menu, open_result, open_tab, press_key


def test_the_overview_shows_no_apparent_curves_while_it_waits_for_the_verdict(window, user, planted_result):
    state = window.context.state
    key = state.add_run(replace(planted_result, held_out=None, verdict=None, finished=False))
    page = user.visit("overview")
    assert page.banner.answer.text() == "Testing…"
    assert page.curves.view is None

    state.update_run(key, result=replace(planted_result, verdict=None, finished=False))
    state.end_running()
    user.settle()
    assert page.banner.answer.text() == "No verdict"
    assert page.curves.basis.text() == "Held out"

    state.update_run(key, result=planted_result)
    user.settle()
    assert tuple(words.text() for words in page.banner.sentences) == planted_result.verdict.sentences
    assert (page.banner.answer.text(), page.banner.property("level")) == ("Replicates", "good")
    rows = page.evidence.panel.chart.rows
    assert [row.estimate for row in rows] == [model.harrell_c for model in planted_result.held_out.models]
    assert not page.evidence.panel.view.picture.pixmap().isNull()
    open_tab(user, page.evidence.tabs, "Numbers")
    assert page.evidence.table.frame["c_index"][0] == planted_result.held_out.c_index.value


def test_a_failed_validation_is_not_green(window, user, planted_result):
    name = planted_result.validation[0].name
    own = planted_result.scores[name]
    scores = planted_result.scores | {name: replace(own, values=-own.values)}
    page = open_result(user, restated(replace(planted_result, scores=scores)), "overview")
    assert (page.banner.answer.text(), page.banner.property("level")) == ("Not replicated", "warning")
    assert user.sees("Verdict: not replicated.")


def test_every_page_makes_sense_when_nothing_was_found(window, user, empty_result):
    open_result(user, empty_result, "overview")
    for key in ("overview", "patients", "subnetworks"):
        user.visit(key)
        assert user.sees(empty_result.empty_reason)
    user.press("Look at single genes")
    user.settle()
    assert len(window.page("genes").table.frame) == len(empty_result.genes)
    assert not user.visit("validate").add_button.isEnabled()
    assert not user.visit("further").views[0].run_button.isEnabled()
    assert user.visit("report").preview.pages


def test_the_patients_page_links_groups_and_lists_each_patient(window, user, planted_result):
    page, cohort = open_result(user, planted_result, "patients"), planted_result.training[0]
    view, chart = page.heat_view, page.heat_map.chart
    assert {"Risk group", "age", "stage"} <= {track.name for track in chart.tracks}
    last = view.track_place(0).center()
    last.setX(view.area.right() - 1)
    assert view.describe(last).splitlines()[0] == cohort.patients[chart.column_index[-1]]

    click_at(user, view, last)
    assert view.members.sum() == (chart.tracks[0].values == "High risk").sum()
    open_tab(user, page.tabs, "Risk groups")
    assert page.curves.canvas.group == page.groups.frame.columns[2] == "High risk"
    open_tab(user, page.tabs, "Each patient")
    assert tuple(page.scores.frame["patient"]) == cohort.patients
    for title in ("Subtypes", "Subgroups"):
        open_tab(user, page.tabs, title)
        assert not page.tabs.currentWidget().gallery.panel.view.picture.pixmap().isNull()


def test_a_further_analysis_runs_with_its_settings_and_joins_the_run(window, user, planted_result):
    page, state = open_result(user, planted_result, "further"), window.context.state
    row = list(analyses()).index("associations")
    click_at(user, page.list, page.list.visualItemRect(page.list.item(row)).center())
    view = page.views[row]
    user.type_into(user.find("Marker genes"), "NOTAGENE")
    user.press("Run this analysis")
    user.settle()
    assert "NOTAGENE" in view.messages.texts["refused"]
    assert state.result is planted_result

    gene = planted_result.genes["gene"].iloc[0]
    user.type_into(user.find("Marker genes"), gene)
    user.qtbot.mousePress(user.find("Clinical columns"), Qt.MouseButton.LeftButton)
    follow_menu(user, "stage")
    user.press("Run this analysis")
    user.settle()
    assert state.result.further_options["associations"] == {
        "marker_genes": [gene],
        "score_columns": ["stage"],
    }
    assert not state.stale
    assert not view.messages.texts
    assert view.gallery.panel.view is not None
    assert any(isinstance(each.content, pd.DataFrame) for each in view.gallery.exhibits)


def test_the_report_holds_the_ticked_figures(window, user, planted_result, tmp_path):
    open_result(user, planted_result, "overview")
    user.click(window.rail.buttons["report"])
    user.wait_until(lambda: "report" in window.stack.pages and window.page("report").figures)
    page = window.page("report")
    for section in range(1, page.list.topLevelItemCount()):
        page.list.setCurrentItem(page.list.topLevelItem(section))
        user.qtbot.keyClick(page.list, Qt.Key.Key_Space)
    user.settle()
    assert len(page.figures) == page.list.topLevelItem(0).childCount()

    user.will_pick(tmp_path / "report")
    user.press("Save report…")
    user.settle()
    pages = PdfReader(tmp_path / "report.pdf").pages
    text = " ".join(each.extract_text() for each in pages)
    assert len(pages) == len(page.preview.pages)
    assert "Is it more than chance?" in text
    assert "Hottest genes" not in text

    page.list.setCurrentItem(page.list.topLevelItem(0))
    press_key(user, page.list, Qt.Key.Key_Down)
    assert page.figure.isVisible()
    assert page.figure.chart.basis == "held out"


def test_everything_is_saved_in_a_folder_that_holds_nothing_to_lose(window, user, empty_result, tmp_path):
    page = open_result(user, empty_result, "report")
    (tmp_path / "report.pdf").write_text("someone else's")
    user.will_pick(tmp_path)
    user.press("Save everything…")
    user.settle()
    assert "refused" in page.messages.texts
    assert (tmp_path / "report.pdf").read_text() == "someone else's"

    (folder := tmp_path / "results").mkdir()
    user.will_pick(folder)
    user.press("Save everything…")
    user.settle()
    assert {"report.pdf", "tables.xlsx", "study.prognet"} <= {path.name for path in folder.iterdir()}
    user.will_pick(tmp_path / "tables")
    user.press("Save tables…")
    user.settle()
    with zipfile.ZipFile(tmp_path / "tables.xlsx") as workbook:
        assert 'name="genes"' in workbook.read("xl/workbook.xml").decode()
