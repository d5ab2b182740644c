"""GEO's series matrix: the samples' traits on rows that begin with `!`, and then their values."""

from collections.abc import Iterator
from dataclasses import replace

from prognet.readers.clinical import plain_table, table_of
from prognet.readers.input_file import Format, InputFile, Role
from prognet.readers.matrix import plain_matrix
from prognet.readers.rows import Row
from prognet.readers.tables import InputTable

_ACCESSIONS, _PLATFORMS = "!Sample_geo_accession", "!Sample_platform_id"


def _field(file: InputFile, key: str) -> Row:
    return next((list(filter(None, row[1:])) for row in file.head.rows if row and row[0] == key), [])


def _platform(file: InputFile) -> str:
    return "".join(_field(file, _PLATFORMS)[:1])


def _describe(file: InputFile) -> tuple[Role, str]:
    if any(len(row) > 1 for row in file.layout.body):
        return "clinical and layer", f"GEO series on platform {_platform(file) or 'unknown'}"
    return "clinical", "GEO series with no values; they are among its supplementary files"


def _samples(file: InputFile) -> InputTable:
    """GEO gives each trait as `name: value`, and not always on the same row for every sample."""
    samples = [{"geo_accession": accession} for accession in _field(file, _ACCESSIONS)]
    if not samples:
        return plain_table(file)
    for key, *cells in filter(None, file.head.rows[: file.layout.start]):
        for sample, cell in zip(samples, cells, strict=False):
            if key in ("!Sample_title", "!Sample_source_name_ch1"):
                sample[key.removeprefix("!Sample_")] = cell
            elif key.startswith("!Sample_characteristics"):
                for name, value in _traits(cell):
                    sample.setdefault(name, value)
    header = list(dict.fromkeys(name for sample in samples for name in sample))
    return table_of(file, header, [[sample.get(name, "") for name in header] for sample in samples])


def _traits(cell: str) -> Iterator[tuple[str, str]]:
    parts = cell.split(";")
    for part in parts if all(":" in part for part in parts) else [cell]:
        name, colon, value = part.rpartition(": ") if ": " in part else part.partition(":")
        if colon:
            yield name.strip(), value.strip()


FORMAT = Format(
    "GEO series",
    recognises=lambda file: bool(_field(file, _ACCESSIONS) or _platform(file)),
    table=_samples,
    matrix=lambda file: replace(plain_matrix(file), platform=_platform(file)),
    describe=_describe,
)
