"""STRING's downloads: scored links between proteins, and the table of their names."""

import re
from collections import Counter
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.files import MAX_TEXT
from prognet.readers.input_file import Format, InputFile, Role
from prognet.readers.networks import HUMAN, INCOMPLETE, MAX_DATABASE, no_human_pair
from prognet.readers.rows import Row
from prognet.readers.tables import GenePairs

STRING_CUT = 700  # STRING's own "high confidence"
_STRING_ID = re.compile(r"\d+\.[A-Za-z][\w.-]{3,}")


def _is_protein_table(file: InputFile) -> bool:
    return any(len(row) > 1 and row[1].lower() == "preferred_name" for row in file.head.rows[:100])


def _is_link(row: Row) -> bool:
    return len(row) >= 2 and all(map(_STRING_ID.fullmatch, row[:2]))


def _recognises(file: InputFile) -> bool:
    """Samples may be named like proteins, but do not share the number of a species."""
    taxa = Counter(end.partition(".")[0] for row in filter(_is_link, file.head.rows[:100]) for end in row[:2])
    return 2 * max(taxa.values(), default=0) > taxa.total() or _is_protein_table(file)


def _describe(file: InputFile) -> tuple[Role, str]:
    if _is_protein_table(file):
        return "unused", "STRING's protein table; it is found beside the file of links"
    return "network", FORMAT.description


def _read(file: InputFile) -> GenePairs:
    """Links of high confidence, named through the protein table that lies beside the file."""
    path, pairs, column = file.path, GenePairs(), -1
    if _is_protein_table(file):
        raise InputError(
            f"{path.name} is STRING's table of protein names, and holds no interaction. "
            "Name the protein.links file instead, and keep this one in the same folder."
        )
    weak = f"links with a combined score below {STRING_CUT}"
    for row in file.rows(MAX_DATABASE):
        if not row[0].startswith(f"{HUMAN}."):
            if _is_link(row):
                raise no_human_pair(path, row[0].partition(".")[0])
            column = next((i for i, name in enumerate(row) if name.lower() == "combined_score"), column)
        elif len(row) < max(2, column + 1):
            pairs.dropped[INCOMPLETE] += 1
        elif len(row) > 2 and _string_score(path, row[column]) < STRING_CUT:
            pairs.dropped[weak] += 1
        else:
            pairs.ends += row[:2]
    if not pairs.ends:
        raise InputError(
            f"{path.name} has no link with a combined score of {STRING_CUT} or more. To use weaker links, "
            "keep the ones that you want and remove the score columns."
        )
    table, symbols = _string_proteins(path)
    if unknown := sorted(set(pairs.ends) - symbols.keys()):
        pairs.notes.append(f"Proteins that {table.name} lacks: {some(unknown)}.")
    pairs.notes.append(f"STRING links, with gene names from {table.name}.")
    pairs.ends = [symbols.get(protein, protein) for protein in pairs.ends]
    return pairs


def _string_score(path: Path, cell: str) -> float:
    """Downloads score out of 1,000, and the website out of 1."""
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f'{path.name} has "{cell}" for a combined score. Download it again.') from None
    return score * 1000 if score <= 1 else score


def _string_proteins(links: Path) -> tuple[Path, dict[str, str]]:
    tables = [path for path in sorted(links.parent.glob("*protein.info*")) if path != links]
    version = re.search(r"\.v\d+\.\d+", links.name)
    tables.sort(key=lambda table: not (version and version[0] in table.name))
    for table in tables:
        rows = InputFile(table).rows(MAX_TEXT)
        if symbols := {row[0]: row[1] for row in rows if len(row) > 1 and row[0].startswith(f"{HUMAN}.")}:
            return table, symbols
    raise InputError(
        f"{links.name} names proteins by STRING's ids. Download the protein table of the same version, "
        f"such as {HUMAN}.protein.info.v12.0.txt.gz, from STRING and put it in the same folder."
    )


FORMAT: Format = Format(
    "STRING network",
    recognises=_recognises,
    edges=_read,
    role="network",
    describe=_describe,
    names=r"protein\..*links",
)
