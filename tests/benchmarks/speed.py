"""Prognet's speed: python -m tests.benchmarks.speed [peers] [release] [jobs] [sizes]

The peers need R with survival, glmnet and NMF.
"""

import importlib
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.jobs import beside_first_release, whole_jobs
from tests.benchmarks.sizes import by_size
from tests.benchmarks.tables import print_table

PEERS = ("cox_fits", "diffusion", "rewiring", "learners", "elastic_net", "stepwise", "forest", "nmf")


def duration(seconds):
    value, unit = (seconds * 1000, "ms") if seconds < 1 else (seconds, "s")
    return f"{float(f'{value:.3g}'):,g} {unit}"


def beside_peers(_folder):
    return [
        {
            "Work": row["work"],
            "Prognet": duration(row["prognet_seconds"]),
            "Peer": row["peer"],
            "Peer's time": duration(row["peer_seconds"]),
            "Ratio": f"{row['peer_seconds'] / row['prognet_seconds']:,.0f} ×",
            "Target": f"{row['target']:,} ×",
        }
        for name in PEERS
        for row in importlib.import_module(f"tests.benchmarks.peers.{name}").compare()
    ]


if __name__ == "__main__":
    parts = {"peers": beside_peers, "release": beside_first_release, "jobs": whole_jobs, "sizes": by_size}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            print_table(parts[part](Path(folder)))
