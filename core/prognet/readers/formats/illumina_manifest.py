"""Illumina's manifests of probes, whose table follows a heading of its own."""

from prognet.readers.input_file import Format
from prognet.readers.rows import Head, find_layout


def _heading_rows(head: Head) -> int:
    return next((i + 1 for i, row in enumerate(head.rows[:20]) if row[:1] in (["[Assay]"], ["[Probes]"])), 0)


FORMAT = Format(
    "Illumina manifest",
    recognises=lambda file: _heading_rows(file.head) > 0,
    layout=lambda head: find_layout(head, skipped=_heading_rows(head)),
)
