"""Zhang's genome-wide models, on the splits that rank the subnetworks."""

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.discovery.pool import pool_cohorts
from prognet.evidence.monte_carlo import PARTS, draw_splits, genome_wide_c_indices
from prognet.evidence.performance import fold_mean
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.study.further.results import ALL_LAYERS, GenomeWide
from prognet.study.further.samples import stage
from prognet.study.result import StudyResult
from prognet.study.tables.frames import estimate_columns


def genome_wide(result: StudyResult, progress: Progress) -> GenomeWide:
    settings, ranking = result.settings.analysis, result.further.monte_carlo
    with stage(progress, "genome_wide", settings.further.splits):
        pool = pool_cohorts(result.training)
        splits = draw_splits(pool.patients.outcome, settings.further.splits, settings.seed)
        by_split = parallel_map(
            lambda split: genome_wide_c_indices(pool, pool.patients, split, progress), splits, progress
        )
    c_indices = np.array(by_split).T
    names = [*(layer.name for layer in pool.layers), ALL_LAYERS][: len(c_indices)]
    bases, reference = ["held out"] * len(names), len(names) - 1
    if ranking and ranking.c_indices.shape[1] == len(splits):
        names, bases = [*names, ranking.subnetworks["subnetwork"].iloc[0]], [*bases, "apparent"]
        c_indices = np.vstack([c_indices, ranking.c_indices[0]])
    low, median, high = np.quantile(c_indices, [0.25, 0.5, 0.75], axis=1)
    models = pd.DataFrame(
        {
            "model": names,
            "basis": bases,
            "median_c_index": median,
            "lower_quartile": low,
            "upper_quartile": high,
        }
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
    from scipy.stats import wilcoxon

    p_value = float(wilcoxon(differences).pvalue) if differences.any() else np.nan
    difference = fold_mean(differences, PARTS, lowest=-1.0)
    return estimate_columns("difference", difference) | {"apparent_wilcoxon_p": p_value}
