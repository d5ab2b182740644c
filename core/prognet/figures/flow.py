"""The flow of patients from the files to the analysis."""

from itertools import pairwise

from prognet.cohort.model import Cohort
from prognet.figures.charts import FlowChart
from prognet.figures.formatting import count_text

_MOST_VALUES = 6


def _without_ids(reason: str) -> str:
    """A filter that lists many values may be a list of patients."""
    start, separator, values = reason.partition(" is not ")
    count = len(values.split(" or "))
    return f"{start}{separator}among the {count} listed" if count > _MOST_VALUES else reason


def flow_chart(cohort: Cohort) -> FlowChart:
    steps = [(_without_ids(step.reason), step.remaining) for step in cohort.patient_flow] or [
        ("In the files", len(cohort.patients))
    ]
    losses = [step for before, step in pairwise(steps) if step[1] != before[1]]
    return FlowChart(
        title="Patient flow",
        subtitle=cohort.name,
        caption=f"{'Who was left out of' if losses else 'Nobody was left out of'} {cohort.name}.",
        steps=(steps[0], *losses),
        ending=f"Analysed: {count_text(len(cohort.patients), 'patient')}, "
        f"{count_text(cohort.outcome.events, 'event')}",
    )
