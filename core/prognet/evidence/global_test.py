"""Whether the omics as a whole are related to the outcome, and whether they are beyond the covariates.

Each feature has a score statistic z against the martingale residuals, so that a block of null data sets is
one matrix product. Nothing else about the statistic depends on the outcome.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from prognet.arrays import FloatArray
from prognet.discovery.coexpression import Coexpression, find_coexpression
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.discovery.unit_features import UnitFeatures, to_unit_length, unit_features
from prognet.evidence.answers import NullTest
from prognet.evidence.clinical_null import ClinicalNull
from prognet.evidence.null_tests import Draw, drawn_test, shuffles
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.survival.cox import martingale_residuals

PARTS = ("dense", "sparse", "coexpression")
# Features at a time, so that their z stay in the processor's cache.
_BLOCK = 512
_DRAWS_FOR_VARIANCE = 200
# With less of its variance left, a feature is one of the covariates.
_COLLINEAR = 1e-3


@dataclass(frozen=True, eq=False)
class Omics:
    """All that the tests need of the training patients' omics."""

    layers: tuple[UnitFeatures, ...]
    coexpression: Coexpression

    @classmethod
    def of(cls, space: SearchSpace, progress: Progress) -> "Omics":
        """Clusters without a network add no power to the dense sum, so they only stand in for a network's."""
        layers = unit_features(space.pool, progress)
        networks = (tuple(space.networks) or (None,)) if space.settings.uses_coexpression else ()
        return cls(layers, find_coexpression(space.pool, layers, networks, progress))


def prognostic_test(
    omics: Omics, patients: Patients, settings: AnalysisSettings, progress: Progress
) -> NullTest:
    """The null data are the residuals of no model at all, dealt out at random within each stratum."""
    outcome, count = patients.outcome, len(patients)
    residuals = martingale_residuals(np.zeros(count), outcome).astype(np.float32)
    statistic = _Statistic(omics, patients, np.empty((count, 0)), np.ones(count), progress)
    return statistic.test(residuals, shuffles(residuals, outcome.strata), settings, "permutation")


def added_value_test(
    omics: Omics, patients: Patients, settings: AnalysisSettings, progress: Progress
) -> NullTest:
    """The null data are drawn from the clinical model, so that omics and covariates stay together."""
    model, strata = ClinicalNull(patients, omics.layers), patients.outcome.strata
    variance = model.draw(random_stream(settings.seed, "residual variance"), _DRAWS_FOR_VARIANCE).var(axis=0)
    design = np.hstack([strata[:, None] == np.unique(strata), model.design])
    statistic = _Statistic(omics, patients, design, variance + 0.01 * variance.mean() + 1e-9, progress)
    return statistic.test(model.residuals, model.draw, settings, "clinical outcome")


class _Statistic:
    """The weighted means of z² and of z⁸, as roots, and the strongest co-expression subnetwork.

    Each z allows for the `design`, by least squares weighted with each patient's residual `variance`.
    A feature's weight is the variance that it has left, and each layer has an equal share.
    """

    def __init__(
        self, omics: Omics, patients: Patients, design: FloatArray, variance: FloatArray, progress: Progress
    ) -> None:
        self._coexpression, self._progress = omics.coexpression, progress
        self._in_pool_order = np.argsort(patients.rows)
        self._root = np.sqrt(variance / variance.mean())[self._in_pool_order].astype(np.float32)
        columns = self._root[:, None] * design[self._in_pool_order]
        self._basis = orth(to_unit_length(columns.T).T, 1e-7).astype(np.float32)
        self._cluster_errors, self._cluster_shares = self._adjusted(omics.coexpression.activity)
        self._blocks: list[tuple[FloatArray, FloatArray, FloatArray]] = []
        for layer in omics.layers:
            starts = np.arange(_BLOCK, len(layer.sd), _BLOCK)
            blocks = np.split(layer.values, starts)
            adjusted = zip(*parallel_map(self._adjusted, blocks), strict=True)
            errors, shares = map(np.concatenate, adjusted)
            if (weights := layer.sd**2 * shares).any():
                weights /= weights.sum() * len(omics.layers)
                dense, sparse = (np.split(weights / errors**power, starts) for power in (2, 8))
                self._blocks += zip(blocks, _single(dense), _single(sparse), strict=True)

    def _adjusted(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For each row, the SD of its product with residuals, and the share of its variance that is left."""
        self._progress.check()
        weighted = values * self._root
        whole = np.einsum("ij,ij->i", weighted, weighted).astype(np.float64)
        left = whole - np.square(weighted @ self._basis).sum(axis=1)
        usable = left > _COLLINEAR * whole
        shares = np.divide(left, whole, out=np.zeros(len(left)), where=usable)
        return np.sqrt(np.where(usable, left, 1.0)), shares

    def test(self, residuals: FloatArray, null: Draw, settings: AnalysisSettings, purpose: str) -> NullTest:
        observed = self._of(residuals[None])[0]
        return drawn_test(
            observed,
            lambda rng, count: self._of(null(rng, count)),
            PARTS[: len(observed)],
            draws=settings.permutations,
            seed=settings.seed,
            purpose=purpose,
            progress=self._progress,
        )

    def _of(self, residuals: FloatArray) -> FloatArray:
        """Rows of residuals to rows of statistics."""
        # Taking the design out of the residuals also stands in for refitting the model to each null outcome.
        scaled = residuals[:, self._in_pool_order] / self._root
        scaled -= scaled @ self._basis @ self._basis.T
        scaled = to_unit_length(scaled * self._root) * np.float32(np.sqrt(len(self._root)))
        dense, sparse = np.zeros((2, len(scaled)))
        for values, dense_weights, sparse_weights in self._blocks:
            self._progress.check()
            powers = values @ scaled.T
            dense += dense_weights @ np.square(powers, out=powers)
            sparse += sparse_weights @ np.square(np.square(powers, out=powers), out=powers)
        parts = [dense ** (1 / 2), sparse ** (1 / 8)]
        if self._coexpression.clusters:
            z = scaled @ self._coexpression.activity.T / self._cluster_errors
            parts.append((self._coexpression.strengths(z) * np.sqrt(self._cluster_shares)).max(axis=1))
        return np.column_stack(parts)


def _single(arrays: list[FloatArray]) -> list[FloatArray]:
    return [array.astype(np.float32) for array in arrays]
