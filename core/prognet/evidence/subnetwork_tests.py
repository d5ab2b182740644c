"""How firmly each subnetwork stands: across folds, against shuffled data, and in validation cohorts."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.heat import SIGNIFICANCE
from prognet.discovery.matching import shared_features
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.search import Discovery, discover, sources
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.shuffled import on_shuffles
from prognet.discovery.subnetwork import Candidate, recurs
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing
from prognet.evidence.cross_validation import assign_folds
from prognet.evidence.results import SubnetworkValidation
from prognet.evidence.unseen_patients import Fitted, place_cohort
from prognet.evidence.validation import ScoredCohort, c_estimate, per_sd
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.learning import plain_model
from prognet.survival.concordance import harrell_c_columns
from prognet.survival.cox import hazard_ratios
from prognet.survival.estimate import q_values

_SHUFFLES_FOR_STABILITY = 6
# On noise, -2 ln P is exponential with mean 2, so this is the mean heat of a significant feature.
_HEAT_OF_A_HIT = 2 - 2 * np.log(SIGNIFICANCE)
RANDOM_SETS = 200
# Random sets are drawn from a sample of this many genes, which bounds the memory.
_URN = 3000


def stability(candidates: Sequence[Candidate], by_fold: Sequence[Sequence[Candidate]]) -> FloatArray:
    """The share of folds in which each subnetwork was found again, from the same source."""
    found = np.zeros(len(candidates))
    for source in sources():
        numbers = [number for number, candidate in enumerate(candidates) if candidate.source == source]
        for fold in by_fold:
            others = [other.genes for other in fold if other.source == source]
            found[numbers] += recurs([candidates[number].genes for number in numbers], others)
    return found / len(by_fold)


def null_searches(settings: AnalysisSettings) -> int:
    """The steps that `selection_p_values` and `chance_stability` take together."""
    return settings.searches_on_null_data + _SHUFFLES_FOR_STABILITY * (settings.folds + 1)


def chance_stability(space: SearchSpace, patients: Patients, progress: Progress) -> dict[str, float]:
    """By source: the mean stability of the leading subnetwork in shuffled data."""

    folds = assign_folds(space, patients, 0)
    parts = [np.ones(len(patients), dtype=np.bool_), *(folds != fold for fold in np.unique(folds))]

    def search(shuffled: Patients, weighing: Weighing) -> tuple[tuple[Candidate, ...], FloatArray]:
        found = discover(space, shuffled, weighing)
        return found.candidates, _excess_heat(found)[0]

    searches, draws = on_shuffles(search, space, patients, _SHUFFLES_FOR_STABILITY, parts, progress), []
    for first in range(0, len(searches), len(parts)):
        (whole, excess), *in_folds = searches[first : first + len(parts)]
        leaders = {whole[at].source: whole[at] for at in np.argsort(excess, kind="stable")}
        shares = stability(list(leaders.values()), [candidates for candidates, _ in in_folds])
        draws.append(dict(zip(leaders, shares, strict=True)))
    by_source = {source: [draw[source] for draw in draws if source in draw] for source in sources()}
    return {source: float(np.mean(shares)) for source, shares in by_source.items() if shares}


def selection_p_values(
    space: SearchSpace, patients: Patients, discovery: Discovery, progress: Progress
) -> FloatArray:
    """Each subnetwork's excess heat against the best of each permutation's own discovery (max-T).

    On noise, the chance that any P is 0.05 or less is 5%. The sources are put on one footing by the mean
    and SD of their best values over all data sets, the real one included, which keeps the test exact.

    HotNet2's own thresholds cannot be found anew for each permutation. So under the published protocol a
    permutation has two tries, at the quick thresholds and at the real data's, and the P is approximate.
    """
    rules: list[dict[str, float] | None] = [None]
    if space.settings.published and space.networks:
        rules.append(discovery.found["diffusion"].thresholds)

    def best_on_null_data(shuffled: Patients, weighing: Weighing) -> FloatArray:
        found = (discover(space, shuffled, weighing, thresholds) for thresholds in rules)
        return np.max([_best_by_source(*_excess_heat(each)) for each in found], axis=0)

    draws, everyone = space.settings.searches_on_null_data, np.ones(len(patients), dtype=np.bool_)
    null = np.array(on_shuffles(best_on_null_data, space, patients, draws, [everyone], progress))
    excess, source = _excess_heat(discovery)
    everything = np.vstack([_best_by_source(excess, source), null])
    centre, spread = everything.mean(axis=0), everything.std(axis=0)
    spread[spread == 0] = 1.0
    best = ((null - centre) / spread)[:, everything.any(axis=0)].max(axis=1, initial=-np.inf)
    observed = (excess - centre[source]) / spread[source]
    as_large = np.where(excess > 0, (best >= observed[:, None] - 1e-12).sum(axis=1), len(null))
    return (as_large + 1) / (len(null) + 1)


def _excess_heat(discovery: Discovery) -> tuple[FloatArray, IntArray]:
    """Heat beyond what noise gives such genes, per root of their number, on a log scale; and the source.

    Without the correction for size, the largest subnetwork would win on noise and hide small true ones.
    """
    genes, candidates, names = discovery.weighing.genes, discovery.candidates, list(sources())
    source = np.array([names.index(found.source) for found in candidates], dtype=np.int64)
    sizes = np.array([len(found.genes) for found in candidates], dtype=np.int64)
    members = np.concatenate([np.empty(0, np.int64), *(found.genes for found in candidates)])
    owners = np.repeat(np.arange(len(candidates)), sizes)
    layers = (genes.feature.take(members, axis=1) >= 0).sum(axis=0)
    by_chance = layers * SIGNIFICANCE * _HEAT_OF_A_HIT
    # A hot gene has at least one significant layer.
    hot = np.array([one.only_hot for one in sources().values()])[source[owners]]
    by_chance[hot] /= 1 - (1 - SIGNIFICANCE) ** np.maximum(layers[hot], 1)
    excess = np.bincount(owners, genes.heat[members] - by_chance, len(candidates)) / np.sqrt(sizes)
    return np.log1p(np.maximum(excess, 0.0)), source


def _best_by_source(excess: FloatArray, source: IntArray) -> FloatArray:
    return np.array([excess[source == kind].max(initial=0.0) for kind in range(len(sources()))])


def validate_subnetworks(
    fitted: Fitted, scored: ScoredCohort, progress: Progress
) -> list[SubnetworkValidation]:
    """Each subnetwork's own result in the cohort, in the order of the candidates."""
    cohort, outcome = scored.cohort, scored.cohort.outcome
    measured = shared_features(fitted.space.pool.layers, cohort.layers)
    feature = fitted.weighing.genes.feature
    in_both = ((feature >= 0) & measured[feature]).sum(axis=0) > 0
    sizes = np.array([in_both[found.genes].sum() for found in fitted.candidates], dtype=np.int64)

    scores = [subnetwork.values for subnetwork in scored.refitted.subnetworks]
    ratios = [hazard_ratios(per_sd(score, outcome)[:, None], outcome)[0] for score in scores]
    q = q_values(np.array([ratio.p_value if ratio else None for ratio in ratios], dtype=np.float64))
    random_c = _random_c_indices(fitted, scored, measured, in_both, sizes, progress)
    results = []
    for number, (score, ratio) in enumerate(zip(scores, ratios, strict=True)):
        c_index, q_value = c_estimate(score, outcome), None if np.isnan(q[number]) else float(q[number])
        beats = float(np.mean(random_c[number] < c_index.value)) if number in random_c and ratio else None
        results.append(SubnetworkValidation(cohort.name, int(sizes[number]), c_index, ratio, q_value, beats))
    return results


def _random_c_indices(
    fitted: Fitted,
    scored: ScoredCohort,
    measured: BoolArray,
    in_both: BoolArray,
    sizes: IntArray,
    progress: Progress,
) -> dict[int, FloatArray]:
    """By candidate: the C-indices of random sets of as many measured genes, weighted as its own are.

    Modules scored by their edges are left out, since a random set has none.
    """
    space, outcome = fitted.space, scored.cohort.outcome
    split = np.array([space.settings.uses_split_weights and c.source == "pathway" for c in fitted.candidates])
    in_modules = space.modules.gene_members.sum(axis=0) > 0

    def c_by_size(by_gene: FloatArray, set_sizes: IntArray, order: IntArray) -> FloatArray:
        progress.check()
        added = csr_array(
            (np.ones(len(order)), order, np.append(0, set_sizes)), (len(set_sizes), len(by_gene))
        )
        return harrell_c_columns((added @ by_gene).cumsum(axis=0).T, outcome)

    found: dict[int, FloatArray] = {}
    for as_module in np.unique(split):
        if as_module and space.settings.module_model != "node":
            continue
        rng = random_stream(space.settings.seed, "random sets", int(as_module))
        urn = rng.permutation(np.flatnonzero(in_both & in_modules if as_module else in_both))[:_URN]
        numbers = np.flatnonzero((split == as_module) & (sizes > 0) & (sizes < len(urn)))
        if not len(numbers):
            continue
        singles = [Candidate("pathway" if as_module else "own", urn[[place]]) for place in range(len(urn))]
        terms = subnetwork_terms(space, fitted.weighing, singles)
        model = plain_model(space, space.pool.patients, terms, measured, weighing=fitted.weighing)
        placed = place_cohort(space, model, scored.cohort, "own" if scored.refitted.relative else "training")
        by_gene = np.ascontiguousarray(model.formula.terms.sums(placed.standardised).T)
        # Each draw is one random order of the genes, and a set of k genes is its first k.
        orders = np.array([rng.permutation(len(urn))[: sizes[numbers].max()] for _ in range(RANDOM_SETS)])
        distinct, position = np.unique(sizes[numbers], return_inverse=True)
        table = np.array(parallel_map(partial(c_by_size, by_gene, distinct), orders))
        found |= {int(number): table[:, place] for number, place in zip(numbers, position, strict=True)}
    return found
