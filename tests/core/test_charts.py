import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.analyses.catalogue import study_figures
from prognet.analyses.main.heat_maps import score_heat_map, subnetwork_heat_map
from prognet.analyses.main.network_chart import network_chart
from prognet.analyses.main.patients import flow_chart
from prognet.analyses.main.risk_curves import signature_curves
from prognet.analyses.main.screen import volcano_chart
from prognet.analyses.main.subnetworks import subnetwork_table
from prognet.analyses.main.validation_charts import validation_curves
from prognet.cohort.model import FlowStep
from prognet.figures import formatting, glossary, palette
from prognet.figures.charts import LABEL_DROP, LABEL_SIZE
from prognet.figures.cox_forest import cox_forest
from prognet.figures.graphml import export_graphml
from prognet.figures.layout import label_width, network_layout
from prognet.figures.survival import survival_chart
from prognet.results.gene_lookup import gene_features
from prognet.results.populations import populations
from prognet.survival.estimate import Estimate


def overlaps(places, widths):
    """Pairs whose boxes around ring and label meet."""
    half = np.maximum(widths, 2 * LABEL_DROP) / 2
    return [
        (a, b)
        for a, b in combinations(range(len(places)), 2)
        if abs(places[a, 0] - places[b, 0]) < half[a] + half[b]
        and abs(places[a, 1] - places[b, 1]) < 2 * LABEL_DROP + LABEL_SIZE
    ]


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(4),
        nx.complete_graph(30),
        nx.star_graph(299),
        nx.empty_graph(1),
        nx.empty_graph(50),
        nx.barabasi_albert_graph(300, 3, seed=1),
    ],
    ids=str,
)
def test_the_layout_repeats_and_no_labels_overlap(graph):
    edges = np.array(graph.edges, dtype=int).reshape(-1, 2)
    widths = np.array([label_width("GENE" + "W" * (node % 9)) for node in graph])
    places = network_layout(edges, widths)
    assert np.isfinite(places).all()
    assert not overlaps(places, widths)
    assert np.array_equal(places, network_layout(edges, widths))


@given(st.integers(2, 40), st.floats(0, 0.6), st.integers(0, 1000))
def test_no_labels_overlap_in_any_small_network(count, density, seed):
    edges = np.array(nx.gnp_random_graph(count, density, seed=seed).edges, dtype=int).reshape(-1, 2)
    widths = np.random.default_rng(seed).uniform(10, 90, count)
    places = network_layout(edges, widths)
    assert np.isfinite(places).all()
    assert not overlaps(places, widths)


def test_rings_show_each_layers_direction_and_significance(planted_result):
    found = planted_result.subnetworks[0].subnetwork
    found = replace(found, connectors=("LINK",), edges=(*found.edges, (found.genes[0], "LINK")))
    nodes = {node.gene: node for node in network_chart(planted_result, found).nodes}
    assert (nodes["LINK"].colour, nodes["LINK"].ring) == (palette.GREY, ())
    widths = {True: set(), False: set()}
    for row in gene_features(planted_result, found.genes).dropna().itertuples():
        (arc,) = [arc for arc in nodes[row.gene].ring if arc.layer == row.layer]
        assert arc.colour == (palette.HIGHER_RISK if row.hazard_ratio > 1 else palette.LOWER_RISK)
        widths[row.p_value < 0.05].add(arc.width)
    assert min(widths[True]) > max(widths[False])


def test_dragged_positions_reach_the_catalogue_and_graphml(planted_result, tmp_path):
    found = planted_result.subnetworks[-1].subnetwork
    gene = found.genes[0]
    entries = study_figures(planted_result, layouts={found.name: {gene: (400.0, -30.0)}})
    chart = next(entry for entry in entries if entry.subject == found.name).build()
    export_graphml(replace(chart, title="<b>x</b>"), tmp_path / "net.graphml")
    graph = nx.read_graphml(tmp_path / "net.graphml")
    assert graph.name == "<b>x</b>"
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, found.edges))
    assert (graph.nodes[gene]["x"], graph.nodes[gene]["y"]) == (400, 30)
    assert graph.nodes[gene]["heat"] == planted_result.genes.set_index("gene").loc[gene, "heat"]


def test_only_validation_curves_print_a_log_rank_p(planted_result):
    training, validation = populations(planted_result)
    apparent = survival_chart(signature_curves(replace(planted_result, held_out=None), training))
    held_out = survival_chart(signature_curves(planted_result, training))
    validated = survival_chart(signature_curves(planted_result, validation))
    assert [note[:11] for note in apparent.notes] == ["Apparent HR"]
    assert apparent.byline.startswith("Apparent")
    assert held_out.notes[1:] == ()
    assert validated.notes[1].startswith("Log-rank P")
    assert validation_curves(planted_result.validation[0]).table().equals(validated.table())
    forest = cox_forest(planted_result.validation[0].cox_table, title="", subtitle="", basis="apparent")
    assert not {"P", "p_value"} & set(forest.table())


def test_heat_maps_keep_each_patients_values_under_their_tracks(planted_result):
    training, item = populations(planted_result)[0], planted_result.subnetworks[0]
    cohort = training.cohorts[0]
    scores = score_heat_map(planted_result, training)
    tracks = {track.name: track.values for track in scores.tracks}
    assert np.array_equal(scores.values[0], item.scores[cohort.name].values[scores.column_index])
    assert tracks["stage"].tolist() == cohort.clinical["stage"].iloc[scores.column_index].tolist()
    assert np.array_equal(tracks["Event"] == "Yes", cohort.outcome.event[scores.column_index])
    genes, layer = subnetwork_heat_map(planted_result, item, training), cohort.layers["mrna"]
    values = layer.values[genes.column_index, layer.genes.index(genes.row_keys[0])]
    assert genes.values[0] == pytest.approx((values - values.mean()) / values.std(ddof=1), abs=1e-5)


def test_the_volcano_has_every_tested_feature_once(planted_result):
    features = planted_result.features.query("layer == 'mrna' and flag == ''").set_index("gene")
    table = volcano_chart(planted_result, layer="mrna", selected=features.index[:3].tolist()).table()
    points = table.dropna(subset="name").set_index("name").loc[features.index]
    assert points["log₂ hazard ratio per SD"].tolist() == pytest.approx(
        np.log2(features["hazard_ratio"]).tolist()
    )
    assert (points["series"] == "Selected").tolist() == [True] * 3 + [False] * (len(features) - 3)


def test_a_filter_that_lists_patients_is_not_spelled_out(planted):
    cohort = planted.cohorts[0]
    listing, counting = (
        f"Filter: id is not {ids}" for ids in (" or ".join(cohort.patients), "among the 240 listed")
    )
    flow = (FlowStep("In the files", 250), FlowStep(listing, 240, public_reason=counting))
    table = flow_chart(replace(cohort, patient_flow=flow)).table()
    assert table.iloc[1].tolist() == ["Filter: id is not among the 240 listed", 240, 10]


def lightness(colours):
    return np.array([palette.rgba(colour)[:3] for colour in colours]) @ [0.299, 0.587, 0.114]


def test_colours_keep_their_order_in_greyscale():
    for ramp in (palette.HEAT_RAMP, palette.SIGNED_RAMP[::-1], palette.AMOUNT_RAMP, palette.level_colours(4)):
        assert (np.diff(lightness(ramp)) < -20).all()
    assert np.ptp(lightness([palette.HIGHER_RISK, palette.LOWER_RISK])) > 60


def test_numbers_as_text():
    assert [formatting.p_phrase(p) for p in (0.0004, 0.0532, 0.2)] == ["P < 0.001", "P = 0.053", "P = 0.20"]
    assert formatting.estimate_text(Estimate(1.5, 0.004, 1234.5)) == "1.50 (0.004 to 1,234)"
    assert formatting.estimate_text(Estimate(-0.02, np.nan, np.nan), difference=True) == "−0.02"
    cells = [("mrna q_value", 1e-9), ("stability", 0.5), ("size", np.int64(1200)), ("heat", np.nan)]
    assert [formatting.cell_text(*cell) for cell in cells] == ["< 0.001", "50%", "1,200", "–"]
    assert formatting.cell_text("delta", 0.06634) == "0.0663"


def test_every_statistic_of_the_subnetwork_table_is_explained(planted_result):
    assert [name for name in subnetwork_table(planted_result) if not glossary.explain(name)] == ["genes"]
    assert glossary.heading("my_layer hazard_ratio") == "my_layer HR"
    assert glossary.heading("apparent_wilcoxon_p") == "Apparent Wilcoxon P"


def test_building_charts_does_not_import_matplotlib():
    script = (
        "import sys, prognet.analyses.catalogue, prognet.report.outputs; print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
