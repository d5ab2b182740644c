"""Keeping a run's reported statistics with it, so that a later release or library reports the same."""

from dataclasses import replace

from prognet.analyses.main.enrichment import best_sets
from prognet.analyses.main.held_out import first_curves, held_out_cox_table
from prognet.analyses.main.patients import characteristics_table, follow_up_of
from prognet.analyses.main.subnetworks import leading_subnetworks, reported_curves
from prognet.results.model import Reported, StudyResult, SubnetworkResult


def with_enrichment(result: StudyResult) -> StudyResult:
    """The part of `with_reported` that no later stage changes."""
    return replace(
        result,
        subnetworks=tuple(replace(one, enrichment=best_sets(result, one)) for one in result.subnetworks),
    )


def with_reported(result: StudyResult) -> StudyResult:
    """Those that a new cohort would change are computed anew; a subnetwork's enrichment is kept."""
    result = replace(result, reported=None)
    follow_up = {cohort.name: follow_up_of(result, cohort) for cohort in result.cohorts}
    reported = Reported(
        characteristics_table(result), follow_up, held_out_cox_table(result), first_curves(result)
    )
    leading = leading_subnetworks(result)
    items = tuple(with_details(result, item, curves=item in leading) for item in result.subnetworks)
    return replace(result, reported=reported, subnetworks=items)


def with_details(result: StudyResult, item: SubnetworkResult, *, curves: bool = True) -> SubnetworkResult:
    found = reported_curves(result, replace(item, curves=None)) if curves else None
    return replace(item, enrichment=best_sets(result, item), curves=found)
