"""Every figure of a run, in the order of the report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from prognet.figures.charts import Chart
from prognet.figures.entry import Entry
from prognet.figures.evidence import null_chart, performance_chart
from prognet.figures.flow import flow_chart
from prognet.figures.further.catalogue import further_entries
from prognet.figures.genes import heat_chart, volcano_chart
from prognet.figures.heat_maps import score_heat_map
from prognet.figures.network import network_chart
from prognet.figures.survival import survival_chart
from prognet.figures.validation import validation_entries, validation_forest
from prognet.study.explore.curves import RiskCurves, cohort_curves, signature_curves, subnetwork_curves
from prognet.study.explore.genes import layer_names
from prognet.study.explore.populations import populations, whole_populations
from prognet.study.result import StudyResult, SubnetworkResult
from prognet.study.sections import COHORT, GENES, OVERVIEW, PATIENTS, SUBNETWORKS, VALIDATION, distinct, slug
from prognet.study.tables.results import validations

Layouts = Mapping[str, Mapping[str, tuple[float, float]]]

_HELD_OUT_CURVES, _COHORT_CURVE, _MODELS = "held_out_curves", "cohort_curve", "held_out_models"
FIRST_PAGE_FIGURES = (_HELD_OUT_CURVES, _COHORT_CURVE, _MODELS)
_LEADING = 5


def leading_subnetworks(result: StudyResult) -> tuple[SubnetworkResult, ...]:
    """The first five, and the first of each source."""
    firsts = {item.subnetwork.source: item for item in reversed(result.subnetworks)}.values()
    return tuple(item for rank, item in enumerate(result.subnetworks) if rank < _LEADING or item in firsts)


def catalogue(
    result: StudyResult, *, own: Sequence[SubnetworkResult] = (), layouts: Layouts | None = None
) -> tuple[Entry, ...]:
    """Subnetworks have figures if they lead, are the user's `own`, or were arranged by hand in `layouts`."""
    entries = [
        *_overview(result),
        *(
            Entry(f"flow_{slug(c.name)}", COHORT, f"Patient flow: {c.name}", partial(flow_chart, c), c.name)
            for c in result.cohorts
        ),
        *_genes(result),
        *_subnetworks(result, own, layouts or {}),
        *_validation(result),
        *_patients(result, own),
        *further_entries(result),
    ]
    keys = distinct(entry.key for entry in entries)
    return tuple(replace(entry, key=key) for entry, key in zip(entries, keys, strict=True))


def _built(chart: Chart) -> Callable[[], Chart]:
    return lambda: chart


def _has_groups(curves: RiskCurves) -> bool:
    return len(curves.comparison.curves) > 1


def _overview(result: StudyResult) -> Iterator[Entry]:
    training = populations(result)[0]
    if result.held_out and (curves := signature_curves(result, training)):
        yield Entry(_HELD_OUT_CURVES, OVERVIEW, "Held-out survival", partial(survival_chart, curves))
    else:
        everyone = cohort_curves(training.cohorts[0])
        yield Entry(_COHORT_CURVE, OVERVIEW, "Survival of all patients", partial(survival_chart, everyone))
    if result.held_out:
        yield Entry(_MODELS, OVERVIEW, "Signature and alternatives", partial(performance_chart, result))
    if result.verdict and (test := result.verdict.test):
        yield Entry("verdict_test", OVERVIEW, "Test against chance", partial(null_chart, test))
    if result.verdict and (test := result.verdict.added_test):
        yield Entry(
            "added_value_test", OVERVIEW, "Test of added value", partial(null_chart, test, added=True)
        )


def _genes(result: StudyResult) -> Iterator[Entry]:
    if (result.genes["heat"] > 0).any():
        yield Entry("hottest_genes", GENES, "Hottest genes", partial(heat_chart, result))
    for layer in layer_names(result):
        build = partial(volcano_chart, result, layer=layer)
        yield Entry(f"volcano_{slug(layer)}", GENES, f"Volcano plot: {layer}", build, table="features")


def _subnetworks(result: StudyResult, own: Sequence[SubnetworkResult], layouts: Layouts) -> Iterator[Entry]:
    featured = (*leading_subnetworks(result), *own)
    for rank, item in enumerate((*result.subnetworks, *own), 1):
        name, key = item.subnetwork.name, f"subnetwork_{rank}"
        if item not in featured and not layouts.get(name):
            continue
        build = partial(network_chart, result, item.subnetwork, positions=layouts.get(name))
        yield Entry(f"{key}_network", SUBNETWORKS, f"Network: {name}", build, name)
        for population in whole_populations(result):
            if (curves := subnetwork_curves(result, item, population)) and _has_groups(curves):
                title = f"Survival ({curves.basis}): {name}"
                yield Entry(
                    f"{key}_{curves.basis}", SUBNETWORKS, title, partial(survival_chart, curves), name
                )


def _patients(result: StudyResult, own: Sequence[SubnetworkResult]) -> Iterator[Entry]:
    for population in whole_populations(result):
        if chart := score_heat_map(result, population, own=own):
            yield Entry(f"scores_{population.role}", PATIENTS, f"Scores: {population.name}", _built(chart))


def _validation(result: StudyResult) -> Iterator[Entry]:
    if not (result.validation and result.subnetworks):
        return
    forest = partial(validation_forest, result.validation, result.pooled_validation)
    if len(result.validation) > 1:
        yield Entry("validation_forest", VALIDATION, "Hazard ratios across cohorts", forest)
    for validation in validations(result):
        yield from validation_entries(validation, result.horizon)
