"""The gene panel: features ranked by a ridge regression, so that the first few of any number make a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.patient_scores import Scoring, Terms, fit_scoring
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients, Pool
from prognet.discovery.weights import Weighing
from prognet.settings.analysis import PanelSize
from prognet.signature.panel_prior import Shortlist, shortlist
from prognet.survival.residuals import deviance_residuals

# The ridge penalty for each patient, where the features' prior variances sum to 1.
PENALTY = 0.1
# Two features whose squared correlation passes this are copies, as neighbours in copy number often are.
_COPY = 0.95
# A stand-in shares at least a quarter of a gene's variance.
LEAST_LIKENESS, _STAND_INS = 0.5, 3


@dataclass(frozen=True, eq=False)
class Ranking:
    """`features` are the pool's, best first, with their `weights` per standardised value.

    `scoring` standardises them, and `design` holds the training patients' values, centred and of length 1.
    """

    features: IntArray
    weights: FloatArray
    scoring: Scoring
    design: FloatArray

    def count(self, size: PanelSize) -> int:
        return len(self.features) if size == "all" else min(size, len(self.features))

    def terms(self, size: PanelSize) -> Terms:
        first = slice(self.count(size))
        return Terms.of(1, np.zeros(1, dtype=np.int64), self.features[first], self.weights[first])

    def scores(self, pool: Pool, patients: Patients, sizes: Sequence[PanelSize]) -> FloatArray:
        """Patients by sizes; each column orders the patients as the panel of that size does."""
        columns = np.searchsorted(self.scoring.features, self.features)
        values = np.nan_to_num(self.scoring.standardised(pool, patients)[:, columns])
        included = np.arange(len(columns))[:, None] < [self.count(size) for size in sizes]
        return values @ (self.weights[:, None] * included)

    def stand_ins(self, pool: Pool, size: PanelSize) -> list[list[tuple[int, float]]]:
        """For each panel feature: the likest in its layer outside the panel, with their correlations."""
        count, layers = self.count(size), pool.layer_of(self.features)
        others, same_layer = self.features[count:], layers[:count, None] == layers[count:]
        likeness = self.design[:, :count].T @ self.design[:, count:] * same_layer
        likest = np.argsort(-likeness, axis=1, kind="stable")[:, :_STAND_INS]
        return [
            [(int(others[at]), float(row[at])) for at in best if row[at] >= LEAST_LIKENESS]
            for row, best in zip(likeness, likest, strict=True)
        ]


def rank_features(
    space: SearchSpace,
    patients: Patients,
    weighing: Weighing,
    *,
    depth: PanelSize,
    measured: BoolArray | None = None,
    kept: IntArray | None = None,
) -> Ranking:
    """Only panels of up to `depth` features are spread over unlike genes; that does not change a smaller one.

    With `measured`, only those features are ranked, and those of them that are to be `kept` come first.
    """
    kept = np.empty(0, dtype=np.int64) if kept is None else kept
    listed = shortlist(space.pool, patients, weighing, measured, kept)
    terms = Terms.of(1, np.zeros(1, dtype=np.int64), listed.features, np.ones(len(listed.features)))
    scoring, values = fit_scoring(space, patients, terms, measured, weighing=weighing)
    design = _centred(values[:, np.searchsorted(scoring.features, listed.features)], patients)
    lengths = np.sqrt(np.einsum("ij,ij->j", design, design))
    lengths[lengths < 1e-9] = np.inf
    design /= lengths
    residuals = _centred(deviance_residuals(patients.covariates, patients.outcome)[:, None], patients)[:, 0]
    adjusted = _adjusted(design, patients) if space.settings.clinical_terms else design
    effects = _ridge(adjusted, residuals, listed)

    design = design.astype(np.float32)
    order = _spread_order(design, np.abs(effects), np.isin(listed.features, kept), depth)
    # Variable genes replicate best, which helps to choose them; in the score, a few would drown the rest.
    weights = effects / listed.variability / lengths
    return Ranking(listed.features[order], weights[order], scoring, design[:, order])


def _centred(values: FloatArray, patients: Patients) -> FloatArray:
    """In place, within each stratum; a missing value becomes average."""
    values[np.isnan(values)] = 0.0
    strata = patients.outcome.strata
    for stratum in np.unique(strata):
        members = strata == stratum if np.ptp(strata) else slice(None)
        values[members] -= values[members].mean(axis=0)
    return values


def _adjusted(design: FloatArray, patients: Patients) -> FloatArray:
    covariates = _centred(patients.covariates.copy(), patients)
    return design - covariates @ np.linalg.lstsq(covariates, design)[0]


def _ridge(design: FloatArray, residuals: FloatArray, listed: Shortlist) -> FloatArray:
    """Solved among the patients. The penalty bounds the condition number, so that a dozen steps do."""
    prior = listed.layer_share * (listed.variability * (residuals @ design)) ** 2
    if not prior.any():
        return prior
    prior /= prior.sum()
    kernel = LinearOperator(
        (len(design), len(design)), lambda x: design @ (prior * (x @ design)) + PENALTY * x, dtype=np.float64
    )
    return prior * (cg(kernel, residuals, rtol=1e-7)[0] @ design)


def _spread_order(design: FloatArray, strength: FloatArray, kept: BoolArray, depth: PanelSize) -> IntArray:
    """The features with any strength, the strongest first, but each marked down for its like before it."""
    usable = np.flatnonzero(strength)
    crowding, waiting, chosen = np.ones(len(strength)), strength > 0, []
    for _ in range(0 if depth == "all" else min(depth, len(usable))):
        eligible = waiting & kept if (waiting & kept).any() else waiting
        best = int(np.where(eligible, strength / np.sqrt(np.sqrt(crowding)), -1.0).argmax())
        shared = (design[:, best] @ design) ** 2
        crowding += np.where(shared < _COPY, shared**2, np.inf)
        waiting[best] = False
        chosen.append(best)
    rest = np.flatnonzero(waiting)
    return np.append(np.array(chosen, dtype=np.int64), rest[np.argsort(-strength[rest], kind="stable")])
