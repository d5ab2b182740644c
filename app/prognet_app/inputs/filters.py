"""Which patients to analyse: a row for each clinical column, where one click keeps a category."""

import math
import re
from collections.abc import Callable, Collection
from functools import partial
from itertools import islice

import pandas as pd
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QMenu

from prognet.cohort.covariates.suitability import MAX_CATEGORIES, repeats_outcome
from prognet.cohort.levels import is_numeric, level_counts, level_key, name_words
from prognet.cohort.model import Cohort
from prognet.settings.cohort import CohortSettings
from prognet_app.widgets.controls import button, search_box
from prognet_app.widgets.layout import Card, clear, column, row
from prognet_app.widgets.numbers import NumberBox
from prognet_app.widgets.text import ElidedLabel, label, literal, tooltip

_ROWS_SHOWN = 12
_MOST_NUMBERS_AS_CATEGORIES = 8
_MOST_CHIPS = 4
_CHIP_CHARACTERS = 40
_NAME_WIDTH = 124
_USUAL_FILTERS = re.compile(
    r"\b(age|sex|gender|stage|grade|subtype|pam50|histolog\w*|er|pr|her2|tnbc|receptor status|mutation)\b"
)


class FilterCard(Card):
    def __init__(self, edit: Callable[..., object]) -> None:
        super().__init__("Patients to include", "Click a category to keep only its patients. Filters add up.")
        self._edit = edit
        self._table, self._offered = pd.DataFrame(), list[str]()
        self._cohort: Cohort | None = None
        self._keep: dict[str, tuple[str, ...]] = {}
        self._between: dict[str, tuple[float, float]] = {}
        self._toggles: dict[tuple[str, str], QAbstractButton | QAction] = {}
        self._menus: dict[str, QAbstractButton] = {}
        self._ranges: dict[str, tuple[NumberBox, NumberBox]] = {}
        self.search = search_box("the clinical columns", "Find a column")
        self.search.setMaximumWidth(150)
        self.search.textChanged.connect(self._lay_out)
        self._clear = button("Include all", lambda: edit(keep={}, between={}), role="quiet")
        self.header.addWidget(self._clear)
        self.header.addWidget(self.search)
        self._rows = column(spacing=5)
        self.body.addLayout(self._rows)

    def show_table(
        self, table: pd.DataFrame, hidden: Collection[str], settings: CohortSettings, cohort: Cohort | None
    ) -> None:
        self._keep, self._between, self._cohort = settings.keep, settings.between, cohort
        if table is not self._table:
            self._table = table
            self._offered = [name for name in table.columns if name not in hidden]
            if len(self._offered) > _ROWS_SHOWN:
                self._offered.sort(key=lambda name: _interest(table[name]), reverse=True)
            self._lay_out()
        self._show_choices()

    def _lay_out(self) -> None:
        clear(self._rows)
        self._toggles, self._menus, self._ranges = {}, {}, {}
        found = [name for name in self._offered if self.search.text().casefold() in name.casefold()]
        in_use = [name for name in (*self._keep, *self._between) if name in self._table]
        usable = list(islice(filter(self._is_usable, found), _ROWS_SHOWN + 1))
        shown = list(dict.fromkeys([*usable[:_ROWS_SHOWN], *in_use]))
        beside = all(self.fontMetrics().horizontalAdvance(name) <= _NAME_WIDTH for name in shown)
        self._rows.setSpacing(5 if beside else 10)
        for name in shown:
            title = ElidedLabel(name)
            ranged = name in self._between or (name not in self._keep and _is_measure(self._table[name]))
            choices = row(self._range(name) if ranged else self._categories(name, beside), None)
            if beside:
                title.setFixedWidth(_NAME_WIDTH)
            self._rows.addLayout(row(title, choices) if beside else column(title, choices, spacing=2))
        if len(usable) > _ROWS_SHOWN:
            self._rows.addWidget(label("For the other columns, type part of a name above.", "muted"))
        elif not shown:
            self._rows.addWidget(label("There is no such column to filter on.", "muted"))
        self._show_choices()

    def _is_usable(self, name: str) -> bool:
        values, cohort = self._table[name], self._cohort
        if not (_is_measure(values) or 1 < values.nunique() <= MAX_CATEGORIES):
            return False
        return not (
            cohort and name in cohort.clinical and repeats_outcome(cohort.clinical[name], cohort.outcome)
        )

    def _categories(self, name: str, beside: bool) -> QHBoxLayout:
        counts = level_counts(self._table[name])
        texts = {level: f"{level} · {count:,}" for level, count in counts.items()}
        line = row(spacing=4)
        if len(texts) <= _MOST_CHIPS and sum(map(len, texts.values())) <= _CHIP_CHARACTERS + 18 * (
            not beside
        ):
            for level, text in texts.items():
                chip = button(text, partial(self._toggle, name, level), role="chip")
                chip.setAccessibleName(f"{name}: {level}")
                chip.setCheckable(True)
                self._toggles[name, level] = chip
                line.addWidget(chip)
            return line
        opener = self._menus[name] = button("", role="chip", tip=f"Categories of {name}")
        menu = QMenu(opener)
        for level, text in texts.items():
            action = self._toggles[name, level] = QAction(literal(text), menu, checkable=True)
            action.triggered.connect(partial(self._toggle, name, level))
            menu.addAction(action)
        opener.setMenu(menu)
        line.addWidget(opener)
        return line

    def _range(self, name: str) -> QHBoxLayout:
        values = self._table[name].dropna()
        ends = [values.min(), values.max(), *self._between.get(name, ())]
        lowest, highest = math.floor(min(ends)), math.ceil(max(ends))
        decimals = 0 if all(number % 1 == 0 for number in (*values, *ends)) else 3

        def changed(_: object) -> None:
            low, high = sorted(box.value() for box in self._ranges[name])
            others = {key: ends for key, ends in self._between.items() if key != name}
            self._edit(between=others if (low, high) == (lowest, highest) else others | {name: (low, high)})

        low, high = self._ranges[name] = (
            NumberBox(f"{name}: from", changed, lowest=lowest, highest=highest, decimals=decimals),
            NumberBox(f"{name}: to", changed, lowest=lowest, highest=highest, decimals=decimals),
        )
        for box in (low, high):
            box.setFixedWidth(96)
        return row(low, label("to", "muted"), high)

    def _is_kept(self, name: str, level: str) -> bool:
        return level_key(level) in map(level_key, self._keep.get(name, ()))

    def _toggle(self, name: str, level: str, _checked: bool = False) -> None:
        levels = [each for each in self._keep.get(name, ()) if level_key(each) != level_key(level)]
        levels += [] if self._is_kept(name, level) else [level]
        self._keep = {key: kept for key, kept in (self._keep | {name: tuple(levels)}).items() if kept}
        self._edit(keep=self._keep)

    def _show_choices(self) -> None:
        self._clear.setVisible(bool(self._keep or self._between))
        for (name, level), toggle in self._toggles.items():
            toggle.setChecked(self._is_kept(name, level))
        for name, opener in self._menus.items():
            kept = ", ".join(self._keep.get(name, ())) or "All"
            opener.setText(literal(kept if len(kept) <= 36 else f"{kept[:35]}…") + "    ")
            opener.setToolTip(tooltip(kept))
            opener.setCheckable(name in self._keep)
            opener.setChecked(name in self._keep)
        for name, (low, high) in self._ranges.items():
            ends = self._between.get(name, (low.minimum(), high.maximum()))
            low.show_number(ends[0])
            high.show_number(ends[1])


def _is_measure(values: pd.Series) -> bool:
    return is_numeric(values) and values.nunique() > _MOST_NUMBERS_AS_CATEGORIES


def _interest(values: pd.Series) -> tuple[bool, bool]:
    """Of very many columns, those that most patients have come first, and of these the usual ones."""
    return bool(values.notna().mean() > 0.7), bool(_USUAL_FILTERS.search(name_words(values.name)))
