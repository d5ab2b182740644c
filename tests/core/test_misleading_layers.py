"""Values, genes and files that are not what they seem to be, in training and in new patients."""

import numpy as np
import pytest
import xlsxwriter

from prognet.cohort.guessing.proposing import inspect_files
from prognet.cohort.loading import load_cohorts
from prognet.cohort.new_patients import load_layers
from prognet.errors import InputError
from prognet.readers.matrix import read_omics
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.study.check import check_study
from tests.core.cohort_files import GENES, Files, noted


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.fixture
def counts(files):
    rng = np.random.default_rng(0)
    files.genes = [f"f{n:04}" for n in range(5000)]
    return rng.poisson(
        rng.lognormal(4, 2, 5000) * rng.lognormal(0, 0.4, (12, 5000)) * np.linspace(1, 2, 12)[:, None]
    )


def log_cpm(counts):
    return np.log2(1e6 * counts / counts.sum(1, keepdims=True) + 1)


def scored(files, trained, rows=None, **keys):
    """The file's values as new patients, once it is sure that the first gets the same alone."""
    rows = rows or files.matrix_rows()
    keys = {"known_features": {"mrna": files.genes}, "transforms": {"mrna": trained}, **keys}
    first = rows[0].index(files.samples[0])
    whole, alone = (
        load_layers({"mrna": files.write("new.tsv", part)}, **keys)[1]["mrna"].values
        for part in (rows, [row[: first + 1] for row in rows])
    )
    np.testing.assert_allclose(alone, whole[:1], rtol=1e-6)
    return whole


@pytest.mark.parametrize("shared_reads", [0.1, 1])
def test_estimated_counts_are_scaled_by_depth(files, counts, shared_reads):
    rng = np.random.default_rng(1)
    files.values = (counts + rng.random(counts.shape) * (rng.random(5000) < shared_reads)).round(3)
    layer = files.load().layers["mrna"]
    np.testing.assert_allclose(layer.values, log_cpm(files.values), atol=1e-4)
    np.testing.assert_allclose(scored(files, layer.transform), layer.values, rtol=1e-6)
    np.testing.assert_allclose(scored(files, "log2"), np.log2(files.values + 1), atol=1e-4)


@pytest.mark.parametrize("level", [lambda c: c.sum(1) / 1e6, lambda c: np.percentile(c, 75, axis=1) / 1000.3])
def test_normalised_values_are_only_logged(files, counts, level):
    files.values = (counts / level(counts)[:, None]).round(3)
    assert files.load().layers["mrna"].transform == "log2"


@pytest.mark.parametrize(("log", "decimals"), [(np.log2, 2), (np.log, 4), (np.log10, 7)])
def test_logged_counts_are_scaled_by_depth(files, counts, log, decimals):
    files.values = log(counts + 1).round(decimals)
    cohort = files.load()
    np.testing.assert_allclose(cohort.layers["mrna"].values, log_cpm(counts), atol=0.01)
    assert noted(cohort, "logged counts", "log2 CPM")
    np.testing.assert_allclose(scored(files, "log2 CPM"), cohort.layers["mrna"].values, rtol=1e-6)


def test_logged_estimates_of_counts_are_scaled_by_depth(files, counts):
    estimates = counts + np.random.default_rng(1).random(counts.shape) * (np.arange(5000) % 3 == 0)
    estimates[:, -500:] = 0
    files.values = np.log2(estimates + 1).round(4)
    np.testing.assert_allclose(files.load().layers["mrna"].values, log_cpm(estimates), atol=0.001)


def test_logged_array_intensities_are_no_counts(files, counts):
    rounded = counts + 1 + 0.5 * (np.arange(5000) % 5 == 0)
    files.values = np.log2(rounded + 1).round(3)
    assert files.load().layers["mrna"].transform == "none"


def test_logged_values_stay_as_they_are_for_a_signature_that_took_them_so(files, counts):
    files.values = np.log2(counts + 1).round(4)
    np.testing.assert_allclose(scored(files, "none"), files.values, rtol=1e-6)
    files.values = log_cpm(counts).round(2)
    assert files.load().layers["mrna"].transform == "none"
    np.testing.assert_allclose(scored(files, "log2 CPM"), files.values, rtol=1e-6)


@pytest.mark.parametrize("logged", [False, True])
def test_zeros_among_intensities_are_missing(files, logged):
    expected = files.values + 22
    expected[1:, 3] = expected[2, 5] = np.nan
    files.values = np.nan_to_num(expected if logged else (2**expected).round())
    cohort = files.load()
    np.testing.assert_allclose(cohort.layers["mrna"].values, expected, rtol=1e-5)
    assert noted(cohort, "missing: 12 in all")
    np.testing.assert_allclose(scored(files, cohort.layers["mrna"].transform), expected, rtol=1e-5)
    if not logged:
        np.testing.assert_allclose(scored(files, "none"), expected, rtol=1e-5)
        assert scored(files, "log2")[2, 5] == 0


@pytest.mark.parametrize("classes", [True, False])
def test_nanostring_counts_are_scaled_by_their_controls(files, classes):
    files.values = (2**files.values).round() + 1
    files.values[1] = 3 * files.values[0]
    rows = [*files.matrix_rows(), ["POS_B(32)", 800, 2400, *[900] * 10], ["NEG_C", *[4] * 12]]
    if classes:
        kinds = ["CodeClass", *["Endogenous1"] * 22, "Housekeeping", "Housekeeping", "Positive", "Negative"]
        rows = [[kind, *row] for kind, row in zip(kinds, rows, strict=True)]
    layer = files.load(matrix=rows).layers["mrna"]
    level = np.sqrt(files.values[0, -2:].prod()) if classes else 800
    assert layer.features == tuple(GENES)
    np.testing.assert_allclose(layer.values[:2], [np.log2(files.values[0] * 1000 / level + 1)] * 2, rtol=1e-5)
    np.testing.assert_allclose(scored(files, layer.transform, rows), layer.values, rtol=1e-6)
    with pytest.raises(InputError, match="no housekeeping genes or positive controls"):
        scored(files, layer.transform)


def test_the_training_means_tell_low_values_from_logged_ones(files):
    files.values = np.abs(files.values)
    for means, expected in ((6, files.values), (2.7, np.log2(files.values + 1))):
        values = scored(files, "log2", centres={"mrna": [means] * 24})
        np.testing.assert_allclose(values, expected, rtol=1e-5)


def test_new_patients_on_two_scales_are_refused(files):
    files.values[3] = 2 ** files.values[3]
    with pytest.raises(InputError, match='"log2" for P04'):
        scored(files, "none")


def test_normal_tissue_is_not_scored(files):
    files.samples = [f"K{number // 2}-{'TN'[number % 2]}" for number in range(12)]
    patients, _, _ = load_layers({"mrna": files.write("new.tsv", files.matrix_rows())}, known_features={})
    assert list(patients) == files.samples[::2]
    files.samples = [f"GSM{number}" for number in range(12)]
    series = [
        ["!Sample_geo_accession", *files.samples],
        ["!Sample_platform_id", *["GPL1"] * 12],
        ["!Sample_characteristics_ch1", *["tissue: tumour", "tissue: adjacent mucosa"] * 6],
    ]
    path = files.write("series.txt", series + files.matrix_rows())
    assert list(load_layers({"mrna": path}, known_features={})[0]) == files.samples[::2]


def test_a_gdc_sheet_gives_the_primary_before_a_recurrence(files):
    sheet = [["File Name", "Case ID", "Sample ID", "Tissue Type", "Tumor Descriptor"]]
    samples = [(p, "Primary", row) for p, row in zip(files.patients, files.values, strict=True)]
    for n, (patient, descriptor, values) in enumerate([("P01", "Metastatic", [9] * 24), *samples]):
        files.write(f"gdc/{n}.tsv", list(zip(GENES, values, strict=True)))
        sheet.append([f"{n}.tsv", patient, f"S{n}", "Tumor", descriptor])
    files.assert_clean(files.load(matrix=files.write("gdc/gdc_sample_sheet.tsv", sheet)))


def test_unk_is_a_gene_and_nan_is_not(files):
    files.genes[:2] = ["UNK", "NaN"]
    assert files.load().layers["mrna"].features == tuple(sorted(["UNK", *GENES[2:]]))


def test_rodent_symbols_are_not_taken_for_human(files):
    files.genes = [gene.capitalize() for gene in GENES]
    files.assert_clean(files.load())
    files.genes[GENES.index("HLA-A")] = "H2-Aa"
    with pytest.raises(InputError, match="mouse or rat"):
        files.load()
    assert "Akt1" in load_cohorts([files.settings()], keep_ids=True)[0].layers["mrna"].features


def test_a_row_for_each_assay_is_no_matrix(files):
    rows = [[patient, gene, 0.5, 4] for patient in files.patients for gene in GENES]
    with pytest.raises(InputError, match="many rows for each sample"):
        files.load(matrix=[["SampleID", "Target", "LOD", "Level"], *rows])


def test_a_hidden_sheet_is_not_read(files):
    with xlsxwriter.Workbook(files.folder / "clinical.xlsx") as book:
        old, current = book.add_worksheet("Old"), book.add_worksheet("Current")
        for number, row in enumerate(files.clinical_rows()):
            old.write_row(number, 0, [*row[:2], 1 if number else row[2], *row[3:], "more"])
            current.write_row(number, 0, row)
        current.activate()
        old.hide()
    cohort = files.load(clinical=files.folder / "clinical.xlsx")
    files.assert_clean(cohort)
    assert noted(cohort, "hidden", "Old")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("letters", ["Å", "Ø", "ÄÖÜ"])
def test_accented_ids_stay_as_typed(files, encoding, letters):
    files.columns["patient"][-4:] = files.samples[-4:] = [f"{letters}-{n}" for n in range(4)]
    del files.columns["site"]
    matrix = files.write("mrna.tsv", files.matrix_rows(), encoding=encoding)
    files.assert_clean(files.load(matrix=matrix), files.samples)


def test_a_table_of_calls_in_words_is_no_clinical_table(files):
    rows = [[f"{arm}q", *np.roll(["Amp", "Del", "Neutral", "NA"] * 3, arm)] for arm in range(1, 9)]
    files.write("arms.txt", [["arm", *files.samples], *rows])
    files.settings()
    roles = {card.path.name: card.role for card in inspect_files([files.folder])}
    assert roles == {"arms.txt": "unused", "clinical.tsv": "clinical", "mrna.tsv": "layer"}


@pytest.mark.parametrize("ending", ["tsv", "xlsx"])
def test_check_names_constant_missing_and_infinite_values(files, ending):
    files.values = files.values.astype(object)
    files.values[:, 0], files.values[:4, 1:] = 5, "NA"
    files.values[5, 3:5] = "inf", "-Inf"
    cohort = files.settings(matrix=files.write(f"mrna.{ending}", files.matrix_rows()))
    found = check_study(StudySettings(cohort=[cohort], analysis={"networks": []}), Progress())
    warnings = " ".join(found["warnings"])
    assert '1 of 24 features are constant, with the same value in every patient: "AKT1"' in warnings
    assert '33% of the values are missing. Over half are missing in "P01"' in warnings
    assert any("(inf) count as missing: 2 in all" in note for note in found["import_summary"]["Cohort"])


@pytest.mark.parametrize(
    ("code", "others", "missing"), [(-999, 8, True), (-99, -2, True), (9999, 8, True), (999, 600, False)]
)
def test_a_code_in_a_matrix_is_missing_only_if_far_from_every_value(tmp_path, code, others, missing):
    path = tmp_path / "matrix.tsv"
    path.write_text(f"gene\tA\tB\nTP53\t{code}\t{others}\nEGFR\t1.5\t2.5\n")
    matrix = read_omics(path, Progress())
    assert np.isnan(matrix.values).tolist() == [[missing, False], [False, False]]
    assert any("code for missing" in note for note in matrix.notes) == missing
