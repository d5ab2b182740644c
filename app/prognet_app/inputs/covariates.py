"""The clinical variables that genes are adjusted for and compared with."""

from collections.abc import Collection, Sequence
from functools import partial

import pandas as pd
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from prognet.cohort.covariates.suitability import MAX_CATEGORIES, main_stages, usual_covariates
from prognet.cohort.levels import is_numeric, level_counts, level_key, name_words
from prognet.cohort.model import Cohort
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.editor import StudyEditor
from prognet_app.widgets.controls import Choice, button, tick_box
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.layout import Card, clear, column, row, scrolling
from prognet_app.widgets.text import ElidedLabel, counted, label

Merges = dict[str, tuple[str, ...]]


def proposed_covariates(cohorts: Sequence[Cohort]) -> tuple[str, ...]:
    """The usual ones, where every training cohort has them."""
    first, *others = (usual_covariates(each.clinical) for each in cohorts if each.role == "training")
    return tuple(name for name in first if all(name_words(name) in map(name_words, each) for each in others))


def with_covariates(draft: Draft, cohorts: Sequence[Cohort], names: Sequence[str]) -> Draft:
    """A newly chosen stage has its substages merged, as each would otherwise get a term of its own."""
    tables = {cohort.name: cohort.clinical for cohort in cohorts}
    for name in (name for name in names if name not in draft.analysis.covariates):
        for position, settings in enumerate(draft.cohorts):
            table = tables.get(settings.name, pd.DataFrame())
            untouched = name in table and name not in settings.merge and name not in settings.keep
            if untouched and "stage" in name_words(name) and (stages := main_stages(table[name])):
                draft = draft.with_cohort(position, merge=draft.cohorts[position].merge | {name: stages})
    return draft.with_analysis(covariates=tuple(names))


class CovariateCard(Card):
    def __init__(self, editor: StudyEditor) -> None:
        super().__init__("Clinical variables")
        self._editor = editor
        self._cohorts: Sequence[Cohort] = ()
        self._shown: object = None
        self.adder = Choice("Add a clinical variable", on_change=lambda name: self._use(name, True)).narrow(
            13
        )
        self.header.addWidget(self.adder)
        why = "Tick those that you rely on, to learn whether the genes add to them."
        self._rows = column(spacing=4)
        self.body.addWidget(label(why, "muted", wrap=True))
        self.body.addLayout(self._rows)

    def show_table(
        self, table: pd.DataFrame, hidden: Collection[str], position: int, cohorts: Sequence[Cohort]
    ) -> None:
        """`table` has the columns before any merging."""
        self._cohorts, draft = cohorts, self._editor.draft
        chosen, merged = draft.analysis.covariates, draft.cohorts[position].merge
        shown = (id(table), position, chosen, merged)
        if shown == self._shown:
            return
        self._shown = shown
        listed = list(dict.fromkeys([*usual_covariates(table), *chosen]))
        others = [
            name for name in table.columns if name not in (*listed, *hidden) and _can_adjust(table[name])
        ]
        self.adder.set_options({"Add another…": None} | {name: name for name in others})
        clear(self._rows)
        for name in listed:
            line = row(tick_box(name, name in chosen, partial(self._use, name)))
            line.addWidget(ElidedLabel(_described(table.get(name), merged.get(name)), "muted"), 1)
            if name in table and not is_numeric(table[name]) and table[name].nunique() > 2:
                line.addWidget(button("Merge…", partial(self._merge, position, table[name]), role="quiet"))
            self._rows.addLayout(line)

    def _use(self, name: str, used: bool) -> None:
        draft = self._editor.draft
        names = [each for each in draft.analysis.covariates if each != name] + [name] * used
        self._editor.propose(with_covariates(draft, self._cohorts, names))

    def _merge(self, position: int, values: pd.Series) -> None:
        name, settings = str(values.name), self._editor.draft.cohorts[position]
        merges = _ask_merges(self, name, level_counts(values), settings.merge.get(name, {}))
        if merges is not None:
            kept = {key: each for key, each in (settings.merge | {name: merges}).items() if each}
            filters = {key: levels for key, levels in settings.keep.items() if key != name}
            self._editor.edit_cohort(position, merge=kept, keep=filters)


def _can_adjust(values: pd.Series) -> bool:
    return values.nunique() > 1 and (is_numeric(values) or values.nunique() <= MAX_CATEGORIES)


def _described(values: pd.Series | None, merges: Merges | None) -> str:
    if values is None:
        return "not a column of this cohort"
    if is_numeric(values):
        kind = f"{values.min():.3g} to {values.max():.3g}"
    else:
        kind = f"merged into {', '.join(merges)}" if merges else ", ".join(level_counts(values))
    missing = int(values.isna().sum())
    return f"missing for {counted(missing, 'patient')}; {kind}" if missing else kind


def _ask_merges(parent: QWidget, name: str, counts: dict[str, int], merges: Merges) -> Merges | None:
    into = {level_key(old): new for new, olds in merges.items() for old in olds}
    boxes = {level: QLineEdit(into.get(level_key(level), level)) for level in counts}
    form = QFormLayout()
    for level, box in boxes.items():
        box.setAccessibleName(level)
        form.addRow(label(f"{level[:40]} · {counts[level]:,}"), box)
    dialog = Dialog(parent, "Merge categories")
    layout = column(
        label(f'Categories of "{name}" that you give the same name become one.', wrap=True),
        scrolling(form),
        row(None, button("Cancel", dialog.reject), button("Merge", dialog.accept, role="primary")),
    )
    dialog.fill(layout, 460, min(560, 140 + 36 * len(boxes)))
    groups: Merges = {}

    def gather() -> None:
        for level, box in boxes.items():
            new = box.text().strip() or level
            groups[new] = (*groups.get(new, ()), level)

    dialog.accepted.connect(gather)
    return {new: olds for new, olds in groups.items() if olds != (new,)} if dialog.exec() else None
