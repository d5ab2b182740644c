"""What one file is, judged from its first rows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from prognet.cohort.endpoint_names import find_endpoints
from prognet.cohort.features import FEWEST_GENES, gene_columns, gene_share, hints_at_outcome
from prognet.cohort.patients import join_tables
from prognet.cohort.scales import LAYER_NAMES, kind_by_name
from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_number
from prognet.readers.clinical import Table
from prognet.readers.layout import Layout, find_layout
from prognet.readers.matrix import split_columns
from prognet.readers.omics import omics_form
from prognet.readers.probes import is_probe_table, look_like_probes
from prognet.readers.tables import Row, read_head

Role = Literal["clinical", "layer", "clinical and layer", "probes", "network", "gene sets", "unused"]
# A role, its description, and the number of samples.
Verdict = tuple[Role, str, int]

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 40
_WIDEST_CLINICAL = 400
_MOST_CALLS = 6
_NETWORK_NAME = re.compile(r"\.(sif|graphml)\b|mitab|\.tab3\b|protein\..*links")
_NETWORK_HEADER = re.compile(r"protein1|interactor|^uniprotkb:|^intact:", re.IGNORECASE)
_WITH_SURVIVAL = "Clinical table with survival"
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

    @property
    def has_survival(self) -> bool:
        return self.description.startswith(_WITH_SURVIVAL)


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


def _judge(path: Path, layout: Layout) -> Verdict:
    header = layout.header
    if platform := layout.series_value("!Sample_platform_id"):
        if any(len(row) > 1 for row in layout.body):
            return "clinical and layer", f"GEO series on platform {platform}", len(header) - 1
        return "clinical", "GEO series with no values; they are among its supplementary files", 0
    if header[0] in ("#string_protein_id", "protein_external_id"):
        return "unused", "STRING's protein table; it is found beside the file of links", 0
    if (form := omics_form(header)) != "matrix":
        return "layer", _FORMS[form], 0
    table = Table(path, header, [_padded(row, len(header)) for row in layout.body])
    if _is_prose(layout):
        return "unused", "Text that is not a table", 0
    if _holds_calls(table):
        return "unused", "Words for each sample, such as Gain and Loss; a layer needs numbers", 0
    plain: Verdict = "clinical", "Clinical table with no survival columns that can be recognised", 0
    return _with_survival(table) or _with_genes(table, layout) or plain


def _is_prose(layout: Layout) -> bool:
    return len({len(row) for row in layout.body}) > max(2, len(layout.body) / 2)


def _holds_calls(table: Table) -> bool:
    """Samples in columns, and every row in the same few words. A clinical table's rows are of many kinds."""
    columns = [at for at, name in enumerate(table.header) if at and re.search(r"\d", name)][:200]
    cells = {row[at] for row in table.rows for at in columns}
    words = [cell for cell in cells if not is_missing(cell)]
    wide = len(columns) >= max(5, min(200, 0.7 * len(table.header))) and len(table.rows) >= 5
    return wide and 0 < len(words) <= _MOST_CALLS and not any(map(is_number, words))


def _with_survival(table: Table) -> Verdict | None:
    if genes := _genes_beside_survival(table):
        return "clinical and layer", f"Survival and {genes:,} genes, with patients in rows", 0
    if genes is not None:
        return "clinical", _WITH_SURVIVAL, 0
    if _genes_beside_survival(table.transposed()) == 0:
        return "clinical", f"{_WITH_SURVIVAL}, with patients in columns", 0
    return None


def _genes_beside_survival(table: Table) -> int | None:
    """How many columns are genes; 0 for a few markers, and None if the table has no endpoint."""
    if len(table.header) < 3 or not any(map(hints_at_outcome, table.header)):
        return None
    genes = gene_columns(table.header)
    others = [column for column, gene in enumerate(genes) if not gene or not column][:_WIDEST_CLINICAL]
    header, *rows = ([row[column] for column in others] for row in (table.header, *table.rows[:200]))
    if not find_endpoints(join_tables([Table(table.path, header, rows)]).overview):
        return None
    return sum(genes) if sum(genes) >= FEWEST_GENES else 0


def _with_genes(table: Table, layout: Layout) -> Verdict | None:
    header = table.header
    labels, values = split_columns(layout)
    # Numbered patients can pass for Entrez ids, so numbers count only beside many columns of values.
    texts = [[row[column] for row in table.rows] for column in labels[:12]]
    texts = [cells for cells in texts if len(values) > 5 or not is_number(cells[0])]
    shares = [1.0 if look_like_probes(cells) else gene_share(cells) for cells in texts]
    numeric = len(values) >= max(1, len(labels) - 1)
    if is_probe_table(header) and not (numeric and len(values) > 5):
        return "probes", "Probes and their genes", 0
    pairs = len(header) < 5 and len(values) < 2 and sum(share > 0.5 for share in shares) > 1
    if pairs or any(map(_NETWORK_HEADER.search, header[:3])):
        return "network", "Network", 0
    if not numeric:
        return None
    in_header = 1.0 if look_like_probes(header) else gene_share([header[column] for column in values])
    if in_header > max([0.5, *shares]):
        return "layer", f"Omics matrix of {len(values):,} features, with patients in rows", 0
    if max(shares, default=0) > 0.3:
        return "layer", f"Omics matrix of {len(values):,} samples", len(values)
    if len(values) > 5 * len(labels):
        return "layer", f"Matrix of {len(values):,} samples, whose rows are not known genes", len(values)
    return None
