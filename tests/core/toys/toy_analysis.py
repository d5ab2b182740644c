"""An analysis in one module: the signature's highest scores in each cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, has_subnetworks
from prognet.analyses.exhibits import Entry, Table
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Bars
from prognet.settings.base import setting
from prognet.settings.further import Options


class ToyOptions(Options):
    highest: int = setting(3, "Highest scores", "How many of each cohort's scores to average.", ge=1)


@dataclass(frozen=True, eq=False)
class Highest:
    count: int
    means: pd.DataFrame


def run(result, progress) -> Highest:
    count = ToyOptions.of(result.settings.analysis.further).highest
    with ANALYSIS.stage(progress):
        rows = [(name, np.sort(scores.values)[-count:].mean()) for name, scores in result.scores.items()]
    return Highest(count, pd.DataFrame(rows, columns=["cohort", "mean_score"]))


def chart(found):
    bars = Bars(np.arange(len(found.means), dtype=float), found.means["mean_score"].to_numpy())
    axes = {"x": Axis("Cohort", tuple(found.means["cohort"])), "y": Axis("Score")}
    return PlotChart(title="Highest scores", caption="A bar for each toy mean.", marks=(bars,), **axes)


ANALYSIS = Analysis(
    name="toy",
    title="Highest scores",
    description="The mean of each cohort’s highest scores.",
    run=run,
    tables=lambda _, found: [Table("toy_means", "Means of the toy analysis", found.means, printed=True)],
    figures=lambda _, found: [Entry("toy_bars", "Highest scores", lambda: chart(found), table="toy_means")],
    methods=lambda found, cite: f"The {found.count} highest scores were averaged {cite('A toy reference')}.",
    options=ToyOptions,
    requirements=(has_subnetworks,),
)
