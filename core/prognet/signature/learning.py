"""From training patients to a frozen model. The final fit and every fold call `learn`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.heat import SIGNIFICANCE, screen_layers
from prognet.discovery.patient_scores import Scoring, Terms, fit_scoring, subnetwork_terms
from prognet.discovery.search import Discovery, discover, weigh
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import Patients, Pool
from prognet.discovery.weights import Weighing, fitting_outcome, is_categorical, where_below
from prognet.runtime.progress import Progress
from prognet.settings.analysis import PANEL
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.signature.learner import Fit, Training, learners
from prognet.signature.model import Formula, LayerScaling, Signature
from prognet.signature.panel import Ranking, rank_features
from prognet.signature.scale_check import reference_limit, shift_and_distance, stretch, stretch_spread
from prognet.survival.screen import Screen


@dataclass(frozen=True, eq=False)
class Model:
    """A signature in the pool's numbering. `freeze` gives it the names with which it can leave the study.

    A panel that was just learnt has its `ranking`.
    """

    scoring: Scoring
    formula: Formula
    ranking: Ranking | None = None

    @property
    def features(self) -> IntArray:
        """Those in the score, and so without the reference genes. A panel's are in the order of its terms."""
        terms = self.scoring.terms
        return self.scoring.features[terms.first if self.formula.is_panel else terms.features]

    def predict(self, pool: Pool, patients: Patients) -> RiskScores:
        """Reads the patients' omics and cohort, never their outcomes."""
        scores = self.formula.subnetwork_scores(self.scoring.standardised(pool, patients))
        return RiskScores.cut_at(self.formula.score(scores), self.formula.cuts)


def learn(
    space: SearchSpace,
    patients: Patients,
    progress: Progress,
    *,
    screens: tuple[Screen, ...] | None = None,
    thresholds: Mapping[str, float] | None = None,
    score_only: bool = False,
) -> tuple[Discovery, Model]:
    """Discovery and fitting, on `patients` alone. The final fit passes the `screens` of its table.

    A panel that is wanted for its `score_only` needs no subnetworks, and so no exact fits for their heat.
    """
    settings = space.settings
    if score_only and settings.has_panel:
        discovery = Discovery(
            weigh(space, patients, screen_layers(space.pool, patients, exact_below=0.0)), {}
        )
    else:
        weighing = weigh(space, patients, screens)
        progress.check()
        discovery = discover(space, patients, weighing, thresholds)
    progress.check()
    if not settings.has_panel:
        return discovery, combine_subnetworks(
            space, patients, discovery.weighing, discovery.candidates, progress
        )
    return discovery, panel_model(space, patients, discovery.weighing)


def panel_model(
    space: SearchSpace,
    patients: Patients,
    weighing: Weighing,
    measured: BoolArray | None = None,
    kept: IntArray | None = None,
) -> Model:
    """The panel of the study's size. The options are those of `rank_features`."""
    ranking = rank_features(space, patients, weighing, measured, kept)
    scoring, sums = ranking.panel(space.pool, space.settings.panel_genes)
    return Model(scoring, _formula(scoring.terms, sums, Fit(np.ones(1)), PANEL), ranking)


def combine_subnetworks(
    space: SearchSpace,
    patients: Patients,
    weighing: Weighing,
    candidates: Sequence[Candidate],
    progress: Progress,
    *,
    measured: BoolArray | None = None,
) -> Model:
    """Score and combine given subnetworks, optionally from the `measured` features alone."""
    terms = subnetwork_terms(space, weighing, candidates)
    scoring, values = fit_scoring(space, patients, terms, measured, weighing=weighing)
    sums = scoring.terms.sums(values)
    settings, (mean, sd), count = space.settings, _mean_and_sd(sums), scoring.terms.count
    learner, scores = learners()[settings.subnetwork_learner], (sums - mean) / sd
    outcome = fitting_outcome(patients.outcome, settings)
    design = np.hstack([scores, patients.covariates]) if settings.clinical_terms else scores
    clinical = np.arange(design.shape[1]) >= count
    fit = Fit()
    if scores.any() and outcome.events:
        fit = learner.fit(Training(scoring.terms, scores, sd, design, clinical, outcome, settings, progress))
    return Model(scoring, _formula(scoring.terms, sums, fit, learner.name))


def plain_model(
    space: SearchSpace,
    patients: Patients,
    terms: Terms,
    measured: BoolArray | None = None,
    *,
    weighing: Weighing | None = None,
) -> Model:
    """A model with no learner: its score is the sum of the subnetworks' standardised scores."""
    scoring, values = fit_scoring(space, patients, terms, measured, weighing=weighing)
    return Model(scoring, _formula(scoring.terms, scoring.terms.sums(values), Fit(np.ones(terms.count))))


def baseline_model(space: SearchSpace, patients: Patients, weighing: Weighing) -> Model:
    """The baseline without a network: every gene with P < 0.05, weighted by its Cox z."""
    genes = weighing.genes
    weight = where_below(genes.z, genes.p_value, SIGNIFICANCE)
    return plain_model(space, patients, Terms.summing(genes.feature, weight), weighing=weighing)


def _formula(terms: Terms, sums: FloatArray, fit: Fit, learner: str = "") -> Formula:
    mean, sd = _mean_and_sd(sums)
    scores = (sums - mean) / sd
    coefficients = np.zeros(terms.count) if fit.coefficients is None else fit.coefficients[: terms.count]
    unscaled = Formula(
        terms, mean, sd, quantile_cuts(scores), coefficients, learner, fit.parameters, 0.0, 1.0, np.empty(0)
    )
    training = unscaled.score(scores) if fit.unseen is None else fit.unseen
    centre, spread = map(float, _mean_and_sd(training))
    return replace(unscaled, mean=centre, sd=spread, cuts=quantile_cuts((training - centre) / spread))


def _mean_and_sd(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A constant score keeps an SD of 1, so that it standardises to 0."""
    sd = scores.std(axis=0, ddof=1)
    return scores.mean(axis=0), np.where(sd > 1e-12, sd, 1.0)


def freeze(
    space: SearchSpace,
    model: Model,
    subnetworks: Sequence[Subnetwork],
    *,
    endpoint: str,
    horizon: float,
) -> Signature:
    """`subnetworks` are the model's, in its order. A panel has none: its genes stand as one group."""
    settings, groups = space.settings, {found.name: found.genes for found in subnetworks}
    if model.formula.is_panel:
        groups = {PANEL: tuple(dict.fromkeys(gene for _, gene, _ in space.pool.named(model.features)))}
    return Signature(
        endpoint=endpoint,
        subnetworks=groups,
        layers=layer_scalings(space, model.scoring),
        formula=model.formula,
        group_count=settings.group_count,
        horizon=horizon,
        keep_ids=settings.keep_ids,
        covariates=space.pool.patients.coding,
        cohorts=space.pool.strata,
    )


def thaw(pool: Pool, signature: Signature) -> Model:
    """The reverse of `freeze`, given the pool that the signature was trained on."""
    names = [layer.name for layer in pool.layers]
    features, reference = [np.empty(0, dtype=np.int64)], [np.empty(0, dtype=np.bool_)]
    for scaling in signature.layers:
        layer = names.index(scaling.name)
        columns = pd.Index(pool.layers[layer].features).get_indexer(pd.Index(scaling.features))
        features.append(pool.starts[layer] + columns)
        reference.append(np.isin(np.arange(len(columns)), scaling.reference))
    nothing = np.empty((len(pool.strata), 0))
    centre = np.hstack([nothing, *(scaling.centre for scaling in signature.layers)])
    spread = np.hstack([nothing, *(scaling.spread for scaling in signature.layers)])
    terms, levelled = signature.formula.terms, any(layer.levelled for layer in signature.layers)
    scoring = Scoring(np.concatenate(features), np.concatenate(reference), centre, spread, terms, levelled)
    return Model(scoring, signature.formula)


def layer_scalings(space: SearchSpace, scoring: Scoring) -> tuple[LayerScaling, ...]:
    """The layers that `scoring` uses; it must have been fitted to all of the pool's patients."""
    pool = space.pool
    standardised, strata = scoring.standardised(pool, pool.patients), pool.patients.outcome.strata
    scalings, start = [], 0
    by_layer = pool.columns(scoring.features)
    for layer, centred, columns in zip(pool.layers, pool.centred, by_layer, strict=True):
        block = slice(start, start := start + len(columns))
        if not len(columns):
            continue
        shift, distance = shift_and_distance(standardised[:, block])
        centre, spread = scoring.centre[:, block].copy(), scoring.spread[:, block].copy()
        stretches = stretch(standardised[:, block], centre[strata], spread[strata])
        reference = np.flatnonzero(scoring.reference[block])
        scalings.append(
            LayerScaling(
                name=layer.name,
                transform=layer.transform,
                method="none" if is_categorical(layer, space.settings) else space.settings.scaling,
                features=tuple(layer.features[column] for column in columns),
                genes=tuple(layer.genes[column] for column in columns),
                centre=centre,
                spread=spread,
                shift_range=_rounded_range(shift),
                distance_range=_rounded_range(distance),
                reference=tuple(reference.tolist()),
                levelled=scoring.levelled and bool(len(reference)),
                reference_limit=reference_limit(standardised[:, block][:, reference]),
                stretch_range=_rounded_range(stretches),
                stretch_spread=stretch_spread(stretches),
                centred=tuple(np.flatnonzero(centred).tolist()),
            )
        )
    return tuple(scalings)


def _rounded_range(values: FloatArray) -> tuple[float, float]:
    """Rounded outwards, so that neither end is one patient's own figure."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 0.0, 0.0
    return float(np.floor(known.min() * 10) / 10), float(np.ceil(known.max() * 10) / 10)
