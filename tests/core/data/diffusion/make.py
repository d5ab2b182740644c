"""Simulates networks and heats, and computes HotNet2's steps on them with dense matrices."""

import json
from bisect import bisect_left
from collections import Counter
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.sparse.csgraph import connected_components

FOLDER = Path(__file__).parent
GENES = [f"G{number:03}" for number in range(150)]
BETAS = {"A": 0.4, "B": 0.45, "C": 0.5}
DELTAS = (0.05, 0.1, 0.2, 0.4)
CONSENSUS_DELTA = 0.1
CLIQUES = (range(100, 106), range(120, 125), range(140, 144))
SIZES = np.arange(2, 11)


def diffusion(graph, beta):
    """F, rounded to single precision. The column is the source."""
    adjacency = nx.to_numpy_array(graph, sorted(graph))
    shares = beta * np.linalg.inv(np.eye(len(graph)) - (1 - beta) * adjacency / adjacency.sum(axis=0))
    return pd.DataFrame(shares.astype(np.float32), sorted(graph), sorted(graph))


def exchanged(shares, heat):
    hot = shares.index.intersection(heat.index[heat > 0])
    return shares.loc[hot, hot].astype(float) * heat[hot]


def components(exchange, delta):
    count, labels = connected_components(exchange.to_numpy() >= delta, connection="strong")
    groups = [sorted(exchange.index[labels == label]) for label in range(count)]
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), group))


def largest(exchange, delta):
    return max(map(len, components(exchange, delta)), default=1)


def critical_delta(exchange, size):
    """The largest entry at which some component has `size` genes."""
    entries = np.unique(exchange)[::-1]
    return entries[bisect_left(entries, size, key=lambda delta: largest(exchange, delta))]


def significance(shares, heat, delta, draws, rng):
    """The count of components of each size or more, beside that with the listed genes' heat shuffled."""
    heat = heat[heat.index.isin(shares.index)]

    def counts(values):
        found = components(exchanged(shares, pd.Series(values, heat.index)), delta)
        return [sum(len(group) >= size for group in found) for size in SIZES]

    observed, null = counts(heat), np.array([counts(rng.permutation(heat)) for _ in range(draws)])
    return pd.DataFrame(
        {
            "k": SIZES,
            "observed": observed,
            "expected": null.mean(axis=0),
            "sd": null.std(axis=0),
            "p": (null >= observed).mean(axis=0),
        }
    )


def consensus(by_network):
    """Cores with their expansions, and the linkers."""
    weight = Counter(pair for found in by_network for group in found for pair in permutations(group, 2))
    unanimous = nx.Graph(pair for pair, count in weight.items() if count == len(by_network))
    cores = sorted(map(sorted, nx.connected_components(unanimous)), key=lambda core: (-len(core), core))
    subnetworks, linkers = [{"core": core, "expansion": []} for core in cores], []
    for gene in sorted({gene for gene, _ in weight} - set(unanimous)):
        ties = [max(weight[gene, member] for member in core) for core in cores]
        strongest = max(ties, default=0)
        if strongest and ties.count(strongest) == 1:
            subnetworks[ties.index(strongest)]["expansion"].append(gene)
        elif strongest > 1:
            linkers.append(gene)
    return subnetworks, linkers


def balanced_beta(graph):
    adjacent = nx.to_numpy_array(graph, sorted(graph))
    sign = 2 * adjacent - 1 + np.eye(len(graph))
    return round(brentq(lambda beta: (sign * diffusion(graph, beta).to_numpy()).sum(), 0.01, 0.99), 2)


def simulate(rng):
    """Three networks that share most edges, and a heat that is high in three cliques."""
    common = nx.dual_barabasi_albert_graph(len(GENES), 1, 3, 0.5, seed=rng)
    heat = rng.exponential(1, len(GENES)) + 0.01
    for clique in CLIQUES:
        common.add_edges_from(nx.complete_graph(clique).edges)
        heat[clique] += 5
    networks = {
        name: nx.relabel_nodes(
            nx.compose(common, nx.gnm_random_graph(len(GENES), extra, seed=rng)), GENES.__getitem__
        )
        for name, extra in zip(BETAS, (20, 50, 90), strict=True)
    }
    return networks, pd.Series(heat.round(3), GENES)


def write(name, text):
    (FOLDER / name).parent.mkdir(exist_ok=True)
    (FOLDER / name).write_text(text)


def write_rows(name, rows):
    write(name, "".join("\t".join(map(str, row)) + "\n" for row in rows))


def write_table(name, table):
    write(name, pd.DataFrame(table).to_csv(sep="\t", index=False, float_format="%.9g"))


def write_json(name, content):
    write(name, json.dumps(content) + "\n")


def write_edges(name, graph):
    write_rows(name, sorted(sorted(GENES.index(gene) + 1 for gene in edge) for edge in graph.edges))


def write_network(name, graph, heats, rng):
    write_edges(f"inputs/{name}_edge_list", graph)
    write_rows(f"inputs/{name}_index_gene", enumerate(GENES, 1))
    shares = diffusion(graph, BETAS[name])
    entries = [
        {"row_gene_receiver": receiver, "col_gene_source": source, "F": shares.loc[receiver, source]}
        for source in GENES[::30]
        for receiver in (source, *sorted(graph[source])[:3], *rng.choice(GENES, 6))
    ]
    write_table(f"diffusion_{name}.tsv", entries)
    runs = {
        label: {"runs": [{"delta": d, "components": components(exchanged(shares, heat), d)} for d in DELTAS]}
        for label, heat in heats.items()
    }
    sizes = {"lcc_nodes": len(graph), "lcc_edges": graph.number_of_edges()}
    write_json(f"components_{name}.json", {"beta": BETAS[name], **sizes, "heats": runs})


def write_consensus(networks, heats):
    content = {}
    for label, heat in heats.items():
        exchanges = [exchanged(diffusion(graph, BETAS[name]), heat) for name, graph in networks.items()]
        subnetworks, linkers = consensus([components(one, CONSENSUS_DELTA) for one in exchanges])
        deltas = dict.fromkeys(networks, CONSENSUS_DELTA)
        content[label] = {"deltas": deltas, "consensus": subnetworks, "linkers": linkers}
    write_json("consensus_three_networks.json", content)


def write_rewirings(graph, heats):
    selected = {}
    for number in range(1, 6):
        rewired = graph.copy()
        nx.connected_double_edge_swap(rewired, 115 * graph.number_of_edges(), seed=number)
        write_edges(f"permuted_A/edges_{number}.tsv", rewired)
        shares, deltas = diffusion(rewired, BETAS["A"]), {label: {} for label in heats}
        for label, heat in heats.items():
            exchange = exchanged(shares, heat)
            for size in (5, 10, 15, 20):
                delta = critical_delta(exchange, size)
                deltas[label][size] = {"delta": delta, "largest_scc_at_delta": largest(exchange, delta)}
                selected.setdefault((label, size), {"heat": label, "L": size})[f"perm{number}"] = delta
        write_json(f"permuted_A/deltas_{number}.json", deltas)
    write_table("selected_deltas_A.tsv", selected.values())


def write_steps(rng):
    networks, heat = simulate(rng)
    top = heat.nlargest(60).sort_index()
    positive = {"all": heat, "top": top}
    heats = positive | {"top_with_zeros": top.reindex(GENES, fill_value=0)}
    for label, scores in heats.items():
        write_rows(f"inputs/{label}.tsv", scores.items())
    for name, graph in networks.items():
        write_network(name, graph, positive, rng)
    write_consensus(networks, positive)
    write_rewirings(networks["A"], positive)
    shares = diffusion(networks["A"], BETAS["A"])
    tables = [
        significance(shares, scores, delta, 100, rng).assign(heat=label, delta=delta)
        for label, scores in heats.items()
        for delta in DELTAS[1:3]
    ]
    write_table("heat_permutations_A.tsv", pd.concat(tables))


def write_whole_run(rng):
    networks, heat = simulate(rng)
    heat[rng.choice(GENES[:100], 20)] = 0
    write_rows("small_end_to_end/index_gene.tsv", enumerate(GENES, 1))
    write_rows("small_end_to_end/heat.tsv", heat.items())
    write_rows("small_end_to_end/balanced_beta.tsv", [(n, balanced_beta(g)) for n, g in networks.items()])
    found = []
    for name, graph in networks.items():
        shares = diffusion(graph, 0.4)
        found.append(components(exchanged(shares, heat), 0.1))
        table = significance(shares, heat, 0.1, 1000, rng).rename(
            columns={"observed": "Actual", "p": "p-value"}
        )
        write_edges(f"small_end_to_end/edges_{name}.tsv", graph)
        write_rows(f"small_end_to_end/components_{name.lower()}.tsv", found[-1])
        write_table(f"small_end_to_end/significance_{name.lower()}.tsv", table)
    subnetworks, linkers = consensus(found)
    rows = [(" ".join(one["core"]), " ".join(one["expansion"])) for one in subnetworks]
    write_rows(
        "small_end_to_end/consensus.tsv", [[f"#Linkers: {', '.join(linkers)}"], ["#Core", "Expansion"], *rows]
    )


if __name__ == "__main__":
    # With these seeds every consensus has linkers.
    write_steps(np.random.default_rng(10))
    write_whole_run(np.random.default_rng(27))
