"""The flow of patients from the files to the analysis."""

from itertools import pairwise

from prognet.cohort.model import Cohort
from prognet.figures.charts import FlowChart
from prognet.figures.formatting import count_text


def flow_chart(cohort: Cohort) -> FlowChart:
    steps = [(step.reason, step.remaining) for step in cohort.patient_flow] or [
        ("In the files", len(cohort.patients))
    ]
    losses = [step for before, step in pairwise(steps) if step[1] != before[1]]
    return FlowChart(
        title="Patient flow",
        subtitle=cohort.name,
        caption=f"Patients of {cohort.name} who were left out, and why.",
        steps=(steps[0], *losses),
        ending=f"Analysed: {count_text(len(cohort.patients), 'patient')}, "
        f"{count_text(cohort.outcome.events, 'event')}",
    )
