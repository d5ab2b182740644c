"""Each subnetwork's own result in a validation cohort, beside that of random gene sets."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.matching import shared_features
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.subnetwork import Candidate
from prognet.evidence.results import SubnetworkValidation
from prognet.evidence.unseen_patients import Fitted, apply_model
from prognet.evidence.validation import ScoredCohort, c_estimate, per_sd
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.learning import plain_model
from prognet.survival.concordance import harrell_c_columns
from prognet.survival.estimate import q_values
from prognet.survival.hazard_ratios import hazard_ratios

RANDOM_SETS = 200
# Random sets are drawn from a sample of this many genes, which bounds the memory.
_URN = 3000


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
    c_indices = [c_estimate(score, outcome) for score in scores]
    ratios = [hazard_ratios(per_sd(score, outcome)[:, None], outcome)[0] for score in scores]
    q = q_values(np.array([ratio.p_value if ratio else None for ratio in ratios], dtype=np.float64))
    random_c = _random_c_indices(fitted, scored, measured, in_both, sizes, progress)
    return [
        SubnetworkValidation(
            cohort=cohort.name,
            genes_measured=int(sizes[number]),
            c_index=c_indices[number],
            hazard_ratio=ratios[number],
            q_value=None if np.isnan(q[number]) else float(q[number]),
            beats_random=float(np.mean(random_c[number] < c_indices[number].value))
            if number in random_c and ratios[number]
            else None,
        )
        for number in range(len(scores))
    ]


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
        model = plain_model(
            space,
            space.pool.patients,
            subnetwork_terms(space, fitted.weighing, singles),
            measured,
            weighing=fitted.weighing,
        )
        applied = apply_model(space, model, scored.cohort, "own" if scored.refitted.relative else "training")
        by_gene = (
            np.array([gene.values for gene in applied.subnetworks]) * model.formula.subnetwork_sd[:, None]
        )
        # Each draw is one random order of the genes, and a set of k genes is its first k.
        orders = np.array([rng.permutation(len(urn))[: sizes[numbers].max()] for _ in range(RANDOM_SETS)])
        distinct, position = np.unique(sizes[numbers], return_inverse=True)

        def c_by_size(
            order: IntArray, by_gene: FloatArray = by_gene, distinct: IntArray = distinct
        ) -> FloatArray:
            progress.check()
            return harrell_c_columns(by_gene[order].cumsum(axis=0)[distinct - 1].T, outcome)

        table = np.array(parallel_map(c_by_size, orders))
        found |= {int(number): table[:, place] for number, place in zip(numbers, position, strict=True)}
    return found
