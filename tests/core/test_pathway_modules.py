from itertools import pairwise

import networkx as nx
import pytest

from prognet.errors import InputError
from prognet.network import modules as preprocessing
from prognet.network.graph import load_network
from prognet.network.modules import Module, load_gene_sets, load_modules
from prognet.readers.gene_sets import distinct_titles
from tests.core.small_networks import network_of


def no_network():
    pytest.fail("Modules with their own edges need no network")


def string():
    return load_network("string")


def simms_file(folder, pathways, line_end="\n"):
    lines = []
    for number, (title, edges) in enumerate(pathways.items()):
        lines += [f"#ID={number}\tNAME={title}\t", *(f"ID={number}\t{a}\t{b}" for a, b in edges)]
    (folder / "modules.txt").write_text(line_end.join(lines), newline="")
    return folder / "modules.txt"


def chain(start, stop):
    return list(pairwise(f"G{number}" for number in range(start, stop)))


def kept_names(folder, pathways):
    collection = load_modules(simms_file(folder, pathways), edges_from=no_network, keep_ids=True)
    return [module.name for module in collection.modules]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_simms_modules_get_symbols_and_simple_edges(tmp_path, line_end):
    edges = [(7157, 4193), (4193, 7157), (7157, 7157), (7157, 472), (472, 11200)]
    collection = load_modules(
        simms_file(tmp_path, {"p53, a pathway": edges}, line_end), edges_from=no_network
    )
    simple = (("ATM", "CHEK2"), ("ATM", "TP53"), ("MDM2", "TP53"))
    assert collection.modules == (Module("p53, a pathway", ("ATM", "CHEK2", "MDM2", "TP53"), simple),)


def test_pathways_are_split_and_small_parts_dropped(tmp_path):
    pathways = {"split": chain(0, 4) + chain(10, 16) + chain(20, 23), "lone": [("A", "A")], "empty": []}
    collection = load_modules(simms_file(tmp_path, pathways), edges_from=no_network, keep_ids=True)
    assert [(m.name, len(m.genes)) for m in collection.modules] == [("split", 6), ("split (2)", 4)]
    assert "Left out parts with under 3 edges: 1." in collection.notes


@pytest.mark.parametrize("at_once", [1, 500])
@pytest.mark.parametrize(
    ("pathways", "kept"),
    [
        ({"smaller": chain(0, 9), "larger": chain(0, 10)}, ["larger"]),
        ({"first": chain(0, 9), "same": chain(0, 9)}, ["first"]),
        ({"inside a much larger": chain(0, 6), "large": chain(0, 20)}, ["inside a much larger", "large"]),
        ({"chain": chain(0, 8), "13 of 15 shared": [*chain(0, 7), ("G0", "X")]}, ["chain"]),
        (
            {"chain": chain(0, 8), "12 of 15 shared": [*chain(0, 6), ("G0", "G6"), ("G0", "X")]},
            ["chain", "12 of 15 shared"],
        ),
        ({"chain": chain(0, 9), "star": [("G0", f"G{n}") for n in range(1, 9)]}, ["chain", "star"]),
        ({"a": chain(0, 14), "b": chain(0, 12), "c, like only b": chain(0, 10)}, ["a", "c, like only b"]),
    ],
)
def test_the_overlap_rule(tmp_path, monkeypatch, pathways, kept, at_once):
    monkeypatch.setattr(preprocessing, "_MODULES_AT_ONCE", at_once)
    assert kept_names(tmp_path, pathways) == kept


def test_gene_sets_take_their_edges_from_the_network(tmp_path):
    (tmp_path / "sets.gmt").write_text("one\t\tG0001\tG0002\tG0003\tG0004\tG0009\tabsent\n")
    collection = load_modules(tmp_path / "sets.gmt", edges_from=lambda: network_of(nx.path_graph(12)))
    genes = ("G0001", "G0002", "G0003", "G0004")
    assert collection.modules == (Module("one", genes, tuple(pairwise(genes))),)


def test_built_in_modules_are_connected_and_distinct():
    modules = load_modules("pid", edges_from=string).modules
    assert len({module.name for module in modules}) == len(modules) > 150
    for module in modules:
        graph = nx.Graph(module.edges)
        assert nx.is_connected(graph)
        assert len(module.edges) >= 3
        assert tuple(sorted(graph)) == module.genes


@pytest.mark.parametrize(
    "text",
    [
        "repair\turl\tTP53\tMDM2\tATM\ncycle\turl\tTP53\tMDM2\tCDK4\tRB1\t\t\n",
        "repair\tna\t7157\t4193\t472\t472\ncycle\tna\t7157\t4193\t1019\t5925\n",
        "repair,,p53,MDM2,ATM,\ncycle,,TP53,MDM2,CDK4,RB1\n",
        "repair\tTP53\tMDM2\tATM\ncycle\tMDM2\tTP53\tCDK4\tRB1\n",
    ],
)
def test_gmt_files(tmp_path, text):
    (tmp_path / "sets.gmt").write_text(text)
    expected = {"repair": ("ATM", "MDM2", "TP53"), "cycle": ("CDK4", "MDM2", "RB1", "TP53")}
    assert load_gene_sets(tmp_path / "sets.gmt") == expected


def test_repeated_titles_stay_apart():
    assert distinct_titles(["a", "a", "a (2)", "a"]) == ["a", "a (3)", "a (2)", "a (4)"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("TP53\tMDM2\nATM\tTP53\n", "does not hold gene sets"),
        ("gene\tP1\tP2\nTP53\t1.5\t2.5\nATM\t0.3\t-1.2\n", "does not hold gene sets"),
        ("yeast\t\tYBR054W\tYHR072W\tYPR042C\tYOR385W\n", "YBR054W.*A1BG"),
        ("#ID=1\tNAME=cut\nID=1\n", "two genes"),
    ],
)
def test_wrong_module_files_are_refused(tmp_path, text, cause):
    (tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(InputError, match=f"sets.gmt.*{cause}"):
        load_modules(tmp_path / "sets.gmt", edges_from=string)


def test_an_unknown_collection_lists_the_built_in_ones():
    with pytest.raises(InputError, match="hallmark"):
        load_gene_sets("halmark")


@pytest.mark.shared
@pytest.mark.parametrize("keep_ids", [True, False])
def test_preprocessing_leaves_haiders_500_modules(shared, keep_ids):
    def modules(count):
        path = shared / f"data/modules/simms_{count}_modules.txt"
        return load_modules(path, edges_from=no_network, keep_ids=keep_ids).modules

    published = modules(500)
    assert len(published) == 500
    assert [module.edges for module in modules(1159)] == [module.edges for module in published]


@pytest.mark.shared
def test_downloaded_gmt_files(shared):
    reactome = load_gene_sets(shared / "data/modules/ReactomePathways.gmt")
    assert len(reactome) == 2593
    assert reactome["5-Phosphoribose 1-diphosphate biosynthesis"] == ("PRPS1", "PRPS1L1", "PRPS2")
    wikipathways = load_gene_sets(shared / "data/modules/wikipathways-20260610-gmt-Homo_sapiens.gmt")
    assert {"GPX1", "GSR"} < set(wikipathways["Glutathione metabolism"])
