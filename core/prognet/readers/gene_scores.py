"""Heat scores of a user's own: a table of genes and scores, or HotNet2's JSON."""

import json
import math
import re
from itertools import zip_longest
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, is_missing, is_number, some, to_number
from prognet.readers.files import read_text
from prognet.readers.gene_ids import current_symbols
from prognet.readers.input_file import InputFile
from prognet.readers.rows import Row
from prognet.readers.tables import unnamed_column

_MAX_TEXT = 50_000_000
_MAX_COLUMNS = 200
_HEAT_HEADINGS = (re.compile(r"^(heat|score)$", re.IGNORECASE), re.compile(r"heat|score", re.IGNORECASE))
_GENE_HEADING = re.compile(r"(?!.*(heat|score)).*(gene|symbol|entrez|hugo|\bid\b)", re.IGNORECASE)
_P_HEADING = re.compile(r"(adj|raw)?[ ._]*([pq]([ ._-]?(val(ue)?|adj(ust(ed)?)?))?|fdr)", re.IGNORECASE)


def read_gene_scores(path: Path, *, keep_ids: bool = False) -> tuple[dict[str, float], list[str]]:
    """Scores of 0 or more by gene, and the import summary. A gene listed twice takes its larger score."""
    file = InputFile(path)
    is_json = b"{" in file.start[:8]
    cells, notes = (_json_cells(path), []) if is_json else _table_cells(file)
    scored = _scores(path, cells, None if is_json else file.head.separator)
    symbol_of, id_notes = current_symbols((gene for gene, _ in scored), keep_ids=keep_ids)
    heat = dict.fromkeys(sorted(symbol_of.values()), 0.0)
    for gene, score in scored:
        heat[symbol_of[gene]] = max(heat[symbol_of[gene]], score)
    if not any(heat.values()):
        raise InputError(f"{path.name} has no score above 0, so no heat. Give the genes of interest some.")
    counts = {
        "Left out rows without a gene or a score": len(cells) - len(scored),
        "Repeats of a gene, which takes its largest score": len(scored) - len(heat),
    }
    return heat, [*notes, *id_notes, *(f"{what}: {count:,}." for what, count in counts.items() if count)]


def _scores(path: Path, cells: list[tuple[str, str]], separator: str | None) -> list[tuple[str, float]]:
    mark, scored = decimal_mark([cell for _, cell in cells], separator), []
    for gene, cell in cells:
        score = to_number(cell, mark)
        if score is None:
            problem = "which is not a number. Correct it, or leave it empty"
        elif cell.lower().lstrip("+").startswith("inf"):
            problem = "which is infinite. Give it a large number instead"
        elif score < 0:
            problem = "but heat cannot be negative. Give absolute values, or 0 for genes that should be cold"
        else:
            scored += [(gene, score)] if gene and not math.isnan(score) else []
            continue
        raise InputError(f"{path.name} gives {some([gene])} the score {some([cell])}, {problem}.")
    return scored


def _json_cells(path: Path) -> list[tuple[str, str]]:
    try:
        content = json.loads(read_text(path, limit=_MAX_TEXT))
        return [(gene, str(score)) for gene, score in content.get("heat", content).items()]
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(
            f'{path.name} is not HotNet2\'s heat JSON ({error}). It should read {{"heat": {{"TP53": 1.5}}}}.'
        ) from error


def _table_cells(file: InputFile) -> tuple[list[tuple[str, str]], list[str]]:
    """Each row's gene and score, as text."""
    path = file.path
    rows = [row if len(row) > 1 else row[0].split() for row in file.rows(_MAX_TEXT)]
    start = next((number for number, row in enumerate(rows) if _is_data(row)), None)
    if start is None or max(map(len, rows)) > _MAX_COLUMNS:
        raise InputError(
            f"{path.name} is not a list of genes with scores. Give a gene and its score on each line."
        )
    columns = list(zip_longest(*(row for row in rows[start:] if not row[0].startswith("#")), fillvalue=""))
    header = rows[start - 1] if start else []
    # R leaves the column of row names without a heading.
    header = [""] * (len(rows[start]) - len(header)) + header + [""] * len(columns)
    gene, score = _choose_columns(path, columns, header)
    if _P_HEADING.fullmatch(header[score]):
        raise InputError(
            f'{path.name} has P values ("{header[score]}"), in which smaller is stronger. Heat is the other '
            'way round: give -log10(P) in a column called "heat".'
        )
    notes = [f"Scores from the column {some([header[score]])}."] if header[score] else []
    return list(zip(columns[gene], columns[score], strict=True)), notes


def _is_data(row: Row) -> bool:
    if row[0].startswith("#") or len(row) < 2:
        return False
    return any(map(is_number, row)) or (len(row) == 2 and bool(row[1]) and is_missing(row[1]))


def _choose_columns(path: Path, columns: list[tuple[str, ...]], header: Row) -> tuple[int, int]:
    """The genes' column, and the only other column of numbers or the one called heat or score."""
    filled = {c: [cell for cell in column[-500:] if not is_missing(cell)] for c, column in enumerate(columns)}
    used = [c for c, column in enumerate(columns) if 50 * sum(map(bool, column)) > len(column)]
    numeric = [c for c in used if 2 * sum(map(is_number, filled[c])) >= len(filled[c])]
    named = [c for c in used if _GENE_HEADING.match(header[c])]
    text = [c for c in used if c not in numeric]
    gene = ([c for c in named if c in text] or named or text or used)[0]
    options = [c for c in numeric if c != gene and c not in named]
    options = [c for c in options if c > gene] or options
    for heading in _HEAT_HEADINGS:
        options = [c for c in options if heading.search(header[c])] or options
    if len(options) != 1:
        found = some([header[c] or unnamed_column(c) for c in options])
        cause = f"several columns of numbers ({found})" if options else "no column of numbers"
        raise InputError(f'{path.name} has {cause}. Give two columns, or call the one to use "heat".')
    return gene, options[0]
