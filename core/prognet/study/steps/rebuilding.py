"""Getting back from a finished result to the training fit behind it, for work that comes later."""

from prognet.discovery.heat import screen_layers
from prognet.discovery.module_index import index_modules
from prognet.discovery.naming import candidates_of
from prognet.discovery.pool import pool_cohorts
from prognet.discovery.search import weigh
from prognet.discovery.space import SearchSpace
from prognet.evidence.transfer import Fitted
from prognet.runtime.progress import Progress
from prognet.signature.freezing import thaw
from prognet.study.result import StudyResult
from prognet.study.steps.subnetwork_results import in_model_order


def rebuild(result: StudyResult, progress: Progress) -> Fitted:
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
