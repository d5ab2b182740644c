import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.readers.cells import to_measurement
from prognet.readers.number_cells import split_numbers

FORMATS = ["{!r}", "{:.3f}", "{:.0f}", "{:e}", "{:.2E}", "{:+.4g}", '"{:.5g}"', " {:.17g} "]
CELLS = st.one_of(
    st.builds(str.format, st.sampled_from(FORMATS), st.floats() | st.floats(-100, 100)),
    st.sampled_from(["", "NA", "-nan", "#N/A", "1.", ".5", "−2", "1 000", "9" * 120]),
    st.text("0123456789.,eE+- é", max_size=5),
)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(".,"), st.booleans())
def test_numbers_equal_those_read_cell_by_cell(rows, mark, last_line_ends):
    rows = [[cell.replace(".", mark) for cell in row] for row in rows]
    text = "\n".join(f'{first}\t"gène {line}"\tskipped\t{last}' for line, (first, last) in enumerate(rows))
    found = split_numbers(text + "\n" * last_line_ends, "\t", mark, 4, [1], [0, 3])
    expected = [[to_measurement(cell.strip(' "'), mark) for cell in row] for row in rows]
    if any(None in row for row in expected):
        assert found is None
        return
    assert found[0] == [[f"gène {line}" for line in range(len(rows))]]
    with np.errstate(over="ignore"):
        np.testing.assert_array_max_ulp(*np.nan_to_num([found[1], np.array(expected, np.float32)], nan=7), 1)


@pytest.mark.parametrize("separator", "\t,;| ")
def test_empty_lines_and_remarks_are_skipped_and_numbered_labels_stay_text(separator):
    text = "\n007_1.5_-2\n\n!table-end\n!8_3_4e1\n!".replace("_", separator)
    labels, values = split_numbers(text, separator, ".", 3, [0], [1, 2])
    assert labels == [["007", "!8"]]
    assert values.tolist() == [[1.5, -2], [3, 40]]


@pytest.mark.parametrize(
    "line", ["B\t1", "B\t1\t2\t3", "B\t1\t2\t", "B", "B\t1\tlow", "B\t1\t2e", "B\t1\t1.2.3"]
)
def test_an_uneven_line_or_a_word_is_left_to_the_slower_reader(line):
    assert split_numbers(f"A\t1\t2\n{line}\n", "\t", ".", 3, [0], [1, 2]) is None
