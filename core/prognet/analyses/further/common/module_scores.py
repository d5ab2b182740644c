"""Scores of every pathway module by several methods, judged in other patients (Haider 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table, stacked
from prognet.analyses.further.common.samples import Sample
from prognet.citations import References
from prognet.discovery.search import discover
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.evidence.unseen_patients import Scores, Trial, judge_subnetworks
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Line, Mark, Rule
from prognet.figures.palette import LINE_COLOURS, LINE_STYLES
from prognet.runtime.progress import Progress
from prognet.signature.learning import combine_subnetworks

VALIDATED = "Validated means a higher hazard above the training median, with a Wald P below 0.05."


@dataclass(frozen=True, eq=False)
class ModuleScores:
    """`modules` has a row for each method of scoring and module, and `summary` one for each method."""

    sample: Sample
    modules: pd.DataFrame
    summary: pd.DataFrame

    @classmethod
    def judged(cls, sample: Sample, trial: Trial, scores: dict[str, Scores]) -> Self:
        tables = {}
        for method, found in scores.items():
            table = judge_subnetworks(found, trial.outcome)
            table.insert(0, "module", trial.space.modules.names)
            tables[method] = table.dropna(subset="c_index").sort_values("p_value", kind="stable")
        summary = pd.DataFrame(
            {"method": method, "modules_scored": len(table), "validated": int(table["validated"].sum())}
            | {"median_c_index": table["c_index"].median() if len(table) else np.nan}
            for method, table in tables.items()
        )
        return cls(sample, stacked("method", tables), summary)

    def tables(self, name: str, title: str) -> Iterator[Table]:
        where = f"Judged in: {self.sample.name} ({self.sample.basis}). {VALIDATED}"
        yield Table(name, title, self.summary, where, printed=True)
        yield Table(f"{name}_by_module", f"{title}, module by module", self.modules, where)

    def ranked_figure(self, name: str, title: str) -> Entry:
        build = partial(_ranked_p_chart, self, title)
        return Entry(f"{name}_ranked", "Modules ranked by P", build, table=f"{name}_by_module")

    def methods(self, how: str, cite: References) -> str:
        return (
            f"Following {cite('haider')}, every pathway module was scored {how}, and its high and low risk "
            f"groups were compared by the Wald test ({self.sample.basis}: {self.sample.name})."
        )


def _ranked_p_chart(found: ModuleScores, title: str) -> PlotChart:
    marks: list[Mark] = [Rule("y", -np.log10(0.05), "P = 0.05")]
    for place, (method, rows) in enumerate(found.modules.groupby("method", sort=False)):
        p_values = rows.loc[rows["hazard_ratio"] > 1, "p_value"].to_numpy()
        label = f"{method} ({rows['validated'].sum()})"
        heights = -np.log10(np.maximum(p_values, 1e-300))
        ranks = np.arange(len(heights)) + 1.0
        marks.append(Line(ranks, heights, label, LINE_COLOURS[place], LINE_STYLES[place]))
    return PlotChart(
        title=title,
        subtitle=found.sample.name,
        caption="The modules whose high-risk group fared worse, from the smallest P to the largest. The "
        f"number validated is in brackets. {VALIDATED}",
        basis=found.sample.basis,
        x=Axis("Rank of the module", whole=True),
        y=Axis("−log10 P"),
        marks=tuple(marks),
    )


def all_modules(space: SearchSpace) -> list[Candidate]:
    """One with too few measured genes stands empty, and so gets no score."""
    modules = space.modules
    return [
        Candidate("pathway", modules.genes_of(m)[: None if kept else 0], m)
        for m, kept in enumerate(modules.well_measured)
    ]


def pathway_signature(trial: Trial, progress: Progress) -> Scores:
    """The signature of the top modules alone; the trial's space has no network."""
    space, training, weighing = trial.space, trial.training, trial.weighing
    top = discover(space, training, weighing).candidates
    return trial.scores(
        lambda measured: combine_subnetworks(space, training, weighing, top, progress, measured=measured)
    )
