"""From the gene ids that users have to current HGNC symbols."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray
from prognet.readers.cells import MISSING, is_missing
from prognet.readers.gene_dates import symbols_behind_date
from prognet_resources.data import IdKind, gene_table, symbols_by_id

# "7157", "7157.0", Brainarray's "7157_at", and R's "X7157".
_NUMBER = re.compile(r"X?(\d{1,10})(?:\.0|_AT)?", re.ASCII)
_AFFYMETRIX_ONLY = re.compile(r"X?\d+_[A-Z]_AT")
_ACCESSION = re.compile(
    r"(?P<ensembl>ENSG\d{11})(?:\.\d+(?:_\d+)?|_AT)?"
    r"|(?:UNIPROT(?:KB)?:)?(?P<uniprot>[A-Z]\d[A-Z\d]{3}\d(?:[A-Z][A-Z\d]{2}\d)?)(?:-\d+)?"
    r"|HGNC:(?P<hgnc>\d+)"
    r"|(?:LOC|ENTREZ:|NCBIGENE:)(?P<entrez>\d+)"
)
_SYMBOL_KINDS: tuple[IdKind, ...] = ("current", "previous", "alias")
_ACCESSION_KINDS: tuple[IdKind, ...] = ("ensembl", "uniprot", "hgnc", "entrez")
# Two ids of one gene: "TP53|7157", "TP53 (7157)" and R's "TP53.7157"; or "ENSG00000141510_TP53".
_NAME_AND_NUMBER = re.compile(r"([^|(]+?)(\|| ?\(|\.)(\d+)\)?")
_BETWEEN_IDS = re.compile(r"\s*\|\s*|_(?=ENSG\d)|(?<=\d{11})_(?!PAR_Y)")
_BETWEEN_GENES = re.compile(r"\s*(?:///|;|,)\s*")
_LONGEST_ID = 200


@dataclass(frozen=True, eq=False)
class GeneMatch:
    """`symbols` has one entry per id: its current symbol or, where not `matched`, the id as typed.

    `renamed` maps each matched id that was not yet its symbol. An id that is not matched is listed once:
    in `ambiguous` if it fits several genes, and in `unmatched` if it fits none.
    """

    symbols: tuple[str, ...]
    matched: BoolArray
    renamed: dict[str, str]
    ambiguous: tuple[str, ...]
    unmatched: tuple[str, ...]


def names_no_gene(cell: str) -> bool:
    """Whether the cell is a gap. `UNK` is a gene; `NaN` is a gap, though it is an alias too."""
    return is_missing(cell) and cell not in symbols_by_id("current")


def resolve_genes(ids: Sequence[str]) -> GeneMatch:
    """Match symbols, Entrez, Ensembl, UniProt and HGNC ids, in any letter case. Nothing ambiguous is guessed.

    Current symbols win over previous ones, which win over aliases. Pass a file's ids all together:
    only the whole list tells Entrez ids from row numbers and probes, and aliases from coincidences.
    """
    typed = [name.strip() for name in ids]
    keys = {name: name.upper() for name in typed}
    gaps = set(filter(names_no_gene, map(str.upper, MISSING)))
    fits = _fitting_genes(set(keys.values()) - gaps)
    found = {name: fits.get(key, "") for name, key in keys.items()}
    certain = {name: genes for name, genes in found.items() if genes and " " not in genes}
    return GeneMatch(
        symbols=tuple(certain.get(name, name) for name in typed),
        matched=np.array([name in certain for name in typed], dtype=np.bool_),
        renamed={name: symbol for name, symbol in certain.items() if name != symbol},
        ambiguous=tuple(name for name, genes in found.items() if " " in genes),
        unmatched=tuple(name for name, genes in found.items() if not genes),
    )


def chromosome_bands(symbols: Iterable[str]) -> tuple[str, ...]:
    """The band of each current symbol, such as "17p13.1"; "" if unknown."""
    return _describe(symbols, "band")


def gene_names(symbols: Iterable[str]) -> tuple[str, ...]:
    """The approved name of each current symbol, such as "tumor protein p53"; "" if unknown."""
    return _describe(symbols, "name")


def _describe(symbols: Iterable[str], column: str) -> tuple[str, ...]:
    return tuple(gene_table()[column].reindex(list(symbols), fill_value=""))


def _fitting_genes(keys: set[str]) -> dict[str, str]:
    """The genes that each upper-case id may stand for, with spaces between."""
    current = symbols_by_id("current")
    fits = {key: current[key] for key in keys if key in current}
    rest = keys - fits.keys()
    numbers = {key: match[1] for key in rest if (match := _NUMBER.fullmatch(key))}
    if numbers and _are_entrez_ids(set(numbers.values()), rest):
        entrez = symbols_by_id("entrez")
        fits |= {key: entrez[number] for key, number in numbers.items() if number in entrez}
    names = rest - numbers.keys()
    fits |= {key: genes for key in names if (genes := _genes_named(key))}
    if len(fits) > len(numbers):
        # Among genes, a stray number may be a date that has lost its format.
        fits |= {key: genes for key in numbers if key not in fits and (genes := _genes_dated(key))}
    if len(keys) - len(fits) > max(10, 3 * len(fits)):
        # Labels such as "G1" or "P53" in a list that is not of genes are old names only by chance.
        fits = {key: genes for key, genes in fits.items() if key in current or not _by_symbol([key])}
    return fits


def _are_entrez_ids(numbers: set[str], keys: set[str]) -> bool:
    """Whether a list's numbers are Entrez ids, rather than row numbers or probe ids.

    A quarter or more of small numbers are no human gene's id, so row numbers miss often where real ids
    hardly ever do. Large ids are judged more leniently: many belong to loci that HGNC has not named.
    """
    values = {int(number) for number in numbers}
    counts_rows = len(values) >= 3 and min(values) <= 2 and max(values) - min(values) < len(values)
    if counts_rows or any(map(_AFFYMETRIX_ONLY.fullmatch, keys)):
        return False
    entrez = symbols_by_id("entrez")
    small = [number for number in numbers if len(number) <= 5 and not _genes_dated(number)]
    small_misses = sum(number not in entrez for number in small)
    hits = sum(number in entrez for number in numbers)
    return small_misses <= 1 + 0.12 * len(small) and 3 * hits >= len(numbers)


def _genes_named(key: str) -> str:
    if len(key) > _LONGEST_ID:
        return ""
    if key.isalnum():
        return _by_accession(key) or _by_symbol([key])
    # R turns a hyphen into a dot, and other programs turn it into an underscore.
    spellings = [key, key.replace(".", "-").replace("_", "-")]
    return (
        _by_name_and_number(key)
        or _by_accession(key)
        or _genes_dated(key)
        or _by_symbol(spellings)
        or _by_parts(key)
    )


def _by_name_and_number(key: str) -> str:
    """The Entrez id decides, as symbols have moved between genes. A single digit only numbers a repeat."""
    match = _NAME_AND_NUMBER.fullmatch(key)
    if not match:
        return ""
    name, separator, number = match.groups()
    gene = symbols_by_id("entrez").get(number, "")
    if separator == ".":  # which separates too much else to be trusted unless the halves agree
        return gene if gene in _genes_named(name).split() else ""
    return gene if gene and len(number) > 1 else _genes_named(name)


def _by_symbol(spellings: Sequence[str], *, every_spelling: bool = False) -> str:
    """The genes of the best kind of symbol that fits, by the first spelling that fits or by all."""
    for kind in _SYMBOL_KINDS:
        known = symbols_by_id(kind)
        if found := [known[spelling] for spelling in spellings if spelling in known]:
            return _union(found) if every_spelling else found[0]
    return ""


def _by_accession(key: str) -> str:
    if match := _ACCESSION.fullmatch(key):
        for kind in _ACCESSION_KINDS:
            if match[kind]:
                return symbols_by_id(kind).get(match[kind], "")
    return ""


def _genes_dated(key: str) -> str:
    spellings = symbols_behind_date(key)
    return _by_symbol(spellings, every_spelling=True) if spellings else ""


def _by_parts(key: str) -> str:
    """A list of genes, as in "A /// B", fits them all. Of several ids for one gene, the surest decides."""
    if len(listed := _BETWEEN_GENES.split(key)) > 1:
        return _union(_genes_named(name) for name in listed if name)
    parts = _BETWEEN_IDS.split(key)
    return _union(map(_by_accession, parts)) or _by_symbol(parts, every_spelling=True)


def _union(fits: Iterable[str]) -> str:
    return " ".join(sorted({gene for genes in fits for gene in genes.split()}))
