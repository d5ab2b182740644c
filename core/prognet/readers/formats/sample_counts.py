"""One sample's counts, as HTSeq writes them: an id and a number on each row, with no header."""

from prognet.readers.cells import is_number
from prognet.readers.input_file import Format, InputFile
from prognet.readers.rows import NAMES_IDS, Head, Layout, header_row, layout_from


def _recognises(file: InputFile) -> bool:
    first = file.head.rows[header_row(file.head)]
    return len(first) == 2 and is_number(first[1]) and not NAMES_IDS.search(first[0])


def _layout(head: Head) -> Layout:
    top = header_row(head)
    above = [cell for row in head.rows[:top] for cell in row if cell]
    return layout_from(head, ["", above[0] if len(above) == 1 else ""], top)


FORMAT = Format("counts with no header", recognises=_recognises, layout=_layout)
