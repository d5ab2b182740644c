"""A subnetwork of the user's own, scored and validated like any other."""

from collections.abc import Sequence

import numpy as np

from prognet.discovery.naming import hottest_first, single_locus
from prognet.discovery.scoring import subnetwork_terms
from prognet.discovery.search import Candidate
from prognet.discovery.subnetwork import Subnetwork
from prognet.errors import InputError
from prognet.evidence.transfer import Fitted, score_cohort
from prognet.network.connectors import connect
from prognet.network.graph import load_network
from prognet.readers.gene_ids import resolve_genes
from prognet.runtime.progress import Progress
from prognet.signature.learning import plain_model
from prognet.study.result import StudyResult, SubnetworkResult
from prognet.study.steps.rebuilding import rebuild
from prognet.study.steps.subnetwork_results import in_training, with_cohort

MOST_GENES = 300


def own_subnetwork(
    result: StudyResult, name: str, genes: Sequence[str], progress: Progress | None = None
) -> SubnetworkResult:
    """Weighted on the training patients, so its scores there are apparent. Unmeasured genes are left out."""
    progress = progress or Progress()
    if len(set(genes)) > MOST_GENES:
        raise InputError(
            f"The list has {len(set(genes)):,} genes, and the limit is {MOST_GENES}. Shorten it."
        )
    base = rebuild(result, progress)
    space, pool, scores = base.space, base.space.pool, base.weighing.genes
    symbols = genes if space.settings.keep_ids else resolve_genes(genes).symbols
    numbers = np.setdiff1d(pool.positions(symbols), [-1])
    if not len(numbers):
        raise InputError(
            f"None of these genes was measured in the training patients: {', '.join(genes[:5])}."
        )

    candidates = [Candidate("own", numbers)]
    terms = subnetwork_terms(space, base.weighing, candidates)
    if not len(terms.weight):
        raise InputError(
            "These genes give no score: none is related to the outcome in the training patients, even at "
            "P < 0.5, so all have a weight of 0."
        )
    fitted = Fitted(
        space, base.weighing, candidates, plain_model(space, pool.patients, terms, weighing=base.weighing)
    )
    members = hottest_first(pool, scores, numbers)
    network = result.networks[0] if result.networks else load_network("string")
    connectors, edges = connect(network, members)
    heat, locus = float(scores.heat[numbers].sum()), single_locus(pool, scores, numbers)
    results = in_training(
        fitted, [Subnetwork(name, "own", network.name, members, edges, connectors, heat, locus=locus)]
    )
    for cohort in result.validation_cohorts:
        results = with_cohort(results, fitted, score_cohort(fitted, cohort, progress), progress)
    return results[0]
