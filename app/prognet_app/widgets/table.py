"""A sortable, searchable table that can be copied into a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QFontMetrics, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from prognet_app.widgets.controls import search_box
from prognet_app.widgets.frame_model import Formats, FrameModel
from prognet_app.widgets.layout import column, row

_WIDEST_COLUMN = 280
_ROWS_MEASURED = 30
_FORMULA = re.compile(r"[=@]|[+-].*[A-DF-Za-df-z(]")


class DataTable(QWidget):
    """Rows are always given and reported as positions in the frame, whatever the sorting and search."""

    row_chosen = Signal(int)
    selection_changed = Signal()

    def __init__(self, name: str, *, searchable: bool = True, multiple: bool = False) -> None:
        super().__init__()
        self.model = FrameModel(self)
        self.view = _view(name, self.model, multiple)
        self.search = search_box(name)
        self.toolbar = row(self.search)
        self.setLayout(column(self.toolbar, self.view, spacing=6))
        self.search.setVisible(searchable)
        self._selected: list[int] = []
        self._silent = False
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(lambda: self.view.selectRow(0))
        self.view.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.view.selectionModel().selectionChanged.connect(self._report)
        copy = QAction("Copy", self.view)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(lambda: self._copy(self._visible_selection() or range(len(self.model.rows))))
        copy_all = QAction("Copy whole table", self.view)
        copy_all.triggered.connect(lambda: self._copy(range(len(self.model.rows))))
        self.view.addActions([copy, copy_all])

    @property
    def frame(self) -> pd.DataFrame:
        return self.model.frame

    def set_frame(
        self,
        frame: pd.DataFrame,
        *,
        titles: Mapping[str, str] | None = None,
        tips: Mapping[str, str] | None = None,
        formats: Formats | None = None,
    ) -> None:
        """Show `frame` without its index. The sorting and the search stay, and the selection goes."""
        self._selected = []
        self.model.set_frame(frame, titles or {}, tips or {}, formats or {})
        header = self.view.horizontalHeader()
        with QSignalBlocker(header):
            header.setSortIndicator(self.model.sorted_column, header.sortIndicatorOrder())
        self._fit_columns()

    def selected_rows(self) -> list[int]:
        """These include selected rows that the search hides."""
        return list(self._selected)

    def select_rows(self, rows: Iterable[int]) -> None:
        """Select these rows and show the first, with no signal."""
        self._selected = [int(each) for each in rows]
        visible = np.flatnonzero(np.isin(self.model.rows, self._selected))
        selection = QItemSelection()
        for run in np.split(visible, np.flatnonzero(np.diff(visible) > 1) + 1) if len(visible) else ():
            last = self.model.index(int(run[-1]), self.model.columnCount() - 1)
            selection.select(self.model.index(int(run[0]), 0), last)
        flag = QItemSelectionModel.SelectionFlag
        self._silent = True
        self.view.selectionModel().select(selection, flag.ClearAndSelect)
        if len(visible) and self.view.currentIndex().row() not in visible:
            first = self.model.index(int(visible[0]), max(self.view.columnAt(0), 0))
            self.view.selectionModel().setCurrentIndex(first, flag.NoUpdate)
            self.view.scrollTo(first)
        self._silent = False

    def _visible_selection(self) -> list[int]:
        spans = self.view.selectionModel().selection().toList()
        return sorted({each for span in spans for each in range(span.top(), span.bottom() + 1)})

    def _report(self) -> None:
        if self._silent:
            return
        visible = self._visible_selection()
        self._selected = self.model.rows[visible].tolist()
        current = self.view.currentIndex().row()
        chosen = int(self.model.rows[current if current in visible else visible[0]]) if visible else None
        self.selection_changed.emit()
        if chosen is not None:
            self.row_chosen.emit(chosen)

    def _sort(self, section: int, order: Qt.SortOrder) -> None:
        self.model.sort_by(section, descending=order == Qt.SortOrder.DescendingOrder)
        self.select_rows(self._selected)
        self.view.scrollToTop()

    def _search(self, query: str) -> None:
        self.model.search(query)
        self.select_rows(self._selected)

    def _fit_columns(self) -> None:
        """Qt's own fitting asks the model for seven roles of each cell, which takes too long in Python."""
        bold = self.view.font()
        bold.setBold(True)
        cells, titles = self.view.fontMetrics(), QFontMetrics(bold)
        rows = range(min(_ROWS_MEASURED, len(self.model.rows)))
        for section, title in enumerate(self.model.titles):
            texts = {self.model.text(each, section)[:80] for each in rows}
            width = max(
                max(map(cells.horizontalAdvance, texts), default=0) + 18, titles.horizontalAdvance(title) + 22
            )
            self.view.setColumnWidth(section, min(width, _WIDEST_COLUMN))

    def _copy(self, rows: Iterable[int]) -> None:
        text = io.StringIO()
        writer = csv.writer(text, "excel-tab", lineterminator="\n")
        sections = [each for each in range(len(self.model.titles)) if not self.view.isColumnHidden(each)]
        writer.writerow(_no_formula(self.model.titles[section]) for section in sections)
        writer.writerows(
            [_no_formula(self.model.text(each, section)) for section in sections] for each in rows
        )
        QGuiApplication.clipboard().setText(text.getvalue())


def _no_formula(text: str) -> str:
    """A spreadsheet would evaluate a pasted "=1+1"."""
    return f"'{text}" if _FORMULA.match(text) else text


def _view(name: str, model: FrameModel, multiple: bool) -> QTableView:
    view = QTableView(showGrid=False, wordWrap=False)
    view.setAlternatingRowColors(True)
    view.setTabKeyNavigation(False)
    view.setAccessibleName(name)
    view.setModel(model)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    mode = QTableView.SelectionMode
    view.setSelectionMode(mode.ExtendedSelection if multiple else mode.SingleSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 10)
    header = view.horizontalHeader()
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    header.setSortIndicatorShown(True)
    header.setSortIndicatorClearable(True)
    header.sectionPressed.disconnect()  # it would select the column, cell by cell
    return view
