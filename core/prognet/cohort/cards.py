"""What one file is, judged from its first rows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from prognet.cohort.endpoint_names import find_endpoints
from prognet.cohort.features import gene_columns, gene_share
from prognet.cohort.patients import join_tables
from prognet.cohort.scales import LAYER_NAMES, kind_by_name
from prognet.errors import InputError
from prognet.readers.cells import is_number
from prognet.readers.clinical import Table
from prognet.readers.layout import Layout, find_layout
from prognet.readers.matrix import split_columns
from prognet.readers.omics import omics_form
from prognet.readers.probes import is_probe_table, look_like_probes
from prognet.readers.tables import Row, read_head

Role = Literal["clinical", "layer", "clinical and layer", "probes", "network", "gene sets", "unused"]

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 40
_WIDEST_CLINICAL = 400
_NETWORK_NAME = re.compile(r"\.(sif|graphml)\b|mitab|\.tab3\b|protein\..*links")
_NETWORK_HEADER = re.compile(r"protein1|interactor|^uniprotkb:|^intact:", re.IGNORECASE)
_FORMS = {
    "sample sheet": "GDC sample sheet: one file for each sample",
    "mutations": "Mutations, one in each row",
    "long": "Omics values, one in each row",
}


@dataclass(frozen=True, eq=False)
class FileCard:
    """`layer` names the layer that the file is or, for probes, describes. `samples` is 0 where unknown.

    `preview` is text, under the file's own header. `ids` are the header and the first column's first cells.
    """

    path: Path
    role: Role
    description: str
    preview: pd.DataFrame
    layer: str = ""
    samples: int = 0
    ids: tuple[list[str], ...] = ()
    problem: str | None = None


def inspect_file(path: Path) -> FileCard:
    """Never raises for a bad file: its card is unused, and `problem` says why."""
    name = path.name.lower()
    if re.search(r"\.gmt\b", name):
        return FileCard(path, "gene sets", "Gene sets", pd.DataFrame())
    if _NETWORK_NAME.search(name):
        return FileCard(path, "network", "Network", pd.DataFrame())
    try:
        layout = find_layout(read_head(path))
        if not layout.body and not layout.series:
            raise InputError(f"{path.name} has a header and no rows. Download or save it again.")
        role, description, samples = _judge(path, layout)
    except InputError as error:
        return FileCard(path, "unused", "Cannot be read", pd.DataFrame(), problem=str(error))
    header = layout.header[:_PREVIEW_COLUMNS]
    preview = pd.DataFrame([_padded(row, len(header)) for row in layout.body[:_PREVIEW_ROWS]], columns=header)
    first = [row[0] for row in layout.body]
    kind = "mutation" if description == _FORMS["mutations"] else kind_by_name(path.name)
    if kind == "other" and first and first[0].startswith("cg"):
        kind = "methylation"
    return FileCard(path, role, description, preview, LAYER_NAMES[kind], samples, (layout.header, first))


def _padded(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


def _judge(path: Path, layout: Layout) -> tuple[Role, str, int]:
    header = layout.header
    if platform := layout.series_value("!Sample_platform_id"):
        if any(len(row) > 1 for row in layout.body):
            return "clinical and layer", f"GEO series on platform {platform}", len(header) - 1
        return "clinical", "GEO series with no values; they are among its supplementary files", 0
    if header[0] in ("#string_protein_id", "protein_external_id"):
        return "unused", "STRING's protein table; it is found beside the file of links", 0
    if (form := omics_form(header)) != "matrix":
        return "layer", _FORMS[form], 0
    rows = [_padded(row, len(header)) for row in layout.body]
    labels, values = split_columns(layout)
    label_cells = [[row[column] for row in rows] for column in labels[:12]]
    numeric = len(values) >= len(labels) - 1 and len(values) > 0
    if is_probe_table(header) and not (numeric and len(values) > 5) and not _has_survival(path, header, rows):
        return "probes", "Probes and their genes", 0
    genes = gene_columns(header)
    others = [column for column, gene in enumerate(genes) if not gene][:_WIDEST_CLINICAL]
    if _has_survival(path, [header[c] for c in others], [[row[c] for c in others] for row in rows]):
        if sum(genes) >= 10:
            return "clinical and layer", f"Survival and {sum(genes):,} genes, with patients in rows", 0
        return "clinical", "Clinical table with survival", 0
    if not numeric or len(header) < 5:
        named = [gene_share(cells) > 0.5 and not is_number(cells[0]) for cells in label_cells]
        if (sum(named) > 1 and len(header) < 5) or any(map(_NETWORK_HEADER.search, header[:3])):
            return "network", "Network", 0
    if sum(genes) > 0.5 * len(values) > 0.5:
        return "layer", f"Omics matrix of {len(values):,} genes, with patients in rows", 0
    # Numbered patients can pass for Entrez ids, so numbers count only beside many columns of values.
    telling = [cells for cells in label_cells if len(values) > 5 or not is_number(cells[0])]
    if numeric and any(look_like_probes(cells) or gene_share(cells) > 0.3 for cells in telling):
        return "layer", f"Omics matrix of {len(values):,} samples", len(values)
    if len(header) > 2 and _has_survival_in_rows(path, layout):
        return "clinical", "Clinical table with survival, with patients in columns", 0
    if numeric and len(values) > 5 * len(labels):
        return "layer", f"Matrix of {len(values):,} samples, whose rows are not known genes", len(values)
    return "clinical", "Clinical table with no survival columns that can be recognised", 0


def _has_survival(path: Path, header: Row, rows: list[Row]) -> bool:
    return len(header) > 2 and bool(find_endpoints(join_tables([Table(path, header, rows)]).table))


def _has_survival_in_rows(path: Path, layout: Layout) -> bool:
    width = min(len(layout.header), 200)
    turned = Table(path, layout.header[:width], [_padded(row, width) for row in layout.body]).transposed()
    return _has_survival(path, turned.header, turned.rows)
