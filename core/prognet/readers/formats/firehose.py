"""Broad's Firehose: samples in columns, beneath which a second header says what each column measures."""

from dataclasses import replace
from itertools import takewhile

from prognet.readers.clinical import plain_table
from prognet.readers.input_file import Format
from prognet.readers.matrix import MEASURES, split_columns
from prognet.readers.rows import Head, Layout, Row, find_column, find_layout, header_row, is_words


def _layout(head: Head) -> Layout:
    beneath = head.rows[header_row(head) + 1 :]
    more = list(takewhile(lambda row: 0 < len(set(row[1:])) <= 5 and is_words(row), beneath))
    layout = find_layout(head, beneath=len(more))
    return _with_one_measure(layout, more[-1]) if more else layout


def _with_one_measure(layout: Layout, measures: Row) -> Layout:
    labels, values = split_columns(replace(layout, header=measures))
    if len({measures[column] for column in values}) > 1:
        best = measures[find_column(measures, *MEASURES) or values[0]]
        values = [column for column in values if measures[column] == best]
        firsts = {name: column for column, name in reversed(labels.items())}
        labels = {column: name for name, column in reversed(firsts.items())}
    several = values and len(set(measures[1:])) > 1
    notes = (f'of each sample\'s columns, "{measures[values[0]]}" is used.',) if several else ()
    return replace(layout, split=(labels, values), notes=notes)


FORMAT = Format(
    "Firehose",
    recognises=lambda file: file.head.rows[header_row(file.head)][0] == "Hybridization REF",
    layout=_layout,
    table=lambda file: replace(plain_table(file), turned=True),
)
