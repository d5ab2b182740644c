"""Long tables: a gene, a sample and a value on each row."""

import numpy as np

from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, to_measurement
from prognet.readers.input_file import Format, InputFile
from prognet.readers.matrix import infinite_note
from prognet.readers.records import has_records, pivot, read_records
from prognet.readers.tables import Matrix

_VALUE = ("value",)


def _read(file: InputFile) -> Matrix:
    mark = decimal_mark([cell for row in file.layout.body for cell in row], file.head.separator)

    def number(gene: str, sample: str, cell: str) -> tuple[str, str, float]:
        value = to_measurement(cell, mark)
        if value is None:
            raise InputError(
                f'{file.path.name}: "{cell[:40]}", the value of {gene} in {sample}, is not a number. '
                "Correct it, or leave the cell empty."
            )
        return gene, sample, value

    records = (number(*record) for record in read_records(file, _VALUE))
    genes, samples, values = pivot(file.path, records)
    infinite = np.isinf(values)
    values[infinite] = np.nan
    note = "one value per row. A pair that is not listed is missing; one listed twice takes the larger value."
    return Matrix(file.path, {"gene": genes}, samples, values, (note, *infinite_note(int(infinite.sum()))))


FORMAT = Format(
    "Omics values, one in each row",
    recognises=lambda file: has_records(file, _VALUE),
    matrix=_read,
    role="layer",
)
