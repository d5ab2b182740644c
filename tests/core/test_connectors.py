import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prognet.network.connectors import connect
from prognet.network.graph import build_network
from tests.core.small_networks import scale_free


def lettered(edges):
    ends = "".join(edges.split())
    return build_network("letters", list(ends), np.arange(len(ends)).reshape(-1, 2))


def test_joined_genes_need_no_connector():
    assert connect(lettered("AB BC CD"), ["C", "A", "B"]) == ((), (("A", "B"), ("B", "C")))


def test_one_gene_that_joins_three_beats_two_that_join_two():
    connectors, edges = connect(lettered("AX BX CX AY BY BZ CZ"), ["A", "B", "C"])
    assert (connectors, edges) == (("X",), (("A", "X"), ("B", "X"), ("C", "X")))


def test_a_specific_connector_beats_a_hub():
    assert connect(lettered("AH BH HP HQ HR AX BX"), ["A", "B"])[0] == ("X",)


def test_short_paths_are_bridged_and_long_ones_are_not():
    chain = lettered("AB BC CD DE EF FG")
    assert connect(chain, ["A", "E"])[0] == ("B", "C", "D")
    assert connect(chain, ["A", "F"]) == ((), ())


def test_genes_outside_the_network_stay_apart():
    assert connect(lettered("AB BC"), ["A", "C", "absent"])[0] == ("B",)
    assert connect(lettered("AB BC"), ["absent"]) == ((), ())


@given(st.sets(st.integers(0, 59), min_size=2, max_size=15))
def test_connectors_join_everything_in_a_small_world(places):
    network = scale_free(60)
    whole = nx.Graph(network.named_edges(network.edges_among(np.arange(60))))
    genes = [network.genes[place] for place in places]
    connectors, edges = connect(network, genes)
    drawn = whole.subgraph([*genes, *connectors])
    assert set(map(frozenset, edges)) == set(map(frozenset, drawn.edges))
    assert whole.number_of_edges() == network.edge_count
    assert nx.is_connected(drawn)
