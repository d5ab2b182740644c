"""A network file of any known form, as edges between genes.

One in no named format has an edge on each row: a plain list, or HotNet2's numbered edges with their index.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.readers.cells import MISSING, is_number, some
from prognet.readers.gene_ids import current_symbols
from prognet.readers.input_file import InputFile
from prognet.readers.rows import Row
from prognet.readers.tables import GenePairs
from prognet.runtime.progress import Progress

_RELATION = re.compile(r"p[pdr]|[a-z]+([-_ ][a-z]+)+|[A-Z]+(_[A-Z]+)+|[a-z]+s")
# A header names the two ends alike but for such a word: "gene_a" and "gene_b", "from" and "to".
_ENDS = (("a", "b"), ("1", "2"), ("source", "target"), ("from", "to"), ("bait", "prey"))
_NO_GENE = (MISSING | {"-", "none"}) - {"unk"}  # UNK is a gene.
_HEADING = re.compile(r"gene|prot|node|symbol|name|interactor|participant|entrez|source|from|bait|\bid|^v1$")
_SAMPLE = 2000
_MAX_TEXT = 200_000_000

# For the formats of interaction databases.
HUMAN = "9606"
# A file of all species, or of detailed human links, is over a gigabyte of text.
MAX_DATABASE = 3_000_000_000
_SPECIES = {"10090": "mouse", "10116": "rat", "4932": "yeast", "559292": "yeast", "7227": "fruit fly"}
GENETIC = "genetic interactions"
INCOMPLETE = "incomplete rows"


@dataclass(frozen=True, eq=False)
class EdgeList:
    """`edges` are pairs of places in `genes`, (m, 2). Names and edges may repeat."""

    genes: tuple[str, ...]
    edges: IntArray
    notes: tuple[str, ...]


def read_network(path: Path, *, keep_ids: bool = False, progress: Progress | None = None) -> EdgeList:
    file = InputFile(path, progress or Progress(), keep_ids=keep_ids)
    pairs = (file.reader(lambda each: each.edges) or read_edge_list)(file)
    if not pairs.ends:
        raise InputError(
            f"{path.name} has no interaction between two genes. Check that it is the right file."
        )
    places, ids = pd.factorize(np.array(pairs.ends, dtype=object))
    symbol_of, notes = current_symbols(ids, keep_ids=keep_ids)
    genes = tuple(symbol_of.values())
    if not keep_ids and 2 * sum(map(str.isdecimal, genes)) > len(genes):
        raise InputError(
            f"{path.name} joins numbers that are not Entrez ids of human genes ({some(list(ids))}). If they "
            "are HotNet2's, put its index (NAME_index_gene for NAME_edge_list) in the same folder. "
            "To use the numbers as they are, choose keep_ids."
        )
    dropped = [f"Left out {reason}: {count:,}." for reason, count in pairs.dropped.items()]
    return EdgeList(genes, places.reshape(-1, 2), (*pairs.notes, *dropped, *notes))


def read_edge_list(file: InputFile, *, sif: bool = False) -> GenePairs:
    """Placeholders such as NA would join unrelated genes, so they are names only with `keep_ids`."""
    path, pairs, absent = file.path, GenePairs(), {""} if file.keep_ids else _NO_GENE
    rows = [_split_on_spaces(row) for row in file.rows(_MAX_TEXT)]
    header, columns = _header(rows)
    body = [row for row in rows[header + 1 :] if not row[0].startswith("#")]
    sample = [row for row in body[:: 1 + len(body) // _SAMPLE] if sum(map(bool, row)) > 1]
    if not sample:
        raise InputError(f"{path.name} has no line with two genes. Give one interaction on each line.")
    if header >= 0:
        pairs.notes.append(f"Edges from the columns {' and '.join(rows[header][c] for c in columns)}.")
        # R leaves the column of row names without a heading.
        shift = all(len(row) == len(rows[header]) + 1 and row[0].isdecimal() and row[-1] for row in sample)
        first, second = (column + shift for column in columns)
    else:
        first, second = _gene_columns(sample, sif=sif, numbered=_counts_rows(body))
    _refuse_other_tables(path, sample, first, second)
    several = header < 0 and (first, second) == (0, 2)
    for row in body:
        partners = row[second : second + 1]
        if several:
            partners += [cell for cell in row[3:] if cell and (sif or not is_number(cell))]
        if len(row) <= max(first, second) or row[first].lower() in absent or row[second].lower() in absent:
            pairs.dropped["rows without two genes"] += 1
            continue
        for partner in partners:
            pairs.ends += row[first], partner
    if all(end.isdecimal() for end in pairs.ends[2:]):
        _name_from_index(path, pairs)
    return pairs


def _split_on_spaces(row: Row) -> Row:
    """HotNet2's files may mix spaces with tabs, from line to line or within one."""
    words = row[0].split()
    return [*words, *row[1:]] if len(row) == 1 or (len(words) == 2 and words[0].isdecimal()) else row


def _header(rows: list[Row]) -> tuple[int, tuple[int, int]]:
    """The row that names the two ends, or -1, and their columns. Symbols are preferred to other ids."""
    for number, row in enumerate(rows[:30]):
        headings = [re.sub(r"(?<=[a-z])(?=[AB]$)", " ", cell).lower() for cell in row[:60]]
        words = [re.findall(r"[a-z]+|\d+", heading) for heading in headings]
        found = [
            (i, j)
            for i, j in permutations(range(len(words)), 2)
            for one, other in _ENDS
            if one in words[i]
            and [other if word == one else word for word in words[i]] == words[j]
            and _HEADING.search(headings[i])
        ]
        if found:
            i, j = min(found, key=lambda pair: not {"symbol", "name"} & set(words[pair[0]]))
            # Genes may be called "gene1" and "gene2", but then they have other edges too.
            if not any(other != row and (row[i] in other or row[j] in other) for other in rows):
                return number, (i, j)
    return -1, (0, 1)


def _counts_rows(body: list[Row]) -> bool:
    """Whether the first column only numbers the rows."""
    numbers = [int(row[0]) for row in body[:_SAMPLE] if row[0].isdecimal()]
    return len(numbers) > 1 and all(b - a == 1 for a, b in pairwise(numbers))


def _gene_columns(sample: list[Row], *, sif: bool, numbered: bool) -> tuple[int, int]:
    """Without a header: the first two columns in use, unless the second holds SIF's kinds of relation."""
    start = min(next(i for i, cell in enumerate(row) if cell) for row in sample)
    if numbered and all(len(row) > 2 and not any(map(is_number, row[1:3])) for row in sample):
        start = 1
    triples = [row[start : start + 3] for row in sample if len(row) > start + 2 and row[start + 2]]
    if 2 * len(triples) <= len(sample):
        return start, start + 1
    left, middle, right = (set(column) for column in zip(*triples, strict=True))
    like_relations = all(map(_RELATION.fullmatch, middle)) or len(left & right) > len(middle)
    return start, start + (2 if sif or (like_relations and not middle & left) else 1)


def _refuse_other_tables(path: Path, sample: list[Row], first: int, second: int) -> None:
    """Both ends are names, or both are whole numbers."""
    cells = [(row[first], row[second]) for row in sample if len(row) > max(first, second)]

    def mostly(test: Callable[[str], bool]) -> list[bool]:
        return [2 * sum(map(test, column)) > len(cells) for column in zip(*cells, strict=True)]

    numeric, whole = mostly(is_number), mostly(str.isdecimal)
    if whole == numeric == [True, False]:
        raise InputError(
            f"{path.name} numbers genes but does not join them (a row reads {some(cells[-1])}). If it is "
            "HotNet2's index, name the edge file instead, and keep this one in the same folder."
        )
    if any(numeric) and not all(whole):
        raise InputError(
            f"{path.name} has numbers where a gene should be (a row reads {some(cells[-1])}), like a table "
            "of scores or a matrix. Give a network with two genes on each line."
        )


def _name_from_index(path: Path, pairs: GenePairs) -> None:
    """Replace numbers by the names of HotNet2's index, where one lies beside the file."""
    index = _find_index(path)
    if index is None:
        return
    rows = (" ".join(row).split() for row in InputFile(index).rows(_MAX_TEXT))
    names = {row[0]: row[1] for row in rows if len(row) > 1}
    if missing := sorted({end for end in pairs.ends if end.isdecimal()} - names.keys(), key=int):
        raise InputError(
            f"{path.name} uses numbers that {index.name} does not list ({some(missing)}). Put its own "
            f"index beside it or, if the numbers are Entrez ids, move {index.name} to another folder."
        )
    pairs.ends = [names.get(end, end) for end in pairs.ends]
    pairs.notes.append(f"Gene names from {index.name}.")


def _find_index(edges: Path) -> Path | None:
    """A file called "index" whose name says nothing that the edge file's does not; the closest such name."""

    def words(path: Path) -> set[str]:
        stem = re.sub(r"(\.(txt|tsv|csv|xlsx?|gz))+$", "", path.name.lower())
        return set(re.findall(r"[a-z\d]+", stem)) - {"gene", "genes", "file", "to"}

    beside = [path for path in sorted(edges.parent.glob("*[Ii]ndex*")) if path.is_file() and path != edges]
    fitting = [path for path in beside if words(path) - words(edges) == {"index"}]
    return max(fitting, key=lambda path: len(words(path)), default=None)


@dataclass
class HumanPairs(GenePairs):
    """A database cut to its physical pairs of human genes. `taxa` counts the other species in it."""

    taxa: Counter[str] = field(default_factory=Counter)

    def drop_other_species(self, taxa: set[str]) -> None:
        self.taxa.update(taxa - {HUMAN})
        self.dropped["rows that are not between two human genes"] += 1

    def unless_empty(self, path: Path) -> GenePairs:
        if self.ends:
            return self
        if GENETIC in self.dropped:
            raise InputError(
                f"{path.name} has only genetic interactions between human genes, and those are no edges. "
                "Download a file of physical interactions."
            )
        raise no_human_pair(path, max(self.taxa, key=self.taxa.__getitem__, default=None))


def no_human_pair(path: Path, taxon: str | None) -> InputError:
    species = _SPECIES.get(taxon or "", "the species")
    cause = "has" if taxon is None else f"is a network of {species} with taxon id {taxon}, with"
    return InputError(
        f"{path.name} {cause} no physical interaction between two human genes. "
        f"Download the file for Homo sapiens (taxon id {HUMAN})."
    )
