"""Dropped files on their way into a study: their cards, and which cohort they belong to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import QObject, Signal

from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.documents import Documents
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.editor import StudyEditor
from prognet_app.jobs import IMPORTING
from prognet_app.widgets import dialogs

if TYPE_CHECKING:
    from prognet.cohort.guessing.cards import FileCard

_CHECK_IN_THEM, _NEW_STUDY = "Add as a validation cohort", "Start a new study"


class Importer(QObject):
    """Cards that make no cohort yet wait in `unsettled`, by position, and `lacking` says what they need.

    `refusal` says why the last drop was of no use. With `joining`, the cohort will validate that other study.
    """

    changed = Signal()
    arrived = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.unsettled: dict[int, tuple[FileCard, ...]] = {}
        self.lacking = self.refusal = ""
        self.joining: Draft | None = None
        self._context, self._jobs, self._editor = context, context.jobs, context.shared(StudyEditor)
        self._inspected: dict[Path, FileCard] = {}
        self._attached: dict[int, tuple[Path, ...]] = {}
        self._waiting: list[Path] = []
        self._inspecting, self._arranging = f"inspecting {id(self)}", f"arranging {id(self)}"
        context.state.opened.connect(self._forget)

    @property
    def busy(self) -> bool:
        return (
            self._jobs.running(self._inspecting) or self._jobs.running(self._arranging) or self._editor.busy
        )

    @property
    def known_layers(self) -> list[str]:
        cohorts = (self.joining or self._editor.draft).cohorts
        return list(
            dict.fromkeys(name for each in cohorts if each.role == "training" for name in each.layers)
        )

    def cards(self, position: int) -> tuple[FileCard, ...]:
        from prognet_app.inputs.card_settings import cards_in

        draft = self._editor.draft
        if position in self.unsettled or position >= len(draft.cohorts):
            return self.unsettled.get(position, ())
        return cards_in(draft, position, self._attached.get(position, ()), self._inspected)

    def add_files(self, paths: Sequence[Path], position: int = 0) -> None:
        """The files join the cohort at `position`, unless they are a whole cohort themselves."""
        waiting = self._waiting = [*self._waiting, *(path.absolute() for path in paths)]
        self.refusal = ""

        def work(progress: Progress) -> tuple[FileCard, ...]:
            with IMPORTING:
                import prognet_app.inputs.card_settings  # noqa: F401  (the GUI thread needs it next)
                from prognet.cohort.guessing.proposing import inspect_files
            return inspect_files(waiting, progress=progress)

        self._jobs.start(
            self._inspecting,
            work,
            done=lambda cards: self._place(cards, position),
            failed=self._refuse,
            cancelled=lambda: self._refuse(""),
            label="Looking at the files",
        )
        self.changed.emit()

    def inspect_unseen(self, position: int) -> None:
        """Previews for the files of a study that was opened rather than dropped."""
        from prognet.cohort.guessing.cards import inspect_file

        def done(cards: list[FileCard]) -> None:
            self._inspected = {card.path: card for card in cards} | self._inspected
            self.changed.emit()

        key = f"previewing {id(self)} {position}"
        unseen = [card.path for card in self.cards(position) if card.path not in self._inspected]
        if unseen and not self._jobs.running(key):
            self._jobs.start(key, lambda _: list(map(inspect_file, unseen)), done=done)

    def change_card(self, position: int, path: Path, **changes: Any) -> None:
        cards = self.cards(position)
        self._arrange(position, [replace(card, **changes) if card.path == path else card for card in cards])

    def begin_cohort(self) -> None:
        self.unsettled, self.lacking = {len(self._editor.draft.cohorts): ()}, ""
        self.arrived.emit(len(self._editor.draft.cohorts))

    def remove_cohort(self, position: int) -> None:
        self.give_up()
        if position < len(self._editor.draft.cohorts):
            self._attached = {
                at - (at > position): each for at, each in self._attached.items() if at != position
            }
            self._editor.propose(self._editor.draft.without_cohort(position))

    def give_up(self) -> None:
        """Forget the cards that make no cohort."""
        self._jobs.cancel(self._arranging)
        self.unsettled, self.lacking, self.refusal = {}, "", ""
        self.changed.emit()

    def cancel(self) -> None:
        self._jobs.cancel(self._inspecting)
        self.give_up()
        self._editor.discard()

    def _place(self, cards: tuple[FileCard, ...], position: int) -> None:
        from prognet_app.inputs.card_settings import make_a_cohort

        self._waiting = []
        if all(card.problem for card in cards):
            self._refuse(str(cards[0].problem))
            return
        position = next(iter(self.unsettled), min(position, len(self._editor.draft.cohorts)))
        dropped = {card.path for card in cards}
        others = [card for card in self.cards(position) if card.path not in dropped]
        if make_a_cohort(cards) and len(others) == len(self.cards(position)) and make_a_cohort(others):
            self._place_cohort(cards, position)
        else:
            self._arrange(position, [*others, *cards])

    def _place_cohort(self, cards: tuple[FileCard, ...], position: int) -> None:
        if self.joining or position >= len(self._context.state.cohorts):
            self._editor.discard()
            if self.joining:
                self._editor.propose(replace(self._editor.draft, cohorts=()))
            self._arrange(len(self._editor.draft.cohorts), cards)
            return
        question = f'These files make a cohort of their own. What are they to "{self._context.state.title}"?'
        answer = dialogs.ask(self._context.window, "Another cohort", question, [_CHECK_IN_THEM, _NEW_STUDY])
        if answer == _NEW_STUDY:
            self._context.shared(Documents).new(then=lambda: self._arrange(0, cards))
        elif answer:
            self._arrange(len(self._editor.draft.cohorts), cards)
        self.changed.emit()

    def _arrange(self, position: int, cards: Sequence[FileCard]) -> None:
        from prognet.cohort.guessing.proposing import named_layers
        from prognet_app.inputs.card_settings import arranged

        draft, layers = self._editor.draft, self.known_layers
        names = [cohort.name for cohort in (self.joining or draft).cohorts]
        role: Literal["training", "validation"] = "validation" if names or self.joining else "training"
        cards = named_layers(cards)
        self._inspected |= {card.path: card for card in cards if card.inspected}
        self.unsettled, self.lacking = {position: cards}, ""

        def work(_: Progress) -> Draft:
            return arranged(draft, position, cards, role=role, known_layers=layers, taken_names=names)

        def done(proposal: Draft) -> None:
            if draft != self._editor.draft:  # it was edited meanwhile
                self._arrange(min(position, len(self._editor.draft.cohorts)), cards)
                return
            self.unsettled, self._attached[position] = {}, tuple(card.path for card in cards)
            self._editor.propose(proposal, reread=True)

        def failed(message: str) -> None:
            self.lacking = message
            self.changed.emit()

        self._jobs.start(self._arranging, work, done=done, failed=failed)
        self.arrived.emit(position)

    def _refuse(self, message: str) -> None:
        self._waiting, self.refusal = [], message
        self.changed.emit()

    def _forget(self) -> None:
        self._inspected, self._attached = {}, {}
        self.give_up()
