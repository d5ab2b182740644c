"""A question about ambiguous files, with what each answer would give. None is chosen for the user."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QWidget

from prognet_app.widgets.controls import button
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.layout import column, grid, row, scrolling
from prognet_app.widgets.text import icon_label, label

if TYPE_CHECKING:
    from prognet.cohort.questions import Answer, Question

_LONGEST_ANSWER = 60


def question_card(question: Question, answered: Callable[[Answer], object]) -> QFrame:
    answers = grid(14, 6)
    answers.setColumnStretch(1, 1)
    answers.setColumnMinimumWidth(0, 140)
    for position, answer in enumerate(question.answers):
        choose = button(answer.label[:_LONGEST_ANSWER], partial(answered, answer), tip=answer.label)
        choose.setAccessibleDescription(answer.counts)
        answers.addWidget(choose, position, 0)
        answers.addWidget(label(answer.counts), position, 1)
    words = column(label(question.text, "heading", wrap=True), answers, spacing=10)
    inside = row(column(icon_label("mdi6.help-circle-outline", "warning", 22), None), words, spacing=12)
    inside.setStretch(1, 1)
    inside.setContentsMargins(14, 12, 14, 12)
    card = QFrame()
    card.setProperty("level", "warning")
    card.setAccessibleName(question.text)
    card.setLayout(inside)
    return card


def ask_question(parent: QWidget, question: Question) -> Answer | None:
    dialog = Dialog(parent, "One question about the files")
    given: list[Answer] = []

    def answered(answer: Answer) -> None:
        given.append(answer)
        dialog.accept()

    card = column(question_card(question, answered), None)
    layout = column(scrolling(card), row(None, button("Cancel", dialog.reject)))
    dialog.fill(layout, 640, min(560, 160 + 38 * len(question.answers)))
    return given[0] if dialog.exec() else None
