"""From the gene ids that users have to current HGNC symbols."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import repeat
from typing import cast

import numpy as np

from prognet.arrays import BoolArray
from prognet.readers.cells import MISSING, is_missing, some
from prognet_resources.data import IdKind, gene_facts, symbols_by_id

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
# Two ids of one gene: "TP53|7157", "TP53 (7157)" and R's "TP53.7157"; or "ENSG00000141510_TP53".
_NAME_AND_NUMBER = re.compile(r"([^|(]+?)(\|| ?\(|\.)(\d+)\)?")
_BETWEEN_IDS = re.compile(r"\s*\|\s*|_(?=ENSG\d)|(?<=\d{11})_(?!PAR_Y)")
_BETWEEN_GENES = re.compile(r"\s*(?:///|;|,)\s*")
_LONGEST_ID = 200

# A spreadsheet turns SEPT2 into 2-Sep. These are the stems of the symbols that read as each month.
_STEMS = {2: "FEB", 3: "MARCH MARC", 4: "APR APR-", 9: "SEPT SEP", 10: "OCT", 11: "NOV", 12: "DEC"}
_GERMAN_MONTHS = {"MRZ": 3, "OKT": 10, "DEZ": 12}
_MONTHS = {"FEB": 2, "MAR": 3, "APR": 4, "SEP": 9, "OCT": 10, "NOV": 11, "DEC": 12} | _GERMAN_MONTHS
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:T|CH)?"
_TIME = r"(?:[ T]0?0:00(?::00)?)?"
_DAY_FIRST = re.compile(rf"X?(?P<number>\d\d?)[-./ ]+{_MONTH}\.?(?:[-./ ](?:\d\d)?\d\d)?")
_MONTH_FIRST = re.compile(rf"{_MONTH}[-./ ](?P<number>\d\d?)")
_YEAR_FIRST = re.compile(rf"X?(\d{{4}})[-./](\d\d?)[-./](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"X?(\d\d?)[-./](\d\d?)[-./]((?:\d\d)?\d\d){_TIME}")
_SERIAL = re.compile(r"(3[6-9]\d{3}|4\d{4})(?:\.0)?")  # the years 1998 to 2036
_SERIAL_ZERO = date(1899, 12, 30)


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


def is_current_symbol(name: str) -> bool:
    return symbols_by_id("current").get(name) == name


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
    return tuple(map(gene_facts(column).get, symbols, repeat("")))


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
        kind = cast(IdKind, match.lastgroup)
        return symbols_by_id(kind).get(match[kind], "")
    return ""


def _genes_dated(key: str) -> str:
    """The genes of every spelling that could have become this date; none if it is not one."""
    readings = _date_readings(key)
    spellings = [f"{stem}{number}" for month, number in readings for stem in _STEMS.get(month, "").split()]
    return _by_symbol(spellings, every_spelling=True) if spellings else ""


def _by_parts(key: str) -> str:
    """A list of genes, as in "A /// B", fits them all. Of several ids for one gene, the surest decides."""
    if len(listed := _BETWEEN_GENES.split(key)) > 1:
        return _union(_genes_named(name) for name in listed if name)
    parts = _BETWEEN_IDS.split(key)
    return _union(map(_by_accession, parts)) or _by_symbol(parts, every_spelling=True)


def _union(fits: Iterable[str]) -> str:
    return " ".join(sorted({gene for genes in fits for gene in genes.split()}))


def _date_readings(text: str) -> list[tuple[int, int]]:
    """The months and numbers that may have been typed."""
    if match := _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        return [(_MONTHS[match["month"]], int(match["number"]))]
    if match := _YEAR_FIRST.fullmatch(text):
        return _full_date(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        return _full_date(year, first, second) + _full_date(year, second, first)
    if match := _SERIAL.fullmatch(text):
        day = _SERIAL_ZERO + timedelta(int(match[1]))
        return _full_date(day.year, day.month, day.day)
    return []


def _full_date(year: int, month: int, day: int) -> list[tuple[int, int]]:
    # Some locales take the number for a year: SEPT2 becomes the first of September 2002.
    return [(month, day), (month, year % 100)] if day == 1 else [(month, day)]


def current_symbols(ids: Iterable[str], *, keep_ids: bool) -> tuple[dict[str, str], list[str]]:
    """The symbol of each id, in the order of first use, and lines for the import summary."""
    as_typed = {name: name for name in ids}
    if keep_ids:
        return as_typed, []
    match = resolve_genes(list(as_typed))
    lists = {
        "Ids changed to the current symbol": [f"{old} → {new}" for old, new in match.renamed.items()],
        "Ids that fit several genes, kept as typed": match.ambiguous,
        "Ids that fit no human gene, kept as typed": match.unmatched,
    }
    notes = [f"{what}: {some(names)}." for what, names in lists.items() if names]
    return dict(zip(as_typed, match.symbols, strict=True)), notes
