"""Tables of numbers, streamed into float32."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import MISSING_SPELLINGS, DecimalMark, decimal_mark, is_number, some, to_number
from prognet.readers.clinical import find_column, uneven_row
from prognet.readers.files import expanded_size
from prognet.readers.layout import Layout
from prognet.readers.tables import Head, Row, split_lines
from prognet.readers.text import text_blocks
from prognet.runtime.progress import Progress

MAX_VALUES = 1_000_000_000
MAX_IDS = 2_000_000
_MAX_TEXT = 25_000_000_000

_ANNOTATION = re.compile(
    r"((entrez|ncbi|ensembl|hugo|hgnc|gene|locus|probe|probeset|transcript|sample|patient|case) ?)+"
    r"(ids?|symbols?|names?|type)?|id|id ref|name|symbol|description|cytoband|chr|chrom|chromosome"
    r"|start|end|strand|(gene |effective )?length|position|genomic coordinate|gweight"
)
# Where a file has several columns for one sample, the best first.
MEASURES = (
    "tpm unstranded", "tpm", "normalized count", "reads per million mirna mapped", "rpkm", "fpkm",
    "beta value", "copy number", "raw count", "unstranded",
)  # fmt: skip

_Block = tuple[list[Row], FloatArray]


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers as the file lays them out. `labels` holds each column of text beside them, by its name."""

    path: Path
    labels: dict[str, list[str]]
    columns: list[str]
    values: FloatArray
    notes: tuple[str, ...] = ()
    platform: str = ""
    mutations: bool = False


def check_size(path: Path, rows: float, columns: int) -> None:
    if rows * columns > MAX_VALUES or max(rows, columns) > MAX_IDS:
        raise InputError(
            f"{path.name} is too large: it has {rows:,.0f} rows or more, of {columns:,} values each. The limit "
            f"is {MAX_VALUES:,} values, and {MAX_IDS:,} rows or columns. Keep fewer probes or patients."
        )


def split_columns(layout: Layout) -> tuple[list[int], list[int]]:
    """The positions of the labels, and of the values."""
    names = layout.measures or layout.header
    body = [row for row in layout.body if len(row) >= len(names)][: max(5, 20_000 // len(names))]
    labels, values = [], []
    for column, name in enumerate(names):
        cells = [row[column] for row in body]
        named = _ANNOTATION.fullmatch(re.sub(r"[\W_]+", " ", name.casefold()).strip())
        if not name and not any(cells) and column != 1:
            continue
        (labels if named or _is_text(cells) else values).append(column)
    # Ids may be numbers, under any name. They come first, unless the only labels are at the far end.
    if values and (not labels or values[0] < labels[0] < values[-1]):
        labels.insert(0, values.pop(0))
    if len({layout.measures[column] for column in values if layout.measures}) > 1:
        measure = layout.measures[find_column(layout.measures, *MEASURES) or values[0]]
        values = [column for column in values if layout.measures[column] == measure]
        labels = list({layout.measures[column]: column for column in reversed(labels)}.values())[::-1]
    return labels, values


def _is_text(cells: list[str]) -> bool:
    if any(map(is_number, cells[:1])) and is_number(cells[-1]):
        return False
    words = sum(to_number(cell, ".") is None and not is_number(cell) for cell in cells)
    return words > sum(map(is_number, cells))


def read_matrix(head: Head, layout: Layout, progress: Progress) -> Matrix:
    path = head.path
    labels, columns = split_columns(layout)
    if not layout.body or not columns:
        raise InputError(
            f"{path.name} has no {'columns of numbers' if layout.body else 'rows of values'}, so it is not "
            f"an omics matrix. Its header is {some(layout.header)}. Check that it is the right file."
        )
    if head.separator:
        row_size = np.mean([sum(map(len, row)) + len(row) for row in layout.body])
        # Half, since the estimate is rough. The exact count follows as the rows are read.
        check_size(path, expanded_size(path) / row_size / 2, len(columns))
    cells = [row[c] for row in layout.body for c in columns[:100] if c < len(row)]
    parser = _Parser(head, layout, labels, columns, decimal_mark(cells, head.separator))
    texts, values = _gather(path, parser.blocks(), len(labels), len(columns), progress)
    names = [(layout.measures or layout.header)[column] for column in labels]
    notes = list(head.notes)
    if len(labels) > 1:
        notes.append(f"{path.name}: {some(names, 8)} are read as labels, not as values.")
    if len(set(layout.measures[1:])) > 1:
        notes.append(f'{path.name}: of each sample\'s columns, "{layout.measures[columns[0]]}" is used.')
    if example := next((cell for cell in cells if "," in cell or ("." in cell and parser.mark == ",")), None):
        notes.append(f'{path.name}: "{example}" is read as {to_number(example, parser.mark)}.')
    if parser.skipped:
        notes.append(f"{path.name}: lines without values are skipped: {some(parser.skipped)}.")
    return Matrix(
        path,
        {f"{name} ({i + 1})" if name in names[:i] else name: texts[i] for i, name in enumerate(names)},
        [layout.header[column] for column in columns],
        values,
        tuple(notes),
        layout.series_value("!Sample_platform_id"),
    )


def _gather(
    path: Path, blocks: Iterable[_Block], labels: int, columns: int, progress: Progress
) -> tuple[list[Row], FloatArray]:
    texts: list[Row] = [[] for _ in range(labels)]
    values = np.empty((0, columns), np.float32)
    for block_texts, block in blocks:
        progress.check()
        for text, added in zip(texts, block_texts, strict=True):
            text += added
        rows = len(texts[0])
        check_size(path, rows, columns)
        # Growing in place keeps one copy of a large matrix in memory.
        values.resize((rows, columns), refcheck=False)
        values[rows - len(block) :] = block
        values[rows - len(block) :][np.isinf(block)] = np.nan
    return texts, values


class _Parser:
    """Arrow parses clean blocks without the GIL. Any other is read cell by cell, which can name the fault."""

    def __init__(self, head: Head, layout: Layout, labels: list[int], columns: list[int], mark: DecimalMark):
        self.head, self.layout, self.labels, self.columns, self.mark = head, layout, labels, columns, mark
        self.skipped: list[str] = []

    def blocks(self) -> Iterator[_Block]:
        head, start, width = self.head, self.layout.start, len(self.layout.header)
        if head.separator is None:
            step = max(1, 100_000 // width)
            for at in range(start, len(head.rows), step):
                yield self._by_cell(head.rows[at : at + step], at)
            return
        line = 0
        for text in text_blocks(
            head.path, limit=_MAX_TEXT, size=min(max(4_000_000, 1000 * width), 32_000_000)
        ):
            if line < start:
                *above, text = text.split("\n", start - line)
                line += len(above)
            text = text.removesuffix("\n").removesuffix("!series_matrix_table_end")
            try:
                yield self._by_arrow(text.encode())
            except pa.ArrowInvalid:
                lines, step = text.split("\n"), max(1, 100_000 // width)
                for at in range(0, len(lines), step):
                    yield self._by_cell(
                        split_lines(head.path, lines[at : at + step], head.separator), line + at
                    )
            line += text.count("\n") + 1

    def _by_arrow(self, text: bytes) -> _Block:
        names = list(map(str, range(len(self.layout.header))))
        types = {names[c]: pa.string() for c in self.labels} | {names[c]: pa.float32() for c in self.columns}
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=self.head.separator),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=MISSING_SPELLINGS,
                decimal_point=self.mark,
            ),
        )
        count = len(self.labels)
        texts = [[cell.strip() for cell in table.column(i).to_pylist()] for i in range(count)]
        batches = table.select(range(count, len(types))).to_batches()
        parts = [batch.to_tensor(null_to_nan=True, row_major=False).to_numpy() for batch in batches]
        return texts, np.concatenate(parts or [np.empty((0, len(self.columns)), np.float32)])

    def _by_cell(self, rows: Iterable[Row], lines_above: int) -> _Block:
        header, name = self.layout.header, self.head.path.name
        kept, values = [], []
        for line, row in enumerate(rows, lines_above + 1):
            if not any(row) or row == header:
                continue
            if len(row) == 1 or (len(row) != len(header) and row[0].startswith("#")):
                self.skipped.append(row[0])
                continue
            if len(row) <= self.columns[-1] or any(row[len(header) :]):
                raise InputError(uneven_row(name, line, row, len(header)))
            numbers = [to_number(row[column], self.mark) for column in self.columns]
            if None in numbers:
                column = self.columns[numbers.index(None)]
                raise InputError(
                    f'{name}, line {line}, column "{header[column]}": "{row[column][:40]}" is not a number. '
                    "Correct it, or leave the cell empty."
                )
            kept.append(row + [""] * (len(header) - len(row)))
            values.append(numbers)
        with np.errstate(over="ignore"):
            block = np.array(values, np.float32).reshape(-1, len(self.columns))
        return [[row[column] for row in kept] for column in self.labels], block
