"""Compiling, or loading from the cache, the kernels of diffusion."""

from functools import cache

import numpy as np

from prognet.network.diffusion import Diffusion
from prognet.network.graph import build_network


@cache
def warm_diffusion() -> None:
    chain = build_network("chain", ["A", "B", "C"], np.array([[0, 1], [1, 2]]))
    Diffusion(chain, 0.5, np.arange(3), on_disk=False).subnetworks(np.ones(3), largest=2)
