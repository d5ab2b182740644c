"""One file: its role, its first rows, the choices to confirm, and what was matched or repaired."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from prognet.cohort.files import CohortFiles
from prognet.cohort.guessing.cards import FileCard
from prognet.cohort.model import Note
from prognet.cohort.omics.scales import kind_by_name
from prognet.readers.input_file import Role
from prognet.settings.cohort import CohortSettings
from prognet_app.inputs.card_choices import LayerMapping, OutcomeMapping
from prognet_app.inputs.card_settings import CLINICAL, LAYER
from prognet_app.theme import set_icon
from prognet_app.widgets.controls import Choice, button, tick_box
from prognet_app.widgets.layout import Card, clear, column, holder, row
from prognet_app.widgets.table import DataTable
from prognet_app.widgets.text import ElidedLabel, icon_label, label, tooltip

_ROLES: dict[Role, tuple[str, str]] = {
    "clinical": ("Survival or clinical table", "mdi6.clipboard-text-outline"),
    "layer": ("Omics data", "mdi6.dna"),
    "clinical and layer": ("Survival and omics in one", "mdi6.table-large"),
    "probes": ("Probe-to-gene table", "mdi6.swap-horizontal"),
    "network": ("Network", "mdi6.graph-outline"),
    "gene sets": ("Pathways", "mdi6.format-list-group"),
    "unused": ("Do not use", "mdi6.file-cancel-outline"),
}
_PURPOSES: dict[Role, str] = {
    "network": "Subnetworks will be looked for in this network. The Analysis page can add built-in ones.",
    "gene sets": "These pathways will be ranked. The Analysis page can add built-in ones.",
}
_NOTES_SHOWN = 3
_PREVIEW_ROWS = 4


class Notes(QWidget):
    """The first few notes, and the rest on request."""

    def __init__(self, at_first: int = _NOTES_SHOWN) -> None:
        super().__init__()
        self._notes: Sequence[str] = ()
        self._limit = at_first
        self._lines = column(spacing=3)
        self.setLayout(self._lines)

    def show_notes(self, notes: Sequence[str]) -> None:
        if notes != self._notes:
            self._notes = notes
            self._lay_out()
        self.setVisible(bool(notes))

    def _lay_out(self) -> None:
        clear(self._lines)
        shown = self._notes if len(self._notes) <= self._limit + 1 else self._notes[: self._limit]
        for note in shown:
            words = label(note, "muted", wrap=True)
            words.setMinimumWidth(80)
            self._lines.addLayout(
                row(column(icon_label("mdi6.circle-small", size=16), None), words, spacing=2)
            )
        if more := len(self._notes) - len(shown):
            self._lines.addLayout(row(button(f"{more} more notes", self._show_all, role="quiet"), None))

    def _show_all(self) -> None:
        self._limit = len(self._notes)
        self._lay_out()


class FileCardView(Card):
    """`edit` changes the cohort's settings, and `change` this card's role or layer."""

    def __init__(self, path: Path, edit: Callable[..., object], change: Callable[..., object]) -> None:
        super().__init__()
        self.setAccessibleName(path.name)
        self._icon = icon_label("mdi6.file-outline", size=22)
        name = ElidedLabel(path.name, "heading")
        name.setToolTip(tooltip(str(path)))
        self._description = ElidedLabel(role="muted")
        roles = {title: role for role, (title, _) in _ROLES.items()}
        self.role = Choice(f"Use {path.name} as", roles, lambda role: change(role=role))
        for position, widget in enumerate((self._icon, name, self._description)):
            self.header.insertWidget(position, widget)
        self.header.addWidget(self.role)
        self.outcome = OutcomeMapping(edit)
        self.layer = LayerMapping(edit, lambda layer: change(layer=layer))
        self._promoters = tick_box("Promoter probes only", False, lambda only: edit(promoters_only=only))
        self.notes = Notes()
        self._preview: DataTable | None = None
        self._previewed: pd.DataFrame | None = None
        self._left = holder(column(self.outcome, self.layer, self._promoters, self.notes, None))
        self._right = column()
        self._sides = row(self._left, self._right, spacing=20)
        self._sides.setStretch(0, 5)
        self.body.addLayout(self._sides)

    def show_card(
        self,
        card: FileCard,
        settings: CohortSettings | None,
        files: CohortFiles | None,
        known_layers: Sequence[str],
        *,
        locked: bool,
    ) -> None:
        """`settings` is None while the cards make no cohort. A `locked` card's files are not to be had."""
        set_icon(self._icon, _ROLES[card.role][1], "faint" if card.role == "unused" else "accent", size=22)
        self._description.setText("Kept in the project" if locked and card.problem else card.description)
        self.role.set_value(card.role)
        leads = settings is not None and card.role in CLINICAL and card.path == settings.clinical[0]
        self.outcome.setVisible(leads and not locked)
        if settings and leads:
            self.outcome.show_settings(card, settings, files)
        self.layer.setVisible(card.role in LAYER and not locked)
        if card.role in LAYER:
            self.layer.show_settings(card, settings, files, known_layers)
        self._promoters.setVisible(
            card.role == "probes" and settings is not None and kind_by_name(card.layer) == "methylation"
        )
        self._promoters.setChecked(bool(settings and settings.promoters_only))
        for control in (self.role, self._promoters):
            control.setEnabled(not locked)
        notes = _notes(card, files, locked)
        self.notes.show_notes(notes)
        self._left.setVisible(bool(notes) or not (locked or card.role == "unused"))
        self._show_preview(card.preview if card.role != "unused" else None)

    def _show_preview(self, rows: pd.DataFrame | None) -> None:
        wanted = rows is not None and not rows.empty
        if rows is not None and wanted and rows is not self._previewed:
            if self._preview is None:
                self._preview = DataTable(f"First rows of {self.accessibleName()}", searchable=False)
                line = self._preview.view.verticalHeader().defaultSectionSize()
                self._preview.setFixedHeight(line * (_PREVIEW_ROWS + 1) + 18)
                self._preview.view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
                self._right.addWidget(self._preview)
                self._right.addStretch(1)
            self._previewed = rows
            self._preview.set_frame(rows.head(_PREVIEW_ROWS))
        if self._preview:
            self._preview.setVisible(wanted)
        self._sides.setStretch(1, 4 * wanted)


def _notes(card: FileCard, files: CohortFiles | None, locked: bool) -> list[str]:
    notes = [] if locked or not card.problem else [card.problem]
    if card.role in _PURPOSES:
        notes.append(_PURPOSES[card.role])
    if card.role == "probes":
        notes.append(f"Names the genes of the probes in the layer {card.layer}.")
    return notes + [_without_file(note) for note in (files.notes_on(card.path) if files else ())]


def _without_file(note: Note) -> str:
    """A card has no need to repeat which file it is about."""
    text = f'Column "{note.column}": {note.text}' if note.column else note.text
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
