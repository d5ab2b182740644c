"""Lines of text to float32 in one pass, without the GIL. CSV libraries are slow on wide files."""

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.readers.cells import DecimalMark, to_measurement
from prognet.runtime.compiled import kernel, kernel_part

_LINE_END, _SPACE, _QUOTE, _REMARK, _PLUS, _MINUS, _ZERO, _SMALL_E, _CAPITAL_E = b'\n "!+-0eE'
_MOST_DIGITS = 100
_POWERS_OF_TEN = 10.0 ** np.arange(_MOST_DIGITS)


def split_numbers(
    text: str, separator: str, mark: DecimalMark, width: int, labels: list[int], columns: list[int]
) -> tuple[list[list[str]], FloatArray] | None:
    """The cells of each column of `labels`, and the values of the `columns`, of lines with `width` cells.

    None if a line has another width, or a value is no number. Empty lines and remarks ("!...") are skipped.
    """
    data = np.frombuffer((text if text.endswith("\n") else text + "\n").encode(), np.uint8)
    place = np.full(width, -1)
    place[columns] = np.arange(len(columns))
    # A line takes at least a byte for each cell.
    lines = min(int(np.count_nonzero(data == _LINE_END)), len(data) // width) + 1
    values = np.empty((lines, len(columns)), np.float32)
    other_text, others = np.empty(len(data), np.uint8), np.empty(lines * width, np.int64)
    rows, count, size = _parse(data, ord(separator), ord(mark), place, values, other_text, others)
    if rows < 0:
        return None
    cells = np.array(other_text[:size].tobytes().decode().split("\n")[:count], dtype=object)
    row, column = np.divmod(others[:count], width)
    among_values = place[column] >= 0
    codes, spellings = pd.factorize(cells[among_values])
    meanings = [to_measurement(_bare(cell), mark) for cell in spellings]
    if None in meanings:
        return None
    with np.errstate(over="ignore"):
        values[row[among_values], place[column[among_values]]] = np.array(meanings, np.float32)[codes]
    return [list(map(_bare, cells[column == label])) for label in labels], values[:rows]


def _bare(cell: str) -> str:
    return cell.strip(' "').strip()


@kernel
def _parse(
    data: np.ndarray,
    separator: int,
    mark: int,
    place: IntArray,
    values: FloatArray,
    other_text: np.ndarray,
    others: IntArray,
) -> tuple[int, int, int]:
    """Fill in the plain numbers. Any other cell gets a line of `other_text`, and its position in `others`.

    Returns the rows (-1 if one is uneven), the other cells, and their bytes. `data` must end a line.
    """
    at = row = count = size = 0
    while at < len(data):
        end = at
        while data[at] == _REMARK and data[end] != separator and data[end] != _LINE_END:
            end += 1
        if data[end] == _LINE_END:
            at = end + 1
            continue
        for column in range(len(place)):
            start = at
            value, at = _plain_number(data, at, separator, mark)
            if place[column] >= 0 and not np.isnan(value):
                values[row, np.uint64(place[column])] = value
            else:
                at = start
                while data[at] != separator and data[at] != _LINE_END:
                    other_text[size] = data[at]
                    size, at = size + 1, at + 1
                other_text[size], others[count] = _LINE_END, row * len(place) + column
                size, count = size + 1, count + 1
            if (data[np.uint64(at)] == _LINE_END) != (column == len(place) - 1):
                return -1, 0, 0
            at += 1
        row += 1
    return row, count, size


@kernel_part
def _plain_number(data: np.ndarray, at: int, separator: int, mark: int) -> tuple[float, int]:
    """The number in the cell that starts here, such as -1.5e3, and where the cell ends; or else NaN."""
    at = _past_padding(data, at, separator)
    negative = data[np.uint64(at)] == _MINUS
    first = at + negative
    whole, at = _more_digits(data, first, 0.0)
    digits, power = at - first, 0.0
    if data[np.uint64(at)] == mark and mark != separator:
        first = at + 1
        whole, at = _more_digits(data, first, whole)
        digits, power = digits + at - first, first - at
    if data[np.uint64(at)] == _SMALL_E or data[np.uint64(at)] == _CAPITAL_E:
        sign = data[at + 1]
        first = at + 1 + (sign == _MINUS) + (sign == _PLUS)
        exponent, at = _more_digits(data, first, 0.0)
        digits, power = digits * (at > first), power + (-exponent if sign == _MINUS else exponent)
    at = _past_padding(data, at, separator)
    ends = data[np.uint64(at)] == separator or data[np.uint64(at)] == _LINE_END
    if not (ends and 0 < digits < _MOST_DIGITS and abs(power) < _MOST_DIGITS):
        return np.nan, at
    scale = _POWERS_OF_TEN[int(abs(power))]
    return (1 - 2 * negative) * (whole / scale if power < 0 else whole * scale), at


@kernel_part
def _more_digits(data: np.ndarray, at: int, number: float) -> tuple[float, int]:
    # An unsigned index spares the test for a negative one.
    while 0 <= data[np.uint64(at)] - _ZERO <= 9:
        number, at = 10 * number + (data[np.uint64(at)] - _ZERO), at + 1
    return number, at


@kernel_part
def _past_padding(data: np.ndarray, at: int, separator: int) -> int:
    while data[np.uint64(at)] == _QUOTE or (data[np.uint64(at)] == _SPACE and separator != _SPACE):
        at += 1
    return at
