"""The linked explorer, with real clicks and keys."""

from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QDialog

from prognet.analyses.catalogue import study_figures
from prognet.analyses.main.risk_curves import subnetwork_curves
from prognet.project.model import Project, Run
from prognet.results.populations import populations
from prognet_app.results.selection import Selection
from tests.app.results import (
    click_at,
    click_row,
    drag,
    open_result,
    open_tab,
    press_key,
    selected,
    use_context_menu,
)

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def page(window, user, planted_result):
    return open_result(user, planted_result, "subnetworks")


def svg_texts(path):
    return {each.text: each for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_a_row_updates_the_network_curves_and_genes(page, user, planted_result):
    assert selected(page.table, "subnetwork") == [planted_result.subnetworks[0].subnetwork.name]
    click_row(user, page.table, 2)
    press_key(user, page.table.view, Key.Key_Down)

    item = planted_result.subnetworks[3]
    expected = subnetwork_curves(planted_result, item, populations(planted_result)[0]).comparison
    assert {n.gene for n in page.network.chart.nodes if not n.connector} == set(item.subnetwork.genes)
    assert set(page.details.genes.frame["gene"]) == set(item.subnetwork.genes)
    assert page.curves.title.text() == item.subnetwork.name
    np.testing.assert_array_equal(page.curves.chart.curves[1].curve.survival, expected.curves[1].survival)


def test_a_gene_is_selected_everywhere_from_the_network_table_or_heat_map(page, user, planted_result):
    network, details, subnetwork = page.network.canvas, page.details, planted_result.subnetworks[0].subnetwork
    click_at(user, network, network.centre_of(subnetwork.genes[1]))
    assert selected(details.genes, "gene") == [subnetwork.genes[1]]
    assert page.curves.title.text().startswith(f"{subnetwork.genes[1]} (")

    click_row(user, details.genes, 2)
    assert network.gene == details.genes.frame["gene"].iloc[2] == page.network.chart.selected[0]

    open_tab(user, details.tabs, "Heat map")
    assert details.heat_view.row_key == network.gene
    click_at(user, details.heat_view, details.heat_view.row_place(0).center())
    assert network.gene == details.heat_map.chart.row_keys[0]

    press_key(user, network, Key.Key_Escape)
    assert page.curves.title.text() == subnetwork.name


def test_a_risk_group_shows_who_is_in_it(page, user):
    curves, details = page.curves.canvas, page.details
    high = page.curves.chart.curves[1].curve
    click_at(user, curves, QPointF(curves.to_x(40), curves.to_y(high.survival_at(40).value)))
    assert details.groups.isVisible()
    assert details.groups.frame.iloc[0, 2] == str(high.patients)
    assert details.groups.frame.columns[2] == "High risk"

    open_tab(user, details.tabs, "Heat map")
    view, chart = details.heat_view, details.heat_map.chart
    assert set(chart.tracks[0].values[view.members[chart.column_index]]) == {"High risk"}
    click_at(user, view, view.track_place(0).topLeft() + QPointF(10, 4))
    assert curves.group == "Low risk"
    press_key(user, curves, Key.Key_Right)
    assert set(chart.tracks[0].values[view.members[chart.column_index]]) == {"High risk"}


def test_cohort_endpoint_groups_and_time_axis_change_in_place(page, user, planted_result):
    assert page.curves.basis.text() == "Apparent"
    assert not any("P " in note for note in page.curves.chart.notes)

    validation = populations(planted_result)[-1]
    user.choose(page.scope_bar.cohort, validation.name)
    user.settle()
    user.choose(page.scope_bar.endpoint, validation.endpoints[1])
    user.choose(page.scope_bar.groups, "3")
    user.choose(page.scope_bar.months, "First 5")
    user.settle()

    chart = page.curves.chart
    assert page.curves.basis.text() == "Validation"
    assert chart.notes[-1].startswith("Log-rank P")
    assert (chart.y_label.lower(), len(chart.curves), chart.months) == (validation.endpoints[1], 3, (0, 60))
    assert page.curves.canvas.box.viewRange()[0] == [0, 60]
    open_tab(user, page.details.tabs, "Validation")
    assert [row.label for row in page.details.validation.chart.rows] == [validation.name]
    open_tab(user, page.details.tabs, "Enrichment")
    assert page.details.enrichment.frame["q_value"].is_monotonic_increasing


def test_a_dragged_gene_reaches_the_run_and_every_export(page, user, planted_result, tmp_path):
    network, subnetwork = page.network.canvas, planted_result.subnetworks[0].subnetwork
    by_x = sorted(network.chart.nodes, key=lambda node: node.x)
    gene, other, target = by_x[-1].gene, by_x[0].gene, QPointF(10, 12)
    stayed_at = network.centre_of(other)
    drag(user, network, network.centre_of(gene), target)

    run = user.context.state.run
    place = run.layouts[subnetwork.name][gene]
    assert (network.centre_of(gene) - target).manhattanLength() < 2
    assert network.centre_of(other) == stayed_at
    assert user.context.state.unsaved

    click_row(user, page.table, 1)
    click_row(user, page.table, 0)
    for name, entries in {
        "network.svg": ("Export", "Two columns"),
        "network.tsv": ("Export data",),
        "network.graphml": ("Export for Cytoscape",),
    }.items():
        user.will_pick(tmp_path / name)
        use_context_menu(user, network, *entries)
    texts = svg_texts(tmp_path / "network.svg")
    assert float(texts[gene].get("x")) < float(texts[other].get("x"))
    table = pd.read_csv(tmp_path / "network.tsv", sep="\t", index_col="gene")
    assert tuple(table.loc[gene, ["x", "y"]]) == pytest.approx(place)
    assert nx.read_graphml(tmp_path / "network.graphml").nodes[gene]["x"] == pytest.approx(place[0])
    in_report = next(
        e for e in study_figures(run.result, layouts=run.layouts) if e.subject == subnetwork.name
    )
    assert next((n.x, n.y) for n in in_report.build().nodes if n.gene == gene) == place

    use_context_menu(user, network, "Undo all dragging")
    assert not user.context.state.run.layouts
    assert max(network.chart.nodes, key=lambda node: node.x).gene == gene


def test_the_network_works_from_the_keyboard(page, user):
    network = page.network.canvas
    press_key(user, network, Key.Key_Right)
    press_key(user, network, Key.Key_Right)
    node = network.chart.nodes[1]
    assert network.gene == node.gene

    press_key(user, network, Key.Key_Up, CTRL)
    x, y = user.context.state.run.layouts[network.chart.title][node.gene]
    assert x == pytest.approx(node.x)
    assert y > node.y

    whole = np.ptp(network.box.viewRange(), axis=1)
    press_key(user, network, Key.Key_Plus)
    assert np.ptp([page.network.chart.x_range, page.network.chart.y_range], axis=1) == pytest.approx(
        0.8 * whole
    )
    press_key(user, network, Key.Key_Home)
    assert page.network.chart.x_range is None


def test_exported_and_copied_curves_are_those_on_screen(page, user, tmp_path):
    curves = page.curves.canvas
    user.choose(page.scope_bar.months, "First 2")
    user.settle()
    user.will_pick(tmp_path / "curves.svg")
    use_context_menu(user, curves, "Export", "One column")
    texts = svg_texts(tmp_path / "curves.svg")
    assert {"24", str(page.curves.chart.curves[0].curve.at_risk_at([24])[0])} <= set(texts)
    assert "36" not in texts

    drag(user, curves, curves.area.center(), curves.area.center() - QPointF(80, 0))
    start, end = page.curves.chart.months
    assert start > 0
    assert end - start == pytest.approx(24)

    QApplication.clipboard().clear()
    use_context_menu(user, curves, "Copy")
    assert QApplication.clipboard().image().width() > 1000


def test_a_panel_takes_the_whole_page_and_gives_it_back(page, user):
    small = page.network.size()
    user.press("Enlarge, or go back", page.network)
    user.settle()
    assert page.network.width() > 2 * small.width()
    assert not page.table.isVisible()
    user.press("Enlarge, or go back", page.network)
    user.settle()
    assert page.network.size() == small


def test_hidden_pages_wait_until_they_are_shown(page, user, planted_result):
    first, second = (item.subnetwork.name for item in planted_result.subnetworks[:2])
    patients = user.visit("patients")
    click_at(user, patients.heat_view, patients.heat_view.row_place(1).center())
    assert page.network.chart.title == first
    user.press("Open subnetwork")
    user.settle()
    assert page.network.chart.title == second


def test_the_selection_outlasts_a_new_ranking_but_not_a_new_run(context, planted_result):
    state, selection = context.state, context.shared(Selection)
    project = Project(planted_result.settings, planted_result.cohorts, (Run("Run 1", planted_result),))
    state.open(project)
    leading = selection.subnetwork
    selection.pick_gene(leading.subnetwork.genes[0])
    selection.pick(endpoint="no such endpoint", population="no such cohort")
    state.update_run(
        state.run_key, result=replace(planted_result, subnetworks=planted_result.subnetworks[::-1])
    )
    assert selection.subnetwork is leading
    assert selection.scope(state.result).endpoint == planted_result.training[0].endpoint
    state.open(project)
    assert selection.picks.gene is None


def test_genes_are_searched_clicked_and_boxed(window, user, planted_result):
    page = open_result(user, planted_result, "genes")
    gene = planted_result.subnetworks[0].subnetwork.genes[0]
    user.type_into(page.table.search, gene.lower())
    user.settle()
    assert page.curves.title.text().startswith(gene)
    assert gene in {node.gene for node in page.network.chart.nodes}
    open_tab(user, page.around, "As a table")
    assert len(page.neighbours.frame)
    page.table.search.clear()

    view, features = page.volcano_view, planted_result.features.dropna(subset="p_value")
    x, y = view.to_x(np.log2(features["hazard_ratio"])), view.to_y(-np.log10(features["p_value"]))
    click_at(user, view, QPointF(x[y.idxmin()], y.min()))
    assert selected(page.table, "gene") == [features["gene"][y.idxmin()]]

    corner = QPointF(round(view.to_x(0)), round(view.to_y(3)))
    drag(user, view, corner, QPointF(view.width() - 1, 1))
    boxed = set(features["gene"][(x > corner.x()) & (y < corner.y())])
    assert len(boxed) > 3
    assert set(selected(page.table, "gene")) == boxed
    assert set(next(m for m in page.volcano.chart.marks if m.label == "Selected").names) == boxed


def test_genes_gathered_across_searches_become_a_subnetwork_like_any_other(window, user, planted_result):
    page = open_result(user, planted_result, "genes")
    genes = planted_result.genes["gene"].head(3).tolist()
    for gene in genes:
        page.table.search.setText(gene)
        click_row(
            user, page.table, page.table.frame["gene"].iloc[page.table.model.rows].tolist().index(gene), CTRL
        )
    user.press("Make a subnetwork…")
    dialog, name = page.findChild(QDialog), "<b>Mine</b> & $x_1$"
    user.qtbot.keyClicks(dialog.genes, "NOTAGENE; ")
    user.type_into(dialog.name, name)
    user.settle()

    (own,) = user.context.state.run.own_subnetworks
    explorer = window.page("subnetworks")
    assert set(own.subnetwork.genes) == set(genes)
    assert [each.cohort for each in own.validation] == [planted_result.validation[0].name]
    assert selected(explorer.table, "subnetwork") == [explorer.network.title.text()] == [name]
    assert explorer.network.title.textFormat() == Qt.TextFormat.PlainText

    user.will_answer("Remove")
    user.press("Remove")
    user.settle()
    assert not user.context.state.run.own_subnetworks
    assert explorer.network.title.text() == planted_result.subnetworks[0].subnetwork.name


def test_a_list_that_gives_no_subnetwork_is_refused_and_kept(page, user, planted_result):
    user.press("Make your own…")
    dialog = page.findChild(QDialog)
    user.qtbot.keyClicks(dialog.genes, "NOTAGENE")
    user.press("Score these genes")
    user.settle()
    assert "NOTAGENE" in dialog.messages.texts["state"]
    user.type_into(dialog.name, planted_result.subnetworks[0].subnetwork.name)
    assert "no other subnetwork" in dialog.messages.texts["state"]
    assert dialog.genes.toPlainText() == "NOTAGENE"
    assert not user.context.state.run.own_subnetworks
    user.press("Cancel")
