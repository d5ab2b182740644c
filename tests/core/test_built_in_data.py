from xml.etree import ElementTree

import numpy as np
import pytest

from prognet_resources.catalogue import FILES, GENE_SETS, ICON, NETWORKS
from prognet_resources.data import gene_sets, gene_table, network_edges


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_are_simple_graphs_on_current_symbols(name):
    genes, edges = network_edges(name)
    assert genes == sorted(set(genes))
    assert set(genes) <= set(gene_table().index)
    assert edges.dtype == np.int32
    assert (edges[:, 0] < edges[:, 1]).all()
    assert (np.diff(edges[:, 0].astype(np.int64) * len(genes) + edges[:, 1]) > 0).all()
    assert np.bincount(edges.ravel(), minlength=len(genes)).min() > 0
    assert (edges == [genes.index("MDM2"), genes.index("TP53")]).all(axis=1).any()


def test_string_keeps_every_edge_of_its_source():
    genes, edges = network_edges("string")
    assert (len(genes), len(edges)) == (14_115, 156_186)


@pytest.mark.parametrize(
    ("name", "title", "gene"),
    [
        ("pid", "Aurora A signaling", "AURKA"),
        ("hallmark", "E2F targets", "MKI67"),
        ("wikipathways", "Cell cycle", "CDK1"),
        ("reactome", "Signaling by ERBB2", "ERBB2"),
        ("go", "DNA repair", "APEX1"),
    ],
)
def test_gene_sets_have_readable_titles_and_current_symbols(name, title, gene):
    sets = gene_sets(name)
    assert name in GENE_SETS
    assert gene in sets[title]
    assert all(len(set(genes)) == len(genes) >= 3 for genes in sets.values())
    assert set().union(*sets.values()) <= set(gene_table().index)


def test_the_data_leave_room_in_a_25_mb_wheel():
    assert sum(path.stat().st_size for path in FILES.rglob("*")) < 15e6


def test_the_icon_is_svg():
    assert ElementTree.parse(ICON).getroot().tag.endswith("svg")
