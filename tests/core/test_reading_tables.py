"""Containers, headers, orientation, wrong files and limits."""

import gzip
import tarfile
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.guessing.proposing import inspect_files, propose_settings
from prognet.cohort.loading import load_cohorts
from prognet.errors import CancelledError, InputError
from prognet.readers import clinical, tables
from prognet.readers.cells import decimal_mark, to_number
from prognet.readers.files import file_hash, read_text
from prognet.readers.input_file import InputFile
from prognet.readers.matrix import read_omics
from prognet.readers.rows import all_rows
from prognet.runtime.progress import Progress
from tests.core.cohort_files import GENES, Files, noted, turned


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@st.composite
def forms(draw):
    return {
        "ending": draw(st.sampled_from([".txt", ".csv", ".tsv.gz", ".xlsx"])),
        "decimal_comma": draw(st.booleans()),
        "turn": draw(st.booleans()),
        "shuffle": draw(st.randoms()),
        "above": draw(st.sampled_from([[], [["My study, 2020"], []], [["# exported"], ["#by", "hand"]]])),
        "separator": draw(st.sampled_from("\t,;")),
        "encoding": draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])),
        "line_end": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quote_all": draw(st.booleans()),
    }


def write_as(files, name, rows, *, ending, decimal_comma, turn, shuffle, above, **form):
    for _ in range(3 if turn else 2):
        rows = turned([rows[0], *shuffle.sample(rows[1:], len(rows) - 1)])
    if decimal_comma:
        rows = [[str(c).replace(".", ",") if isinstance(c, float) else c for c in row] for row in rows]
    return files.write(name + ending, [*above, *rows, []], **form)


@given(st.integers(0, 99), st.integers(8, 40), forms(), forms())
def test_one_cohort_in_many_forms_reads_back_the_same(seed, size, clinical_form, matrix_form):
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder), seed, size)
        cohort = files.load(
            clinical=write_as(files, "clinical", files.clinical_rows(), **clinical_form),
            matrix=write_as(files, "mrna", files.matrix_rows(), **matrix_form),
        )
    files.assert_clean(cohort)
    assert cohort.clinical["age"].tolist() == files.columns["age"]
    assert cohort.clinical["site"].tolist() == files.columns["site"]


CLINICAL_HEADERS = {
    "cBioPortal": lambda head: [["#Patient", *"abcd"], ["#STRING", *["NUMBER"] * 4], ["#1", *"1111"], head],
    "Biotab": lambda head: [head, ["barcode", *"abcd"], ["CDE_ID:", *["CDE_ID:5"] * 4]],
    "R": lambda head: [head[1:]],
    "R, then a spreadsheet": lambda head: [[*head[1:], ""]],
    "commented": lambda head: [["#" + head[0], *head[1:]]],
    "title": lambda head: [["Follow-up", "", "", "", ""], [""] * 5, head, []],
}
MATRIX_HEADERS = {
    "Firehose": lambda head: [["Hybridization REF", *head[1:]], ["gene_id", *["normalized_count"] * 12]],
    "GCT": lambda head: [["#1.2"], [24, 12], head],
    "GCT 1.3": lambda head: [["#1.3"], [24, 12, 0, 1], head, ["batch", *"ababababababab"[:12]]],
    "R": lambda head: [head[1:]],
    "R, then a spreadsheet": lambda head: [[*head[1:], ""]],
    "empty corner": lambda head: [["", *head[1:]]],
}


@pytest.mark.parametrize("kind", CLINICAL_HEADERS)
def test_clinical_headers(files, kind):
    header, *rows = files.clinical_rows()
    cohort = files.load(clinical=[*CLINICAL_HEADERS[kind](header), *rows])
    files.assert_clean(cohort)
    assert cohort.patient_flow[0].remaining == 12


@pytest.mark.parametrize("kind", MATRIX_HEADERS)
def test_matrix_headers(files, kind):
    header, *rows = files.matrix_rows()
    files.assert_clean(files.load(matrix=[*MATRIX_HEADERS[kind](header), *rows]))


def test_firehose_takes_one_measure_of_each_sample(files):
    header = ["Hybridization REF", *np.repeat(files.samples, 3)]
    measures = ["gene", *["raw_counts", "RPKM", "transcript"] * 12]
    rows = [
        [gene, *(cell for v in row for cell in (999, v, "uc1"))] for gene, *row in files.matrix_rows()[1:]
    ]
    files.assert_clean(files.load(matrix=[header, measures, *rows]))


def test_geo_series_is_both_table_and_matrix(files):
    traits = [
        [f"os (months): {m}", f"status: {'dead' if e else 'alive'}"]
        for m, e in zip(files.months, files.event, strict=True)
    ]
    traits[3].reverse()
    series = files.write(
        "GSE1_series_matrix.txt.gz",
        [
            ["!Series_title", "A study"],
            [],
            ["!Sample_geo_accession", *files.samples],
            *(["!Sample_characteristics_ch1", *row] for row in turned(traits)),
            ["!series_matrix_table_begin"],
            *files.matrix_rows(),
            ["!series_matrix_table_end"],
        ],
    )
    cohort = files.load(clinical=series, matrix=series)
    files.assert_clean(cohort)
    assert cohort.endpoint == "overall survival"


def test_annotation_columns_are_not_patients(files):
    extra = [["Locus ID", "Cytoband", "Description"], *([n, "1p36", "a gene"] for n in range(500, 524))]
    rows = [[row[0], *more, *row[1:]] for row, more in zip(files.matrix_rows(), extra, strict=True)]
    cohort = files.load(matrix=rows)
    files.assert_clean(cohort)
    assert cohort.patient_flow[0].remaining == 12


def test_gene_column_may_come_last_and_totals_are_no_data(files):
    rows = [row[::-1] for row in [*files.matrix_rows(), ["Total", *[100] * 12]]]
    files.assert_clean(files.load(matrix=rows, clinical=[*files.clinical_rows(), ["Total", 900, 4, 700, ""]]))


def test_one_sheet_with_outcomes_and_genes_leaks_no_outcome(files):
    files.columns |= {"DSS": files.columns["os_event"], "ER": [0, 1] * 6, "odd name": files.months}
    rows = [a + b[1:] for a, b in zip(files.clinical_rows(), turned(files.matrix_rows()), strict=True)]
    sheet = files.write("all.csv", rows, separator=",")
    cohort = files.load(clinical=sheet, matrix=sheet, time="os_months", event="os_event")
    files.assert_clean(cohort)
    assert list(cohort.clinical) == ["os_months", "os_event", "age", "site", "DSS", "ER", "odd name"]


def test_outcome_rows_of_a_matrix_are_no_features(files):
    cohort = files.load(matrix=[*files.matrix_rows(), ["PFS.time", *files.months]])
    files.assert_clean(cohort)
    assert cohort.gene_flow["mrna"][-1].left_out == ("PFS.time",)


@pytest.mark.parametrize(
    "gap", ["", "NA", "N/A", "NaN", "[Not Available]", "[Unknown]", "--", " n/a ", "-Inf"]
)
def test_missing_values_keep_columns_numeric(files, gap):
    files.columns["age"][0] = gap
    rows = files.matrix_rows()
    rows[1][1], files.values[0, 0] = gap, np.nan
    cohort = files.load(matrix=rows)
    files.assert_clean(cohort)
    np.testing.assert_array_equal(cohort.clinical["age"], [np.nan, *files.columns["age"][1:]])


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["1,234", "567"], "\t", 1234),
        (["1,234", "5,6"], "\t", 1.234),
        (["1,234", "0.5"], ",", 1234),
        (["1,234", "567"], ";", 1.234),
        (["1.234", "567"], ";", 1234),
        (["1.234", "567"], "\t", 1.234),
        (["1.234,5"], ";", 1234.5),
        (["−1 234.5"], "\t", -1234.5),
    ],
)
def test_thousands_and_decimal_marks(cells, separator, first):
    assert to_number(cells[0], decimal_mark(cells, separator)) == first


def test_text_that_looks_like_code_stays_text(files):
    odd = ["#let", "$x_1$", "../x", "<b>x</b>", "=1+1"]
    files.columns["patient"][:5] = files.samples[:5] = odd
    files.columns["=1+1"] = odd * 2 + odd[:2]
    cohort = files.load(clinical=files.write("clinical.xlsx", files.clinical_rows()), name="../x")
    assert cohort.clinical.loc[odd, "=1+1"].tolist() == odd
    assert files.load().clinical.loc[odd, "os_months"].tolist() == files.months[:5]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda good: b"", "is empty"),
        (lambda good: bytes(range(256)) * 9, "not a text file"),
        (lambda good: gzip.compress(good)[:-30], "cut short"),
        (lambda good: good[:-20], "line 25.*cut short"),
        (lambda good: good.split(b"\n")[0], "no rows"),
        (lambda good: good.split(b"\n")[0] + b"\nAKT1", "no rows"),
        (lambda good: b"PK\x03\x04" + good, "cut short or damaged"),
        (lambda good: good.replace(b"\nMYC\t", b"\nMYC\tabout "), 'line 17, column "P01": "about'),
        (lambda good: b"Dear_colleague\nHello\n", "not a table"),
        (lambda good: good.replace(b"\tP", b"\tQ"), 'no patient in common.*"Q01".*"P01"'),
    ],
)
def test_a_wrong_file_is_named_with_its_cause(files, damage, cause):
    path = files.write("bad.tsv", files.matrix_rows())
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"bad.tsv.*{cause}"):
        files.load(matrix=path)


@given(st.data())
def test_damaged_bytes_never_crash(data):
    with tempfile.TemporaryDirectory() as folder:
        settings = Files(Path(folder)).settings()
        path = data.draw(st.sampled_from([*settings.clinical, *settings.layers.values()]))
        good = path.read_bytes()
        start = data.draw(st.integers(0, len(good)))
        end = data.draw(st.integers(start, len(good)))
        path.write_bytes(good[:start] + data.draw(st.binary(max_size=5)) + good[end:])
        try:
            message = " ".join(load_cohorts([settings])[0].notes)
        except InputError as error:
            message = str(error)
    assert path.name in message


def test_an_absent_file_and_an_unquoted_separator(files):
    with pytest.raises(InputError, match=r"gone\.tsv does not exist"):
        files.load(matrix=files.folder / "gone.tsv")
    rows = files.clinical_rows()
    rows[9].append("Switzerland")
    with pytest.raises(InputError, match=r"line 10.*quotation marks"):
        files.load(clinical=rows)


def test_limits_hold_for_compressed_files(files, monkeypatch):
    header, row = files.matrix_rows()[:2]
    big = files.write("big.tsv.gz", [header, *[row] * 20_000])
    monkeypatch.setattr(tables, "MAX_VALUES", 10_000)
    monkeypatch.setattr(clinical, "MAX_CELLS", 10_000)
    progress = Progress()
    progress.cancel()  # Refused before the first block is read, or this would be noticed.
    with pytest.raises(InputError, match=r"big.*limit is 10,000 values"):
        read_omics(big, progress)
    with pytest.raises(InputError, match="limit for a clinical table"):
        files.load(clinical=big)
    with pytest.raises(InputError, match="more than 1 MB"):
        read_text(big, limit=1_000_000)


def test_loading_can_be_cancelled(files):
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        load_cohorts([files.settings()], progress=progress)


def test_memory_stays_near_the_size_of_the_matrix(tmp_path):
    files = Files(tmp_path, size=1000)
    path = tmp_path / "large.tsv"
    cells = "\t".join(["1.5", "2"] * 500)
    path.write_text(
        "\t".join(["id", *files.samples]) + "".join(f"\nf{row}\t{cells}" for row in range(15_000))
    )
    settings = files.settings(matrix=path)
    tracemalloc.start()
    values = load_cohorts([settings], keep_ids=True)[0].layers["mrna"].values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (values.shape, values.dtype, values.flags.c_contiguous) == ((1000, 15_000), np.float32, True)
    assert (values[::2] == 1.5).all()
    assert peak < 2.6 * values.nbytes


@pytest.mark.parametrize("name", ["study.zip", "study.tar.gz"])
def test_files_are_read_inside_archives(files, name):
    plain, archive = files.settings(), files.folder / name
    with zipfile.ZipFile(archive, "w") if name.endswith("zip") else tarfile.open(archive, "w:gz") as packed:
        for path in (*plain.clinical, *plain.layers.values()):
            (packed.write if name.endswith("zip") else packed.add)(path, f"study/{path.name}")
    cohort = load_cohorts([plain.relocated(lambda path: archive / "study" / path.name)])[0]
    files.assert_clean(cohort)
    assert cohort.input_hashes["mrna.tsv"] == file_hash(archive)


def test_raw_rows_and_repeated_column_names(files):
    path = files.write("rows.csv", [["a", " b "], [], ["007", "NA", "c"]], separator=",")
    assert list(all_rows(InputFile(path).head)) == [["a", "b"], [], ["007", "NA", "c"]]
    rows = [[*row, n if n else "os_months"] for n, row in enumerate(files.clinical_rows())]
    with pytest.raises(InputError, match='two different columns called "os_months"'):
        files.load(clinical=rows, time="os_months", event="os_event")


def test_a_stray_word_among_numbers_is_reported(tmp_path):
    files = Files(tmp_path, size=30)
    files.columns["age"][0] = "elderly"
    cohort = files.load()
    assert np.isnan(cohort.clinical["age"].iloc[0])
    assert noted(cohort, '"age"', '"elderly"')
    assert cohort.layers["mrna"].genes == tuple(GENES)


def write_sheets(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_survival_and_omics_on_two_sheets_make_a_cohort(files):
    sheets = {
        "Codes": [["variable", "meaning"], ["age", "years"]],
        "Patients": files.clinical_rows(),
        "Expression": files.matrix_rows(),
        "..": files.matrix_rows(),
        "Blank": [],
    }
    path = write_sheets(files.folder / "study.xlsx", sheets)
    cards = inspect_files([path])
    roles = {card.path.name: card.role for card in cards}
    assert roles == {"Codes": "unused", "Patients": "clinical", "Expression": "layer"}
    files.assert_clean(load_cohorts([propose_settings(cards)])[0])
    assert file_hash(path / "Patients") == file_hash(path)
    with pytest.raises(InputError, match='has no sheet "Gone"'):
        read_omics(path / "Gone", Progress())


def test_a_workbooks_unread_sheets_are_named(files):
    header, *rows = files.clinical_rows()
    sheets = {"Leiden": [header, *rows[9:]], "Delft": [header, *rows[:9]], "Blank": []}
    path = write_sheets(files.folder / "centres.xlsx", sheets)
    cohort = files.load(clinical=path)
    assert len(cohort.patients) == 9
    assert any('"Delft", is read, and not "Leiden" (4 rows). ' in note for note in cohort.notes)


def test_short_forms_of_positive_and_negative_are_one_category_but_grades_are_not(files):
    files.columns["er"] = ["Positive", "pos", "pos", "+", "+ve", "POS."] + ["Negative"] * 4 + ["neg", "-"]
    files.columns["her2"] = ["+", "++", "+++", "Positive"] * 3
    assert files.load().clinical["er"].value_counts().to_dict() == {"Negative": 6, "Positive": 6}
    assert files.load().clinical["her2"].nunique() == 4
    assert list(files.load(keep={"er": ("Positive",)}).patients) == files.patients[:6]
