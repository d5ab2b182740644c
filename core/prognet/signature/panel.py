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
from prognet.settings.analysis import AnalysisSettings, PanelSize
from prognet.signature.panel_prior import Shortlist, shortlist
from prognet.survival.cox import deviance_residuals

# The ridge penalty for each patient, where the features' prior variances sum to 1.
_PENALTY = 0.1
# Two features whose squared correlation passes this are copies, as neighbours in copy number often are.
_COPY, _BLOCK = 0.95, 128
_USUAL_SIZES = (5, 10, 20, 50, 100)
# A stand-in shares at least a quarter of a gene's variance.
LEAST_LIKENESS, _STAND_INS = 0.5, 3


@dataclass(frozen=True, eq=False)
class Ranking:
    """`columns` number the features of `scoring`, best first, with their `weights` per standardised value.

    `values` are the training patients', standardised by `scoring`.
    """

    scoring: Scoring
    columns: IntArray
    weights: FloatArray
    values: FloatArray

    def features(self, size: PanelSize) -> IntArray:
        """The panel of this size, in the pool's numbers."""
        return self.scoring.features[self.columns[: None if size == "all" else size]]

    def panel(self, pool: Pool, size: PanelSize) -> tuple[Scoring, FloatArray]:
        """That panel's scoring, with its own layers' reference genes, and the training patients' sums."""
        whole, features = self.scoring, self.features(size)
        references = whole.reference & np.isin(pool.layer_of(whole.features), pool.layer_of(features))
        kept = references | np.isin(whole.features, features)
        terms = Terms.summing(features, self.weights[: len(features)]).numbered_among(whole.features[kept])
        scoring = Scoring(
            whole.features[kept],
            whole.reference[kept],
            whole.centre[:, kept],
            whole.spread[:, kept],
            terms,
            whole.levelled,
        )
        return scoring, terms.sums(self.values[:, kept])

    def scores(self, pool: Pool, patients: Patients, sizes: Sequence[PanelSize]) -> FloatArray:
        """Patients by sizes; each column orders the patients as the panel of that size does."""
        values = self.scoring.standardised(pool, patients)[:, self.columns]
        included = np.arange(len(self.columns))[:, None] < [len(self.features(size)) for size in sizes]
        return np.where(np.isnan(values), 0.0, values) @ (self.weights[:, None] * included)

    def stand_ins(self, pool: Pool, patients: Patients, size: PanelSize) -> list[list[tuple[int, float]]]:
        """For each panel feature: the likest in its layer outside the panel, with their correlations."""
        count, features = len(self.features(size)), self.features("all")
        design, layers = _design(self.values, self.columns, patients)[0], pool.layer_of(features)
        likeness = design[:, :count].T @ design[:, count:] * (layers[:count, None] == layers[count:])
        likest = np.argsort(-likeness, axis=1, kind="stable")[:, :_STAND_INS]
        return [
            [(int(features[count + at]), float(row[at])) for at in best if row[at] >= LEAST_LIKENESS]
            for row, best in zip(likeness, likest, strict=True)
        ]


def compared_sizes(settings: AnalysisSettings) -> list[PanelSize]:
    """The sizes whose accuracy is shown, from the smallest."""
    return [*sorted({size for size in (*_USUAL_SIZES, settings.panel_genes) if size != "all"}), "all"]


def rank_features(
    space: SearchSpace,
    patients: Patients,
    weighing: Weighing,
    measured: BoolArray | None = None,
    kept: IntArray | None = None,
) -> Ranking:
    """With `measured`, only those features are ranked, and those of them that are to be `kept` come first."""
    kept = np.empty(0, dtype=np.int64) if kept is None else kept
    listed = shortlist(space.pool, patients, weighing, measured, kept)
    terms = Terms.summing(listed.features, np.ones(len(listed.features)))
    scoring, values = fit_scoring(space, patients, terms, measured, weighing=weighing)
    design, lengths = _design(values, scoring.terms.first, patients)
    residuals = _centred(deviance_residuals(patients.covariates, patients.outcome)[:, None], patients)[:, 0]
    effects = _ridge(
        _adjusted(design, patients) if space.settings.clinical_terms else design, residuals, listed
    )

    strongest = np.lexsort((-np.abs(effects), ~np.isin(listed.features, kept)))
    order = _copies_last(design, strongest[effects[strongest] != 0], int(compared_sizes(space.settings)[-2]))
    # Variable genes replicate best, which helps to choose them; in the score, a few would drown the rest.
    weights = effects / listed.variability / lengths
    return Ranking(scoring, scoring.terms.first[order], weights[order], values)


def _design(values: FloatArray, columns: IntArray, patients: Patients) -> tuple[FloatArray, FloatArray]:
    """These columns, centred and of length 1, and the lengths that they had."""
    design = _centred(values.T[columns].T, patients)
    lengths = np.sqrt(np.einsum("ij,ij->j", design, design))
    lengths[lengths < 1e-9] = np.inf
    design *= 1 / lengths
    return design, lengths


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
    system = LinearOperator(
        (len(design), len(design)), lambda x: design @ (prior * (x @ design)) + _PENALTY * x, dtype=np.float64
    )
    return prior * (cg(system, residuals, rtol=1e-6)[0] @ design)


def _copies_last(design: FloatArray, order: IntArray, needed: int) -> IntArray:
    """The `order` with copies of an earlier feature moved to its end, until enough others lead it."""
    copy, end = np.zeros(len(order), dtype=np.bool_), 0
    while end < len(order) and end - copy.sum() < needed:
        start, end = end, min(end + _BLOCK, len(order))
        leading = design[:, order[:end]].astype(np.float32)
        alike = (leading[:, start:].T @ leading) ** 2 > _COPY
        copy[start:end] = np.tril(alike, start - 1).any(axis=1)
    return order[np.argsort(copy, kind="stable")]
