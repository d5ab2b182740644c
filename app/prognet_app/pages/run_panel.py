"""The right side of the Analysis page: what will be analysed, Run, and the stages as they pass."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout

from prognet.cohort.model import Cohort
from prognet.figures.formatting import number_text
from prognet.project.model import Run
from prognet_app.context import Context
from prognet_app.running import AnalysisRunner
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import Card, clear, column, row
from prognet_app.widgets.progress import progress_bar, show_share, time_left
from prognet_app.widgets.text import ElidedLabel, counted, icon_label, label


class StudySummary(Card):
    def __init__(self, context: Context) -> None:
        super().__init__("This study")
        self._state = context.state
        self.header.addWidget(button("Change", partial(context.go, "cohort"), role="quiet"))
        self._lines = column(spacing=8)
        self.body.addLayout(self._lines)

    def refresh(self) -> None:
        clear(self._lines)
        for cohort in self._state.cohorts:
            self._lines.addLayout(_cohort_line(cohort))
        if covariates := self._state.analysis.covariates:
            self._lines.addLayout(_line("mdi6.scale-balance", "Compared with", ", ".join(covariates)))


class Stages(Card):
    """Hidden until a run starts."""

    def __init__(self, context: Context) -> None:
        super().__init__("Progress")
        self._runner = context.shared(AnalysisRunner)
        self._shown: object = None
        self._lines = column(spacing=6)
        self.bar, self.left = progress_bar(), label(role="muted")
        self.header.addWidget(self.left)
        self.body.addLayout(self._lines)
        self.body.addWidget(self.bar)
        self._runner.advanced.connect(self.refresh)
        self._runner.changed.connect(self.refresh)

    def refresh(self) -> None:
        runner = self._runner
        latest = runner.stages[-1] if runner.stages and runner.active else None
        self.setVisible(runner.active or runner.stopped)
        self.heading.setText("Stopped" if runner.stopped else "Progress")
        self.bar.setVisible(runner.active)
        show_share(self.bar, latest)
        self.left.setText(time_left(latest))
        labels = [stage.label for stage in runner.stages] or ["Getting ready"]
        if (labels, runner.active) == self._shown:
            return
        self._shown = (labels, runner.active)
        clear(self._lines)
        last = ("mdi6.progress-clock", "accent") if runner.active else ("mdi6.stop-circle-outline", "warning")
        for text in labels:
            mark = last if text == labels[-1] else ("mdi6.check-circle", "good")
            self._lines.addLayout(row(icon_label(*mark, size=16), ElidedLabel(text)))


class RunList(Card):
    def __init__(self, context: Context) -> None:
        super().__init__("Runs in this project")
        self._context, self._state = context, context.state
        self._lines = column(spacing=6)
        self.body.addLayout(self._lines)

    def refresh(self) -> None:
        clear(self._lines)
        self.setVisible(bool(self._state.runs))
        for key, run in reversed(self._state.runs_by_key.items()):
            link = button(run.name[:24], partial(self._show, key), role="quiet")
            line = row(link, label(_outcome(run), "muted", wrap=True))
            line.setStretch(1, 1)
            self._lines.addLayout(line)

    def _show(self, key: int) -> None:
        self._state.choose_run(key)
        self._context.go("overview")


def _line(icon: str, title: str, detail: str) -> QHBoxLayout:
    words = column(ElidedLabel(title), label(detail, "muted", wrap=True), spacing=0)
    return row(icon_label(icon, size=20), words, spacing=10)


def _cohort_line(cohort: Cohort) -> QHBoxLayout:
    training = cohort.role == "training"
    return _line(
        "mdi6.account-group-outline" if training else "mdi6.shield-check-outline",
        f"{'Learns from' if training else 'Is checked in'} {cohort.name}",
        f"{counted(len(cohort.patients), 'patient')}, {counted(cohort.outcome.events, 'event')}; "
        f"{cohort.endpoint}; {', '.join(cohort.layers)}",
    )


def _outcome(run: Run) -> str:
    result = run.result
    parts: list[str] = [result.verdict.standing if result.verdict else "no verdict"]
    if result.held_out:
        parts.append(f"held-out C {number_text(result.held_out.c_index.value)}")
    return "; ".join([*parts, counted(len(result.subnetworks), "subnetwork")])
