"""A DataFrame as a Qt table model. Sorting and searching only reorder an array of row positions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from prognet.arrays import IntArray
from prognet_app.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
Formats = Mapping[str, Callable[[Any], str]]

_ROOT = QModelIndex()
_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value
_LONG_TEXT = 24


class FrameModel(QAbstractTableModel):
    """`rows` holds the frame's positions of the visible rows, in their order."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sorting: tuple[object, bool] | None = None
        self._query = ""
        self.set_frame(pd.DataFrame(), {}, {}, {})

    def set_frame(
        self, frame: pd.DataFrame, titles: Mapping[str, str], tips: Mapping[str, str], formats: Formats
    ) -> None:
        self.beginResetModel()
        self.frame = frame
        self.titles = [titles.get(name, str(name)) for name in frame.columns]
        self._tips = [tooltip(tips.get(name, "")) for name in frame.columns]
        self._formats = [formats.get(name, _plain) for name in frame.columns]
        self._columns = [values.to_numpy() for _, values in frame.items()]
        self._numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
        self._lowered: dict[int, pa.Array] = {}
        self._order = self._sorted()
        self.rows = self._matching()
        self.endResetModel()

    @property
    def sorted_column(self) -> int:
        names = list(self.frame.columns)
        return names.index(self._sorting[0]) if self._sorting and self._sorting[0] in names else -1

    def sort_by(self, column: int, *, descending: bool) -> None:
        """Column -1 restores the frame's own order. Missing values come last either way."""
        self.beginResetModel()
        self._sorting = (self.frame.columns[column], descending) if column >= 0 else None
        self._order = self._sorted()
        self.rows = self._matching()
        self.endResetModel()

    def search(self, query: str) -> None:
        self.beginResetModel()
        self._query = query.strip().lower()
        self.rows = self._matching()
        self.endResetModel()

    def text(self, row: int, column: int) -> str:
        value = self._columns[column][self.rows[row]]
        return "" if pd.isna(value) is True else self._formats[column](value)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._columns)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        if role == _ALIGNMENT:
            return _RIGHT if self._numeric[index.column()] else _LEFT
        if role == _TOOLTIP:
            text = self.text(index.row(), index.column())
            return tooltip(text[:2000]) if len(text) > _LONG_TEXT else self._tips[index.column()]
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.titles):
            return None
        alignment = _RIGHT if self._numeric[section] else _LEFT
        return {_DISPLAY: self.titles[section], _TOOLTIP: self._tips[section], _ALIGNMENT: alignment}.get(
            role
        )

    def _words(self, column: int) -> pa.Array:
        if column not in self._lowered:
            values = self._columns[column]
            if pd.api.types.infer_dtype(values) != "string":
                values = np.array([None if pd.isna(each) is True else _plain(each) for each in values])
            self._lowered[column] = pc.utf8_lower(pa.array(values, pa.large_string(), from_pandas=True))
        return self._lowered[column]

    def _sorted(self) -> IntArray:
        column = self.sorted_column
        if self._sorting is None or column < 0:
            return np.arange(len(self.frame))
        keys = (
            pa.array(self._columns[column], from_pandas=True)
            if self._numeric[column]
            else self._words(column)
        )
        order = pc.array_sort_indices(keys, order="descending" if self._sorting[1] else "ascending")
        return order.to_numpy().astype(np.int64)

    def _matching(self) -> IntArray:
        if not self._query:
            return self._order
        found = np.zeros(len(self.frame), dtype=bool)
        for column in (column for column, numeric in enumerate(self._numeric) if not numeric):
            matches = pc.match_substring(self._words(column), self._query).fill_null(False)
            found |= matches.to_numpy(zero_copy_only=False)
        return self._order[found[self._order]]


def _plain(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.3g}"
    return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
