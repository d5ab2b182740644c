import os

import pytest
from hypothesis import settings

from prognet.datasets.simulation import simulate_cohorts
from tests.studies import SHARED, run_cohorts

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        reason = "needs the reference data in ../shared"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data. A test that uses it carries the `shared` marker."""
    return SHARED


@pytest.fixture(scope="session")
def planted():
    """Three simulated layers with planted subnetworks, in a training and a validation cohort."""
    return simulate_cohorts(patients=(240, 160), genes=1500, seed=3)


@pytest.fixture(scope="session")
def planted_result(planted):
    return run_cohorts(planted.cohorts, covariates=("age", "stage"), permutations=19, repeats=2)


@pytest.fixture(scope="session")
def empty_result():
    """Noise on so few genes that no subnetwork forms, for a learner that needs them."""
    noise = simulate_cohorts(patients=(80, 40), genes=40, planted=0, layers=("mrna",), hazard_ratio=1, seed=2)
    return run_cohorts(noise.cohorts, modules=(), min_genes=10, learner="ridge", permutations=19, repeats=1)
