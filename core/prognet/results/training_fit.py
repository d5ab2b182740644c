"""Getting back from a finished result to the training fit behind it, for work that comes later."""

from collections.abc import Sequence

from prognet.discovery.heat import screen_layers
from prognet.discovery.module_index import index_modules
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import pool_cohorts
from prognet.evidence.refitting import Fitted
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_model_order
from prognet.runtime.progress import Progress
from prognet.signature.freezing import thaw


def training_fit(result: StudyResult, progress: Progress) -> Fitted:
    """The stored signature as a model of the stored cohorts. Only the screen is computed again."""
    analysis = result.settings.analysis
    pool = pool_cohorts(result.training, analysis.covariates)
    space = SearchSpace(pool, analysis, index_modules(pool, result.collections))
    weighing = weigh(
        space, pool.patients, screen_layers(pool, pool.patients, exact_below=1.0, progress=progress)
    )
    subnetworks = [
        found.subnetwork for found in in_model_order(result.subnetworks, result.signature.subnetworks)
    ]
    return Fitted(space, weighing, candidates_of(space, subnetworks), thaw(pool, result.signature))


def candidates_of(space: SearchSpace, subnetworks: Sequence[Subnetwork]) -> list[Candidate]:
    """Back in gene numbers, as far as scoring needs."""
    return [
        Candidate(
            subnetwork.source,
            space.pool.positions(subnetwork.genes),
            space.modules.names.index(subnetwork.name) if subnetwork.source == "pathway" else -1,
        )
        for subnetwork in subnetworks
    ]
