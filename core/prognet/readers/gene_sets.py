"""Files of gene sets: GMT, and SIMMS' modules, which also have edges."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.gene_pairs import current_symbols
from prognet.readers.tables import Row, all_rows, read_head

_MAX_TEXT = 200_000_000
_MEASUREMENT = re.compile(r"-?\d*[.,]\d+|-\d+|0")


@dataclass(frozen=True)
class GeneSet:
    """`edges` is None where the file gives only members."""

    title: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] | None = None


def read_gene_sets(path: Path, *, keep_ids: bool = False) -> tuple[list[GeneSet], list[str]]:
    """The sets in the file's order, with distinct titles and sorted genes, and the import summary."""
    head = read_head(path)
    if head.separator and any("\t" in cell for row in head.rows for cell in row):
        head = replace(head, separator="\t")  # Both formats are tabbed, whatever their titles hold.
    rows = list(filter(any, all_rows(head, limit=_MAX_TEXT)))
    is_simms = any(row[0].upper().startswith("#ID=") for row in rows[:20])
    sets = _simms_modules(path, rows) if is_simms else _gmt_sets(path, rows)
    ids = list(dict.fromkeys(gene for one in sets for gene in one.genes))
    symbols, notes = current_symbols(ids, keep_ids=keep_ids)
    symbol_of = dict(zip(ids, symbols, strict=True))
    titles = distinct_titles([one.title for one in sets])
    return [_renamed(one, title, symbol_of) for one, title in zip(sets, titles, strict=True)], notes


def distinct_titles(titles: Sequence[str]) -> list[str]:
    """Repeats become "title (2)", "title (3)" and so on."""
    taken, uses, distinct = set(titles), Counter[str](), []
    for title in titles:
        uses[title] += 1
        name = title
        while uses[title] > 1 and (name := f"{title} ({uses[title]})") in taken:
            uses[title] += 1
        taken.add(name)
        distinct.append(name)
    return distinct


def _renamed(one: GeneSet, title: str, symbol_of: dict[str, str]) -> GeneSet:
    genes = tuple(sorted({symbol_of[gene] for gene in one.genes}))
    if one.edges is None:
        return GeneSet(title, genes)
    pairs = (sorted((symbol_of[a], symbol_of[b])) for a, b in one.edges)
    return GeneSet(title, genes, tuple(sorted({(a, b) for a, b in pairs if a != b})))


def _simms_modules(path: Path, rows: list[Row]) -> list[GeneSet]:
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
    return [
        GeneSet(title, tuple(gene for edge in edges for gene in edge), tuple(edges))
        for title, edges in modules
    ]


def _gmt_sets(path: Path, rows: list[Row]) -> list[GeneSet]:
    rows = [row for row in rows if any(row[2:]) and not row[0].startswith("#")]
    members = {gene for row in rows for gene in row[2:] if gene}
    if not rows or 2 * sum(bool(_MEASUREMENT.fullmatch(row[2])) for row in rows) > len(rows):
        raise InputError(
            f"{path.name} does not hold gene sets. Give a GMT file, with a name, a description and then "
            "the genes on each line, or a SIMMS module file."
        )
    # Sets typed by hand often go without the description.
    descriptions = {row[1] for row in rows}
    undescribed = 2 * len(descriptions & members) > len(descriptions)
    return [
        GeneSet(row[0].partition("%WikiPathways")[0], tuple(filter(None, row[1 if undescribed else 2 :])))
        for row in rows
    ]
