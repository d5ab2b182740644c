"""One factorisation of consensus NMF, beside R's NMF package."""

import time

import numpy as np
from sklearn.metrics import adjusted_rand_score

from prognet.evidence.consensus_nmf import factorise
from prognet.runtime.parallel import using_threads
from tests.benchmarks.peers.r import run_r

PATIENTS, FEATURES, RUNS = 119, 444, 3
NMF = """
suppressMessages(library(NMF))
invisible(nmf(x[1:20, 1:20] + 0.01, 2, "brunet"))
for (run in 1:{runs}) {{
  seconds <- system.time(fit <- nmf(x, {rank}, "brunet", seed = run))[["elapsed"]]
  cat(seconds, as.integer(predict(fit)), "\\n")
}}
"""


def compare():
    """The solvers differ (least squares against Kullback-Leibler), so accuracy is that of the clusters."""
    rows = []
    for rank in (2, 4):
        rng, truth = np.random.default_rng(rank), np.arange(PATIENTS) % rank
        values = rng.gamma(2, rng.lognormal(0, 0.3, (rank, FEATURES))[truth]).astype(np.float32)
        with using_threads(1):
            factorise(values[:20], 2, 0)
            started = time.perf_counter()
            found = [factorise(values, rank, run) for run in range(RUNS)]
            seconds = (time.perf_counter() - started) / RUNS
        printed = run_r(NMF.format(runs=RUNS, rank=rank), x=values.T)
        peer = np.array(printed.split(), dtype=float).reshape(RUNS, -1)
        ours, theirs = (
            [adjusted_rand_score(truth, run) for run in runs] for runs in (found, peer[:, 1:].astype(int))
        )
        assert np.mean(ours) >= np.mean(theirs) - 0.02, (ours, theirs)
        rows.append(
            {
                "work": f"NMF, rank {rank}, {FEATURES} features by {PATIENTS} patients",
                "peer": "R's NMF (brunet)",
                "prognet_seconds": seconds,
                "peer_seconds": peer[:, 0].mean(),
                "target": 20,
            }
        )
    return rows
