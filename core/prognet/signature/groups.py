"""Risk groups, cut at fixed quantiles. There is no search for a best cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prognet.arrays import FloatArray, IntArray

GROUP_LABELS = {2: ("low", "high"), 3: ("low", "middle", "high"), 4: ("lowest", "low", "high", "highest")}
# For groups that are cut among the scored patients themselves, which say nothing about anyone's own risk.
RANK_LABELS = {
    2: ("bottom half", "top half"),
    3: ("bottom third", "second third", "top third"),
    4: ("bottom quarter", "second quarter", "third quarter", "top quarter"),
}

# Twelfths contain the median, the tertiles and the quartiles.
_PARTS = 12
# Omics values are held in single precision, which moves a score by about 1e-6.
_ROUNDING = 1e-5


def quantile_cuts(scores: FloatArray) -> FloatArray:
    """The 11 cuts that divide `scores` into twelfths, along the first axis."""
    return np.quantile(scores, np.arange(1, _PARTS) / _PARTS, axis=0)


def group_cuts(cuts: FloatArray, count: int) -> FloatArray:
    """Those of the 11 `cuts` that separate `count` groups."""
    step = _PARTS // count
    return cuts[step - 1 :: step]


@dataclass(frozen=True, eq=False)
class RiskScores:
    """Patients' scores, and the twelfth (0 to 11) of the reference scores that each falls in."""

    values: FloatArray
    twelfths: IntArray

    @classmethod
    def cut_at(cls, values: FloatArray, cuts: FloatArray) -> Self:
        """A score that equals a cut, to within rounding, belongs below it."""
        return cls(values, np.searchsorted(cuts, values - _ROUNDING).astype(np.int8))

    @classmethod
    def joined(cls, parts: Sequence["RiskScores"]) -> Self:
        return cls(np.concatenate([p.values for p in parts]), np.concatenate([p.twelfths for p in parts]))

    def take(self, rows: IntArray | slice) -> "RiskScores":
        return RiskScores(self.values[rows], self.twelfths[rows])

    def groups(self, count: int) -> IntArray:
        """Each patient's index into `GROUP_LABELS[count]`."""
        return self.twelfths.astype(np.int64) // (_PARTS // count)

    def labels(self, count: int, *, ranked_in: str = "") -> list[str]:
        """Each patient's group in words; `ranked_in` names the patients among whom it was cut, if it was."""
        ranks = [f"{name} of {ranked_in}" for name in RANK_LABELS[count]]
        names = ranks if ranked_in else GROUP_LABELS[count]
        return [names[group] for group in self.groups(count)]
