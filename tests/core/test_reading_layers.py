"""Gene ids, probes, scales, mutations, GDC downloads, and patients who are only scored."""

import datetime

import numpy as np
import pytest
import xlsxwriter

from prognet.cohort.loading import load_cohorts
from prognet.cohort.new_patients import load_layers
from prognet.errors import InputError
from tests.core.cohort_files import GENES, Files, noted, turned


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.mark.parametrize("name", ["7157", "TP53|7157", "7157_at", "ENSG00000141510.16", "P04637", "p53"])
def test_gene_ids_become_current_symbols(files, name):
    files.genes[GENES.index("TP53")] = name
    files.genes[GENES.index("SEPTIN2")] = "2-Sep"
    files.assert_clean(files.load())


def test_a_date_cell_is_repaired(files):
    with xlsxwriter.Workbook(files.folder / "mrna.xlsx", {"default_date_format": "d-mmm"}) as book:
        sheet = book.add_worksheet()
        files.genes[GENES.index("SEPTIN2")] = datetime.date(2019, 9, 2)
        for number, row in enumerate(files.matrix_rows()):
            sheet.write_row(number, 0, row)
    files.assert_clean(files.load(matrix=files.folder / "mrna.xlsx"))


def test_unknown_ambiguous_and_repeated_genes(files):
    extra = [["1-Mar", *[1] * 12], ["NOSUCH", *[2] * 12], ["", *[3] * 12], ["HER2", "NA", *[4] * 11]]
    cohort = files.load(matrix=files.matrix_rows() + extra)
    layer = cohort.layers["mrna"]
    assert set(layer.features) == {*GENES, "1-Mar", "NOSUCH"}
    own = files.values[:, GENES.index("ERBB2")]
    np.testing.assert_allclose(
        layer.values[:, layer.features.index("ERBB2")], [own[0], *(own[1:] + 4) / 2], 1e-6
    )
    assert noted(cohort, "several genes", "1-Mar")
    assert noted(cohort, "no known human gene", "NOSUCH")
    assert [(step.remaining, step.left_out) for step in cohort.gene_flow["mrna"]] == [
        (28, ()),
        (27, ("",)),
        (26, ("HER2",)),
    ]
    kept = load_cohorts([files.settings(matrix=files.matrix_rows() + extra)], keep_ids=True)[0]
    assert "HER2" in kept.layers["mrna"].features


def test_an_entrez_column_steps_in_where_the_symbol_fails(files):
    files.genes[GENES.index("TP53")] = ""
    entrez = ["Entrez_Gene_Id", *(7157 if gene == "TP53" else "" for gene in GENES)]
    files.assert_clean(
        files.load(matrix=[[r[0], e, *r[1:]] for r, e in zip(files.matrix_rows(), entrez, strict=True)])
    )


def test_probes_stay_separate_features(files):
    files.genes = [f"cg{number:08}" for number in range(24)]
    with pytest.raises(InputError, match="Download Illumina's manifest"):
        files.load()
    entries = [
        ["TP53;TP53", "TSS200;Body"],
        ["TP53", "Body"],
        ["HER2", "5'UTR"],
        ["MYC;PTEN", "TSS200"],
        ["", ""],
    ]
    heading = [["Illumina", " Inc."], ["[Heading]"], ["Loci Count ", 5], ["[Assay]"]]
    rows = [[probe, probe, *entry] for probe, entry in zip(files.genes, entries, strict=False)]
    header = ["IlmnID", "Name", "UCSC_RefGene_Name", "UCSC_RefGene_Group"]
    manifest = files.write("manifest.csv", [*heading, header, *rows], separator=",")
    cohort = files.load(probes={"mrna": manifest})
    layer = cohort.layers["mrna"]
    assert (layer.features, layer.genes) == (tuple(files.genes[:3]), ("TP53", "TP53", "ERBB2"))
    np.testing.assert_allclose(layer.values, files.values[:, :3], 1e-6)
    assert cohort.gene_flow["mrna"][-1].left_out == ("cg00000003",)
    assert files.load(probes={"mrna": manifest}, promoters_only=True).layers["mrna"].genes == (
        "TP53",
        "ERBB2",
    )


@pytest.mark.parametrize(
    ("column", "cell"), [("Gene Symbol", "{}"), ("gene_assignment", "NM_1 // {} // a title")]
)
def test_geo_platform_tables(files, column, cell):
    files.genes = [f"2000{number:02}_s_at" for number in range(24)]
    rows = [[probe, "U1", cell.format(gene)] for probe, gene in zip(files.genes, GENES, strict=True)]
    platform = files.write("GPL.txt", [["#ID = the probe"], ["ID", "GB_ACC", column], *rows])
    assert files.load(probes={"mrna": platform}).layers["mrna"].genes == tuple(GENES)
    other = files.write("other.txt", [["probe", "symbol"], ["ILMN_1", "TP53"]])
    with pytest.raises(InputError, match=r"200000_s_at.*ILMN_1"):
        files.load(probes={"mrna": other})


def test_unlogged_values_are_logged_unless_the_user_says_not(files):
    logged = files.values.copy()
    files.values = 2**logged - 1
    cohort = files.load()
    assert (cohort.layers["mrna"].transform, cohort.layers["mrna"].min_detected) == ("log2", 0.2)
    np.testing.assert_allclose(cohort.layers["mrna"].values, np.maximum(logged, 0), atol=1e-5)
    assert noted(cohort, "never logged")
    raw = files.load(transforms={"mrna": "none"}, min_detected={"mrna": 0.5})
    files.assert_clean(raw)
    assert raw.layers["mrna"].min_detected == 0.5


def test_counts_are_scaled_by_each_patients_own_depth(files):
    counts = np.random.default_rng(0).poisson(40, (12, 5000)) * np.arange(1, 13)[:, None]
    counts[:, 0] = 0
    files.genes, files.values = [f"f{n:04}" for n in range(5000)], counts
    layer = files.load(matrix=[*files.matrix_rows(), ["__no_feature", *[10**6] * 12]]).layers["mrna"]
    assert layer.transform == "log2 CPM"
    np.testing.assert_allclose(layer.values, np.log2(1e6 * counts / counts.sum(1, keepdims=True) + 1), 1e-5)


@pytest.mark.parametrize(
    ("name", "change", "kind", "description"),
    [
        ("a", lambda v: v / 20 + 0.1, "methylation", "beta values"),
        ("methylation", lambda v: v - 6, "methylation", "M-values"),
        ("a", lambda v: np.clip(v.round() - 6, -2, 2), "copy number", "GISTIC calls"),
        ("cna", lambda v: v.round() ** 2, "copy number", "copies"),
        ("a", lambda v: v - 6, "other", "log scale"),
    ],
)
def test_scales_are_detected_and_left_alone(files, name, change, kind, description):
    files.values = change(files.values)
    cohort = files.load(layers={name: files.write("layer.tsv", files.matrix_rows())})
    assert (cohort.layers[name].kind, cohort.layers[name].transform) == (kind, "none")
    np.testing.assert_allclose(cohort.layers[name].values, files.values, 1e-6)
    assert noted(cohort, description)


def test_beta_and_m_values_convert(files):
    m_values = files.values = (files.values - 6) / 2
    files.values = files.load(transforms={"mrna": "M to beta"}).layers["mrna"].values
    np.testing.assert_allclose(files.values, 2**m_values / (1 + 2**m_values), 1e-5)
    np.testing.assert_allclose(
        files.load(transforms={"mrna": "beta to M"}).layers["mrna"].values, m_values, atol=1e-4
    )


def test_a_maf_is_a_layer_and_a_covariate(files):
    calls = [["TP53", "Silent", patient] for patient in files.patients]
    calls += [
        ["TP53", "Missense_Mutation", "P02"],
        ["TP53", "Frame_Shift_Del", "P02"],
        ["TP53", "Splice_Site", "P05"],
    ]
    calls += [["PTEN", "Nonsense_Mutation", "P01"], ["PTEN", "Intron", "P03"]]
    header = ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"]
    cohort = files.load(matrix=[["#version 2.4"], header, *calls], covariates=["TP53 mutation"])
    layer = cohort.layers["mrna"]
    assert (layer.kind, layer.features) == ("mutation", ("PTEN", "TP53"))
    assert np.argwhere(layer.values).tolist() == [[0, 0], [1, 1], [4, 1]]
    assert cohort.clinical["TP53 mutation"].tolist() == layer.values[:, 1].tolist()


def test_one_value_in_each_row(files):
    header, *rows = files.matrix_rows()
    long = [
        [gene, sample, value] for gene, *row in rows for sample, value in zip(header[1:], row, strict=True)
    ]
    files.assert_clean(files.load(matrix=[["Hugo_Symbol", "Sample_Id", "Value"], *long]))


@pytest.mark.parametrize("workflow", ["HTSeq", "STAR"])
def test_a_gdc_download_merges_into_one_layer(files, workflow):
    sheet = [["File ID", "File Name", "Case ID", "Sample ID", "Sample Type"]]
    samples = [(p, "Primary Tumor", row) for p, row in zip(files.patients, files.values, strict=True)]
    for n, (patient, tissue, values) in enumerate([("P01", "Solid Tissue Normal", [9] * 24), *samples]):
        rows = [*zip(GENES, values, strict=True), ["__no_feature", 0]]
        if workflow == "STAR":
            header = ["gene_id", "gene_type", "unstranded", "tpm_unstranded"]
            body = ([gene, "protein_coding", 7, value] for gene, value in rows[:-1])
            rows = [["# gene-model: GENCODE v36"], header, ["N_unmapped", "", 5, ""], *body]
        files.write(f"gdc/id{n}/{n}.counts.gz", rows)
        sheet.append([f"id{n}", f"{n}.counts.gz", patient, f"S{n}", tissue])
    path = files.write("gdc/gdc_sample_sheet.tsv", sheet)
    files.assert_clean(files.load(matrix=path))
    files.assert_clean(files.load(matrix=path.parent))
    sheet[1][1] = "../clinical.tsv"
    with pytest.raises(InputError, match=r"not in its folder.*clinical"):
        files.load(matrix=files.write("gdc/gdc_sample_sheet.tsv", sheet))


def scored(files, rows, trained="none"):
    path = files.write("new.tsv", rows)
    patients, layers, _ = load_layers(
        {"mrna": path}, known_features={"mrna": GENES}, transforms={"mrna": trained}
    )
    return patients, layers["mrna"].values


@pytest.mark.parametrize("trained", ["none", "log2"])
@pytest.mark.parametrize("turn", [list, turned])
def test_one_patient_gets_the_values_they_would_in_a_cohort(files, trained, turn):
    files.values = 2**files.values
    expected = files.load().layers["mrna"].values
    patients, values = scored(files, turn([row[:2] for row in files.matrix_rows()]), trained)
    assert patients == ("P01",)
    np.testing.assert_array_equal(values, expected[:1])


def test_new_patients_follow_the_training_transform(files):
    low = [["gene", "P"], ["TP53", 3], ["MYC", 7]]
    assert scored(files, low, "log2")[1].tolist() == [[3, 2]]
    assert scored(files, [*low, ["RB1", -1]], "log2")[1].tolist() == [[7, -1, 3]]
    files.values = 2**files.values
    unlogged = files.load(transforms={"mrna": "none"}).layers["mrna"]
    np.testing.assert_array_equal(scored(files, files.matrix_rows(), unlogged.transform)[1], unlogged.values)


def test_new_patients_are_those_in_every_layer(files):
    rows = files.matrix_rows()
    paths = {"a": files.write("a.tsv", rows), "b": files.write("b.tsv", [[r[0], *r[:2:-1]] for r in rows])}
    patients, layers, notes = load_layers(paths, known_features={})
    assert list(patients) == files.patients[2:]
    np.testing.assert_array_equal(layers["a"].values, layers["b"].values)
    assert '"P01", "P02" are not in every file' in notes[-1]
