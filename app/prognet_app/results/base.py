"""A page about the current run."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from prognet.project.model import Run
from prognet_app.context import Context
from prognet_app.pages.base import Page
from prognet_app.results.run_additions import Extender
from prognet_app.results.selection import Selection
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import EmptyState


class RunPage(Page):
    """Override `show_run`. It is called on every change, so views must skip what is the same."""

    def __init__(self, context: Context, title: str, subtitle: str = "") -> None:
        super().__init__(context, title, subtitle)
        self.selection = context.shared(Selection)
        self.selection.changed.connect(self.request_refresh)
        context.shared(Extender).changed.connect(self.request_refresh)

    def refresh(self) -> None:
        if run := self.state.run:
            self.show_run(run)

    def show_run(self, run: Run) -> None:
        raise NotImplementedError


class UnlessEmpty(QStackedWidget):
    """Shows `content`, or why the run has no subnetwork and what can be done next."""

    def __init__(self, context: Context, content: QWidget) -> None:
        super().__init__()
        self.empty = EmptyState(
            "mdi6.graph-outline",
            "No subnetwork was found",
            "",
            button("Look at single genes", lambda: context.go("genes"), role="primary"),
            button("Change the analysis", lambda: context.go("analysis")),
        )
        self.addWidget(content)
        self.addWidget(self.empty)

    def show_content(self, run: Run, present: bool) -> None:
        self.empty.text.setText(run.result.empty_reason or "")
        self.setCurrentIndex(0 if present else 1)
