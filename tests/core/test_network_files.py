import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from prognet.errors import InputError
from prognet.network.graph import load_network

EDGES = (("ATM", "CHEK2"), ("ATM", "TP53"), ("BRCA1", "BRCA2"), ("BRCA1", "TP53"), ("MDM2", "TP53"))
ENTREZ = {"ATM": 472, "CHEK2": 11200, "TP53": 7157, "BRCA1": 672, "BRCA2": 675, "MDM2": 4193}
NUMBER = {gene: number for number, gene in enumerate(ENTREZ, 1)}


def lines(pattern, names=None):
    names = names or {gene: gene for gene in ENTREZ}
    return "".join(pattern.format(names[a], names[b], n=n) + "\n" for n, (a, b) in enumerate(EDGES, 1))


def read(folder, text, name="network.txt", **options):
    (folder / name).write_text(text)
    return load_network(folder / name, **options)


def edges_of(network):
    return network.named_edges(network.edges_among(np.arange(len(network.genes))))


@pytest.mark.parametrize(
    "text",
    [
        lines("{}\t{}"),
        lines("{1} {0}"),
        lines("{}   {}  0.9"),
        lines("{};{};0,{n}"),
        lines("{}\t{}", ENTREZ),
        lines("{}\t{}\t1", ENTREZ),
        lines("{}\t{}").lower(),
        lines("{}\tpp\t{}"),
        lines("{}\tinteracts-with\t{}"),
        lines("{}\t{}\ttwo hybrid"),
        lines("{n},{},{}"),
        lines(",{},{}"),
        "BRCA1\tBRCA2\n" + lines("{}\t{}"),
        "gene1,gene2\n" + lines("{},{}"),
        "left\tright\n" + lines("{}\t{}"),
        "Entrez A\tEntrez B\n" + lines("{}\t{}", ENTREZ),
        "My network\n\n# made in 2024\nGeneA\tGeneB\n" + lines("{}\t{}") + "\nEnd of table\n",
        '"","from","to"\n' + lines('"{n}","{}","{}"'),
        "from\tto\n" + lines("{n}\t{}\t{}"),
        "weight\ttarget\tsource\n" + lines("0.{n}\t{}\t{}"),
        "id_a\tid_b\tsymbol_a\tsymbol_b\n" + lines("x{n}\ty{n}\t{}\t{}"),
        "#node1\tnode2\tnode1_string_id\tnode2_string_id\tcombined_score\n"
        + lines("{}\t{}\t9606.E{n}\t9606.F{n}\t0.5"),
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\tSOURCE\n" + lines("{}\tin-complex-with\t{}\tpid"),
    ],
)
def test_edge_lists_as_people_save_them(tmp_path, text):
    assert edges_of(read(tmp_path, text)) == EDGES


def test_workbooks_and_gzip(tmp_path):
    pd.DataFrame(EDGES, columns=["Source", "Target"]).to_excel(tmp_path / "edges.xlsx", index=False)
    (tmp_path / "edges.tsv.gz").write_bytes(gzip.compress(lines("{}\t{}").encode("utf-16")))
    for name in ("edges.xlsx", "edges.tsv.gz"):
        network = load_network(tmp_path / name)
        assert (network.name, edges_of(network)) == ("edges", EDGES)


def test_everything_left_out_is_counted(tmp_path):
    network = read(
        tmp_path, lines("{}\t{}") + "TP53\tTP53\nTP53\tp53\nTP53\tATM\nHBB\tHBA1\nATM\tNA\nATM\t\n"
    )
    assert edges_of(network) == EDGES
    assert network.notes == (
        "Left out rows without two genes: 2.",
        'Ids changed to the current symbol: "p53 → TP53".',
        "Left out self-loops: 2.",
        "Left out repeated edges: 1.",
        "Left out genes outside the largest connected part: 2.",
        "6 genes and 5 edges.",
    )


def test_keep_ids_changes_no_name(tmp_path):
    assert read(tmp_path, "p53\tNA\nNA\t7157\nNA\tb\n", keep_ids=True).genes == ("7157", "NA", "b", "p53")
    assert read(tmp_path, "gene1\tgene2\ngene2\tgene3\n").edge_count == 2


def test_sif_with_several_targets_and_lone_genes(tmp_path):
    text = "TP53 pp ATM BRCA1 MDM2\nHBB\nATM pd CHEK2\nBRCA1 pp BRCA2\n"
    assert edges_of(read(tmp_path, text, "map.sif")) == EDGES


def test_graphml_by_id_or_by_name(tmp_path):
    numbered = nx.convert_node_labels_to_integers(nx.MultiDiGraph(EDGES), label_attribute="name")
    for graph in (nx.Graph(EDGES), numbered):
        nx.write_graphml(graph, tmp_path / "network.graphml")
        assert edges_of(load_network(tmp_path / "network.graphml")) == EDGES
    with pytest.raises(InputError, match="not complete GraphML"):
        read(tmp_path, (tmp_path / "network.graphml").read_text()[:500])


def test_hotnet2_edges_find_their_own_index(tmp_path):
    edges = lines("{} {} 1", NUMBER)
    (tmp_path / "other_index_gene").write_text("".join(f"{n} WRONG{n}\n" for n in range(9)))
    with pytest.raises(InputError, match="put its index"):
        read(tmp_path, edges, "mine_edge_list")
    index = "".join(f"{number} {gene}\t0\n" for gene, number in NUMBER.items())
    with pytest.raises(InputError, match="name the edge file instead"):
        read(tmp_path, index, "mine_index_gene")
    assert edges_of(read(tmp_path, edges, "mine_edge_list")) == EDGES
    with pytest.raises(InputError, match='does not list \\("7"\\)'):
        read(tmp_path, edges + "1 7 1\n", "mine_edge_list")


def test_string_links_are_cut_and_named(tmp_path):
    proteins = {gene: f"9606.ENSP{number:011}" for gene, number in NUMBER.items()}
    weak = f"{proteins['MDM2']} {proteins['BRCA2']} 999 699\n"
    links = "protein1 protein2 textmining combined_score\n" + lines("{} {} 0 700", proteins) + weak
    with pytest.raises(InputError, match=r"protein\.info"):
        read(tmp_path, links)
    table = "#string_protein_id\tpreferred_name\n" + "".join(f"{p}\t{gene}\n" for gene, p in proteins.items())
    with pytest.raises(InputError, match="table of protein names"):
        read(tmp_path, table, "9606.protein.info.v12.0.txt")
    network = read(tmp_path, links)
    assert edges_of(network) == EDGES
    assert "Left out links with a combined score below 700: 1." in network.notes
    with pytest.raises(InputError, match="mouse"):
        read(tmp_path, links.replace("9606.", "10090."))


def test_biogrid_keeps_physical_human_interactions(tmp_path):
    columns = [
        f"{what} Interactor {side}"
        for what in ("Official Symbol", "Entrez Gene", "Organism ID")
        for side in "AB"
    ]
    text = "\t".join(["#BioGRID Interaction ID", *columns, "Experimental System Type"]) + "\n"
    text += lines("{n}\t{}\t{}\t-\t-\t9606\t9606\tphysical")
    text += "6\tATM\tBrca2\t472\t12190\t9606\t10090\tphysical\n"
    text += "7\tATM\tMDM2\t472\t4193\t9606\t9606\tgenetic\n8\tATM"
    network = read(tmp_path, text)
    assert edges_of(network) == EDGES
    assert sum(note.endswith(": 1.") for note in network.notes) == 3
    with pytest.raises(InputError, match="yeast"):
        read(tmp_path, text.replace("9606", "559292"))


def test_mitab_keeps_human_genes_that_do_interact(tmp_path):
    def row(a, b, *, alias="-", taxon="9606", negative="false"):
        cells = [a, b, "-", "-", "-", alias, "-", "-", "-", "taxid:9606(human)", f"taxid:{taxon}"]
        return "\t".join([*cells, *"-" * 24, negative]) + "\n"

    atm, gene = "uniprotkb:Q13315-2", "entrez gene/locuslink:{}".format
    text = "".join(row(gene(ENTREZ[a]), gene(ENTREZ[b])) for a, b in EDGES[1:])
    text += row(atm, "intact:EBI-1", alias="uniprotkb:CHEK2(gene name)|uniprotkb:RAD53(gene name synonym)")
    text += (
        row(atm, gene(675), taxon="10090")
        + row(atm, gene(675), negative="true")
        + row(atm, 'chebi:"CHEBI:1"')
    )
    network = read(tmp_path, text)
    assert edges_of(network) == EDGES
    assert sum(note.endswith(": 1.") for note in network.notes) == 3


def test_mitab_leaves_out_genetic_interactions(tmp_path):
    def row(a, b, kind):
        genes = [f"entrez gene/locuslink:{ENTREZ[gene]}" for gene in (a, b)]
        return "\t".join([*genes, *"-" * 7, "taxid:9606", "taxid:9606", f"psi-mi:{kind}", *"-" * 3]) + "\n"

    ends = EDGES[0][0], EDGES[-1][1]
    genetic = row(*ends, '"MI:0208"') + row(*ends, '"MI:2370"(synthetic lethality (sensu BioGRID))')
    network = read(tmp_path, genetic + "".join(row(*edge, '"MI:0407"(direct interaction)') for edge in EDGES))
    assert edges_of(network) == EDGES
    assert any("genetic interactions: 2" in note for note in network.notes)
    with pytest.raises(InputError, match="only genetic interactions"):
        read(tmp_path, genetic)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("\0\1\2\3" * 50, "not a text file"),
        ("gene_a\tgene_b\n", "no line with two genes"),
        ("TP53\nMDM2\nATM\n", "no line with two genes"),
        ("TP53\tTP53\nATM\tATM\n", "no edge joins two different genes"),
        ("TP53\t0.5\nMDM2\t1.5\n", "table of scores"),
        ("7157\t0.5\n4193\t1.5\n", "table of scores"),
        ("\tTP53\tMDM2\tATM\nTP53\t0\t1\t1\nMDM2\t1\t0\t0\nATM\t1\t0\t0\n", "a matrix"),
    ],
)
def test_wrong_files_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"network.*{cause}"):
        read(tmp_path, text)


def test_an_unknown_network_lists_the_built_in_ones():
    with pytest.raises(InputError, match="string, intact, biogrid"):
        load_network("strng")


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "genes", "edges", "edge"),
    [
        ("19696444.mitab27.txt", 4, 3, ("ANOS1", "FGFR1")),
        ("brca2.mitab25.txt", 11, 10, ("BRCA2", "RAD51")),
        ("biogrid.tab3.txt", 2, 1, ("AARS1", "MSH2")),
        ("cell-map.sif", 525, 949, ("ABI1", "SOS1")),
    ],
)
def test_downloaded_networks(shared, name, genes, edges, edge):
    network = load_network(shared / "data/formats/networks" / name)
    assert (len(network.genes), network.edge_count) == (genes, edges)
    assert edge in edges_of(network)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("10090.protein.links.detailed.head.txt", "mouse"),
        ("4932.protein.physical.links.v12.0.txt.gz", "yeast"),
        ("9606.protein.info.v12.0.txt.gz", "table of protein names"),
    ],
)
def test_downloads_that_are_no_human_network(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        load_network(shared / "data/formats/networks" / name)


@pytest.mark.shared
def test_named_and_numbered_forms_of_a_network_agree(shared):
    named = load_network(shared / "data/networks/hint_hi2012.tsv", keep_ids=True)
    numbered = load_network(shared / "reference-values/hotnet2/inputs/hint+hi2012_edge_list", keep_ids=True)
    assert (named.genes, named.fingerprint) == (numbered.genes, numbered.fingerprint)
