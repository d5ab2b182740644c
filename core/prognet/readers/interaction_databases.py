"""The download formats of STRING, BioGRID and the PSI-MITAB databases, cut to pairs of human genes."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.gene_pairs import GenePairs
from prognet.readers.tables import Row, all_rows, read_head
from prognet_resources.data import symbols_by_id

HUMAN = "9606"
STRING_CUT = 700  # STRING's own "high confidence"

_SPECIES = {"10090": "mouse", "10116": "rat", "4932": "yeast", "559292": "yeast", "7227": "fruit fly"}
_STRING_ID = re.compile(r"\d+\.[A-Za-z][\w.-]{3,}")
_TAXON = re.compile(r"taxid:(-?\d+)")
_MITAB_ID = re.compile(r"(uniprotkb|entrez ?gene/locuslink):([A-Z\d]+)(?:-[\w]+)?(?=$|[|(])")
_MITAB_NAME = re.compile(r':"?([^|:"(]+)"?\(gene name\)')
_MITAB_COLUMNS, _MITAB_METHOD, _MITAB_TAXA, _MITAB_TYPE, _MITAB_NEGATIVE = 15, 6, (9, 10), 11, 35
# The PSI-MI terms for a genetic interaction and for the method that finds one, by number and by name.
_MITAB_GENETIC = re.compile(
    r"MI:0(208|254|79[4-9])|\bgenetic|synthetic|suppress|rescue|phenotypic|dosage|epista", re.IGNORECASE
)
_GENETIC = "genetic interactions"
_OTHER_SPECIES = "rows that are not between two human genes"
_INCOMPLETE = "incomplete rows"


def is_string_links(row: Row) -> bool:
    return len(row) >= 2 and all(map(_STRING_ID.fullmatch, row[:2]))


def is_string_proteins(row: Row) -> bool:
    return len(row) >= 2 and row[1].lower() == "preferred_name"


def is_biogrid_header(row: Row) -> bool:
    return "official symbol interactor a" in map(str.lower, row)


def is_mitab(row: Row) -> bool:
    return len(row) >= _MITAB_COLUMNS and any(row[column].startswith("taxid:") for column in _MITAB_TAXA)


def read_string_links(path: Path, rows: Iterable[Row]) -> GenePairs:
    """Links of high confidence, named through the protein table that lies beside the file."""
    pairs, column = GenePairs(), -1
    weak = f"links with a combined score below {STRING_CUT}"
    for row in rows:
        if not row[0].startswith(f"{HUMAN}."):
            if is_string_links(row):
                raise _no_human_pair(path, Counter([row[0].partition(".")[0]]))
            column = next((i for i, name in enumerate(row) if name.lower() == "combined_score"), column)
        elif len(row) < max(2, column + 1):
            pairs.dropped[_INCOMPLETE] += 1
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
        rows = all_rows(read_head(table))
        if symbols := {row[0]: row[1] for row in rows if len(row) > 1 and row[0].startswith(f"{HUMAN}.")}:
            return table, symbols
    raise InputError(
        f"{links.name} names proteins by STRING's ids. Download the protein table of the same version, "
        f"such as {HUMAN}.protein.info.v12.0.txt.gz, from STRING and put it in the same folder."
    )


def read_biogrid(path: Path, rows: Iterable[Row], header: Row, *, keep_ids: bool) -> GenePairs:
    """The physical interactions of a tab2 or tab3 file."""
    names = [name.lower().replace("organism id", "organism") for name in header]
    wanted = [
        f"{what} interactor {side}"
        for what in ("official symbol", "entrez gene", "organism")
        for side in "ab"
    ]
    try:
        columns = [names.index(name) for name in (*wanted, "experimental system type")]
    except ValueError:
        raise InputError(
            f"{path.name} lacks some of BioGRID's columns. Give the tab3 file as it was downloaded, "
            "or keep only the two columns of symbols."
        ) from None
    pairs, taxa, width = GenePairs(notes=["BioGRID's physical interactions."]), Counter[str](), max(columns)
    symbols = {} if keep_ids else symbols_by_id("entrez")
    for row in rows:
        if len(row) <= width:
            pairs.dropped[_INCOMPLETE] += 1
        elif row != header:
            a, b, entrez_a, entrez_b, taxon_a, taxon_b, kind = (row[column] for column in columns)
            if not taxon_a == taxon_b == HUMAN:
                taxa.update({taxon_a, taxon_b} - {HUMAN})
                pairs.dropped[_OTHER_SPECIES] += 1
            elif kind.lower() == "genetic":
                pairs.dropped[_GENETIC] += 1
            else:
                pairs.ends += symbols.get(entrez_a, a), symbols.get(entrez_b, b)
    return _unless_empty(path, pairs, taxa)


def read_mitab(path: Path, rows: Iterable[Row], *, keep_ids: bool) -> GenePairs:
    pairs, taxa = GenePairs(notes=["PSI-MITAB interactions."]), Counter[str]()
    gene_of = cache(lambda *cells: _mitab_gene(*cells, keep_ids=keep_ids))
    is_genetic = cache(_MITAB_GENETIC.search)
    for row in rows:
        if not is_mitab(row):
            if ":" in row[0]:
                pairs.dropped[_INCOMPLETE] += 1
            continue
        found = [match[1] if (match := _TAXON.match(row[column])) else "" for column in _MITAB_TAXA]
        if found != [HUMAN, HUMAN]:
            taxa.update(set(found) - {HUMAN, ""})
            pairs.dropped[_OTHER_SPECIES] += 1
        elif is_genetic(row[_MITAB_TYPE] if row[_MITAB_TYPE].strip("-") else row[_MITAB_METHOD]):
            pairs.dropped[_GENETIC] += 1
        elif len(row) > _MITAB_NEGATIVE and row[_MITAB_NEGATIVE].lower() == "true":
            pairs.dropped["reports that two proteins do not interact"] += 1
        elif all(genes := (gene_of(*row[0:6:2]), gene_of(*row[1:6:2]))):
            pairs.ends += genes
        else:
            pairs.dropped["rows with a partner that is not a gene's product"] += 1
    return _unless_empty(path, pairs, taxa)


def _mitab_gene(ids: str, alternatives: str, aliases: str, *, keep_ids: bool) -> str:
    """The gene behind an accession, else the file's own name for it, else the accession, else ""."""
    accessions = _MITAB_ID.findall(f"{ids}|{alternatives}")
    for database, accession in [] if keep_ids else accessions:
        genes = symbols_by_id("uniprot" if database == "uniprotkb" else "entrez").get(accession, "").split()
        if len(genes) == 1:
            return genes[0]
    if name := _MITAB_NAME.search(f"{aliases}|{alternatives}"):
        return name[1]
    return accessions[0][1] if accessions else ""


def _unless_empty(path: Path, pairs: GenePairs, taxa: Counter[str]) -> GenePairs:
    if pairs.ends:
        return pairs
    if _GENETIC in pairs.dropped:
        raise InputError(
            f"{path.name} has only genetic interactions between human genes, and those are no edges. "
            "Download a file of physical interactions."
        )
    raise _no_human_pair(path, taxa)


def _no_human_pair(path: Path, taxa: Counter[str]) -> InputError:
    found = [
        f"{_SPECIES.get(taxon, 'the species')} with taxon id {taxon}" for taxon, _ in taxa.most_common(1)
    ]
    cause = f"is a network of {found[0]}, with" if found else "has"
    return InputError(
        f"{path.name} {cause} no physical interaction between two human genes. "
        f"Download the file for Homo sapiens (taxon id {HUMAN})."
    )
