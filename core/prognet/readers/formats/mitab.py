"""PSI-MITAB, in which IntAct and other databases give their interactions."""

import re
from functools import cache

from prognet.readers.input_file import Format, InputFile
from prognet.readers.networks import GENETIC, HUMAN, INCOMPLETE, MAX_DATABASE, HumanPairs
from prognet.readers.rows import Row
from prognet.readers.tables import GenePairs
from prognet_resources.data import symbols_by_id

_TAXON = re.compile(r"taxid:(-?\d+)")
_MITAB_ID = re.compile(r"(uniprotkb|entrez ?gene/locuslink):([A-Z\d]+)(?:-[\w]+)?(?=$|[|(])")
_MITAB_NAME = re.compile(r':"?([^|:"(]+)"?\(gene name\)')
_MITAB_COLUMNS, _MITAB_METHOD, _MITAB_TAXA, _MITAB_TYPE, _MITAB_NEGATIVE = 15, 6, (9, 10), 11, 35
# The PSI-MI terms for a genetic interaction and for the method that finds one, by number and by name.
_MITAB_GENETIC = re.compile(
    r"MI:0(208|254|79[4-9])|\bgenetic|synthetic|suppress|rescue|phenotypic|dosage|epista", re.IGNORECASE
)


def _is_interaction(row: Row) -> bool:
    return len(row) >= _MITAB_COLUMNS and any(row[column].startswith("taxid:") for column in _MITAB_TAXA)


def _read(file: InputFile) -> GenePairs:
    pairs = HumanPairs(notes=["PSI-MITAB interactions."])
    gene_of = cache(lambda *cells: _mitab_gene(*cells, keep_ids=file.keep_ids))
    is_genetic = cache(_MITAB_GENETIC.search)
    for row in file.rows(MAX_DATABASE):
        if not _is_interaction(row):
            if ":" in row[0]:
                pairs.dropped[INCOMPLETE] += 1
            continue
        found = [match[1] if (match := _TAXON.match(row[column])) else "" for column in _MITAB_TAXA]
        if found != [HUMAN, HUMAN]:
            pairs.drop_other_species(set(found) - {""})
        elif is_genetic(row[_MITAB_TYPE] if row[_MITAB_TYPE].strip("-") else row[_MITAB_METHOD]):
            pairs.dropped[GENETIC] += 1
        elif len(row) > _MITAB_NEGATIVE and row[_MITAB_NEGATIVE].lower() == "true":
            pairs.dropped["reports that two proteins do not interact"] += 1
        elif all(genes := (gene_of(*row[0:6:2]), gene_of(*row[1:6:2]))):
            pairs.ends += genes
        else:
            pairs.dropped["rows with a partner that is not a gene's product"] += 1
    return pairs.unless_empty(file.path)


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


FORMAT = Format(
    "PSI-MITAB network",
    recognises=lambda file: any(map(_is_interaction, file.head.rows[:100])),
    edges=_read,
    role="network",
    names="mitab",
)
