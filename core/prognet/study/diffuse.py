"""HotNet2 on a user's own gene scores, from files to files."""

import json
import math
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from prognet import __version__
from prognet.errors import InputError
from prognet.network.balance import balanced_beta
from prognet.network.connectors import connect
from prognet.network.graph import Network, load_network
from prognet.network.hotnet2 import HotNet2Result, run_hotnet2
from prognet.readers.files import file_hash
from prognet.readers.gene_scores import read_gene_scores
from prognet.runtime.progress import Progress
from prognet.runtime.staging import check_output_folder, staged
from prognet.settings.analysis import DEFAULT_BETA


def diffuse_files(
    network: str | Path,
    heat_path: Path,
    out: Path,
    *,
    beta: float | Literal["balanced"] = DEFAULT_BETA,
    delta: float | None = None,
    min_size: int = 2,
    keep_ids: bool = False,
    rewired_networks: int = 100,
    heat_permutations: int = 100,
    seed: int = 1,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write `summary.json` and `tables/` in `out`, and return the summary.

    Without a `delta`, it is chosen from rewired networks. The summary's `conclusion` and `notes` are to show.
    """
    progress = progress or Progress()
    if delta is not None and not 0 < delta < math.inf:
        raise InputError(f"The threshold is {delta:g}. Give a delta above 0, or none to have it chosen.")
    if min_size < 1:
        raise InputError(f"The minimum size is {min_size}. Give a number of genes, such as 2.")
    with progress.stage("networks", "Reading the network and the scores"):
        heat, heat_notes = read_gene_scores(heat_path, keep_ids=keep_ids)
        graph = load_network(network, keep_ids=keep_ids, progress=progress)
        hot = [gene for gene, score in heat.items() if score > 0]
        inside = (graph.require_any(hot, f"{heat_path.name} with a score above 0") >= 0).sum()
        heat_notes.append(f"{inside:,} of {len(hot):,} genes with heat are in the network.")
    if (out / "study.prognet").exists():
        raise InputError(f"{out} holds a study's outputs, which these would replace. Choose another folder.")
    check_output_folder(out)
    if beta == "balanced":
        with progress.stage("beta", "Choosing the restart probability"):
            beta = balanced_beta(graph, progress)
    result = run_hotnet2(
        graph,
        heat,
        beta=beta,
        delta=delta,
        min_size=min_size,
        rewired_networks=rewired_networks,
        heat_permutations=heat_permutations,
        seed=seed,
        progress=progress,
    )
    subnetworks = {f"Subnetwork {number}": genes for number, genes in enumerate(result.components, 1)}
    summary = {
        "subnetworks": [{"name": n, "source": "diffusion", "genes": list(g)} for n, g in subnetworks.items()],
        **{name: value for name, value in vars(result).items() if name not in ("components", "significance")},
        "conclusion": result.conclusion,
        "notes": [
            *(f"{graph.name}: {n}" for n in graph.notes),
            *(f"{heat_path.name}: {n}" for n in heat_notes),
        ],
        "min_size": min_size,
        "seed": seed,
        "input_hashes": {"network": graph.input_hash, "heat": file_hash(heat_path)},
        "version": __version__,
        "seconds": progress.seconds,
    }
    tables = _tables(graph, heat, result, subnetworks, progress)
    with staged(out) as stage:
        (stage / "tables").mkdir()
        for name, table in tables.items():
            table.to_csv(stage / "tables" / f"{name}.tsv", sep="\t", index=False, lineterminator="\n")
        (stage / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
    return summary


def _tables(
    network: Network,
    heat: dict[str, float],
    result: HotNet2Result,
    subnetworks: dict[str, tuple[str, ...]],
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    overview, edges = [], []
    for name, genes in subnetworks.items():
        progress.check()
        connectors, joining = connect(network, genes)
        total = sum(heat[gene] for gene in genes)
        overview.append((name, len(genes), total, " ".join(genes), " ".join(connectors)))
        edges += [(name, *edge) for edge in joining]
    home = {gene: name for name, genes in subnetworks.items() for gene in genes}
    scores = {
        "gene": list(heat),
        "heat": list(heat.values()),
        "in_network": network.positions(heat) >= 0,
        "subnetwork": [home.get(gene, "") for gene in heat],
    }
    return {
        "subnetworks": pd.DataFrame(overview, columns=["subnetwork", "size", "heat", "genes", "connectors"]),
        "genes": pd.DataFrame(scores).sort_values("heat", ascending=False, kind="stable"),
        "edges": pd.DataFrame(edges, columns=["subnetwork", "gene_a", "gene_b"]),
        "significance": result.significance,
    }
