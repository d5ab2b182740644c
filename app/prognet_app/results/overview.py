"""The verdict, and the held-out results that it rests on."""

from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from prognet.analyses.main.held_out import performance_chart, performance_table
from prognet.analyses.main.verdict import caveats, figures
from prognet.figures.glossary import explain, heading
from prognet.project.model import Run
from prognet.results.model import StudyResult
from prognet.wording import count_text, sentence_case
from prognet_app.context import Context
from prognet_app.results.base import RunPage, UnlessEmpty
from prognet_app.results.curves import CurvesPanel
from prognet_app.results.gallery import Exhibit, Gallery
from prognet_app.results.scope_bar import ScopeBar
from prognet_app.results.splitters import split
from prognet_app.shell.standing import look
from prognet_app.theme import set_icon
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import icon_label, label

_ANSWERS = "verdict", "added_value", "replication"
_MEANWHILE = "Until there is a verdict, the subnetworks may be no more than chance."
_WITHOUT_VERDICT = {
    "testing…": f"Prognet is finding out whether the omics are related to the outcome. {_MEANWHILE}",
    "no verdict": f"This run was stopped before its tests ended; run it again for a verdict. {_MEANWHILE}",
}


class VerdictBanner(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.icon = icon_label("mdi6.timer-sand", size=36)
        terms = " ".join(f"{heading(term)}: {explain(term)}" for term in _ANSWERS)
        self.answer = label(role="title", tip=terms)
        tip = f"C-index: {explain('c_index')} P: {explain('permutation_p')}"
        self.sentences = [label(wrap=True, tip=tip) for _ in range(3)]
        self.detail = label(role="muted", wrap=True)
        self.next_button = button(
            "Explore the subnetworks", lambda: context.go("subnetworks"), role="primary"
        )
        for words in (*self.sentences, self.detail):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words_column = column(self.answer, *self.sentences, self.detail, spacing=3)
        line = row(self.icon, words_column, self.next_button, spacing=16)
        line.setStretch(1, 1)
        line.setContentsMargins(18, 10, 18, 12)
        self.setLayout(line)

    def show_result(self, result: StudyResult, *, running: bool) -> None:
        verdict = result.verdict
        standing = verdict.standing if verdict else "testing…" if running else "no verdict"
        answer, (level, icon, colour) = sentence_case(standing), look(standing)
        if answer != self.answer.text():
            self.answer.setText(answer)
            self.setProperty("level", level)
            self.style().polish(self)
            set_icon(self.icon, icon, colour, size=36)
        texts = verdict.sentences if verdict else (_WITHOUT_VERDICT[standing],)
        for words, text in zip_longest(self.sentences, texts):
            words.setText(text or "")
        self.detail.setText(" ".join(filter(None, [verdict.detail if verdict else "", *caveats(result)])))
        for words in (*self.sentences, self.detail):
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
        present = not result.signature.empty
        self.scope_bar.setVisible(bool(present and result.held_out))
        self.scope_bar.show_scope(scope)
        self.content.show_content(run, present)
        if not present:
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
    return [
        Exhibit("Other models", partial(performance_chart, result)),
        *(Exhibit(entry.title.removesuffix(" test"), entry.build) for entry in figures(result)),
        Exhibit("Numbers", performance_table(result), "Each model on the same held-out patients."),
    ]
