"""Any file of omics values, as a matrix."""

from collections.abc import Collection
from pathlib import Path

from prognet.readers.files import is_archive
from prognet.readers.formats.gdc_sample_sheet import sample_sheet_in
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile
from prognet.readers.matrix import plain_matrix
from prognet.readers.rows import no_rows
from prognet.readers.tables import Matrix
from prognet.runtime.progress import Progress


def read_omics(
    path: Path, progress: Progress, given: Given = NOTHING_GIVEN, *, mutation_classes: Collection[str] = ()
) -> Matrix:
    """`path` may also be a download's folder or archive, with the sample sheet inside."""
    if path not in given and (path.is_dir() or is_archive(path)):
        path = sample_sheet_in(path)
    file = InputFile(path, progress, given, as_layer=True, mutation_classes=mutation_classes)
    matrix = (file.reader(lambda each: each.matrix) or plain_matrix)(file)
    if not matrix.values.size:
        raise no_rows(path)
    return matrix
