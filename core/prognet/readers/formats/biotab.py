"""TCGA's Biotab tables: beneath the header are other names for the columns, and then their CDE codes."""

from prognet.readers.input_file import Format
from prognet.readers.rows import Head, Layout, find_layout, header_row


def _layout(head: Head) -> Layout:
    return find_layout(head, beneath=_rows_to_codes(head))


def _rows_to_codes(head: Head) -> int:
    """0 if there are no codes."""
    beneath = enumerate(head.rows[header_row(head) + 1 :][:2], 1)
    return next((count for count, row in beneath if row[1:] and row[0].startswith("CDE_ID:")), 0)


FORMAT = Format("TCGA Biotab", recognises=lambda file: _rows_to_codes(file.head) > 0, layout=_layout)
