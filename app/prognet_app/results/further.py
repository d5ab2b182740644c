"""The papers' further analyses, each run on request."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QStackedWidget

from prognet.analyses.analysis import analyses
from prognet.project.model import Run
from prognet_app.context import Context
from prognet_app.results.analysis_view import AnalysisView
from prognet_app.results.base import RunPage
from prognet_app.results.splitters import split
from prognet_app.theme import theme, themed_icon
from prognet_app.widgets.layout import Card
from prognet_app.widgets.text import tooltip


class FurtherPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "More analyses", "Whatever you run here also goes into the report.")
        self.list = QListWidget()
        self.list.setAccessibleName("Analyses")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.addItems([analysis.title for analysis in analyses().values()])
        self.list.setIconSize(QSize(18, 18))
        self.list.setCurrentRow(0)
        self.views = [AnalysisView(context, name) for name in analyses()]
        self._stack, self._card = QStackedWidget(), Card("Analysis")
        for view in self.views:
            self._stack.addWidget(view)
        self._card.body.setSpacing(0)
        self._card.body.addWidget(self._stack, 1)
        self.body.addWidget(split((self.list, 22), (self._card, 78)), 1)
        self.list.currentRowChanged.connect(self.request_refresh)

    def show_run(self, run: Run) -> None:
        colours = theme().colours
        for place, (name, analysis) in enumerate(analyses().items()):
            item, done, blocked = (
                self.list.item(place),
                name in run.result.further,
                analysis.obstacle(run.result),
            )
            icon = "check-circle" if done else "minus-circle-outline" if blocked else "circle-outline"
            item.setIcon(themed_icon(f"mdi6.{icon}", "good" if done else "faint"))
            item.setForeground(QColor(colours.muted if blocked else colours.text))
            item.setToolTip(tooltip(blocked or analysis.description))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, "Done" if done else blocked or "Not run")
        view = self.views[self.list.currentRow()]
        self._card.heading.setText(analyses()[view.name].title)
        view.show_result(run.result)
        self._stack.setCurrentWidget(view)
