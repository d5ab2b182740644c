"""The stage of a run that tests each subnetwork."""

from dataclasses import replace

from prognet.arrays import FloatArray
from prognet.discovery.search import Discovery
from prognet.discovery.search_space import SearchSpace
from prognet.evidence.subnetwork_tests import chance_stability, null_searches, selection_p_values
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_model_order, ranked
from prognet.runtime.progress import Progress

SUBNETWORK_TESTS = "subnetwork_tests", "Testing each subnetwork"
# Each subnetwork's P, in the order of the search, and each source's stability in shuffled data.
_Tested = tuple[FloatArray, dict[str, float]]


def subnetwork_tests(space: SearchSpace, discovery: Discovery, progress: Progress) -> _Tested | None:
    if not (space.settings.searches_on_null_data and discovery.candidates):
        return None
    with progress.stage(*SUBNETWORK_TESTS, null_searches(space.settings)):
        p_values = selection_p_values(space, space.pool.patients, discovery, progress)
        return p_values, chance_stability(space, space.pool.patients, progress)


def with_selection_p(result: StudyResult, tested: _Tested | None) -> StudyResult:
    if tested is None:
        return result
    p_values, by_chance = tested
    items = (
        replace(item, p_value=float(p_value), chance_stability=by_chance.get(item.subnetwork.source))
        for item, p_value in zip(in_model_order(result), p_values, strict=True)
    )
    return replace(result, subnetworks=ranked(items))
