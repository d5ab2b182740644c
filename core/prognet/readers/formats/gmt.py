"""GMT: a name, a description and then the genes on each line. Any other file of sets is read so too."""

import re
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.input_file import Format
from prognet.readers.rows import Row
from prognet.readers.tables import GeneSet

_MEASUREMENT = re.compile(r"-?\d*[.,]\d+|-\d+|0")


def read_gmt(path: Path, rows: list[Row]) -> list[GeneSet]:
    rows = [row for row in rows if any(row[2:]) and not row[0].startswith("#")]
    members = {gene for row in rows for gene in row[2:] if gene}
    if not rows or 2 * sum(bool(_MEASUREMENT.fullmatch(row[2])) for row in rows) > len(rows):
        raise InputError(
            f"{path.name} does not hold gene sets. Give a GMT file, with a name, a description and then "
            "the genes on each line, or a SIMMS module file."
        )
    # Sets typed by hand often go without the description.
    descriptions = {row[1] for row in rows}
    start = 1 if 2 * len(descriptions & members) > len(descriptions) else 2
    return [GeneSet(row[0].partition("%WikiPathways")[0], tuple(filter(None, row[start:]))) for row in rows]


FORMAT = Format("Gene sets", gene_sets=read_gmt, role="gene sets", names=r"\.gmt\b")
