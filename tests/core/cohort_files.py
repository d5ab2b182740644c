"""A small cohort with known values, and ways to write it to files."""

import csv
import gzip
import io
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from prognet.cohort.loading import load_cohorts
from prognet.cohort.questions import AmbiguousInputError
from prognet.settings.cohort import CohortSettings

GENES = [
    "AKT1",
    "AURKA",
    "BCL2",
    "BRCA1",
    "BRCA2",
    "CCND1",
    "CDH1",
    "EGFR",
    "ERBB2",
    "ESR1",
    "FOXA1",
    "GATA3",
    "HLA-A",
    "KRAS",
    "MKI67",
    "MYC",
    "PGR",
    "PIK3CA",
    "PTEN",
    "RB1",
    "SEPTIN2",
    "TOP2A",
    "TP53",
    "XRCC1",
]


def write_rows(path, rows, *, separator="\t", encoding="utf-8", line_end="\n", quote_all=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return path
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(rows)
    content = text.getvalue().encode(encoding)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def turned(rows):
    return [list(row) for row in zip(*rows, strict=True)]


@dataclass
class Files:
    """`columns`, `samples`, `genes` and `values` (patients by genes) may be changed before loading."""

    folder: Path
    seed: int = 0
    size: int = 12
    columns: dict = field(init=False)

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        self.patients = [f"P{number:02}" for number in range(1, self.size + 1)]
        self.months = (rng.uniform(1, 120, self.size).round(2)).tolist()
        self.event = [number % 3 == 0 for number in range(self.size)]
        self.values = rng.normal(6, 2, (self.size, len(GENES))).round(2)
        self.samples, self.genes = list(self.patients), list(GENES)
        self.columns = {
            "patient": list(self.patients),
            "os_months": list(self.months),
            "os_event": [int(event) for event in self.event],
            "age": rng.integers(30, 90, self.size).tolist(),
            "site": [("Zürich", "Besançon")[number % 2] for number in range(self.size)],
        }

    def clinical_rows(self):
        return turned([[name, *cells] for name, cells in self.columns.items()])

    def matrix_rows(self):
        rows = ([gene, *row] for gene, row in zip(self.genes, self.values.T.tolist(), strict=True))
        return [["gene", *self.samples], *rows]

    def write(self, name, rows, **form):
        return write_rows(self.folder / name, rows, **form)

    def settings(self, *, clinical=None, matrix=None, **keys):
        """`clinical` and `matrix` are rows or paths; by default the cohort as it stands."""
        if clinical is None or isinstance(clinical, list):
            clinical = self.write("clinical.tsv", clinical or self.clinical_rows())
        if matrix is None or isinstance(matrix, list):
            matrix = self.write("mrna.tsv", matrix or self.matrix_rows())
        return CohortSettings(**{"clinical": clinical, "layers": {"mrna": matrix}, **keys})

    def load(self, *, covariates=(), **keys):
        return load_cohorts([self.settings(**keys)], covariates=covariates)[0]

    def question(self, **keys):
        """What loading asks, once it is sure that the message's lines say the same as the answers."""
        with pytest.raises(AmbiguousInputError) as asked:
            self.load(**keys)
        blank = CohortSettings(clinical="a", layers={"mrna": "b"})
        lines = str(asked.value).splitlines()[2:]
        for line, answer in zip(lines, asked.value.question.answers, strict=True):
            typed = tomllib.loads(f"keys = {{ {line.removesuffix(f'({answer.counts})')} }}")["keys"]
            assert blank.updated(**typed).model_dump() == blank.updated(**answer.changes).model_dump()
        return asked.value.question

    def coded(self, censored, event):
        return [event if happened else censored for happened in self.event]

    def set_outcome(self, **columns):
        self.columns = {"patient": self.patients, **columns}

    def assert_clean(self, cohort, patients=None):
        assert list(cohort.patients) == (patients or self.patients)
        np.testing.assert_allclose(cohort.outcome.time, self.months)
        assert cohort.outcome.event.tolist() == self.event
        assert cohort.layers["mrna"].features == tuple(GENES)
        np.testing.assert_array_equal(cohort.layers["mrna"].values, self.values.astype(np.float32))


def left_out(cohort):
    return {step.reason: step.left_out for step in cohort.patient_flow[1:]}


def noted(cohort, *phrases):
    return any(all(phrase in note for phrase in phrases) for note in cohort.notes)
