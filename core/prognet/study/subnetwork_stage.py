"""The stage of a run that tests each subnetwork."""

from dataclasses import replace

from prognet.discovery.search import Discovery
from prognet.discovery.search_space import SearchSpace
from prognet.evidence.subnetwork_tests import chance_stability, null_searches, selection_p_values
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_model_order, ranked
from prognet.runtime.progress import Progress


def with_selection_p(
    result: StudyResult, space: SearchSpace, discovery: Discovery, progress: Progress
) -> StudyResult:
    if not (space.settings.searches_on_null_data and discovery.candidates):
        return result
    with progress.stage("subnetwork_tests", "Testing each subnetwork", null_searches(space.settings)):
        p_values = selection_p_values(space, space.pool.patients, discovery, progress)
        by_chance = chance_stability(space, space.pool.patients, progress)
    tested = (
        replace(item, p_value=float(p_value), chance_stability=by_chance.get(item.subnetwork.source))
        for item, p_value in zip(in_model_order(result), p_values, strict=True)
    )
    return replace(result, subnetworks=ranked(tested))
