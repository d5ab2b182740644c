"""A file of gene sets, in any known format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from prognet.readers.formats.gmt import read_gmt
from prognet.readers.gene_ids import current_symbols
from prognet.readers.input_file import InputFile
from prognet.readers.rows import all_rows
from prognet.readers.tables import GeneSet, numbered

_MAX_TEXT = 200_000_000


def read_gene_sets(path: Path, *, keep_ids: bool = False) -> tuple[list[GeneSet], list[str]]:
    """The sets in the file's order, with distinct titles and sorted genes, and the import summary."""
    file = InputFile(path)
    head = file.head
    if head.separator and any("\t" in cell for row in head.rows for cell in row):
        head = replace(head, separator="\t")  # These formats are tabbed, whatever their titles hold.
    rows = list(filter(any, all_rows(head, limit=_MAX_TEXT)))
    sets = (file.reader(lambda each: each.gene_sets) or read_gmt)(path, rows)
    symbol_of, notes = current_symbols((gene for one in sets for gene in one.genes), keep_ids=keep_ids)
    titles = distinct_titles([one.title for one in sets])
    return [_renamed(one, title, symbol_of) for one, title in zip(sets, titles, strict=True)], notes


def distinct_titles(titles: Sequence[str]) -> list[str]:
    """Repeats become "title (2)", "title (3)" and so on."""
    taken, uses, distinct = set(titles), Counter[str](), []
    for title in titles:
        uses[title] += 1
        name = title
        while uses[title] > 1 and (name := numbered(title, uses[title])) in taken:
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
