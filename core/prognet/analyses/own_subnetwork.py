"""A subnetwork of the user's own, scored and validated like any other."""

from collections.abc import Sequence

import numpy as np

from prognet.analyses.reported import with_details
from prognet.discovery.subnetwork import Candidate, joined_through, subnetwork_of
from prognet.errors import InputError
from prognet.evidence.unseen_patients import Fitted, score_cohort
from prognet.network.graph import load_network
from prognet.readers.gene_ids import resolve_genes
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.subnetworks import in_training, training_fit, with_cohort
from prognet.runtime.progress import Progress

_MOST_GENES = 300


def own_subnetwork(
    result: StudyResult, name: str, genes: Sequence[str], progress: Progress | None = None
) -> SubnetworkResult:
    """Weighted on the training patients, so its scores there are apparent. Unmeasured genes are left out."""
    progress = progress or Progress()
    count = len(set(genes))
    if count > _MOST_GENES:
        raise InputError(f"The list has {count:,} genes, and the limit is {_MOST_GENES}. Shorten it.")
    base = training_fit(result, progress)
    space, pool = base.space, base.space.pool
    symbols = genes if space.settings.keep_ids else resolve_genes(genes).symbols
    numbers = np.setdiff1d(pool.positions(symbols), [-1])
    if not len(numbers):
        examples = ", ".join(genes[:5])
        raise InputError(f"None of these genes was measured in the training patients: {examples}.")

    candidates = [Candidate("own", numbers)]
    fitted = Fitted.plain(space, base.weighing, candidates)
    if not len(fitted.model.features):
        raise InputError(
            "These genes give no score: none is related to the outcome in the training patients, even at "
            "P < 0.5, so all have a weight of 0."
        )
    network = result.networks[0] if result.networks else load_network("string")
    subnetwork = subnetwork_of(pool, base.weighing.genes, candidates[0], name, network.name)
    results = in_training(fitted, [joined_through(network, subnetwork)])
    for cohort in result.validation_cohorts:
        results = with_cohort(results, fitted, score_cohort(fitted, cohort, progress), progress)
    return with_details(result, results[0])
