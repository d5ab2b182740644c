from dataclasses import replace

from tests.app.results import open_result, open_tab


def test_a_size_is_picked_beside_its_accuracy_without_a_new_run(window, user, planted_result):
    page, state = open_result(user, planted_result, "panel"), window.context.state
    assert page.table.frame["gene"].tolist() == [one.gene for one in planted_result.panel.genes]
    shown = {row.label: row.estimate for row in page.gallery.panel.chart.rows}

    user.choose(page.size_choice, "10 genes")
    user.settle()
    assert (len(state.runs), len(page.table.frame)) == (1, 10)
    assert state.result.held_out.c_index == shown["10 genes"]
    assert state.result.verdict.test is planted_result.verdict.test
    assert not state.stale
    assert user.sees("The run had planned 50 genes")
    open_tab(user, page.gallery.tabs, "Layers")
    assert page.gallery.panel.chart.rows[0].label == "mrna alone"


def test_a_run_of_another_learner_says_why_it_has_no_panel(window, user, planted_result):
    open_result(user, replace(planted_result, panel=None).with_analysis(learner="lasso"), "panel")
    assert user.sees("by the learner “lasso”")
