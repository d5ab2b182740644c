"""What the tests found, and the answers that a user reads."""

from dataclasses import dataclass, field
from typing import Literal

from prognet.arrays import FloatArray

Prognostic = Literal["prognostic", "no evidence", "not tested"]
AddedValue = Literal["adds", "no evidence", "not tested"]
Replication = Literal["replicates", "no evidence", "not tested"]
# The three answers and the accuracy, in the few words that head a result.
Standing = Literal[
    "replicates",
    "replicates, but predicts poorly",
    "replicates unevenly",
    "replicates when refitted",
    "not replicated",
    "prognostic",
    "prognostic in training",
    "signal, but poor prediction",
    "signal, but uncertain prediction",
    "borderline",
    "no evidence",
    "not tested",
]


@dataclass(frozen=True, eq=False)
class NullTest:
    """A statistic, and the same in the first of the `draws` null data sets.

    A test that takes the best of several `parts` has each one's own P, and keeps the best one's statistic.
    A `borderline` P is too near 0.05 for these draws to say on which side it lies.
    """

    observed: float
    null: FloatArray
    p_value: float
    draws: int
    borderline: bool = False
    parts: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The three answers, each with its plain sentence. `detail` says what such cohorts could have shown.

    `test` and `added_test` are of the omics as a whole, unless they are `of_held_out_c`: projects of
    formats 1 to 3 have tests of the signature's held-out C-index, and of its gain.
    """

    prognostic: Prognostic
    sentence: str
    added_value: AddedValue
    added_sentence: str
    detail: str = ""
    test: NullTest | None = None
    added_test: NullTest | None = None
    replication: Replication = "not tested"
    replication_sentence: str = ""
    replication_test: NullTest | None = None
    standing: Standing = "not tested"
    of_held_out_c: bool = False

    @property
    def sentences(self) -> tuple[str, ...]:
        """In the order of reading: replication leads, where it was tested."""
        own = (self.sentence, self.added_sentence)
        first = self.replication != "not tested"
        ordered = (self.replication_sentence, *own) if first else (*own, self.replication_sentence)
        return tuple(filter(None, ordered))
