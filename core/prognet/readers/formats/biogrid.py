"""BioGRID's tab2 and tab3 files, of which the physical interactions are taken."""

from prognet.errors import InputError
from prognet.readers.input_file import Format, InputFile
from prognet.readers.networks import GENETIC, HUMAN, INCOMPLETE, MAX_DATABASE, HumanPairs
from prognet.readers.rows import Row
from prognet.readers.tables import GenePairs
from prognet_resources.data import symbols_by_id

_PARTNER_COLUMNS = ("official symbol", "entrez gene", "organism")


def _header(file: InputFile) -> Row:
    wide = (row for row in file.head.rows[:100] if len(row) > 6)
    return next((row for row in wide if "official symbol interactor a" in map(str.lower, row)), [])


def _read(file: InputFile) -> GenePairs:
    path, header = file.path, _header(file)
    names = [name.lower().replace("organism id", "organism") for name in header]
    wanted = [f"{what} interactor {side}" for what in _PARTNER_COLUMNS for side in "ab"]
    try:
        columns = [names.index(name) for name in (*wanted, "experimental system type")]
    except ValueError:
        raise InputError(
            f"{path.name} lacks some of BioGRID's columns. Give the tab3 file as it was downloaded, "
            "or keep only the two columns of symbols."
        ) from None
    pairs, width = HumanPairs(notes=["BioGRID's physical interactions."]), max(columns)
    symbols = {} if file.keep_ids else symbols_by_id("entrez")
    for row in file.rows(MAX_DATABASE):
        if len(row) <= width:
            pairs.dropped[INCOMPLETE] += 1
        elif row != header:
            a, b, entrez_a, entrez_b, taxon_a, taxon_b, kind = (row[column] for column in columns)
            if not taxon_a == taxon_b == HUMAN:
                pairs.drop_other_species({taxon_a, taxon_b})
            elif kind.lower() == "genetic":
                pairs.dropped[GENETIC] += 1
            else:
                pairs.ends += symbols.get(entrez_a, a), symbols.get(entrez_b, b)
    return pairs.unless_empty(path)


FORMAT = Format(
    "BioGRID network",
    recognises=lambda file: bool(_header(file)),
    edges=_read,
    role="network",
    names=r"\.tab3\b",
)
