"""What the tests found, and the answers that a user reads."""

from dataclasses import dataclass
from typing import Literal

from prognet.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class NullTest:
    """A statistic of the first repeat, and the same on null data. `null` ends where the test stopped."""

    observed: float
    null: FloatArray
    p_value: float


@dataclass(frozen=True, eq=False)
class Verdict:
    """The two answers, each with its plain sentence. `detail` says what such a cohort could have shown."""

    prognostic: Literal["prognostic", "no evidence", "not tested"]
    sentence: str
    added_value: Literal["adds", "no evidence", "not tested"]
    added_sentence: str
    detail: str = ""
    test: NullTest | None = None
    added_test: NullTest | None = None
