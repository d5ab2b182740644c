import json

import numpy as np
import pandas as pd
import pytest

from prognet.errors import InputError
from prognet.network.balance import balanced_beta
from prognet.readers.gene_scores import read_gene_scores
from prognet.study.diffuse import diffuse_files
from tests.core.small_networks import dense_components, dense_exchange, random_heat, scale_free

NETWORK = scale_free(200)
HEAT = random_heat(NETWORK, 60, 0)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path / "cache"))
    edges = NETWORK.named_edges(NETWORK.edges_among(np.arange(200)))
    pd.DataFrame(edges).to_csv(tmp_path / "edges.csv", header=False, index=False)
    pd.Series(HEAT, NETWORK.genes).to_csv(tmp_path / "heat.csv", header=False)
    return tmp_path / "edges.csv", tmp_path / "heat.csv", tmp_path / "out"


def scores(folder, text):
    (folder / "heat.txt").write_text(text, encoding="utf-8")
    return read_gene_scores(folder / "heat.txt")


@pytest.mark.parametrize(
    "text",
    [
        "TP53\t2.5\nMDM2\t0\nATM\t0.125\n",
        "TP53 2.5\nMDM2   0\nATM\t1.25e-1\n",
        "gene;heat\nTP53;2,5\nMDM2;0\nATM;0,125\n",
        "7157\t2.5\n4193\t0\n472\t0.125\n",
        "score,gene\n2.5,TP53\n0,MDM2\n0.125,ATM\n",
        "My scores\n\nGene\tValue\nTP53\t2.5\nRB1\tNA\nMDM2\t0\nATM\t0.125\n",
        '"","gene","x"\n"1","TP53",2.5\n"2","MDM2",0\n"3","ATM",0.125\n',
        "x\nTP53\t2.5\nMDM2\t0\nATM\t0.125\n",
        "symbol\tentrez\tp\theat\nTP53\t7157\t0.1\t2.5\nMDM2\t4193\t1\t0\nATM\t472\t0.5\t0.125\n",
        "TP53\t1\np53\t2.5\nMDM2\t0\nATM\t0.125\nTP53\t2\n",
        '{"parameters": {"name": "x"}, "heat": {"TP53": 2.5, "MDM2": 0, "ATM": 0.125}}',
    ],
)
def test_heat_scores_as_people_save_them(tmp_path, text):
    assert scores(tmp_path, text)[0] == {"TP53": 2.5, "MDM2": 0, "ATM": 0.125}


def test_dropped_and_merged_scores_are_counted(tmp_path):
    assert scores(tmp_path, "RB1\tNA\nTP53\t1\nTP53\t2\n")[1] == [
        "Left out rows without a gene or a score: 1.",
        "Repeats of a gene, which takes its largest score: 1.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("TP53\t2\nATM\t-1\n", "ATM.*negative"),
        ("TP53\t2\nATM\tInf\n", "ATM.*infinite"),
        ("TP53\t2\nRB1\t3\nATM\thigh\n", "ATM.*not a number"),
        ("TP53\t0\nATM\t0\n", "no score above 0"),
        ("gene\tadj.P.Val\nTP53\t0.01\nATM\t0.5\n", "P values"),
        ("gene\ta\tb\nTP53\t1\t2\nATM\t3\t4\n", "several columns"),
        ("TP53\tMDM2\nATM\tTP53\n", "not a list of genes with scores"),
        ('{"heat": [1, 2]}', "JSON"),
        ('{"heat": {"TP53"', "JSON"),
    ],
)
def test_unusable_scores_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"heat.txt.*{cause}"):
        scores(tmp_path, text)


def test_a_given_delta_writes_the_components_and_their_tables(files):
    summary = diffuse_files(*files, beta=0.4, delta=0.15, min_size=3)
    expected = dense_components(dense_exchange(NETWORK, 0.4, HEAT), HEAT, 0.15, 3)
    written = json.loads((files[2] / "summary.json").read_text())["subnetworks"]
    assert len(expected) > 1
    assert written == summary["subnetworks"]
    assert [NETWORK.positions(one["genes"]).tolist() for one in written] == expected
    assert {one["source"] for one in written} == {"diffusion"}
    tables = {path.stem: pd.read_csv(path, sep="\t") for path in (files[2] / "tables").iterdir()}
    assert tables["subnetworks"].heat.tolist() == pytest.approx([HEAT[genes].sum() for genes in expected])
    assert tables["genes"].subnetwork.count() == sum(map(len, expected))
    assert set(tables["edges"].subnetwork) == {one["name"] for one in written}
    assert tables["significance"].observed[1] == len(expected)


def test_without_a_delta_it_is_chosen_and_noise_is_called_noise(files):
    summary = diffuse_files(*files, beta="balanced", rewired_networks=5)
    assert summary["beta"] == balanced_beta(NETWORK)
    assert summary["delta"] in summary["candidate_deltas"]
    assert len(summary["candidate_deltas"]) == 4
    assert summary["conclusion"].startswith("No threshold is significant")


def test_a_high_delta_gives_an_empty_list(files):
    assert diffuse_files(*files, delta=100)["subnetworks"] == []


@pytest.mark.parametrize("options", [{"delta": 0}, {"delta": float("nan")}, {"min_size": 0}, {"beta": 1.5}])
def test_impossible_options_are_refused(files, options):
    with pytest.raises(InputError, match="Give a"):
        diffuse_files(*files, **options)


def test_scores_for_other_genes_show_ids_from_both_sides(files):
    files[1].write_text("TP53,1\nMDM2,2\n")
    with pytest.raises(InputError, match=r"heat\.csv.*G0000.*TP53"):
        diffuse_files(*files)
    assert not files[2].exists()


def test_an_output_folder_that_cannot_be_made_is_refused(files):
    files[2].touch()
    with pytest.raises(InputError, match="is a file"):
        diffuse_files(*files)


@pytest.mark.parametrize("name", ["summary.json", "study.prognet"])
def test_other_work_in_the_output_folder_is_left_alone(files, name):
    files[2].mkdir()
    (files[2] / name).write_text("mine")
    with pytest.raises(InputError, match="another folder"):
        diffuse_files(*files, delta=0.1)
    assert (files[2] / name).read_text() == "mine"
