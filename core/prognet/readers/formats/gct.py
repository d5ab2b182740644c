"""GenePattern's GCT: a matrix beneath its version and its size."""

from prognet.readers.input_file import Format
from prognet.readers.rows import Head, Layout, find_layout


def _layout(head: Head) -> Layout:
    version, *size = head.rows[:2]
    # Version 1.3 counts its rows of sample annotations.
    count = "".join(size[0][3:4]) if size and version[0] == "#1.3" else ""
    return find_layout(head, skipped=2, beneath=int(count) if count.isdecimal() else 0)


FORMAT = Format("GCT", recognises=lambda file: file.head.rows[0][:1] in (["#1.2"], ["#1.3"]), layout=_layout)
