"""What one file is, judged from its first rows."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from prognet.cohort.clinical.patients import join_tables
from prognet.cohort.endpoint.finding import find_endpoints
from prognet.cohort.omics.features import FEWEST_GENES, gene_columns, gene_share, hints_at_outcome
from prognet.cohort.omics.scales import LAYER_NAMES, kind_by_name
from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_number
from prognet.readers.clinical import read_table
from prognet.readers.frames import is_annotated
from prognet.readers.input_file import InputFile, Role, formats
from prognet.readers.matrix import split_columns
from prognet.readers.probes import is_probe_table, look_like_probes
from prognet.readers.rows import Layout, Row, no_rows
from prognet.readers.tables import InputTable

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 40
_WIDEST_CLINICAL = 400
_MOST_CALLS = 6
_NETWORK_HEADER = re.compile(r"protein1|interactor", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FileCard:
    """`layer` names the layer that the file is or, for probes, describes. `samples` is 0 where unknown.

    `preview` is text, under the file's own header. `ids` are the header and the first column's first cells.
    A card that is not `inspected` only stands in for a file that has yet to be read.
    """

    path: Path
    role: Role
    description: str
    preview: pd.DataFrame = field(default_factory=pd.DataFrame)
    layer: str = ""
    samples: int = 0
    ids: tuple[list[str], ...] = ()
    problem: str | None = None
    has_survival: bool = False
    inspected: bool = True


def inspect_file(path: Path) -> FileCard:
    """Never raises for a bad file: its card is unused, and `problem` says why."""
    for each in formats():
        if each.role and each.names and re.search(each.names, path.name.lower()):
            return FileCard(path, each.role, each.description)
    file = InputFile(path, as_layer=True)
    try:
        layout, card = file.layout, _by_format(file)
    except InputError as error:
        return FileCard(path, "unused", "Cannot be read", problem=str(error))
    header = layout.header[:_PREVIEW_COLUMNS]
    preview = pd.DataFrame(_padded(layout.body[:_PREVIEW_ROWS], len(header)), columns=header)
    first = [row[0] for row in layout.body]
    kind = kind_by_name(path.name)
    if kind == "other" and first and first[0].startswith("cg"):
        kind = "methylation"
    return replace(card, preview=preview, layer=card.layer or LAYER_NAMES[kind], ids=(layout.header, first))


def _padded(rows: list[Row], width: int) -> list[Row]:
    return [(row + [""] * width)[:width] for row in rows]


def _by_format(file: InputFile) -> FileCard:
    known = list(filter(file.is_in, formats()))
    for each in known:
        if each.describe:
            return FileCard(file.path, *each.describe(file), layer=each.layer)
        if each.role and file.layout.body:
            return FileCard(file.path, each.role, each.description, layer=each.layer)
    card = _by_cells(file)
    names = ", ".join(each.description for each in known)
    return replace(card, description=f"{card.description} ({names})") if names else card


def _by_cells(file: InputFile) -> FileCard:
    path, layout = file.path, file.layout
    with suppress(InputError):  # Its table may be empty.
        if is_annotated(file.held) and _with_survival(read_table(path, given={path: file.held})):
            return FileCard(path, "clinical and layer", f"Survival and {len(layout.header) - 1:,} features")
    if not layout.body:
        raise no_rows(path)
    rows = _padded(layout.body, len(layout.header))
    if _is_prose(layout):
        return FileCard(path, "unused", "Text that is not a table")
    if _holds_calls(layout.header, rows):
        return FileCard(path, "unused", "Words for each sample, such as Gain and Loss; a layer needs numbers")
    plain = FileCard(path, "clinical", "Clinical table with no survival columns that can be recognised")
    return _with_survival(InputTable(path, layout.header, rows)) or _with_genes(path, layout, rows) or plain


def _is_prose(layout: Layout) -> bool:
    return len({len(row) for row in layout.body}) > max(2, len(layout.body) / 2)


def _holds_calls(header: Row, rows: list[Row]) -> bool:
    """Samples in columns, and every row in the same few words. A clinical table's rows are of many kinds."""
    columns = [at for at, name in enumerate(header) if at and re.search(r"\d", name)][:200]
    cells = {row[at] for row in rows for at in columns}
    words = [cell for cell in cells if not is_missing(cell)]
    wide = len(columns) >= max(5, min(200, 0.7 * len(header))) and len(rows) >= 5
    return wide and 0 < len(words) <= _MOST_CALLS and not any(map(is_number, words))


def _with_survival(table: InputTable) -> FileCard | None:
    if genes := _genes_beside_survival(table):
        description = f"Survival and {genes:,} genes, with patients in rows"
        return FileCard(table.path, "clinical and layer", description)
    if genes is None and _genes_beside_survival(table.transposed()) != 0:
        return None
    turned = ", with patients in columns" if genes is None else ""
    return FileCard(table.path, "clinical", f"Clinical table with survival{turned}", has_survival=True)


def _genes_beside_survival(table: InputTable) -> int | None:
    """How many columns are genes; 0 for a few markers, and None if the table has no endpoint."""
    if len(table.header) < 3 or not any(map(hints_at_outcome, table.header)):
        return None
    genes = gene_columns(table.header)
    others = [column for column, gene in enumerate(genes) if not gene or not column][:_WIDEST_CLINICAL]
    if not find_endpoints(join_tables([replace(table, rows=table.rows[:200]).take(others)]).overview):
        return None
    return sum(genes) if sum(genes) >= FEWEST_GENES else 0


def _with_genes(path: Path, layout: Layout, rows: list[Row]) -> FileCard | None:
    header = layout.header
    labels, values = split_columns(layout)
    # Numbered patients can pass for Entrez ids, so numbers count only beside many columns of values.
    texts = [[row[column] for row in rows] for column in list(labels)[:12]]
    texts = [cells for cells in texts if len(values) > 5 or not is_number(cells[0])]
    shares = [1.0 if look_like_probes(cells) else gene_share(cells) for cells in texts]
    numeric = len(values) >= max(1, len(labels) - 1)
    if is_probe_table(header) and not (numeric and len(values) > 5):
        return FileCard(path, "probes", "Probes and their genes")
    pairs = len(header) < 5 and len(values) < 2 and sum(share > 0.5 for share in shares) > 1
    if pairs or any(map(_NETWORK_HEADER.search, header[:3])):
        return FileCard(path, "network", "Network")
    if not numeric:
        return None
    in_header = 1.0 if look_like_probes(header) else gene_share([header[column] for column in values])
    if in_header > max([0.5, *shares]):
        return FileCard(path, "layer", f"Omics matrix of {len(values):,} features, with patients in rows")
    if max(shares, default=0) > 0.3:
        return FileCard(path, "layer", f"Omics matrix of {len(values):,} samples", samples=len(values))
    if len(values) > 5 * len(labels):
        description = f"Matrix of {len(values):,} samples, whose rows are not known genes"
        return FileCard(path, "layer", description, samples=len(values))
    return None
