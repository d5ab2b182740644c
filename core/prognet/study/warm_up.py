"""Compiling, or loading from the cache, the kernels that every run needs."""

from functools import cache

import numpy as np
import pandas as pd

from prognet.cohort.model import Cohort, Layer, Outcome
from prognet.discovery.coexpression import warm_coexpression
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace, index_modules
from prognet.discovery.training_pool import pool_cohorts
from prognet.network.diffusion import warm_diffusion
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.learning import panel_model
from prognet.survival.concordance import harrell_c


def warm_up(progress: Progress | None = None) -> None:
    """Instant after the first call. The window calls it in the background while the user chooses files."""
    for step in (_warm_signature, warm_diffusion, warm_coexpression):
        if progress:
            progress.check()
        step()


@cache
def _warm_signature() -> None:
    rng, genes, patients = np.random.default_rng(0), tuple("ABCDEFGH"), tuple(map(str, range(30)))
    layer = Layer("toy", genes, genes, rng.standard_normal((len(patients), len(genes)), dtype=np.float32))
    outcome = Outcome.of(rng.random(len(patients)), rng.random(len(patients)) < 0.7)
    clinical = pd.DataFrame(index=list(patients))
    pool = pool_cohorts([Cohort("toy", "training", "", patients, outcome, clinical, {"toy": layer})])
    space = SearchSpace(pool, AnalysisSettings(), index_modules(pool, ()))
    weighing = weigh(space, pool.patients)
    model = panel_model(space, pool.patients, weighing)
    harrell_c(model.predict(pool, pool.patients).values, outcome)
