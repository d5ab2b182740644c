"""Any file of omics values as a matrix. A plain table of numbers is streamed into float32."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, is_number, some, to_measurement, to_number
from prognet.readers.files import expanded_size, is_archive, text_blocks
from prognet.readers.frames import row_blocks, text_rows
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile, formats
from prognet.readers.number_cells import split_numbers
from prognet.readers.rows import ColumnSplit, Head, Layout, Row, all_rows, no_rows, split_lines, uneven_row
from prognet.readers.tables import Matrix, check_size, numbered
from prognet.runtime.progress import Progress

_PUNCTUATION = re.compile(r"[\W_]+")
_ANNOTATION = re.compile(
    r"((entrez|ncbi|ensembl|hugo|hgnc|gene|locus|probe|probeset|transcript|sample|patient|case) ?)+"
    r"(ids?|symbols?|names?|type)?|id|id ref|name|symbol|description|cytoband|chr|chrom|chromosome"
    r"|start|end|strand|(gene |effective )?length|position|genomic coordinate|gweight"
)
_MISSING_CODE = re.compile(r"-9{2,6}|9{3,6}")
_FAR_FROM_VALUES = 4
# Where a file has several columns for one sample, the best first.
MEASURES = (
    "tpm unstranded", "tpm", "normalized count", "reads per million mirna mapped", "rpkm", "fpkm",
    "beta value", "copy number", "raw count", "unstranded",
)  # fmt: skip
_MAX_TEXT = 25_000_000_000
_CELLS_AT_ONCE = 100_000
# Room that is never written to takes no memory, whereas growing a matrix may leave its old place unused.
_SPARE_ROOM = 1.25

# The cells of each column of labels, and the values.
Block = tuple[list[Row], FloatArray]


def read_omics(
    path: Path, progress: Progress, given: Given = NOTHING_GIVEN, *, mutation_classes: Collection[str] = ()
) -> Matrix:
    """`path` may also be a download's folder or archive, with the sample sheet inside."""
    if path not in given and (path.is_dir() or is_archive(path)):
        path = next(each.in_folder(path) for each in formats() if each.in_folder)
    file = InputFile(path, progress, given, as_layer=True, mutation_classes=mutation_classes)
    matrix = (file.reader(lambda each: each.matrix) or plain_matrix)(file)
    if not matrix.values.size:
        raise no_rows(path)
    return matrix


def split_columns(layout: Layout) -> ColumnSplit:
    if layout.split:
        return layout.split
    names = layout.header
    body = [row for row in layout.body if len(row) >= len(names)][: max(5, 20_000 // len(names))]
    labels: list[int] = []
    values: list[int] = []
    for column, name in enumerate(names):
        cells = [row[column] for row in body]
        named = _ANNOTATION.fullmatch(_PUNCTUATION.sub(" ", name.casefold()).strip())
        if not name and not any(cells) and column != 1:
            continue
        (labels if named or _is_text(cells) else values).append(column)
    # Ids may be numbers, under any name. They come first, unless the only labels are at the far end.
    if values and (not labels or values[0] < labels[0] < values[-1]):
        labels.insert(0, values.pop(0))
    return {column: names[column] for column in labels}, values


def _is_text(cells: list[str]) -> bool:
    if cells and is_number(cells[0]) and is_number(cells[-1]):
        return False
    words = sum(to_number(cell, ".") is None and not is_number(cell) for cell in cells)
    return words > sum(map(is_number, cells))


def plain_matrix(file: InputFile) -> Matrix:
    path, head, layout = file.path, file.head, file.layout
    labels, columns = split_columns(layout)
    if not layout.body or not columns:
        raise InputError(
            f"{path.name} has no {'columns of numbers' if layout.body else 'rows of values'}, so it is not "
            f"an omics matrix. Its header is {some(layout.header)}. Check that it is the right file."
        )
    expected_rows = 0.0
    if head.separator:
        row_size = np.mean([sum(map(len, row)) + len(row) for row in layout.body])
        expected_rows = expanded_size(path) / float(row_size)
        # Half, since the estimate is rough. The exact count follows as the rows are read.
        check_size(path, expected_rows / 2, len(columns))
    cells = [row[c] for row in layout.body for c in columns[:100] if c < len(row)]
    parser = _BlockParser(head, layout, list(labels), columns, sample=cells)
    texts, values, infinite = parser.read(int(expected_rows * _SPARE_ROOM), file.progress)
    names = list(labels.values())
    notes = [*head.notes, *infinite_note(infinite), *_blank_codes(values)]
    if len(labels) > 1:
        notes.append(f"{some(names, 8)} are read as labels, not as values.")
    notes += layout.notes
    if example := next((cell for cell in cells if "," in cell or ("." in cell and parser.mark == ",")), None):
        notes.append(f'"{example}" is read as {to_number(example, parser.mark)}.')
    if parser.skipped:
        notes.append(f"lines without values are skipped: {some(parser.skipped)}.")
    named = {numbered(name, i + 1) if name in names[:i] else name: texts[i] for i, name in enumerate(names)}
    return Matrix(path, named, [layout.header[column] for column in columns], values, tuple(notes))


def blank_infinite(values: FloatArray) -> int:
    """Sets infinite values to NaN, and counts them."""
    infinite = np.isinf(values)
    values[infinite] = np.nan
    return int(np.count_nonzero(infinite))


def infinite_note(count: int) -> list[str]:
    return [f"infinite values (inf) count as missing: {count:,} in all."] if count else []


def _blank_codes(values: FloatArray) -> list[str]:
    """Sets to NaN a largest or smallest value such as -999 that lies far from all others; and says so."""
    notes = []
    for extreme in (np.fmin, np.fmax) if values.size else ():
        code = float(extreme.reduce(values, axis=None))
        if _MISSING_CODE.fullmatch(f"{code:.12g}"):
            coded = values == code
            nearest = float(extreme.reduce(values, axis=None, where=~coded, initial=0.0))
            if abs(code) > _FAR_FROM_VALUES * abs(nearest):
                values[coded] = np.nan
                notes.append(f"{code:g} is a code for missing, in {coded.sum():,} cells.")
    return notes


class _BlockParser:
    """Plain blocks are parsed whole. Any other is read cell by cell, which can name the fault."""

    def __init__(self, head: Head, layout: Layout, labels: list[int], columns: list[int], sample: list[str]):
        self.head, self.layout, self.labels, self.columns = head, layout, labels, columns
        self.mark = decimal_mark(sample, head.separator)
        self.skipped: list[str] = []
        self._is_value = np.zeros(len(layout.header), bool)
        self._is_value[columns] = True

    def read(self, room: int, progress: Progress) -> tuple[list[Row], FloatArray, int]:
        """The labels, the values, and how many of those were infinite. `room` is a guess at the rows."""
        texts: list[Row] = [[] for _ in self.labels]
        values, infinite = np.empty((room, len(self.columns)), np.float32), 0
        for block_texts, block in self._blocks():
            progress.check()
            for text, added in zip(texts, block_texts, strict=True):
                text += added
            rows = len(texts[0])
            check_size(self.head.path, rows, len(self.columns))
            if rows > len(values):
                # Growing in place keeps one copy of a large matrix in memory.
                values.resize((rows, len(self.columns)), refcheck=False)
            values[rows - len(block) : rows] = block
            infinite += blank_infinite(values[rows - len(block) : rows])
        values.resize((len(texts[0]), len(self.columns)), refcheck=False)
        return texts, values, infinite

    def _blocks(self) -> Iterator[Block]:
        head, start, width = self.head, self.layout.start, len(self.layout.header)
        step = _CELLS_AT_ONCE // width + 1
        if head.frame is not None and all(kind.kind in "iuf" for kind in head.frame.dtypes[self._is_value]):
            yield from map(self._by_type, row_blocks(head.frame, None))
            return
        if head.separator is None:
            rows: Iterator[Row] = islice(all_rows(head), start, None)
            while some_rows := list(islice(rows, step)):
                yield self._by_cell(some_rows, start)
                start += step
            return
        line = 0
        for text in text_blocks(head.path, limit=_MAX_TEXT, size=2_000_000):
            if line < start:
                *above, text = text.split("\n", start - line)
                line += len(above)
            if block := split_numbers(text, head.separator, self.mark, width, self.labels, self.columns):
                yield block
            else:
                lines = text.removesuffix("\n").split("\n")
                for at in range(0, len(lines), step):
                    rows = split_lines(head.path, lines[at : at + step], head.separator)
                    yield self._by_cell(rows, line + at)
            line += text.count("\n")

    def _by_type(self, frame: pd.DataFrame) -> Block:
        texts = map(list, zip(*text_rows(frame.iloc[:, self.labels]), strict=True))
        with np.errstate(over="ignore"):
            return list(texts), frame.iloc[:, self.columns].to_numpy(np.float32, na_value=np.nan)

    def _by_cell(self, rows: Iterable[Row], lines_above: int) -> Block:
        header, name = self.layout.header, self.head.path.name
        kept, values = [], []
        for line, row in enumerate(rows, lines_above + 1):
            if not any(row) or row == header or (len(row) == 1 and row[0].startswith("!")):
                continue
            if len(row) == 1 or (len(row) != len(header) and row[0].startswith("#")):
                self.skipped.append(row[0])
                continue
            if len(row) <= self.columns[-1] or any(row[len(header) :]):
                raise InputError(uneven_row(name, line, row, len(header)))
            numbers = [to_measurement(row[column], self.mark) for column in self.columns]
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
