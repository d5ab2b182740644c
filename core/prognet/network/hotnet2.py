"""HotNet2 in full (Leiserson et al. 2015): thresholds from rewired networks, and a heat-permutation test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.network.diffusion import Diffusion
from prognet.network.graph import Network
from prognet.network.rewiring import rewire
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import DEFAULT_BETA

TARGET_SIZES = (5, 10, 15, 20)
TESTED_SIZES = np.arange(2, 11)


@dataclass(frozen=True, eq=False)
class HotNet2Result:
    """The subnetworks at the chosen `delta`. The tests are of their number, never of a single one.

    `significance` has a row for each candidate `delta` and `size`: the `observed` number of subnetworks of at
    least that size, the mean `expected` and `sd` under permuted heat, and `p_value`. `p_value` here allows
    for all those rows together. `significant` needs it at 0.05 or less, and HotNet2's own rule met.
    """

    network: str
    beta: float
    candidate_deltas: tuple[float, ...]
    significance: pd.DataFrame
    delta: float
    p_value: float
    significant: bool
    components: tuple[tuple[str, ...], ...]
    hot_genes: int
    rewired_networks: int
    heat_permutations: int

    @property
    def conclusion(self) -> str:
        if not self.hot_genes:
            return f"No gene of {self.network} has any heat, so there is no subnetwork."
        test = f"P = {self.p_value:.2g} over {self.heat_permutations} permutations of the heat"
        if self.significant:
            return (
                f"At delta {self.delta:.3g}, {self.network} has more subnetworks than chance gives ({test})."
            )
        return (
            f"No threshold is significant on {self.network} ({test}): the subnetworks at delta "
            f"{self.delta:.3g} may be chance."
        )


def run_hotnet2(
    network: Network,
    heat: Mapping[str, float],
    *,
    beta: float = DEFAULT_BETA,
    delta: float | None = None,
    min_size: int = 2,
    rewired_networks: int = 100,
    heat_permutations: int = 100,
    seed: int = 1,
    progress: Progress | None = None,
) -> HotNet2Result:
    """Genes listed in `heat` with 0 may receive heat in a permutation; genes that are not listed may not.

    A given `delta` takes the place of the rewired networks. This opens its own stages of `progress`.
    """
    progress = progress or Progress()
    positions = network.require_any(list(heat), "the heat scores")
    listed = np.sort(positions[positions >= 0])
    scores = np.zeros(len(network.genes))
    scores[positions[positions >= 0]] = np.maximum(list(heat.values()), 0.0)[positions >= 0]
    diffusion = Diffusion(network, beta, listed, progress)
    hot_genes = int(np.count_nonzero(scores))
    # With fewer hot genes than a target size, HotNet2's threshold for it would join them all.
    sizes = [size for size in TARGET_SIZES if size <= hot_genes and delta is None]
    if sizes:
        with progress.stage("rewiring", f"Rewiring {network.name}", rewired_networks):
            deltas = _candidate_deltas(diffusion, scores, sizes, rewired_networks, seed, progress)
    with progress.stage("heat_permutations", f"Permuting heat on {network.name}", heat_permutations):
        diffusion.prepare()
        if not sizes:
            deltas = [diffusion.subnetworks(scores)[0] if delta is None else delta]
        counts = permuted_counts(diffusion, scores, listed, deltas, heat_permutations, seed, progress)
    # HotNet2's rule, on its own P of b / m: with m = 100, (b + 1) / (m + 1) would hardly reach 0.01.
    passing = (100 * (counts[1:] >= counts[0]).sum(axis=0) <= heat_permutations).sum(axis=1)
    chosen, p_value = deltas[passing.argmax()], overall_p_value(counts)
    return HotNet2Result(
        network=network.name,
        beta=beta,
        candidate_deltas=tuple(deltas),
        significance=_significance(deltas, counts),
        delta=chosen,
        p_value=p_value,
        significant=bool(passing.any() and p_value <= 0.05),
        components=tuple(map(network.names, diffusion.components(scores, chosen, min_size=min_size))),
        hot_genes=hot_genes,
        rewired_networks=rewired_networks if sizes else 0,
        heat_permutations=heat_permutations,
    )


def _candidate_deltas(
    real: Diffusion, heat: FloatArray, sizes: Sequence[int], networks: int, seed: int, progress: Progress
) -> list[float]:
    """For each size, the median delta at which rewired networks have a component so large. Ascending."""

    def critical_deltas(number: int) -> list[float]:
        rewired = rewire(real.network, random_stream(seed, "rewiring", number), progress=progress)
        diffusion = Diffusion(rewired, real.beta, np.flatnonzero(heat), progress, on_disk=False)
        return [diffusion.critical_delta(heat, size) for size in sizes]

    return np.unique(np.median(parallel_map(critical_deltas, range(networks), progress), axis=0)).tolist()


def permuted_counts(
    diffusion: Diffusion,
    heat: FloatArray,
    listed: IntArray,
    deltas: Sequence[float],
    permutations: int,
    seed: int,
    progress: Progress | None = None,
) -> IntArray:
    """Components of at least each tested size, by heat, delta and size. The real heat comes first."""

    def counts(scores: FloatArray) -> list[IntArray]:
        return [
            (diffusion.component_sizes(scores, delta)[:, None] >= TESTED_SIZES).sum(0) for delta in deltas
        ]

    def permuted(number: int) -> list[IntArray]:
        scores = np.zeros_like(heat)
        scores[listed] = random_stream(seed, "heat permutation", number).permutation(heat[listed])
        return counts(scores)

    return np.array([counts(heat), *parallel_map(permuted, range(permutations), progress)])


def overall_p_value(counts: IntArray) -> float:
    """One P for all thresholds and sizes: Fisher's combination, judged against the same permutations."""
    tests = counts.reshape(len(counts), -1).T
    as_extreme = [len(test) - np.searchsorted(np.sort(test), test) for test in tests]
    combined = np.log(as_extreme).sum(axis=0)
    return float((combined <= combined[0] + 1e-9).mean())


def _significance(deltas: Sequence[float], counts: IntArray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "delta": np.repeat(deltas, len(TESTED_SIZES)),
            "size": np.tile(TESTED_SIZES, len(deltas)),
            "observed": counts[0].ravel(),
            "expected": counts[1:].mean(axis=0).ravel(),
            "sd": counts[1:].std(axis=0).ravel(),
            "p_value": (counts >= counts[0]).mean(axis=0).ravel(),
        }
    )
