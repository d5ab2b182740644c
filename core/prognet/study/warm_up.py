"""Compiling, or loading from the cache, the kernels that every run needs."""

from functools import cache

import numpy as np

from prognet.cohort.model import Outcome
from prognet.runtime.progress import Progress
from prognet.survival.concordance import harrell_c
from prognet.survival.cox import fit_cox
from prognet.survival.screen import screen_features


def warm_up(progress: Progress | None = None) -> None:
    """Quick after the first call. The window calls it in the background while the user chooses files."""
    for step in (_screen, _models):
        if progress:
            progress.check()
        step()


def _toy() -> tuple[np.ndarray, Outcome]:
    rng = np.random.default_rng(0)
    return rng.standard_normal((30, 4)), Outcome.of(rng.random(30), rng.random(30) < 0.7)


@cache
def _screen() -> None:
    values, outcome = _toy()
    screen_features(values.astype(np.float32), np.arange(len(outcome)), outcome, values[:, :1].copy())


@cache
def _models() -> None:
    values, outcome = _toy()
    harrell_c(values @ fit_cox(values, outcome).coefficients, outcome)
