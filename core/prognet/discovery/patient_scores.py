"""Patient scores: for each subnetwork, a signed, weighted sum of terms, in the training patients' scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.reference_genes import choose_references, sample_levels
from prognet.discovery.scaling import feature_values, scales_by_stratum, standardise
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import Patients, Pool
from prognet.discovery.weights import Weighing, is_categorical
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
        arrays = np.broadcast_arrays(subnetwork, first, second, level, weight)
        return cls(count, *(array[used] for array in arrays))

    @classmethod
    def summing(cls, features: IntArray, weight: FloatArray) -> "Terms":
        """The terms of a single weighted sum."""
        return cls.of(1, np.zeros(1, dtype=np.int64), features, weight)

    @classmethod
    def joined(cls, parts: Sequence["Terms"]) -> Self:
        return cls(parts[0].count, *map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.subnetwork, self.first, self.second, self.level, self.weight

    def take(self, kept: BoolArray) -> "Terms":
        return Terms(self.count, *(array[kept] for array in self.arrays))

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
        _add_terms(np.ascontiguousarray(standardised.T), *self.arrays, sums)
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


def subnetwork_terms(space: SearchSpace, weighing: Weighing, candidates: Sequence[Candidate]) -> Terms:
    """Haider 2018, equations 6 to 8, over all layers and in the pool's feature numbers."""
    count, feature = len(candidates), weighing.genes.feature
    modules = {number: found for number, found in enumerate(candidates) if found.source == "pathway"}
    weights = weighing.module_weights

    owner, genes = _members({n: found.genes for n, found in enumerate(candidates) if n not in modules})
    parts = [Terms.of(count, owner, feature[:, genes], weighing.weights.node[:, genes])]
    owner, genes = _members({number: found.genes for number, found in modules.items()})
    parts.append(Terms.of(count, owner, feature[:, genes], weights.node[:, genes]))
    for level, call in weights.call.items():
        parts.append(Terms.of(count, owner, feature[:, genes], call[:, genes], level=float(level)))
    if weights.edge is not None:
        owner, edges = _members({n: space.modules.edges_of(found.origin) for n, found in modules.items()})
        first, second = (feature[:, ends] for ends in space.modules.edges[edges].T)
        parts.append(Terms.of(count, owner, first, weights.edge[:, edges], second=second))
    return Terms.joined(parts)


def _members(by_owner: dict[int, IntArray]) -> tuple[IntArray, IntArray]:
    """Each member's owner, and all members in one array."""
    owners = np.repeat(np.array(list(by_owner), dtype=np.int64), [len(part) for part in by_owner.values()])
    return owners, np.concatenate([np.empty(0, dtype=np.int64), *by_owner.values()])


@dataclass(frozen=True, eq=False)
class Scoring:
    """`terms` are numbered by `features`, the pool's. `centre` and `spread` are strata by those features.

    `reference` marks the features that tell each sample's level in their layer, which is subtracted if the
    scores are `levelled`.
    """

    features: IntArray
    reference: BoolArray
    centre: FloatArray
    spread: FloatArray
    terms: Terms
    levelled: bool

    def standardised(self, pool: Pool, patients: Patients) -> FloatArray:
        values = feature_values(pool, patients.rows, self.features)
        return self.standardise(pool, values, patients.outcome.strata)

    def standardise(self, pool: Pool, values: FloatArray, strata: IntArray) -> FloatArray:
        """In place."""
        for start, end in pairwise(np.searchsorted(self.features, pool.starts) if self.levelled else ()):
            if len(columns := start + np.flatnonzero(self.reference[start:end])):
                deviations = values[:, columns] - self.centre[:, columns][strata]
                values[:, start:end] -= sample_levels(deviations)[:, None]
        return standardise(values, strata, self.centre, self.spread)


def fit_scoring(
    space: SearchSpace,
    patients: Patients,
    terms: Terms,
    measured: BoolArray | None = None,
    *,
    weighing: Weighing | None = None,
) -> tuple[Scoring, FloatArray]:
    """Scale the terms' features within each stratum; also gives those patients' standardised values.

    `measured` limits the terms to the features that another cohort also has. The `weighing` gives the
    reference genes. The papers' own scores subtract no level, so there they serve only to notice a shift.
    """
    pool, strata = space.pool, patients.outcome.strata
    if measured is not None:
        terms = terms.take(measured[terms.first] & ((terms.second < 0) | measured[terms.second]))
    used = terms.features
    references = (
        choose_references(pool, patients, weighing.unsteadiness, used, measured) if weighing else used[:0]
    )
    features = np.union1d(used, references)
    values = feature_values(pool, patients.rows, features)
    median = space.settings.scaling == "median"
    centre, spread = scales_by_stratum(values, strata, len(pool.strata), median=median)
    calls = np.array([is_categorical(layer, space.settings) for layer in pool.layers])
    unscaled = calls[pool.layer_of(features)]
    centre[:, unscaled], spread[:, unscaled] = 0.0, 1.0
    reference, terms = np.isin(features, references), terms.numbered_among(features)
    scoring = Scoring(features, reference, centre, spread, terms, levelled=not space.settings.published)
    return scoring, scoring.standardise(pool, values, strata)
