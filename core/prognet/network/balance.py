"""A restart probability for a network that has no published one."""

from functools import cache

import numpy as np

from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.network.columns import ColumnSolver
from prognet.network.graph import Network
from prognet.runtime.progress import Progress

_SAMPLE = 256
_TOLERANCE = 1e-5


def balanced_beta(network: Network, progress: Progress | None = None) -> float:
    """HotNet2's balanced beta, to two decimals: as much heat settles on neighbours as beyond them."""
    by_degree = np.argsort(network.degrees, kind="stable")
    sample = by_degree[:: 1 + len(by_degree) // _SAMPLE]
    # A sample of genes finds the place cheaply, and all of them confirm it.
    hundredths = _balance(network, by_degree, _balance(network, sample, 45, progress), progress)
    if hundredths == 1:
        raise InputError(
            f"The network {network.name} is so dense that a gene's neighbours hold most of its heat at any "
            "restart probability, so none is balanced. Give beta as a number."
        )
    return hundredths / 100


def _balance(network: Network, sources: IntArray, hundredths: int, progress: Progress | None) -> int:
    """Walk from a first guess to the beta, in hundredths, that is nearest to the balance."""

    @cache
    def neighbours_lead(hundredths: float) -> bool:
        solver = ColumnSolver(network, hundredths / 100, progress or Progress())
        own, neighbours = solver.near_shares(sources, tolerance=_TOLERANCE)
        return neighbours > 1 - own - neighbours

    while hundredths > 1 and neighbours_lead(hundredths - 0.5):
        hundredths -= 1
    while hundredths < 99 and not neighbours_lead(hundredths + 0.5):
        hundredths += 1
    return hundredths
