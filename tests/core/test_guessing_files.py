"""From dropped files to a cohort, on made-up files and on real downloads."""

import itertools
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.files import read_cohort_files
from prognet.cohort.guessing.cards import inspect_file
from prognet.cohort.guessing.proposing import inspect_files, propose_settings
from prognet.cohort.loading import build_cohort, load_cohorts
from prognet.cohort.new_patients import load_layers
from prognet.errors import InputError
from prognet.settings.cohort import CohortSettings
from tests.core.cohort_files import GENES, Files, left_out, turned


def dropped(*paths):
    return load_cohorts([propose_settings(inspect_files(paths))])[0]


@pytest.mark.parametrize("turn", [list, turned])
def test_dropped_files_need_no_typing(tmp_path, turn):
    files = Files(tmp_path)
    paths = [
        files.write("expression.csv", turn(files.matrix_rows()), separator=","),
        files.write("b.xlsx", turn(files.clinical_rows())),
        files.write("c.txt", list(itertools.pairwise(GENES))),
        files.write("d.gmt", [["set", "", *GENES]]),
        files.write("e.txt", []),
    ]
    cards = inspect_files(paths)
    assert [card.role for card in cards] == ["layer", "clinical", "network", "gene sets", "unused"]
    assert cards[0].preview.iloc[0, 1] == str(files.values[0, 0])
    assert "e.txt is empty" in cards[-1].problem
    files.assert_clean(dropped(*paths))
    sources = read_cohort_files(propose_settings(cards))
    assert any("12 of 12 samples" in note.text for note in sources.notes_on(paths[0]))
    with pytest.raises(InputError, match="Add a clinical table"):
        propose_settings(cards[:1])


@pytest.mark.parametrize("packing", [None, "gztar", "zip"])
def test_a_cbioportal_study_opens_in_one_step(tmp_path, packing):
    files = Files(tmp_path / "download" / "study")
    files.columns["STAGE"] = ["Stage IA", "Stage IB", "Stage II"] * 4
    files.write("data_clinical_patient.txt", files.clinical_rows())
    files.write("data_mrna_seq_v2_rsem.txt", files.matrix_rows())
    files.write("data_mrna_seq_v2_rsem_zscores_ref_all_samples.txt", files.matrix_rows()[:9])
    files.write("data_cna.txt", files.matrix_rows())
    files.write("data_methylation_hm27.txt", [row[:4] for row in files.matrix_rows()])
    files.write("meta_study.txt", [["name: A study"]])
    files.write("case_lists/cases_all.txt", [["case_list_ids: P01", "P02"]])
    cohort = dropped(
        tmp_path / shutil.make_archive(tmp_path / "study", packing, files.folder.parent)
        if packing
        else files.folder
    )
    files.assert_clean(cohort)
    assert (cohort.name, set(cohort.layers)) == ("study", {"mrna", "cna"})
    assert list(cohort.clinical["STAGE"].cat.categories) == ["I", "II"]


def test_a_probe_table_finds_its_layer(tmp_path):
    files = Files(tmp_path)
    genes = files.write("a.tsv", files.matrix_rows())
    files.genes = [f"cg{number:08}" for number in range(24)]
    probes = files.write("b.tsv", files.matrix_rows())
    table = files.write("c.tsv", [["probe", "symbol"], *zip(files.genes, GENES, strict=True)])
    settings = propose_settings(
        inspect_files([table, genes, probes, files.write("d.tsv", files.clinical_rows())])
    )
    assert (settings.layers, settings.probes) == (
        {"omics": genes, "methylation": probes},
        {"methylation": table},
    )


def test_settings_name_an_unknown_layer():
    with pytest.raises(ValueError, match='probes names "meth", but the layers are mrna'):
        CohortSettings(clinical="a", layers={"mrna": "b"}, probes={"meth": "c"})


@pytest.mark.shared
def test_the_triple_negative_study(shared):
    study = tomllib.loads((shared / "studies/tnbc.toml").read_text())
    settings = CohortSettings(**study["cohort"][0]).relocated(lambda path: shared / "studies" / path)
    cohort = load_cohorts([settings], covariates=["age"])[0]
    assert (len(cohort.patients), cohort.outcome.events) == (115, 22)
    for name, layer in cohort.layers.items():
        plain = pd.read_csv(settings.layers[name], sep="\t", index_col=0, usecols=["gene", *cohort.patients])
        expected = plain.loc["ESR1", list(cohort.patients)]
        np.testing.assert_allclose(layer.values[:, layer.features.index("ESR1")], expected, 1e-6)


@pytest.mark.shared
def test_raw_xena_files_join_the_breast_matrix(shared):
    xena = shared / "data/formats/xena"
    cohort = dropped(*xena.glob("TCGA-BRCA*"), shared / "data/cohorts/tcga_brca/mrna.tsv.gz")
    raw = pd.read_csv(xena / "TCGA-BRCA.survival.tsv.gz", sep="\t").groupby("_PATIENT").first()
    raw = raw.loc[list(cohort.patients)]
    assert (len(raw), cohort.endpoint) == (767, "overall survival")
    np.testing.assert_allclose(cohort.outcome.time, raw["_OS"] / 30.4375)
    np.testing.assert_array_equal(cohort.outcome.event, raw["_OS_IND"])
    assert left_out(cohort)["Negative follow-up time"] == ("TCGA-PL-A8LV",)
    assert cohort.clinical.loc["TCGA-3C-AAAU", "age_at_initial_pathologic_diagnosis"] == 55


@pytest.mark.shared
@pytest.mark.parametrize(
    ("pattern", "patient", "months", "event"),
    [
        ("cbioportal/brca_example_study/*patients.txt", "TCGA-A1-A0SK", 31.77, True),
        ("cbioportal/metabric_older/data*", "MB-0000", 140.5, False),
        ("cbioportal/metabric_resaved_as_csv/*", "MB-0005", 163.7, True),
        ("firehose/*clin*", "tcga-a3-3325", 1170 / 30.4375, True),
        ("xena/KIRC_clinicalMatrix.gz", "TCGA-A3-3306", 1120 / 30.4375, False),
        ("tcga_gdc/nationwide*", "TCGA-3C-AAAU", 3767 / 30.4375, False),
    ],
)
def test_real_clinical_tables(shared, tmp_path, pattern, patient, months, event):
    tables = sorted((shared / "data/formats").glob(pattern))
    files = Files(tmp_path)
    files.samples[0] = patient.upper()
    settings = propose_settings(inspect_files([*tables, files.write("mrna.tsv", files.matrix_rows())]))
    cohort = build_cohort(read_cohort_files(settings), settings)
    assert (cohort.patients, cohort.endpoint) == ((patient,), "overall survival")
    assert (cohort.outcome.time[0], cohort.outcome.event[0]) == (pytest.approx(months), event)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("pattern", "patients", "patient", "feature", "value"),
    [
        ("cbioportal/*/data_cna_discrete.txt", 788, "TCGA-A1-A0SD", "ACAP3", -1),
        ("cbioportal/*/data_cna_discrete_long.txt", 38, "TCGA-A1-A0SB", "AGRN", 0),
        ("cbioportal/*/data_expression_median.txt", 526, "TCGA-A1-A0SE", "RPS11", 0.716),
        ("cbioportal/*/data_methylation_hm27.txt", 311, "TCGA-A2-A04N", "SLMAP", 0.121042),
        ("cbioportal/ov_*", 8, "TCGA-01-0628", "A2M", 0.421042),
        ("firehose/*mirna*", 267, "TCGA-A3-3307", "MIRLET7A1", np.log2(3939.035)),
        ("xena/*miRNA*", 240, "TCGA-CZ-4863", "MIMAT0019868", 1.0552),
        ("gct/testSet*", 18, "AA489_A2.2", "SCNN1G", 1.38),
        ("tcga_gdc/htseq*", 1, "htseq", "TSPAN6", np.log2(16109)),
        ("tcga_gdc/rsem*", 1, "rsem", "?|100133144", np.log2(9.3794)),
    ],
)
def test_real_matrices(shared, pattern, patients, patient, feature, value):
    path = next((shared / "data/formats").glob(pattern))
    assert inspect_file(path).role == "layer"
    names, layers, _ = load_layers({"a": path}, known_features={})
    assert len(names) == patients
    assert layers["a"].values[names.index(patient), layers["a"].features.index(feature)] == pytest.approx(
        value, 1e-5
    )


@pytest.mark.shared
@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (["formats/geo/GSE42872*"], "GPL6244"),
        (["formats/geo/GSE14520*"], "GPL571"),
        (["formats/geo/GSE14520*", "annotation/affy*"], "no survival columns"),
        (["formats/tcga_gdc/n*", "formats/tcga_gdc/htseq*"], "a single sample"),
        (["formats/tcga_gdc/n*", "formats/tcga_gdc/rsem*"], "a single sample"),
        (["formats/tcga_gdc/n*", "formats/gct/Leuk*"], 'no patient in common.*"ALL_1"'),
        (["formats/cbioportal/*/*samples.txt", "formats/cbioportal/*/*median.txt"], "no survival columns"),
    ],
)
def test_real_files_that_cannot_be_analysed_say_why(shared, patterns, cause):
    with pytest.raises(InputError, match=cause):
        dropped(*(next((shared / "data").glob(pattern)) for pattern in patterns))


@pytest.mark.shared
def test_real_networks_are_not_taken_for_patients(shared):
    assert {card.role for card in inspect_files([shared / "data/formats/networks"])} == {"network", "unused"}
