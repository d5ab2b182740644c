"""A matrix's rows as numbers, a block at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import MISSING_SPELLINGS, DecimalMark, to_measurement
from prognet.readers.frames import row_blocks, text_rows
from prognet.readers.layout import Layout
from prognet.readers.rows import Head, Row, all_rows, split_lines, uneven_row
from prognet.readers.text import text_blocks

# The cells of each column of labels, and the values.
Block = tuple[list[Row], FloatArray]

_MAX_TEXT = 25_000_000_000
_CELLS_AT_ONCE = 100_000


class BlockParser:
    """Arrow parses plain blocks without the GIL. Any other is read cell by cell, which can name the fault."""

    def __init__(self, head: Head, layout: Layout, labels: list[int], columns: list[int], mark: DecimalMark):
        self.head, self.layout, self.labels, self.columns, self.mark = head, layout, labels, columns, mark
        self.skipped: list[str] = []
        self._is_value = np.zeros(len(layout.header), bool)
        self._is_value[columns] = True

    def blocks(self) -> Iterator[Block]:
        head, start = self.head, self.layout.start
        step = _CELLS_AT_ONCE // len(self.layout.header) + 1
        if head.frame is not None and all(kind.kind in "iuf" for kind in head.frame.dtypes[self._is_value]):
            yield from map(self._by_type, row_blocks(head.frame, None))
            return
        if head.separator is None:
            rows = islice(all_rows(head), start, None)
            while some_rows := list(islice(rows, step)):
                yield self._by_cell(some_rows, start)
                start += step
            return
        line = 0
        for text in text_blocks(head.path, limit=_MAX_TEXT, size=2_000_000):
            if line < start:
                *above, text = text.split("\n", start - line)
                line += len(above)
            lines = text.removesuffix("\n").split("\n") if text else []
            if block := self._by_arrow(lines, head.separator, padded=" " in text or '"' in text):
                yield block
            else:
                for at in range(0, len(lines), step):
                    yield self._by_cell(
                        split_lines(head.path, lines[at : at + step], head.separator), line + at
                    )
            line += len(lines)

    def _by_type(self, frame: pd.DataFrame) -> Block:
        texts = map(list, zip(*text_rows(frame.iloc[:, self.labels]), strict=True))
        with np.errstate(over="ignore"):
            return list(texts), frame.iloc[:, self.columns].to_numpy(np.float32, na_value=np.nan)

    def _by_arrow(self, lines: list[str], separator: str, *, padded: bool) -> Block | None:
        """All cells go in one flat array, since Arrow's CSV reader is slow and greedy on wide files."""
        width = len(self.layout.header)
        filled = [line for line in lines if line and (line[0] != "!" or separator in line)]
        rows = pc.split_pattern(pa.array(filled, pa.string()), separator)
        if not filled or (np.diff(rows.offsets) != width).any():
            return None
        cells = pc.ascii_trim(rows.values, ' "') if padded else rows.values
        numbers = cells.filter(np.tile(self._is_value, len(rows)))
        numbers = pc.if_else(pc.is_in(numbers, pa.array(MISSING_SPELLINGS)), None, numbers)
        if self.mark == ",":
            if pc.any(pc.match_substring(numbers, ".")).as_py():
                return None
            numbers = pc.replace_substring(numbers, ",", ".")
        try:
            values = numbers.cast(pa.float32()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None
        texts = [[cell.strip() for cell in cells[column::width].to_pylist()] for column in self.labels]
        return texts, values.reshape(len(rows), -1)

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
