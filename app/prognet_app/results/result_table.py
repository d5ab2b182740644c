"""A table of results, with the glossary's headings and explanations."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
from PySide6.QtGui import QResizeEvent

from prognet.figures.formatting import cell_text
from prognet.figures.glossary import explain, heading
from prognet_app.context import Context
from prognet_app.results.exporting import save_table
from prognet_app.results.loading import Loader
from prognet_app.widgets.table import DataTable

_NARROWEST_NAME, _ROOMY_NAME = 120, 220


class ResultTable(DataTable):
    def __init__(
        self, context: Context, name: str, *, searchable: bool = False, multiple: bool = False
    ) -> None:
        super().__init__(name, searchable=searchable, multiple=multiple)
        self.loader = Loader(context.jobs)
        self._context = context
        self._columns_in_view = 0
        self.view.addAction("Export data…").triggered.connect(self.export)

    def show_frame(self, frame: pd.DataFrame, titles: Mapping[str, str] | None = None) -> None:
        names = list(frame.columns)
        self.set_frame(
            frame,
            titles={name: heading(str(name)) for name in names} | dict(titles or {}),
            tips={name: explain(str(name)) for name in names},
            formats={name: partial(cell_text, str(name)) for name in names},
        )
        self._narrow_first_column()

    def keep_in_view(self, columns: int) -> None:
        """Cut the names in the first column short, so that at least this many columns need no scrolling."""
        self._columns_in_view = columns

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._narrow_first_column()

    def select_values(self, column: str, values: tuple[str | None, ...]) -> None:
        """Select the rows that hold one of `values`, with no signal."""
        rows = (
            self.frame[column].isin(values).to_numpy().nonzero()[0].tolist() if column in self.frame else []
        )
        if rows != sorted(self.selected_rows()):
            self.select_rows(rows)

    def export(self) -> None:
        """Save the rows as they are sorted and searched, with all their digits."""
        save_table(self._context, self.view.accessibleName(), partial(self.frame.take, self.model.rows))

    def _narrow_first_column(self) -> None:
        if self._columns_in_view:
            room = self.width() - self.view.verticalScrollBar().sizeHint().width() - 6
            for section in range(1, len(self.frame.columns)):
                left = room - self.view.columnWidth(section)
                if section >= self._columns_in_view and left < _ROOMY_NAME:
                    break
                room = left
            self.view.setColumnWidth(0, max(_NARROWEST_NAME, room))
