"""What counts as a mutation, and what was sequenced."""

import shutil

import numpy as np
import pytest

from prognet.cohort.guessing.proposing import inspect_files, propose_settings
from prognet.cohort.new_patients import load_layers
from prognet.errors import InputError
from tests.core.cohort_files import Files, left_out, noted

HEADER = ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def with_classes(files, classes):
    return [HEADER, *(["TP53", name, patient] for name, patient in zip(classes, files.patients, strict=True))]


def test_the_words_of_other_annotators(files):
    changing = [
        "nonsynonymous SNV",
        "Stop-gain",
        "NON_SYNONYMOUS_CODING",
        "splicing",
        "Frame shift",
        "loss of function",
    ]
    silent = ["synonymous SNV", "3'UTR", "ncRNA_splicing", "splice_region_variant", "intronic", ""]
    cohort = files.load(matrix=with_classes(files, changing + silent))
    assert cohort.layers["mrna"].values[:, 0].tolist() == [1] * 6 + [0] * 6
    assert noted(cohort, "do not count", "intronic (1)")


def test_a_class_that_does_not_tell_is_asked(files):
    rows = with_classes(files, ["Damaging"] * 3 + ["Tolerated"] * 2 + ["Silent"] * 7)
    answers = files.question(matrix=rows).answers
    assert [files.load(matrix=rows, **a.changes).layers["mrna"].values.sum() for a in answers] == [5, 3, 2, 0]
    with pytest.raises(InputError, match='class "Damaging", "Tolerated"'):
        load_layers({"mutation": files.write("new.maf", rows)}, known_features={})


@pytest.fixture
def maf(files):
    """P01 to P05 are on a large panel and P06 to P10 on a small one. P11 has an exome, and P12 nothing."""
    listed = files.patients[:11]
    files.write(
        "study/case_lists/cases_sequenced.txt", [["stable_id: all"], ["case_list_ids: P01", *listed[1:]]]
    )
    assays = zip(listed, ["LARGE"] * 5 + ["SMALL"] * 5 + ["WXS"], strict=True)
    files.write("study/data_gene_matrix.txt", [["SAMPLE_ID", "mutations"], *assays])
    files.write("study/data_gene_panel_a.txt", [["stable_id: LARGE"], ["gene_list:", "TP53", "KRAS", "RB1"]])
    files.write("study/data_gene_panel_b.txt", [["stable_id: SMALL"], ["gene_list: TP53"]])
    calls = [["KRAS", "Missense_Mutation", "P01"], ["TP53", "Nonsense_Mutation", "P06"]]
    return files.write("study/data_mutations.txt", [HEADER, *calls])


def column(layer, gene):
    return layer.values[:, layer.features.index(gene)]


@pytest.mark.parametrize("packed", [False, True])
def test_only_what_was_sequenced_is_wild_type(files, maf, packed):
    if packed:
        maf = files.folder / shutil.make_archive(files.folder / "all", "zip", maf.parent) / maf.name
    cohort = files.load(matrix=maf)
    assert left_out(cohort) == {"No tumour sample in mrna": ("P12",)}
    np.testing.assert_array_equal(column(cohort.layers["mrna"], "KRAS"), [1, 0, 0, 0, 0, *[np.nan] * 5, 0])
    assert column(cohort.layers["mrna"], "TP53").tolist() == [0] * 5 + [1] + [0] * 5
    assert noted(cohort, "9 sequenced samples have no row")


def test_new_patients_lack_the_genes_off_their_panel(maf):
    _, layers, _ = load_layers({"mutation": maf}, known_features={"mutation": ["RB1", "PTEN"]})
    np.testing.assert_array_equal(column(layers["mutation"], "RB1"), [*[0] * 5, *[np.nan] * 5, 0])
    np.testing.assert_array_equal(column(layers["mutation"], "PTEN"), [*[np.nan] * 10, 0])


def test_a_panel_with_no_file_holds_only_the_genes_seen_on_it(files, maf):
    maf.with_name("data_gene_panel_b.txt").unlink()
    assert np.isnan(column(files.load(matrix=maf).layers["mrna"], "KRAS")[5:10]).all()
    with pytest.raises(InputError, match='panel "SMALL"'):
        load_layers({"mutation": maf}, known_features={})


def test_one_of_a_folders_mafs_is_not_proposed_as_the_layer(files):
    files.write("clinical.tsv", files.clinical_rows())
    for patient in files.patients[:3]:
        files.write(f"{patient}.maf.gz", [HEADER, ["TP53", "Missense_Mutation", patient]])
    with pytest.raises(InputError, match="3 MAF files"):
        propose_settings(inspect_files([files.folder]))


def test_sequenced_samples_in_the_mafs_own_heading(files):
    files.columns["patient"] = patients = [f"TCGA-AB-{1000 + n}" for n in range(12)]
    heading = ["#sequenced_samples: " + " ".join(f"{patient}-01" for patient in patients[:10])]
    cohort = files.load(matrix=[heading, HEADER, ["TP53", "Missense_Mutation", f"{patients[0]}-01A-11D"]])
    assert cohort.layers["mrna"].values[:, 0].tolist() == [1] + [0] * 9
