"""Patient scores: for each subnetwork, a signed, weighted sum of terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.runtime.compiled import kernel


@dataclass(frozen=True, eq=False)
class Terms:
    """Term t adds `weight[t]` times feature `first[t]` to the score of `subnetwork[t]`, one of `count`.

    For an edge, it is multiplied by feature `second[t]`, which is otherwise -1. For a copy-number call, the
    feature counts 1 where it equals `level[t]`, which is otherwise NaN. A missing value adds nothing.
    """

    count: int
    subnetwork: IntArray
    first: IntArray
    second: IntArray
    level: FloatArray
    weight: FloatArray

    @classmethod
    def of(
        cls,
        count: int,
        subnetwork: IntArray,
        first: IntArray,
        weight: FloatArray,
        *,
        second: IntArray | int = -1,
        level: FloatArray | float = np.nan,
    ) -> "Terms":
        """Terms from arrays that broadcast to the shape of `weight`, without those of weight 0."""
        used = weight != 0
        owner, one, other, call = (
            np.broadcast_to(part, weight.shape)[used] for part in (subnetwork, first, second, level)
        )
        return cls(count, owner, one, other, call, weight[used])

    @classmethod
    def joined(cls, parts: Sequence["Terms"]) -> Self:
        names = ("subnetwork", "first", "second", "level", "weight")
        return cls(
            parts[0].count, *(np.concatenate([getattr(part, name) for part in parts]) for name in names)
        )

    def measurable(self, measured: BoolArray) -> BoolArray:
        """Which terms have all their features among the `measured`."""
        return measured[self.first] & ((self.second < 0) | measured[self.second])

    def take(self, kept: BoolArray) -> "Terms":
        parts: tuple[np.ndarray, ...] = (self.subnetwork, self.first, self.second, self.level, self.weight)
        return Terms(self.count, *(part[kept] for part in parts))

    @property
    def features(self) -> IntArray:
        """The features in use, sorted."""
        return np.unique(np.concatenate([self.first, self.second[self.second >= 0]]))

    def numbered_among(self, features: IntArray) -> "Terms":
        """The same terms, numbered by their features' places among the sorted `features`."""
        second = np.where(self.second >= 0, np.searchsorted(features, self.second), -1)
        return replace(self, first=np.searchsorted(features, self.first), second=second)

    def sums(self, standardised: FloatArray) -> FloatArray:
        """Patients by subnetworks, from patients by features."""
        sums = np.zeros((self.count, len(standardised)))
        by_feature = np.ascontiguousarray(standardised.T)
        _add_terms(by_feature, self.subnetwork, self.first, self.second, self.level, self.weight, sums)
        return np.ascontiguousarray(sums.T)


@kernel
def _add_terms(
    values: FloatArray,
    subnetwork: IntArray,
    first: IntArray,
    second: IntArray,
    level: FloatArray,
    weight: FloatArray,
    sums: FloatArray,
) -> None:
    for term in range(len(weight)):
        total, one, other = sums[subnetwork[term]], values[first[term]], values[second[term]]
        is_edge, call, factor = second[term] >= 0, level[term], weight[term]
        for patient in range(len(total)):
            value = one[patient]
            if is_edge:
                value *= other[patient]
            elif not np.isnan(call):
                value = 1.0 if value == call else 0.0
            total[patient] += 0.0 if np.isnan(value) else factor * value
