"""A small study as a clinician would bring it: a spreadsheet of outcomes, a matrix and a network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prognet_resources.data import gene_table

GENES, PLANTED = 240, 8


@dataclass(frozen=True)
class OwnFiles:
    clinical: Path
    matrix: Path
    network: Path
    table: pd.DataFrame

    @property
    def paths(self):
        return self.clinical, self.matrix, self.network


def write_own_files(folder, *, patients=120, status=("Alive", "Dead"), effect=1.2, prefix="P", seed=0):
    """The first few genes form a clique in the network, and raise the hazard by `effect` per SD."""
    rng = np.random.default_rng(seed)
    genes = [gene for gene in gene_table().index if gene.startswith("ZNF") and gene[3:].isdigit()][:GENES]
    ids = [f"{prefix}{number:03}" for number in range(patients)]
    risk = rng.standard_normal(patients)
    values = rng.normal(8, 1, (GENES, patients))
    values[:PLANTED] += risk * (effect > 0)
    event_time, last_seen = rng.exponential(50 * np.exp(-effect * risk)), rng.uniform(20, 120, patients)
    table = pd.DataFrame(
        {
            "patient": ids,
            "os_months": np.minimum(event_time, last_seen).round(2) + 0.01,
            "os_status": np.where(event_time <= last_seen, status[1], status[0]),
            "age": rng.integers(30, 85, patients),
            **{
                name: rng.choice(["Negative", "Positive"], patients, p=[0.7, 0.3])
                for name in ("ER", "PR", "HER2")
            },
        }
    )
    pairs = [(a, b) for a in range(PLANTED) for b in range(a)] + [(a, a + 1) for a in range(GENES - 1)]
    folder.mkdir(parents=True, exist_ok=True)
    files = OwnFiles(folder / "outcomes.csv", folder / "expression.tsv", folder / "interactions.tsv", table)
    table.to_csv(files.clinical, index=False)
    pd.DataFrame(values.round(3), pd.Index(genes, name="gene"), ids).to_csv(files.matrix, sep="\t")
    files.network.write_text("".join(f"{genes[a]}\t{genes[b]}\n" for a, b in pairs))
    return files
