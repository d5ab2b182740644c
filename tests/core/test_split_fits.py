import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from prognet.cohort.model import Outcome
from prognet.errors import CancelledError
from prognet.runtime.progress import Progress
from prognet.survival.cox import fit_cox
from prognet.survival.split_fits import fit_edges, fit_node_levels, fit_nodes
from tests.core.slow_cox import random_outcome

RUNS = [
    ("vignette", [1], 10, "median"),
    ("centre_mean", [1], 10, "mean"),
    ("pooled_trunc5", [1, 2], 5, "median"),
]
CODES = {0: 0, -1: 1, 1: 2}


def read(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def simms_inputs(folder, numbers, years, file):
    tables, patients = [], []
    for number in numbers:
        annotation = read(folder / f"inputs/Breastdata{number}/patient_annotation.txt", index_col=0)
        annotation.columns = ["tumour", "time", "event", "unit"]
        annotation = annotation[annotation.tumour == "Yes"].dropna()
        patients.append(annotation)
        tables.append(read(folder / f"inputs/Breastdata{number}/{file}", index_col=0)[annotation.index])
    pooled = pd.concat(patients)
    time = pooled.time / pooled.unit.map({"days": 365.25, "months": 12})
    return tables, Outcome.of(time.clip(upper=years), (pooled.event == 1) & (time <= years))


def pairs_of(edges, genes):
    return np.column_stack([genes.get_indexer(edges.gene1), genes.get_indexer(edges.gene2)])


def assert_like_simms(ratio, p_value, reference, *, rounded=False):
    """SIMMS keeps a separated fit, with a ratio in the millions and a P near 1 or 0; here it is NaN."""
    regular = ((reference.P < 0.99) & (reference.log2HR.abs() < 20)).to_numpy()
    assert regular.sum() >= 15
    assert not (p_value[~regular] < 0.99).any()
    np.testing.assert_allclose(p_value[regular], reference.P[regular], rtol=1e-6)
    if rounded:
        np.testing.assert_allclose(np.round(2 ** ratio[regular], 3), reference.HR[regular])
    else:
        np.testing.assert_allclose(ratio[regular], reference.log2HR[regular], atol=1e-6)


@pytest.mark.shared
@pytest.mark.parametrize(("run", "datasets", "years", "centre"), RUNS)
def test_expression_nodes_and_edges_match_simms(shared, run, datasets, years, centre):
    folder = shared / "reference-values/simms"
    tables, outcome = simms_inputs(folder, datasets, years, "mRNA_abundance.txt")
    nodes, edges = read(folder / run / "nodes_mRNA.tsv", index_col=0), read(folder / run / "edges_mRNA.tsv")
    split = [
        table.gt(table.agg(centre, axis=1), axis=0).astype(float).where(table.notna()) for table in tables
    ]
    levels = pd.concat(split, axis=1).reindex(nodes.index).fillna(-1).to_numpy(np.int8)
    fits = fit_nodes(levels, outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, nodes, rounded=True)
    fits = fit_edges(levels, pairs_of(edges, nodes.index), outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, edges)


@pytest.mark.shared
def test_copy_number_levels_and_edges_match_simms(shared):
    folder = shared / "reference-values/simms"
    (calls,), outcome = simms_inputs(folder, [1], 10, "cna_synthetic.txt")
    nodes = read(folder / "multimodal/nodes_cna.tsv", index_col=0)
    levels = calls.reindex(nodes.index).replace(CODES).fillna(-1).to_numpy(np.int8)
    fits = fit_node_levels(levels, outcome)
    by_level = read(folder / "multimodal/node_levels_cna.tsv").dropna(subset="level")
    cells = nodes.index.get_indexer(by_level.gene), by_level.level.map(CODES).to_numpy(int)
    assert_like_simms(fits.log2_hazard_ratio[cells], fits.p_value[cells], by_level)
    best = np.arange(len(nodes)), np.nan_to_num(fits.p_value, nan=1).argmin(axis=1)
    assert_like_simms(fits.log2_hazard_ratio[best], fits.p_value[best], nodes)
    edges = read(folder / "multimodal/edges_cna.tsv")
    fits = fit_edges(levels, pairs_of(edges, nodes.index), outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, edges)


def last_term(columns, known, outcome):
    fit = fit_cox(np.column_stack(columns)[known].astype(float), outcome.take(known))
    error = np.sqrt(fit.covariance[-1, -1])
    if fit.diverging[-1] or not 0 < error < 1e3:
        return np.nan, np.nan
    return fit.coefficients[-1] / np.log(2), 2 * norm.sf(abs(fit.coefficients[-1]) / error)


def assert_fits(fits, expected):
    found = np.stack([fits.log2_hazard_ratio, fits.p_value], axis=-1)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(st.integers(0, 10_000), st.integers(1, 90), st.integers(1, 3), st.sampled_from([2, 3]))
def test_batches_equal_one_model_at_a_time(seed, patients, strata, count):
    rng = np.random.default_rng(seed)
    outcome = random_outcome(rng, patients, strata=strata)
    levels = rng.integers(0, count, (19, patients), dtype=np.int8)
    levels[rng.random(levels.shape) < 0.1] = -1
    levels[0], levels[1], levels[:, 0] = -1, 0, 0
    levels[2, -1] = count - 1
    pairs = rng.integers(0, len(levels), (21, 2))
    above = range(1, count)

    edges = [
        last_term([*(x == k for k in above), *(y == k for k in above), x == y], (x >= 0) & (y >= 0), outcome)
        for x, y in levels[pairs]
    ]
    assert_fits(fit_edges(levels, pairs, outcome), edges)
    nodes = np.full((len(levels), count, 2), np.nan)
    for x, row in zip(levels, nodes, strict=True):
        for level in above:
            row[level] = last_term([*(x == k for k in above if k != level), x == level], x >= 0, outcome)
    assert_fits(fit_node_levels(levels, outcome), nodes)
    if count == 2:
        assert_fits(fit_nodes(levels, outcome), nodes[:, 1])


def test_the_commonest_level_is_the_reference_where_none_is_neutral():
    rng = np.random.default_rng(1)
    outcome, rare = random_outcome(rng, 80), rng.random((1, 80)) < 0.3
    fits = fit_node_levels(np.where(rare, 1, 2).astype(np.int8), outcome)
    expected = fit_nodes(rare.astype(np.int8), outcome).log2_hazard_ratio[0]
    np.testing.assert_allclose(fits.log2_hazard_ratio[0], [np.nan, expected, np.nan])
    assert np.isfinite(expected)


def test_no_pairs_give_no_fits_and_unknown_features_are_refused():
    outcome, levels = random_outcome(np.random.default_rng(2), 10), np.zeros((3, 10), dtype=np.int8)
    assert fit_edges(levels, np.empty((0, 2), dtype=int), outcome).p_value.shape == (0,)
    assert fit_nodes(levels[:0], outcome).p_value.shape == (0,)
    with pytest.raises(IndexError):
        fit_edges(levels, np.array([[0, 3]]), outcome)


def test_split_fits_can_be_cancelled():
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        fit_nodes(np.zeros((3, 2), dtype=np.int8), Outcome.of([1, 2], [1, 0]), progress=progress)
