"""SIMMS' pathway modules: a line with each module's id and name, and then its edges."""

from itertools import chain, islice
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.input_file import Format, InputFile
from prognet.readers.rows import Row
from prognet.readers.tables import GeneSet


def _read(path: Path, rows: list[Row]) -> list[GeneSet]:
    modules: list[tuple[str, list[tuple[str, str]]]] = []
    for row in rows:
        cells = [cell for cell in row if cell]
        if cells[0].upper().startswith("#ID="):
            modules.append((" ".join(cells[1:]).removeprefix("NAME=").strip() or cells[0][4:], []))
        elif cells[0].upper().startswith("ID=") and modules:
            if len(cells) not in (2, 3):
                raise InputError(
                    f"{path.name} has the line {some(cells)}, where a module's id and two genes "
                    "should be. Correct it, or download the file again."
                )
            modules[-1][1].append((cells[1], cells[-1]))
    return [GeneSet(title, tuple(chain.from_iterable(edges)), tuple(edges)) for title, edges in modules]


def _recognises(file: InputFile) -> bool:
    return any(row[0].upper().startswith("#ID=") for row in islice(filter(any, file.head.rows), 20))


FORMAT = Format("SIMMS pathway modules", recognises=_recognises, gene_sets=_read, role="gene sets")
