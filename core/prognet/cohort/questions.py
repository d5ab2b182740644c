"""What the files leave open, put to the user."""

from dataclasses import dataclass
from typing import Any

from prognet.errors import InputError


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
        lines = [question.text, "Add one of these to the cohort in the study file:"]
        for answer in question.answers:
            keys = ", ".join(f"{key} = {_toml(value)}" for key, value in answer.changes.items() if value)
            lines.append(f"  {keys}  ({answer.counts})")
        super().__init__("\n".join(lines))
        self.question = question


def _toml(value: object) -> str:
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, tuple) else f'"{value}"'
