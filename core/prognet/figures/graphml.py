"""A drawn subnetwork as GraphML, which Cytoscape opens."""

import math
from pathlib import Path

import networkx as nx

from prognet.figures.charts import NetworkChart
from prognet.runtime.atomic import atomic_write


def export_graphml(chart: NetworkChart, path: Path) -> None:
    """Each gene has its statistics, colour and position; y points down, as in Cytoscape."""
    graph = nx.Graph(name=chart.title)
    for node, row in zip(chart.nodes, chart.table().to_dict("records"), strict=True):
        row |= {"name": row.pop("gene"), "y": -node.y, "colour": node.colour}
        del row["interacts_with"]
        known = {k: v for k, v in row.items() if not (isinstance(v, float) and math.isnan(v))}
        graph.add_nodes_from([(node.gene, known)])
    graph.add_edges_from((chart.nodes[a].gene, chart.nodes[b].gene) for a, b in chart.edges)
    with atomic_write(path) as file:
        nx.write_graphml(graph, file, named_key_ids=True)
