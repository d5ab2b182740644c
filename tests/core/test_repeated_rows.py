"""Several rows for one patient: contacts, endpoints, diagnoses, tissues and replicates."""

import numpy as np
import pytest

from prognet.cohort.endpoint.follow_up import endpoints
from prognet.cohort.guessing.proposing import inspect_files, propose_settings
from prognet.cohort.loading import load_cohorts
from tests.core.cohort_files import Files, left_out, noted


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path, size=18)


def outcomes(files):
    return zip(files.patients, files.months, files.coded("Alive", "Dead"), strict=True)


def visits(files, count=3):
    """Rows of patient, visit, months and status, the latest first."""
    return [
        [patient, visit, months * visit / count, status if visit == count else "Alive"]
        for patient, months, status in outcomes(files)
        for visit in range(count, 0, -1)
    ]


@pytest.mark.parametrize("column", ["Visit no", "timepoint", "weight"])
@pytest.mark.parametrize("count", [2, 7])
def test_the_last_contact_gives_the_outcome_and_the_first_a_covariate(files, column, count):
    cohort = files.load(clinical=[["patient", column, "months", "status"], *visits(files, count)])
    files.assert_clean(cohort)
    assert set(cohort.clinical[column]) == {1}
    assert noted(cohort, "18 patients have a row for each contact")


def test_a_final_status_may_stand_on_every_row_or_in_another_table(files):
    final = {patient: status for patient, _, status in outcomes(files)}
    rows = [["patient", "visit", "months", "status"], *([*row[:3], final[row[0]]] for row in visits(files))]
    files.assert_clean(files.load(clinical=rows))
    tables = (
        files.write("a.tsv", [["patient", "status"], *final.items()]),
        files.write("b.tsv", [[row[0], row[2]] for row in rows]),
    )
    files.assert_clean(files.load(clinical=tables))


def test_a_relapse_counts_from_its_first_report_and_nobody_revives(files):
    rows = [
        ["patient", "visit", "months", "relapse"],
        *([*row[:3], int(row[3] == "Dead")] for row in visits(files)),
    ]
    rows += [["P01", 4, 200, 1], ["P04", 4, 200, 0]]
    files.assert_clean(files.load(clinical=rows, time="months", event="relapse"))
    rows[0][3] = "death"
    cohort = files.load(clinical=rows, time="months", event="death")
    assert left_out(cohort) == {"Rows that disagree on the outcome": ("P04",)}


def test_a_later_table_updates_every_endpoint(files):
    header = ["patient", "os_months", "os_status", "pfs_months", "pfs_status"]
    first = [[patient, months / 3, "Alive", months / 3, 0] for patient, months, _ in outcomes(files)]
    later = [[patient, months, status, months / 2 + 1, 1] for patient, months, status in outcomes(files)]
    tables = [files.write(name, [header, *rows]) for name, rows in (("2019.tsv", first), ("2023.tsv", later))]
    settings = propose_settings(inspect_files([*tables, files.write("mrna.tsv", files.matrix_rows())]))
    cohort = load_cohorts([settings])[0]
    files.assert_clean(cohort)
    _, progression = endpoints(cohort)["progression-free survival"]
    np.testing.assert_allclose(progression.time, np.divide(files.months, 2) + 1)


def test_a_row_for_each_endpoint_is_asked_and_chosen_by_a_filter(files):
    rows = [["patient", "measure", "months", "status"]]
    for patient, months, status in outcomes(files):
        rows += [[patient, "OS", months, status], [patient, "PFS", months / 2, "Dead"]]
    _, overall, _, mistakes = files.question(clinical=rows).answers
    assert (overall.counts, mistakes.counts) == ("18 patients", "0 patients")
    cohort = files.load(clinical=rows, **overall.changes)
    files.assert_clean(cohort)
    assert noted(cohort, "leave out 18 of the repeated rows")


def test_a_dropped_cdisc_table_is_clinical(files):
    days = np.multiply(files.months, 30.4375)
    rows = zip(files.patients, ["OS"] * 18, days, files.coded(1, 0), strict=True)
    files.settings(clinical=[["USUBJID", "PARAMCD", "AVAL", "CNSR"], *rows])
    files.assert_clean(load_cohorts([propose_settings(inspect_files([files.folder]))])[0])


@pytest.mark.parametrize(
    ("column", "main", "other"), [("is_primary", "Yes", "No"), ("Tumour class", "Primary", "Prior primary")]
)
def test_another_diagnosis_does_not_give_the_outcome(files, column, main, other):
    rows = [[patient, main, months, status] for patient, months, status in outcomes(files)]
    header = ["patient", column, "months", "status"]
    files.assert_clean(files.load(clinical=[header, ["P02", other, 500, "Alive"], *rows]))


def with_second_samples(files, first, second, **described):
    """Each patient's sample, after one of all nines. `described` gives each column's two values."""
    ids = [[form.format(number) for number in range(1, 19)] for form in (first, second)]
    rows = [["sample", "os_months", "os_event", *described]]
    for side in (1, 0):
        cells = [pair[side] for pair in described.values()]
        rows += [[*row, *cells] for row in zip(ids[side], files.months, files.coded(0, 1), strict=True)]
    _, *genes = files.matrix_rows()
    matrix = [["gene", *ids[1], *ids[0]], *([row[0], *[9] * 18, *row[1:]] for row in genes)]
    return {"clinical": rows, "matrix": matrix}, ids[0]


@pytest.mark.parametrize(
    "described",
    [
        {"Tissue": ("HCC", "para-cancerous")},
        {"specimen_type": ("T", "N")},
        {"group": ("Tumour", "Control")},
        {"histology": ("Adenocarcinoma", "Normal mucosa")},
        {"is_tumor": (1, 0)},
        {"tissue": ("lung", "lung"), "what": ("Tumor", "NonTumor")},
        {"source_name_ch1": ("biopsy", "NAT")},
        {"specimen": ("tumour", "blood")},
        {"source_name": ("carcinoma", "matched mucosa")},
    ],
)
def test_normal_tissue_is_told_by_any_column_that_describes_it(files, described):
    keys, tumours = with_second_samples(files, "B{}", "A{}", **described)
    cohort = files.load(**keys)
    files.assert_clean(cohort, tumours)
    assert noted(cohort, "18 normal samples")


@pytest.mark.parametrize(
    "forms", [("P{}T", "P{}N"), ("{}_tumor", "{}_normal"), ("S{}", "S{}-N"), ("S{}_ca", "S{}_adj")]
)
def test_normal_tissue_is_told_by_its_id(files, forms):
    keys, tumours = with_second_samples(files, *forms)
    files.assert_clean(files.load(**keys), tumours)


def test_a_tissue_in_one_table_holds_in_another(files):
    keys, tumours = with_second_samples(files, "B{}", "A{}", tissue=("tumour", "normal"))
    rows = keys["clinical"]
    tables = [files.write("a.tsv", [r[:3] for r in rows]), files.write("b.tsv", [r[::3] for r in rows])]
    files.assert_clean(files.load(clinical=tuple(tables), matrix=keys["matrix"]), tumours)


def test_normal_as_a_subtype_or_result_is_no_tissue(files):
    files.columns |= {
        "PAM50": ["Normal", "LumA", "Basal"] * 6,
        "LDH": ["normal", "raised"] * 9,
        "arm": ["control", "tumour vaccine"] * 9,
        "tissue": ["normal-like tumour", "AML, normal karyotype"] * 9,
    }
    files.assert_clean(files.load())
    files.columns["scan"] = ["normal", "tumour seen"] * 9
    files.assert_clean(files.load(sample_type=""))


def test_target_barcodes_tell_the_tissue(files):
    files.patients = files.columns["patient"] = [f"TARGET-10-PA{chr(65 + n)}XYZ" for n in range(18)]
    files.samples = [f"{patient}-09A-01R" for patient in files.patients]
    files.samples[0] = f"{files.patients[0]}-14A-01R"
    assert left_out(files.load()) == {"No tumour sample in mrna": (files.patients[0],)}


@pytest.mark.parametrize(
    "forms", [("S{}.1", "S{}.2"), ("K-{}a", "K-{}b"), ("S{}", "S{} (2)"), ("run1_{}", "run2_{}")]
)
def test_replicates_are_asked_about(files, forms):
    keys, firsts = with_second_samples(files, *forms)
    one, *_, different = files.question(**keys).answers
    assert (one.counts, different.counts) == ("18 patients, 6 events", "36 patients, 12 events")
    files.assert_clean(files.load(**keys, **one.changes), firsts)
    assert len(files.load(**keys, **different.changes).patients) == 36


def test_neighbours_who_share_an_outcome_are_two_patients(files):
    files.patients = files.samples = files.columns["patient"] = [f"H{n // 3}-{n % 3}" for n in range(18)]
    files.months[2] = files.columns["os_months"][2] = files.months[1]
    files.assert_clean(files.load())
