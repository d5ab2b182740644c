"""What the files leave open, put to the user."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from prognet.arrays import BoolArray
from prognet.errors import InputError
from prognet.settings.cohort import CohortSettings


@dataclass(frozen=True)
class Answer:
    """`changes` go into `CohortSettings.updated`. `counts` says what the answer gives, in words."""

    label: str
    counts: str
    changes: dict[str, Any]


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]


class AmbiguousInputError(InputError):
    """The files can be read in several ways. The message gives each as lines for the study file."""

    def __init__(self, question: Question) -> None:
        lines = [question.text, "Add one of these to the cohort in the study file, in place of any such key:"]
        for answer in question.answers:
            keys = ", ".join(
                f"{key} = {_toml(value)}"
                for key, value in answer.changes.items()
                if value != CohortSettings.model_fields[key].default
            )
            lines.append(f"  {keys}  ({answer.counts})")
        super().__init__("\n".join(lines))
        self.question = question


def asking(text: str, answers: Iterable[Answer]) -> AmbiguousInputError:
    return AmbiguousInputError(Question(text, tuple(answers)))


def tally(event: BoolArray) -> str:
    """The counts of an answer that leaves these patients."""
    return f"{len(event):,} patients, {event.sum():,} events"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(each)}' for key, each in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)
