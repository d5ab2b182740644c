"""A subnetwork as a picture: heat fills each gene, and a ring shows each layer's direction."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from prognet.discovery.heat import SIGNIFICANCE
from prognet.discovery.subnetwork import Subnetwork
from prognet.figures.charts import Arc, NetworkChart, Node
from prognet.figures.formatting import number_text, p_phrase
from prognet.figures.layout import label_width, network_layout
from prognet.figures.palette import GREY, HEAT_RAMP, HIGHER_RISK, LOWER_RISK, PALE_GREY, ColourScale
from prognet.readers.gene_ids import gene_names
from prognet.results.gene_lookup import gene_heat, gene_statistic, layer_names
from prognet.results.model import StudyResult
from prognet.wording import count_text, source_title

_THICK, _THIN = 2.8, 0.7
_ARC_GAP = 14.0


def network_chart(
    result: StudyResult, subnetwork: Subnetwork, *, positions: Mapping[str, tuple[float, float]] | None = None
) -> NetworkChart:
    """`positions` are those of genes that the user has dragged."""
    genes = list(dict.fromkeys(subnetwork.genes + subnetwork.connectors))
    number = {gene: place for place, gene in enumerate(genes)}
    pairs = ((number[a], number[b]) for a, b in subnetwork.edges if a != b and a in number and b in number)
    edges = sorted({(min(pair), max(pair)) for pair in pairs})
    widths = np.array([label_width(gene) for gene in genes])
    places = network_layout(np.array(edges, dtype=np.int64).reshape(-1, 2), widths).round(2)
    heat, members = gene_heat(result, genes), len(set(subnetwork.genes))
    scale = ColourScale("Heat", 0, 5 * math.ceil(np.nanmax([*heat[:members], 10]) / 5), HEAT_RAMP)
    key = _ring_key(layer_names(result))
    statistics = np.stack([gene_statistic(result, genes, c) for c in ("hazard_ratio", "p_value", "q_value")])
    names, colours = gene_names(genes), scale.colours(heat)
    nodes = []
    for place, gene in enumerate(genes):
        connector = place >= members
        ring = () if connector else _ring(key, statistics[:, :, place].T.tolist())
        fill = GREY if connector else PALE_GREY if math.isnan(heat[place]) else colours[place]
        x, y = places[place].tolist()
        node = Node(gene, x, y, fill, float(heat[place]), connector, float(widths[place]), ring)
        nodes.append(replace(node, hover=_hover(node, names[place])))
    chart = NetworkChart(
        title=subnetwork.name,
        subtitle=" · ".join(filter(None, [count_text(members, "gene"), source_title(subnetwork.origin)])),
        caption=_caption(subnetwork),
        basis="apparent",
        nodes=tuple(nodes),
        edges=tuple(edges),
        scale=scale,
        ring_key=key,
        legend=_legend(nodes, subnetwork),
    )
    return chart.moved(positions) if positions else chart


def _ring_key(layers: tuple[str, ...]) -> tuple[Arc, ...]:
    """Clockwise from twelve o'clock."""
    share, gap = 360 / len(layers), _ARC_GAP * (len(layers) > 1)
    return tuple(
        Arc(layer, (90 - share * (place + 1) + gap / 2) % 360, share - gap, _THICK, GREY, math.nan, math.nan)
        for place, layer in enumerate(layers)
    )


def _ring(key: tuple[Arc, ...], statistics: list[list[float]]) -> tuple[Arc, ...]:
    ring = []
    for arc, (ratio, p_value, q_value) in zip(key, statistics, strict=True):
        if not math.isnan(p_value):
            width = _THICK if p_value < SIGNIFICANCE else _THIN
            colour = HIGHER_RISK if ratio > 1 else LOWER_RISK
            ring.append(replace(arc, width=width, colour=colour, hazard_ratio=ratio, q_value=q_value))
    return tuple(ring)


def _legend(nodes: list[Node], subnetwork: Subnetwork) -> tuple[tuple[str, str], ...]:
    legend = [("Higher risk", HIGHER_RISK), ("Lower risk", LOWER_RISK)]
    if any(node.connector for node in nodes):
        legend.append(("Not measured" if subnetwork.source == "pathway" else "Connector", GREY))
    if any(node.colour == PALE_GREY for node in nodes):
        legend.append(("Not measured", PALE_GREY))
    return tuple(legend)


def _hover(node: Node, name: str) -> str:
    lines = [f"{node.gene}: {name}" if name else node.gene]
    if node.connector:
        lines.append("Joins the others, and is not scored")
    else:
        lines.append("Not measured" if math.isnan(node.heat) else f"Heat {number_text(node.heat)}")
    lines += [
        f"{arc.layer}: HR {number_text(arc.hazard_ratio)} per SD, {p_phrase(arc.q_value, 'q')}"
        for arc in node.ring
    ]
    return "\n".join(lines)


def _caption(subnetwork: Subnetwork) -> str:
    caption = (
        "Genes are coloured by heat in the training patients. Each arc of a ring is one layer: its "
        "colour says whether higher values go with higher or lower risk, and it is thick where P < 0.05."
    )
    if subnetwork.connectors and subnetwork.source == "pathway":
        caption += " Small grey genes belong to the pathway, but were not measured."
    elif subnetwork.connectors:
        caption += " Small grey genes only join members that share no interaction, and are not scored."
    if subnetwork.locus:
        caption += f" Copy number in {subnetwork.locus} gives most of the heat, so this is one locus."
    return caption
