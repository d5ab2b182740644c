import numpy as np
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
