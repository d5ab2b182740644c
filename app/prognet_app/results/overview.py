"""The verdict, and the held-out results that it rests on."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from prognet.analyses.main.held_out import performance_chart, performance_table
from prognet.analyses.main.verdict import caveats, null_chart
from prognet.figures.glossary import explain
from prognet.project.model import Run
from prognet.results.model import StudyResult
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.results.base import RunPage, UnlessEmpty
from prognet_app.results.curves import CurvesPanel
from prognet_app.results.gallery import Exhibit, Gallery
from prognet_app.results.scope_bar import ScopeBar
from prognet_app.results.splitters import split
from prognet_app.theme import set_icon
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import icon_label, label

_LOOKS = {
    "prognostic": ("Prognostic", "good", "mdi6.check-circle-outline", "good"),
    "no evidence": ("No evidence", "warning", "mdi6.minus-circle-outline", "warning"),
    "not tested": ("Not tested", "info", "mdi6.help-circle-outline", "accent"),
    "running": ("Testing…", "info", "mdi6.timer-sand", "accent"),
    "stopped": ("No verdict", "warning", "mdi6.stop-circle-outline", "warning"),
}
_MEANWHILE = "Until there is a verdict, the subnetworks may be no more than chance."
_WITHOUT_VERDICT = {
    "running": f"Prognet is finding out whether the signature predicts outcome in new patients. {_MEANWHILE}",
    "stopped": f"This run was stopped before its tests had ended; run it again for a verdict. {_MEANWHILE}",
}


class VerdictBanner(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.icon = icon_label("mdi6.timer-sand", size=36)
        self.answer = label(role="title", tip=explain("verdict"))
        self.sentence = label(wrap=True, tip=f"{explain('c_index')} P: {explain('permutation_p')}")
        self.added = label(wrap=True, tip=explain("added_value"))
        self.detail = label(role="muted", wrap=True)
        self.next_button = button(
            "Explore the subnetworks", lambda: context.go("subnetworks"), role="primary"
        )
        for words in (self.sentence, self.added, self.detail):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words_column = column(self.answer, self.sentence, self.added, self.detail, spacing=3)
        line = row(self.icon, words_column, self.next_button, spacing=16)
        line.setStretch(1, 1)
        line.setContentsMargins(18, 10, 18, 12)
        self.setLayout(line)

    def show_result(self, result: StudyResult, *, running: bool) -> None:
        verdict = result.verdict
        standing = verdict.prognostic if verdict else "running" if running else "stopped"
        answer, level, icon, colour = _LOOKS[standing]
        if answer != self.answer.text():
            self.answer.setText(answer)
            self.setProperty("level", level)
            self.style().polish(self)
            set_icon(self.icon, icon, colour, size=36)
        self.sentence.setText(verdict.sentence if verdict else _WITHOUT_VERDICT[standing])
        self.added.setText(verdict.added_sentence if verdict else "")
        self.detail.setText(" ".join(filter(None, [verdict.detail if verdict else "", *caveats(result)])))
        for words in (self.added, self.detail):
            words.setVisible(bool(words.text()))
        self.next_button.setVisible(bool(result.subnetworks))


class OverviewPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Overview")
        self.scope_bar = ScopeBar(context, cohort=False)
        self.banner = VerdictBanner(context)
        self.curves, self.evidence = CurvesPanel(context), Gallery(context)
        self.content = UnlessEmpty(context, split((self.curves, 10), (self.evidence, 11)))
        self.actions_row.addWidget(self.scope_bar)
        self.body.addWidget(self.banner)
        self.body.addWidget(self.content, 1)

    def show_run(self, run: Run) -> None:
        result, running = run.result, self.state.running
        scope = self.selection.scope(result, training=True)
        outcome = scope.population.outcome
        counts = (len(outcome), "patient"), (outcome.events, "event"), (len(result.subnetworks), "subnetwork")
        self.subtitle.setText(" · ".join(count_text(*count) for count in counts))
        self.banner.show_result(result, running=running)
        self.scope_bar.setVisible(bool(result.subnetworks and result.held_out))
        self.scope_bar.show_scope(scope)
        self.content.show_content(run, bool(result.subnetworks))
        if not result.subnetworks:
            return
        # Apparent curves would look convincing even on noise, so this page waits for the held-out ones.
        waiting = "appear here in a moment." if running else "are missing, as the run was stopped."
        if result.held_out:
            self.curves.show_signature(scope)
        else:
            self.curves.say(f"The survival curves of held-out patients {waiting}")
        self.evidence.load(
            (result, running), partial(_evidence, result), f"The comparisons with other models {waiting}"
        )


def _evidence(result: StudyResult) -> list[Exhibit]:
    if not result.held_out:
        return []
    items: list[Exhibit] = [Exhibit("Other models", partial(performance_chart, result))]
    if result.verdict and (test := result.verdict.test):
        items.append(Exhibit("Chance", partial(null_chart, test)))
    if result.verdict and (test := result.verdict.added_test):
        items.append(Exhibit("Added value", partial(null_chart, test, added=True)))
    return [
        *items,
        Exhibit("Numbers", performance_table(result), "Each model on the same held-out patients."),
    ]
