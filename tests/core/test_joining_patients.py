"""Patient ids, several samples of one patient, the patient flow, and patients in two cohorts."""

from itertools import pairwise

import numpy as np
import pytest

from prognet.cohort.files import read_cohort_files
from prognet.cohort.loading import build_cohort, load_cohorts
from prognet.cohort.model import subset
from prognet.errors import InputError
from tests.core.cohort_files import Files, left_out, noted


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def with_barcodes(files, code="01A"):
    files.patients = files.columns["patient"] = [f"TCGA-AB-{1000 + n}" for n in range(files.size)]
    files.samples = [f"{patient}-{code}" for patient in files.patients]
    return files


def with_columns(files, *names):
    """The matrix with further samples, all of whose values are 9, before the others."""
    header, *rows = files.matrix_rows()
    return [[header[0], *names, *header[1:]], *([row[0], *[9] * len(names), *row[1:]] for row in rows)]


@pytest.mark.parametrize(
    ("in_table", "in_matrix"),
    [
        ("TCGA.AB.10{:02}", "tcga-ab-10{:02}-01A-11R"),
        ("{}-a", "X{}.a"),
        ("P{}", "  p{} "),
        ("{:04}", "{}"),
        ("{}", "X{:03}"),
    ],
)
def test_ids_join_across_spellings_and_stay_as_typed(files, in_table, in_matrix):
    files.columns["patient"] = [in_table.format(n) for n in range(1, 13)]
    files.samples = [in_matrix.format(n) for n in range(1, 13)]
    cohort = files.load()
    files.assert_clean(cohort, files.columns["patient"])
    assert noted(cohort, "12 of 12 samples match")


def test_ids_that_differ_only_in_punctuation_are_two_patients(files):
    files.columns["patient"][:2] = files.samples[:2] = ["A-1", "A.1"]
    files.assert_clean(files.load(), files.samples)


def test_entrez_ids_are_not_taken_for_numbered_patients(files):
    files.columns["patient"] = list(range(1, 13))
    files.genes = [
        2,
        9,
        10,
        207,
        596,
        672,
        675,
        595,
        999,
        1956,
        2064,
        2099,
        *range(7153, 7160),
        3845,
        4609,
        5241,
        5290,
        5728,
    ]
    with pytest.raises(InputError, match="no patient in common"):
        files.load()


def test_a_sample_table_links_samples_and_keeps_normals_out(files):
    files.samples = [f"S{n}" for n in range(12, 0, -1)]
    links = [[s, p, "Primary Tumor", "+"] for s, p in zip(files.samples, files.patients, strict=True)]
    links += [["A1", "P01", "Solid Tissue Normal", "-"], ["A2", "P02", "Metastasis", "-"]]
    sheet = files.write("samples.tsv", [["SAMPLE_ID", "PATIENT_ID", "SAMPLE_TYPE", "ER"], *links])
    table = files.write("patients.tsv", files.clinical_rows())
    for tables in ((table, sheet), (sheet, table)):
        cohort = files.load(clinical=tables, matrix=with_columns(files, "A1", "A2"))
        files.assert_clean(cohort)
        assert set(cohort.clinical["ER"]) == {"+"}


def test_one_primary_tumour_for_each_patient(files):
    with_barcodes(files)
    extra = ["TCGA-AB-1000-11A", "TCGA-AB-1001-06A", "TCGA-AB-1002-01B"]
    rows = [[*row, row[4] if not n else 9] for n, row in enumerate(with_columns(files, *extra))]
    cohort = files.load(matrix=rows)
    files.assert_clean(cohort)
    assert noted(cohort, "1 normal samples", extra[0])
    assert noted(cohort, "3 further samples")


def test_a_normal_never_stands_in_for_a_tumour(files):
    with_barcodes(files).samples[0] = "TCGA-AB-1000-11A"
    assert left_out(files.load()) == {"No tumour sample in mrna": ("TCGA-AB-1000",)}
    with pytest.raises(InputError, match="only normal tissue"):
        with_barcodes(files, "11A").load()


def test_layers_with_different_sample_codes_and_no_primaries(files):
    other = files.write("other.tsv", with_barcodes(files, "03B").matrix_rows())
    mrna = files.write("metastases.tsv", with_barcodes(files, "06").matrix_rows())
    cohort = files.load(layers={"mrna": mrna, "other": other})
    files.assert_clean(cohort)
    np.testing.assert_array_equal(cohort.layers["other"].values, cohort.layers["mrna"].values)
    assert noted(cohort, "12 patients have no primary tumour")


def test_the_flow_accounts_for_everyone(files):
    files.samples[0] = "Stranger"
    files.columns["os_months"][1:4] = [-1, "", 0]
    files.columns["os_event"][4] = "NA"
    files.columns["site"][5] = "Bern"
    files.columns["age"] = [50] * 6 + ["", 20] + [60] * 4
    rows = files.clinical_rows()
    rows += [["P09", 999, *rows[9][2:]], rows[10]]
    cohort = files.load(clinical=rows, keep={"site": ["zürich", "Besançon"]}, between={"age": (30, 80)})
    assert left_out(cohort) == {
        "No clinical row": ("Stranger",),
        "No tumour sample in mrna": ("P01",),
        "Rows that disagree on the outcome": ("P09",),
        "No status": ("P05",),
        "No follow-up time": ("P03",),
        "Negative follow-up time": ("P02",),
        "Filter: site is not zürich or Besançon": ("P06",),
        "Filter: age is not between 30 and 80": ("P07", "P08"),
    }
    assert cohort.patients == ("P04", "P10", "P11", "P12")
    assert cohort.outcome.time[0] == 0
    part = subset(cohort, np.array([3, 0]))
    assert part.patients == tuple(part.clinical.index) == ("P12", "P04")
    np.testing.assert_array_equal(part.layers["mrna"].values, files.values[[11, 3]].astype(np.float32))
    assert (part.patient_flow[0].remaining, part.patient_flow[-1].remaining) == (13, 2)
    for before, after in pairwise(part.patient_flow):
        assert before.remaining - len(after.left_out) == after.remaining


def test_live_counts_need_no_files(files):
    settings = files.settings()
    sources = read_cohort_files(settings)
    for path in files.folder.iterdir():
        path.unlink()
    filtered = settings.updated(keep={"site": "Zürich"}, follow_up_limit=1)
    assert sources.serves(filtered)
    assert not sources.serves(settings.updated(transforms={"mrna": "log2"}))
    cohort = build_cohort(sources, filtered)
    assert (len(cohort.patients), cohort.outcome.events) == (6, 0)


def test_a_mistyped_column_or_value_names_what_there_is(files):
    with pytest.raises(InputError, match=r'no column "os_monts".*"os_months"'):
        files.load(time="os_monts", event="os_event")
    with pytest.raises(InputError, match=r'no patient has "Bern".*"Besançon", "Zürich"'):
        files.load(keep={"site": "Bern"})


def two_cohorts(tmp_path):
    return Files(tmp_path / "a", 1, 40), Files(tmp_path / "b", 2, 40)


def validation_of(first, second):
    return load_cohorts([second.settings(name="B", role="validation"), first.settings(name="A")])[0]


def test_cohorts_that_both_count_from_one_are_different_people(tmp_path):
    first, second = two_cohorts(tmp_path)
    for files in (first, second):
        files.columns["os_months"] = [round(months / 12) for months in files.months]
    assert len(validation_of(first, second).patients) == 40


@pytest.mark.parametrize("evidence", ["barcode", "id and outcome", "profile"])
def test_a_training_patient_leaves_the_validation_cohort(tmp_path, evidence):
    first, second = two_cohorts(tmp_path)
    if evidence == "barcode":
        with_barcodes(first)
        second.columns["patient"][:5] = second.samples[:5] = [p.lower() for p in first.patients[:5]]
    elif evidence == "id and outcome":
        second.columns["os_months"][:5] = first.months[:5]
    else:
        second.values[:5] = first.values[10:15].round(1)
    cohort = validation_of(first, second)
    assert left_out(cohort) == {"Also in the training cohort A": tuple(second.samples[:5])}
    assert len(cohort.layers["mrna"].values) == 35


def test_a_cohort_cannot_validate_itself(files):
    with pytest.raises(InputError, match="12 patients of B are also in the training cohort A"):
        validation_of(files, files)


@pytest.mark.parametrize(("count", "public"), [(6, ""), (7, "Filter: code is not among the 7 listed")])
def test_a_long_filter_has_a_reason_that_names_nobody(tmp_path, count, public):
    files = Files(tmp_path)
    files.columns["code"] = [f"MRN-{number}" for number in range(12)]
    step = files.load(keep={"code": files.columns["code"][:count]}).patient_flow[-1]
    assert ("MRN-0" in step.reason, step.public_reason) == (True, public)


def test_notes_go_to_their_own_file_whatever_it_is_called(tmp_path):
    files = Files(tmp_path)
    rows = files.clinical_rows()
    first = files.write("data.tsv", [row[:3] for row in rows])
    second = files.write("more data.tsv", [[row[0], *row[3:]] for row in rows])
    read = read_cohort_files(files.settings(clinical=(first, second)))
    assert [[note.file for note in read.notes_on(path)] for path in (first, second)] == [[], [second.name]]
