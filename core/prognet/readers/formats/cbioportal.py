"""A cBioPortal study. Its tables are plain, but other files say who was sequenced, and for which genes."""

import re
from dataclasses import dataclass
from pathlib import Path

from prognet.readers.cells import is_missing
from prognet.readers.clinical import read_table
from prognet.readers.files import files_in, read_text
from prognet.readers.input_file import Format, InputFile
from prognet.readers.rows import find_column

_NOT_DATA = re.compile(
    r"meta_|cases_|data_(timeline|sv|fusions?|gene_(panel|matrix)|resource|mutsig|gistic_genes)", re.I
)
_CASE_LIST = re.compile(r"cases?_.*sequenced", re.IGNORECASE)
_PANEL_MATRIX = re.compile(r"gene_(panel_)?matrix", re.IGNORECASE)
_PANEL = re.compile(r"gene_panel(?!_matrix)", re.IGNORECASE)
_EVERY_GENE = re.compile(r"w[egx]s|whole.?(exome|genome).*|exome|genome", re.IGNORECASE)


@dataclass(frozen=True)
class Sequencing:
    """`panels` gives the panel of each sample that had one, and `genes` those of each panel with a file."""

    samples: list[str]
    panels: dict[str, str]
    genes: dict[str, list[str]]


def read_sequencing(maf: InputFile) -> Sequencing:
    folders = ("", "case_lists", "gene_panels") if maf.on_disk else ()
    beside = [path for name in folders for path in files_in(maf.path.parent / name)]
    data = [path for path in beside if not path.name.startswith("meta_")]
    comments = _fields("\n".join(" ".join(row) for row in maf.head.rows if row and row[0].startswith("#")))
    samples = comments.get("#sequenced_samples", [])
    for path in data:
        if _CASE_LIST.match(path.name):
            samples += _fields(read_text(path)).get("case_list_ids", [])
    matrices = [path for path in data if _PANEL_MATRIX.search(path.name)]
    tables = [path for path in data if path.name.startswith("data_clinical_sample")]
    assays = _assays(matrices, "mutations") or _assays(tables, "gene panel", "seq assay id")
    panels = {sample: assay for sample, assay in assays.items() if not _EVERY_GENE.fullmatch(assay)}
    described = [_fields(read_text(path)) for path in data if panels and _PANEL.search(path.name)]
    listing = [each for each in described if "gene_list" in each]
    genes = {" ".join(each.get("stable_id", [])): each["gene_list"] for each in listing}
    return Sequencing(samples or list(assays), panels, genes)


def _fields(text: str) -> dict[str, list[str]]:
    """The words of each `name: value` line."""
    lines = (line.partition(":") for line in text.splitlines())
    return {name.strip(): value.split() for name, _, value in lines}


def _assays(paths: list[Path], *names: str) -> dict[str, str]:
    for table in map(read_table, paths):
        sample, assay = find_column(table.header, "sample id"), find_column(table.header, *names)
        if sample is not None and assay is not None:
            pairs = ((str(row[sample]), str(row[assay])) for row in table.rows)
            return {name: panel for name, panel in pairs if not is_missing(panel)}
    return {}


def _recognises(file: InputFile) -> bool:
    typed = any(row[:1] == ["#STRING"] for row in file.head.rows[:5])
    return typed or file.layout.header[:2] == ["Hugo_Symbol", "Entrez_Gene_Id"]


FORMAT = Format(
    "cBioPortal",
    recognises=_recognises,
    companions=lambda files: (path for path in files if _NOT_DATA.match(path.name)),
)
