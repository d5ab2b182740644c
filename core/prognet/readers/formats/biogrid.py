"""BioGRID's tab2 and tab3 files, of which the physical interactions are taken."""

from collections import Counter

from prognet.errors import InputError
from prognet.readers.gene_pairs import GenePairs
from prognet.readers.input_file import Format, InputFile
from prognet.readers.interaction_databases import (
    GENETIC,
    HUMAN,
    INCOMPLETE,
    MAX_DATABASE,
    OTHER_SPECIES,
    unless_empty,
)
from prognet.readers.rows import Row
from prognet_resources.data import symbols_by_id


def _header(file: InputFile) -> Row:
    wide = (row for row in file.head.rows[:100] if len(row) > 6)
    return next((row for row in wide if "official symbol interactor a" in map(str.lower, row)), [])


def _read(file: InputFile) -> GenePairs:
    path, header = file.path, _header(file)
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
    symbols = {} if file.keep_ids else symbols_by_id("entrez")
    for row in file.rows(MAX_DATABASE):
        if len(row) <= width:
            pairs.dropped[INCOMPLETE] += 1
        elif row != header:
            a, b, entrez_a, entrez_b, taxon_a, taxon_b, kind = (row[column] for column in columns)
            if not taxon_a == taxon_b == HUMAN:
                taxa.update({taxon_a, taxon_b} - {HUMAN})
                pairs.dropped[OTHER_SPECIES] += 1
            elif kind.lower() == "genetic":
                pairs.dropped[GENETIC] += 1
            else:
                pairs.ends += symbols.get(entrez_a, a), symbols.get(entrez_b, b)
    return unless_empty(path, pairs, taxa)


FORMAT = Format(
    "BioGRID network",
    recognises=lambda file: bool(_header(file)),
    edges=_read,
    role="network",
    names=r"\.tab3\b",
)
