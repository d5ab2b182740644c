"""Several figures and tables, one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar

from prognet.figures.charts import Chart
from prognet.wording import distinct, shortened
from prognet_app.context import Context
from prognet_app.results.loading import Loader
from prognet_app.results.panel import ChartPanel
from prognet_app.results.result_table import ResultTable
from prognet_app.results.splitters import enlarge_button, small_button
from prognet_app.results.views.survival import SurvivalView
from prognet_app.widgets.controls import Choice
from prognet_app.widgets.layout import column, holder, row
from prognet_app.widgets.text import label, literal

_MOST_TABS = 6
_MOST_TAB_LETTERS = 64
_LONGEST_TITLE = 70
_ROWS_WITHOUT_SEARCH = 25


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table, or what builds a figure."""

    title: str
    content: pd.DataFrame | Callable[[], Chart]
    description: str = ""


class Gallery(QFrame):
    """Tabs choose among a few exhibits, and a list among many."""

    def __init__(self, context: Context, *, framed: bool = True) -> None:
        super().__init__()
        self.exhibits: Sequence[Exhibit] = ()
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Figures and tables")
        self.choice = Choice("Figure or table", on_change=self.tabs.setCurrentIndex)
        self.choice.setMinimumWidth(160)
        self.panel = ChartPanel(context, SurvivalView(), framed=False)
        self.table = ResultTable(context, "Results")
        self.description = label(role="muted", wrap=True)
        self.place = label(role="muted")
        previous = small_button("mdi6.chevron-left", "Previous figure or table", partial(self._step, -1))
        following = small_button("mdi6.chevron-right", "Next figure or table", partial(self._step, 1))
        self._stepper = holder(row(self.choice, previous, self.place, following, spacing=4))
        self.header = row(self.tabs, self._stepper, None)
        self._loader = Loader(context.jobs)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.panel)
        self._stack.addWidget(self.table)
        layout = column(self.header, self._stack, self.description, spacing=4)
        layout.setStretch(1, 1)
        if framed:
            self.setProperty("role", "card")
            self.header.addWidget(enlarge_button(self))
            layout.setContentsMargins(10, 4, 8, 8)
        self.setLayout(layout)
        self._stepper.hide()
        self.tabs.currentChanged.connect(self._turn_to)

    def load(self, inputs: tuple, find: Callable[[], Sequence[Exhibit]], otherwise: str = "") -> None:
        self._loader.load(inputs, find, lambda exhibits: self._offer(exhibits, otherwise))

    def _offer(self, exhibits: Sequence[Exhibit], otherwise: str) -> None:
        """The exhibit with the same title as before stays open."""
        earlier = self.choice.currentText()
        titles = distinct((shortened(each.title, _LONGEST_TITLE) for each in exhibits), pattern="{} ({})")
        current = titles.index(earlier) if earlier in titles else 0
        self.exhibits = exhibits
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for title in titles:
            self.tabs.addTab(literal(title))
        self.tabs.setCurrentIndex(current)
        self.tabs.blockSignals(False)
        self.choice.set_options({title: index for index, title in enumerate(titles)})
        many = len(titles) > _MOST_TABS or sum(map(len, titles)) > _MOST_TAB_LETTERS
        self.tabs.setVisible(not many)
        self._stepper.setVisible(many)
        if exhibits:
            self._turn_to(current)
        else:
            self.panel.say(otherwise)
            self.description.hide()
            self._stack.setCurrentIndex(0)

    def _step(self, by: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + by) % len(self.exhibits))

    def _turn_to(self, index: int) -> None:
        exhibit = self.exhibits[index]
        self.choice.set_value(index)
        self.place.setText(f"{index + 1} of {len(self.exhibits)}")
        self.description.setText(exhibit.description)
        self.description.setVisible(bool(exhibit.description))
        if isinstance(exhibit.content, pd.DataFrame):
            self.table.view.setAccessibleName(exhibit.title)
            self.table.search.clear()
            self.table.search.setVisible(len(exhibit.content) > _ROWS_WITHOUT_SEARCH)
            self.table.show_frame(exhibit.content)
        else:
            self.panel.load((exhibit,), exhibit.content)
        self._stack.setCurrentIndex(isinstance(exhibit.content, pd.DataFrame))
