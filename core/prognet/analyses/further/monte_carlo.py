"""Zhang's ranking of the diffusion subnetworks by an elastic net on random splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_zhang, has_diffusion_subnetworks
from prognet.analyses.exhibits import Entry, Table, stacked
from prognet.arrays import FloatArray, IntArray
from prognet.citations import References
from prognet.discovery.training_pool import Pool
from prognet.evidence.null_tests import sequential_test
from prognet.evidence.random_splits import SPLIT_MODEL, Split, draw_splits, median_beside
from prognet.evidence.unseen_patients import features_of, standardised_design
from prognet.figures.charts import PlotChart
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Bars, Boxes, Mark, Rule
from prognet.figures.palette import BLUE, CATEGORY_COLOURS, ORANGE
from prognet.results.model import StudyResult
from prognet.results.subnetworks import from_source, training_fit
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Options

_MOST_RANKED, _MOST_FEATURES = 60, 30
# Zhang keeps a feature that more than 5 of 100 splits chose.
KEPT_PERCENT = 5


class SplitOptions(Options):
    splits: int = setting(
        100,
        "Random splits",
        "How often the patients are divided into 80% for fitting and 20% for testing.",
        ge=5,
        le=1000,
    )


class _Options(SplitOptions):
    split_permutations: int = setting(
        100,
        "Shuffled outcomes",
        "How often all the splits are redone on shuffled outcomes. 0 is much quicker.",
        ge=0,
        le=1000,
    )


@dataclass(frozen=True, eq=False)
class MonteCarlo:
    """`subnetworks` is ranked, and `c_indices` is its rows by splits. `features` counts the selections."""

    subnetworks: pd.DataFrame
    c_indices: FloatArray
    features: pd.DataFrame
    permutations: int


def _run(result: StudyResult, progress: Progress) -> MonteCarlo:
    settings = result.settings.analysis
    options = _Options.of(settings.further)
    count, permutations = options.splits, options.split_permutations
    subnetworks = [item.subnetwork for item in from_source(result, "diffusion")]
    rows, c_indices, selections = [], [], {}
    with ANALYSIS.stage(progress, len(subnetworks) * (permutations + 1)):
        fitted = training_fit(result, progress)
        pool = fitted.space.pool
        splits = draw_splits(pool.patients.outcome, count, settings.seed)

        def shuffled_p(observed: float, design: FloatArray) -> float:
            """The paper's P. The genes are not chosen anew, so it is small even on noise."""

            def on_null_data(draw: int) -> float:
                shuffled = pool.patients.shuffled(random_stream(settings.seed, "split permutation", draw))
                return median_beside(observed - 1e-12, design[shuffled.rows], splits, progress)

            return sequential_test(observed, on_null_data, permutations, progress).p_value

        for subnetwork in subnetworks:
            features = features_of(fitted.weighing, pool.positions(subnetwork.genes))
            design = standardised_design(fitted.space, pool.patients, features)
            fits = parallel_map(partial(Split.fit, design=design, progress=progress), splits)
            progress.advance()
            c_indices.append([c_index for c_index, _ in fits])
            chosen = np.count_nonzero([coefficients for _, coefficients in fits], axis=0)
            kept = 100 * chosen > KEPT_PERCENT * count
            selection = feature_names(pool, features).assign(splits_chosen=chosen, kept=kept)
            selections[subnetwork.name] = selection.iloc[np.argsort(-chosen, kind="stable")]
            low, median, high = np.quantile(c_indices[-1], [0.25, 0.5, 0.75])
            rows.append(
                {"subnetwork": subnetwork.name, "origin": subnetwork.origin, "size": len(subnetwork.genes)}
                | {"apparent_c_index": median, "lower_quartile": low, "upper_quartile": high}
                | {"apparent_permutation_p": shuffled_p(median, design) if permutations else np.nan}
                | {"features_kept": int(kept.sum()), "recurs_in": ", ".join(subnetwork.recurs_in)}
            )
    table = pd.DataFrame(rows).sort_values("apparent_c_index", ascending=False, kind="stable")
    by_feature = stacked("subnetwork", {name: selections[name] for name in table["subnetwork"]})
    by_split = np.array(c_indices)[table.index]
    return MonteCarlo(table.reset_index(drop=True), by_split, by_feature, permutations)


def feature_names(pool: Pool, features: IntArray) -> pd.DataFrame:
    """The layer, gene and name of sorted features."""
    rows = [
        (layer.name, layer.genes[column], layer.features[column])
        for layer, columns in zip(pool.layers, pool.columns(features), strict=True)
        for column in columns
    ]
    return pd.DataFrame(rows, columns=["layer", "gene", "feature"])


def _tables(result: StudyResult, found: MonteCarlo) -> Iterator[Table]:
    yield Table(
        "monte_carlo",
        "Monte Carlo cross-validation (apparent)",
        found.subnetworks,
        "The median C-index of each subnetwork over the splits. All these patients chose the subnetworks, "
        "and neither the splits nor the shuffled outcomes choose them anew: the C-index and its P look "
        "good even on noise, and are not evidence.",
        printed=True,
    )
    yield Table("monte_carlo_features", "How many splits chose each feature (apparent)", found.features)


def _figures(result: StudyResult, found: MonteCarlo) -> Iterator[Entry]:
    yield Entry("monte_carlo_ranking", "Monte Carlo ranking", partial(_ranking_chart, found))
    if found.features["splits_chosen"].any():
        build = partial(_selections_chart, found)
        yield Entry("monte_carlo_selections", "Features chosen", build, table="monte_carlo_features")


def _ranking_chart(found: MonteCarlo) -> PlotChart:
    table = found.subnetworks.head(_MOST_RANKED)
    recurs = (table["recurs_in"] != "").to_numpy()
    marks: list[Mark] = [Rule("x", 0.5, "Chance")]
    for rows, label, colour in ((~recurs, "In one network", BLUE), (recurs, "In several networks", ORANGE)):
        if rows.any():
            at, samples = np.flatnonzero(rows).astype(float), tuple(found.c_indices[: len(table)][rows])
            marks.append(Boxes(at, samples, label * bool(recurs.any()), colour, horizontal=True))
    total = len(found.subnetworks)
    shown = f" The first {len(table)} of {total} are shown." * (total > len(table))
    return PlotChart(
        title="Subnetworks in Monte Carlo cross-validation",
        caption=f"C-index of each subnetwork’s elastic net in the test part of {found.c_indices.shape[1]} "
        f"random splits.{shown} The test patients helped to choose the subnetworks, so these values are "
        "high even on noise and are not evidence.",
        basis="apparent",
        x=Axis("Apparent C-index"),
        y=Axis("Subnetwork", tuple(table["subnetwork"])),
        marks=tuple(marks),
    )


def _selections_chart(found: MonteCarlo) -> PlotChart:
    splits = found.c_indices.shape[1]
    name = found.subnetworks["subnetwork"].iloc[0]
    table = found.features[found.features["subnetwork"] == name].head(_MOST_FEATURES)
    shares, layers = table["splits_chosen"].to_numpy() / splits, table["layer"].to_numpy()
    at = np.arange(len(table), dtype=float)
    bars = [
        Bars(at[layers == layer], shares[layers == layer], layer, colour, horizontal=True)
        for layer, colour in zip(found.features["layer"].unique(), cycle(CATEGORY_COLOURS))
        if layer in layers
    ]
    return PlotChart(
        title="Features chosen in the leading subnetwork",
        subtitle=name,
        caption=f"The share of {splits} splits in which the elastic net gave the feature a weight. "
        + explain("apparent"),
        basis="apparent",
        x=Axis("Splits that chose it", percent=True),
        y=Axis("Gene", tuple(table["gene"])),
        marks=(*bars, Rule("x", KEPT_PERCENT / 100, "Kept above this")),
    )


def _methods(found: MonteCarlo, cite: References) -> str:
    shuffled = f", and compared with up to {found.permutations} permutations" * bool(found.permutations)
    return (
        f"Following {cite('zhang')}, each diffusion subnetwork was given {SPLIT_MODEL} on "
        f"{found.c_indices.shape[1]} event-stratified 80/20 splits, and the median test C-index was "
        f"taken{shuffled}. These results are apparent, as all the patients chose the subnetworks."
    )


ANALYSIS = Analysis(
    name="monte_carlo",
    title="Monte Carlo cross-validation",
    description="Ranks the diffusion subnetworks by an elastic net on random splits, and counts the "
    "features chosen. The result is apparent, as all these patients chose the subnetworks.",
    paper="Zhang 2016, figure 2",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=_methods,
    options=_Options,
    requirements=(has_diffusion_subnetworks,),
    order=1,
    asked=after_zhang,
    slow=True,
)
