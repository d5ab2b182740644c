"""The Data page: a card for each file of a cohort."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from prognet_app.context import Context
from prognet_app.inputs.drop_zone import drop_zone
from prognet_app.inputs.editing_page import EditingPage
from prognet_app.inputs.file_card import FileCardView, Notes
from prognet_app.inputs.file_dialogs import pick_files, pick_folder
from prognet_app.inputs.importer import Importer
from prognet_app.inputs.loader import missing_files
from prognet_app.theme import set_icon
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import Card, column, scrolling
from prognet_app.widgets.text import ElidedLabel, counted, icon_label, label

_ROLES = {"Training: learn from it": "training", "Validation: check the result in it": "validation"}


class DataPage(EditingPage):
    def __init__(self, context: Context, title: str = "Data") -> None:
        super().__init__(context, title, "Check what Prognet made of each file.")
        self.importer = context.shared(Importer)
        self.views: dict[Path, FileCardView] = {}
        self._add_files = button("Add files…", self._choose_files, icon="mdi6.file-plus-outline")
        self._add_cohort = button(
            "Add a cohort",
            self.importer.begin_cohort,
            icon="mdi6.account-multiple-plus-outline",
            tip="Other patients, to check the result in or to learn from as well.",
        )
        self.next_button = button("Continue", partial(context.go, "cohort"), role="primary")
        for widget in (self._add_files, self._add_cohort, self.next_button):
            self.actions_row.addWidget(widget)
        self._zone = drop_zone("Drop your files here", self._choose_files, self._choose_folder)
        self._cards = column(spacing=12)
        self._summary = self._summary_card()
        self._list = scrolling(column(self.question_area, self._summary, self._cards, None, spacing=12))
        self.body.addWidget(self.tabs)
        self.body.addWidget(self._zone, 1)
        self.body.addWidget(self._list, 1)
        self.importer.changed.connect(self.request_refresh)
        self.importer.arrived.connect(self.turn_to)
        self.editor.changed.connect(self._scroll_to_question)
        self.position = next(iter(self.importer.unsettled), 0)

    @property
    def ready(self) -> bool:
        """Whether what is shown has loaded, with nothing left open."""
        return bool(self.state.cohorts) and not (self.editor.pending or any(self.importer.unsettled.values()))

    def accept_files(self, paths: Sequence[Path]) -> bool:
        if paths:
            self.importer.add_files(paths, self.position)
        return True

    def tab_titles(self) -> list[str]:
        titles = super().tab_titles()
        return titles + ["New cohort"] * (len(titles) in self.importer.unsettled)

    def refresh(self) -> None:
        super().refresh()
        importer = self.importer
        cards = importer.cards(self.position)
        importer.inspect_unseen(self.position)
        self._zone.setVisible(not cards)
        self._zone.title.setText("Looking at the files…" if importer.busy else "Drop your files here")
        self._list.setVisible(bool(cards))
        self._add_files.setVisible(bool(cards))
        self._add_cohort.setVisible(self.ready and not importer.unsettled and not importer.joining)
        self.next_button.setEnabled(self.ready)
        self._show_messages()
        self._show_summary()
        self._show_cards()

    def _choose_files(self) -> None:
        self.accept_files(pick_files(self))

    def _choose_folder(self) -> None:
        self.accept_files(pick_folder(self))

    def _scroll_to_question(self) -> None:
        if self.editor.question:
            self._list.verticalScrollBar().setValue(0)

    def _summary_card(self) -> Card:
        card = Card()
        self._mark, self.status = icon_label("mdi6.check-circle", size=22), ElidedLabel(role="heading")
        self._name = QLineEdit(maxLength=80)
        self._name.setMaximumWidth(190)
        self._name.setAccessibleName("Cohort name")
        self._name.editingFinished.connect(self._rename)
        self._role = Choice("Cohort role", _ROLES, self._set_role)
        self._name_label = label("Name", "muted")
        remove = button("", self._remove, role="quiet", icon="mdi6.delete-outline", tip="Remove this cohort")
        card.header.insertWidget(0, self._mark)
        card.header.insertWidget(1, self.status)
        again = button(
            "", self.editor.read_again, role="quiet", icon="mdi6.refresh", tip="Read the files again"
        )
        for widget in (self._name_label, self._name, self._role, again, remove):
            card.header.addWidget(widget)
        self._notes = Notes()
        card.body.addWidget(self._notes)
        return card

    def _show_messages(self) -> None:
        importer = self.importer
        self.messages.remove("refused")
        self.messages.remove("lacking")
        if importer.refusal:
            self.messages.post("refused", importer.refusal, closable=True)
        if self.position in importer.unsettled and (importer.lacking or not importer.cards(self.position)):
            undo = ("Leave it", importer.give_up) if self.state.cohorts else None
            text = importer.lacking or "Add the new cohort's survival table and omics files."
            self.messages.post("lacking", text, "warning" if importer.lacking else "info", action=undo)

    def _show_summary(self) -> None:
        settings, cohort, files = self.settings, self.cohort, self.files
        settled = self.position not in self.importer.unsettled and not self.editor.pending
        if self.importer.busy:
            text, icon, colour = "Reading the files…", "mdi6.progress-clock", "accent"
        elif cohort and settled:
            text = f"{counted(len(cohort.patients), 'patient')}, {counted(cohort.outcome.events, 'event')}"
            icon, colour = "mdi6.check-circle", "good"
        else:
            text, icon, colour = "Not ready yet", "mdi6.alert-circle-outline", "warning"
        self.status.setText(text)
        set_icon(self._mark, icon, colour, size=22)
        for widget in (self._name_label, self._name):
            widget.setVisible(settings is not None)
        self._role.setVisible(settings is not None and not self.importer.joining)
        notes: list[str] = []
        if settings:
            if not self._name.isModified():
                self._name.setText(settings.name)
                self._name.setCursorPosition(0)
            self._role.set_value(settings.role)
            on_cards = (
                {str(note) for path in settings.paths for note in files.notes_on(path)} if files else ()
            )
            notes = [note for note in cohort.notes if note not in on_cards] if cohort and settled else []
        self._notes.show_notes(notes)

    def _show_cards(self) -> None:
        cards = self.importer.cards(self.position)
        settings = None if self.position in self.importer.unsettled else self.settings
        files = self.files if settings else None
        locked = bool(
            settings and not files and self.cohort and not self.editor.pending and missing_files(settings)
        )
        for path in self.views.keys() - {card.path for card in cards}:
            view = self.views.pop(path)
            self._cards.removeWidget(view)
            view.hide()
            view.deleteLater()
        built = len(self.views)
        for place, card in enumerate(cards):
            if card.path not in self.views:
                if len(self.views) > built:  # one new card a turn, as a folder's worth would stall the window
                    self.request_refresh()
                    return
                self.views[card.path] = FileCardView(card.path, self.edit, partial(self._change, card.path))
            if self._cards.indexOf(self.views[card.path]) != place:
                self._cards.insertWidget(place, self.views[card.path])
            self.views[card.path].show_card(card, settings, files, self.importer.known_layers, locked=locked)

    def _change(self, path: Path, **changes: object) -> None:
        self.importer.change_card(self.position, path, **changes)

    def _rename(self) -> None:
        name, settings = self._name.text().strip(), self.settings
        self._name.setModified(False)
        self.messages.remove("invalid")
        if settings and name and name != settings.name:
            if name in [cohort.name for cohort in (self.importer.joining or self.editor.draft).cohorts]:
                self.messages.post("invalid", f'Another cohort is named "{name}".', closable=True)
            else:
                self.edit(name=name)
        self.request_refresh()

    def _set_role(self, role: str) -> None:
        self.messages.remove("invalid")
        if self.editor.draft.with_cohort(self.position, role=role).has_training:
            self.edit(role=role)
        else:
            text = "A study needs a training cohort. Make another cohort the training one first."
            self.messages.post("invalid", text, closable=True)
            self.request_refresh()

    def _remove(self) -> None:
        question = "Remove this cohort from the study? Its files and the earlier runs stay as they are."
        if self.cohort is None or dialogs.ask(self, "Remove this cohort", question, ["Remove"]):
            self.importer.remove_cohort(self.position)
