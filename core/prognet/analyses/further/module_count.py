"""Haider's choice of the number of modules, from random sets of them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_pathway_subnetworks
from prognet.analyses.exhibits import Entry, Table
from prognet.citations import References
from prognet.discovery.sources.pathways import ENOUGH, ModuleCount, count_modules
from prognet.figures.charts import PlotChart
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Boxes, Rule
from prognet.figures.palette import ORANGE
from prognet.results.model import StudyResult
from prognet.results.subnetworks import training_fit
from prognet.runtime.progress import Progress


def _run(result: StudyResult, progress: Progress) -> ModuleCount:
    with ANALYSIS.stage(progress):
        fitted = training_fit(result, progress)
        return count_modules(fitted.space, fitted.space.pool.patients, fitted.weighing.genes)


def _tables(result: StudyResult, found: ModuleCount) -> Iterator[Table]:
    columns = {"modules": found.sizes, "apparent_c_index": found.c_indices.mean(axis=0)}
    frame = pd.DataFrame(columns | {"chosen": found.sizes == found.chosen})
    yield Table("module_count", "Random sets of modules, by size (apparent)", frame)


def _figures(result: StudyResult, found: ModuleCount) -> Iterator[Entry]:
    yield Entry("module_count_sets", "Number of modules", partial(_chart, result, found))


def _chart(result: StudyResult, found: ModuleCount) -> PlotChart:
    kept = result.settings.analysis.top_modules
    used = "" if kept == "auto" else f" This run was set to keep {kept}."
    return PlotChart(
        title="Number of modules",
        caption=f"Fit of {len(found.c_indices)} random sets of each size to the training patients. The "
        f"smallest size with {ENOUGH:.0%} of the best mean lead over chance is {found.chosen}.{used} "
        f"{explain('apparent')}",
        basis="apparent",
        x=Axis("Modules in the set", tuple(map(str, found.sizes))),
        y=Axis("Apparent C-index"),
        marks=(
            Rule("x", int(np.argmax(found.sizes == found.chosen)), "Enough", ORANGE),
            Boxes(np.arange(len(found.sizes), dtype=float), tuple(found.c_indices.T)),
        ),
    )


def _methods(found: ModuleCount, _: References) -> str:
    return (
        f"Of {len(found.c_indices)} random sets of modules of each size, the smallest size was noted whose "
        f"mean apparent C-index had {ENOUGH:.0%} of the best lead over 0.5."
    )


ANALYSIS = Analysis(
    name="module_count",
    title="Number of modules",
    description="How well random sets of pathway modules of each size fit the training patients.",
    paper="Haider 2018, supplementary figure 11",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=_methods,
    requirements=(has_pathway_subnetworks,),
    order=6,
    asked=after_haider,
)
