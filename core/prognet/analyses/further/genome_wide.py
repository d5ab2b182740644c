"""Zhang's genome-wide models, on the splits that rank the subnetworks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_zhang
from prognet.analyses.exhibits import Entry, Table, estimate_columns
from prognet.analyses.further.common.samples import ALL_LAYERS
from prognet.analyses.further.monte_carlo import SplitOptions
from prognet.arrays import FloatArray, IntArray
from prognet.citations import References
from prognet.discovery.heat import SIGNIFICANCE
from prognet.discovery.scaling import feature_values, standardise
from prognet.discovery.training_pool import Patients, Pool, pool_cohorts
from prognet.evidence.random_splits import PARTS, SPLIT_MODEL, Split, draw_splits
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Boxes, Mark, Rule
from prognet.figures.palette import GREY
from prognet.results.model import StudyResult
from prognet.runtime.late_import import late_import
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.survival.folds import fold_mean
from prognet.survival.screen import screen_features

# In a large cohort tens of thousands of features pass the preselection, and the weakest are never chosen.
_MOST_PRESELECTED = 2000


@dataclass(frozen=True, eq=False)
class GenomeWide:
    """`c_indices` is the rows of `models` by splits. `comparisons` are paired over the splits."""

    models: pd.DataFrame
    c_indices: FloatArray
    comparisons: pd.DataFrame


def _run(result: StudyResult, progress: Progress) -> GenomeWide:
    settings, ranking = result.settings.analysis, result.further.get("monte_carlo")
    count = SplitOptions.of(settings.further).splits
    with ANALYSIS.stage(progress, count):
        pool = pool_cohorts(result.training)
        splits = draw_splits(pool.patients.outcome, count, settings.seed)
        in_split = partial(genome_wide_c_indices, pool, pool.patients, progress=progress)
        c_indices = np.array(parallel_map(in_split, splits, progress)).T
    names = [*(layer.name for layer in pool.layers), ALL_LAYERS][: len(c_indices)]
    bases, reference = ["held out"] * len(names), len(names) - 1
    if ranking and ranking.c_indices.shape[1] == len(splits):
        names, bases = [*names, ranking.subnetworks["subnetwork"].iloc[0]], [*bases, "apparent"]
        c_indices = np.vstack([c_indices, ranking.c_indices[0]])
    low, median, high = np.quantile(c_indices, [0.25, 0.5, 0.75], axis=1)
    models = pd.DataFrame({"model": names, "basis": bases}).assign(
        median_c_index=median, lower_quartile=low, upper_quartile=high
    )
    comparisons = pd.DataFrame(
        {"model": names[row], "against": names[reference], "basis": bases[row]}
        | _paired(c_indices[row] - c_indices[reference])
        for row in range(len(names))
        if row != reference
    )
    return GenomeWide(models, c_indices, comparisons)


def _paired(differences: FloatArray) -> dict[str, float]:
    """Wilcoxon's test takes the splits as independent, though they share patients; the interval does not."""
    p_value = float(late_import("scipy.stats").wilcoxon(differences).pvalue) if differences.any() else np.nan
    difference = fold_mean(differences, PARTS, lowest=-1.0)
    return estimate_columns("difference", difference) | {"apparent_wilcoxon_p": p_value}


def genome_wide_c_indices(pool: Pool, patients: Patients, split: Split, progress: Progress) -> list[float]:
    """The test C-index of a model of each layer and then, if there are several, of all together.

    Features are preselected (univariable P < 0.05) and scaled on the split's training part alone.
    """
    designs, p_values = [], []
    for layer, start in zip(pool.layers, pool.starts, strict=False):
        screen = screen_features(
            layer.values,
            patients.rows[split.training],
            split.training_outcome,
            np.empty((len(split.training), 0)),
            min_detected=layer.min_detected,
            exact_below=SIGNIFICANCE,
            progress=progress,
        )
        columns = _preselected(screen.p_value)
        shape = (len(pool.strata), len(columns))
        mean, sd = np.full(shape, np.nan), np.full(shape, np.nan)
        mean[: len(screen.mean)], sd[: len(screen.sd)] = screen.mean[:, columns], screen.sd[:, columns]
        values = feature_values(pool, patients.rows, start + columns)
        scaled = standardise(values, patients.outcome.strata, mean, np.where(sd > 0, sd, np.nan))
        designs.append(np.nan_to_num(scaled))
        p_values.append(screen.p_value[columns])
    if len(designs) > 1:
        designs.append(np.hstack(designs)[:, _preselected(np.concatenate(p_values))])
    return [split.fit(design, progress)[0] for design in designs]


def _preselected(p_values: FloatArray) -> IntArray:
    passing = np.flatnonzero(p_values < SIGNIFICANCE)
    return np.sort(passing[np.argsort(p_values[passing], kind="stable")[:_MOST_PRESELECTED]])


def _tables(result: StudyResult, found: GenomeWide) -> Iterator[Table]:
    yield Table("genome_wide", "Genome-wide models", found.models)
    yield Table(
        "genome_wide_comparisons",
        "Genome-wide models compared",
        found.comparisons,
        "The mean difference in C-index on the same splits. Its interval allows for the splits sharing "
        "patients. The paper’s Wilcoxon test does not, so its P is far too small and is not evidence; nor "
        "is an apparent row.",
        printed=True,
    )


def _chart(found: GenomeWide) -> PlotChart:
    held_out = np.flatnonzero(found.models["basis"] == "held out")
    marks: list[Mark] = [
        Rule("x", 0.5, "Chance"),
        Boxes(held_out.astype(float), tuple(found.c_indices[held_out]), "Held out", horizontal=True),
    ]
    caption = (
        f"C-index in the test part of {found.c_indices.shape[1]} random splits, of elastic nets whose "
        "features were preselected within each training part."
    )
    if mixed := len(held_out) < len(found.models):
        label = "Best subnetwork (apparent)"
        marks.append(Boxes(np.array([len(held_out)]), (found.c_indices[-1],), label, GREY, horizontal=True))
        caption += " The subnetwork was chosen on all the patients, so it would lead even on noise."
    return PlotChart(
        title="Genome-wide models",
        caption=caption,
        basis=None if mixed else "held out",
        x=Axis("C-index"),
        y=Axis("Model", tuple(found.models["model"])),
        marks=tuple(marks),
    )


def _methods(found: GenomeWide, _: References) -> str:
    return (
        f"Genome-wide models used {SPLIT_MODEL} on {found.c_indices.shape[1]} such splits, with up to "
        f"{_MOST_PRESELECTED:,} features preselected at a univariable P < 0.05 within each training part."
    )


ANALYSIS = Analysis(
    name="genome_wide",
    title="Genome-wide models",
    description="Elastic nets without a network, for each layer and for all together, on the Monte Carlo "
    "splits.",
    paper="Zhang 2016, figure 5",
    run=_run,
    tables=_tables,
    figures=lambda _, found: [Entry("genome_wide_models", "Genome-wide models", partial(_chart, found))],
    methods=_methods,
    options=SplitOptions,
    order=3,
    asked=after_zhang,
    slow=True,
)
