"""Tables of numbers, streamed into float32."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, is_number, some, to_number
from prognet.readers.files import expanded_size
from prognet.readers.input_file import InputFile
from prognet.readers.layout import ColumnSplit, Layout
from prognet.readers.matrix_blocks import Block, BlockParser
from prognet.readers.rows import Row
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
    if head.separator:
        row_size = np.mean([sum(map(len, row)) + len(row) for row in layout.body])
        # Half, since the estimate is rough. The exact count follows as the rows are read.
        check_size(path, expanded_size(path) / row_size / 2, len(columns))
    cells = [row[c] for row in layout.body for c in columns[:100] if c < len(row)]
    parser = BlockParser(head, layout, list(labels), columns, decimal_mark(cells, head.separator))
    texts, values, infinite = _gather(path, parser.blocks(), len(labels), len(columns), file.progress)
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


def _gather(
    path: Path, blocks: Iterable[Block], labels: int, columns: int, progress: Progress
) -> tuple[list[Row], FloatArray, int]:
    """The labels, the values, and how many of those were infinite."""
    texts: list[Row] = [[] for _ in range(labels)]
    values, infinite = np.empty((0, columns), np.float32), 0
    for block_texts, block in blocks:
        progress.check()
        for text, added in zip(texts, block_texts, strict=True):
            text += added
        rows = len(texts[0])
        check_size(path, rows, columns)
        # Growing in place keeps one copy of a large matrix in memory.
        values.resize((rows, columns), refcheck=False)
        values[rows - len(block) :] = block
        endless = np.isinf(block)
        values[rows - len(block) :][endless] = np.nan
        infinite += int(np.count_nonzero(endless))
    return texts, values, infinite
