"""Zhang's ranking of the diffusion subnetworks by an elastic net on random splits."""

from functools import partial

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.pool import Patients, Pool
from prognet.evidence.monte_carlo import Split, draw_splits, median_beside
from prognet.evidence.null_tests import sequential_test
from prognet.evidence.trials import features_of, standardised_design
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.study.further.requirements import from_source
from prognet.study.further.results import MonteCarlo
from prognet.study.further.samples import stage
from prognet.study.result import StudyResult
from prognet.study.steps.rebuilding import rebuild

# Zhang keeps a feature that more than 5 of 100 splits chose.
KEPT_PERCENT = 5


def feature_names(pool: Pool, features: IntArray) -> pd.DataFrame:
    """The layer, gene and name of sorted features."""
    rows = [
        (layer.name, layer.genes[column], layer.features[column])
        for layer, columns in zip(pool.layers, pool.columns(features), strict=True)
        for column in columns
    ]
    return pd.DataFrame(rows, columns=["layer", "gene", "feature"])


def monte_carlo(result: StudyResult, progress: Progress) -> MonteCarlo:
    settings = result.settings.analysis
    count, permutations = settings.further.splits, settings.further.split_permutations
    subnetworks = [item.subnetwork for item in from_source(result, "diffusion")]
    rows, c_indices, selections = [], [], []
    with stage(progress, "monte_carlo", len(subnetworks) * (permutations + 1)):
        fitted = rebuild(result, progress)
        pool = fitted.space.pool
        splits = draw_splits(pool.patients.outcome, count, settings.seed)
        for subnetwork in subnetworks:
            features = features_of(fitted.weighing, pool.positions(subnetwork.genes))
            design = standardised_design(fitted.space, pool.patients, features)
            fits = parallel_map(partial(Split.fit, design=design, progress=progress), splits)
            progress.advance()
            c_indices.append([c_index for c_index, _ in fits])
            chosen = np.count_nonzero([coefficients for _, coefficients in fits], axis=0)
            kept = 100 * chosen > KEPT_PERCENT * count
            selections.append(feature_names(pool, features).assign(splits_chosen=chosen, kept=kept))
            low, median, high = np.quantile(c_indices[-1], [0.25, 0.5, 0.75])
            rows.append(
                {"subnetwork": subnetwork.name, "origin": subnetwork.origin, "size": len(subnetwork.genes)}
                | {"apparent_c_index": median, "lower_quartile": low, "upper_quartile": high}
                | {
                    "apparent_permutation_p": _shuffled_p(
                        median, design, pool.patients, splits, permutations, settings.seed, progress
                    ),
                    "features_kept": int(kept.sum()),
                    "recurs_in": ", ".join(subnetwork.recurs_in),
                }
            )
    table = pd.DataFrame(rows).sort_values("apparent_c_index", ascending=False, kind="stable")
    by_feature = [
        selections[row]
        .sort_values("splits_chosen", ascending=False, kind="stable")
        .assign(subnetwork=subnetworks[row].name)
        for row in table.index
    ]
    features_table = pd.concat(by_feature, ignore_index=True)
    features_table.insert(0, "subnetwork", features_table.pop("subnetwork"))
    return MonteCarlo(
        table.reset_index(drop=True), np.array(c_indices)[table.index], features_table, permutations
    )


def _shuffled_p(
    observed: float,
    design: FloatArray,
    patients: Patients,
    splits: list[Split],
    permutations: int,
    seed: int,
    progress: Progress,
) -> float:
    """The paper's P. The genes are not chosen anew on the shuffled outcomes, so it is small even on noise."""

    def on_null_data(draw: int) -> float:
        rows = patients.shuffled(random_stream(seed, "split permutation", draw)).rows
        return median_beside(observed - 1e-12, design[rows], splits, progress)

    return sequential_test(observed, on_null_data, permutations, progress).p_value if permutations else np.nan
