"""What the formats of interaction databases share: all are cut to physical pairs of human genes."""

from collections import Counter
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.gene_pairs import GenePairs

HUMAN = "9606"
# A file of all species, or of detailed human links, is over a gigabyte of text.
MAX_DATABASE = 3_000_000_000

_SPECIES = {"10090": "mouse", "10116": "rat", "4932": "yeast", "559292": "yeast", "7227": "fruit fly"}
GENETIC = "genetic interactions"
OTHER_SPECIES = "rows that are not between two human genes"
INCOMPLETE = "incomplete rows"


def unless_empty(path: Path, pairs: GenePairs, taxa: Counter[str]) -> GenePairs:
    if pairs.ends:
        return pairs
    if GENETIC in pairs.dropped:
        raise InputError(
            f"{path.name} has only genetic interactions between human genes, and those are no edges. "
            "Download a file of physical interactions."
        )
    raise no_human_pair(path, taxa)


def no_human_pair(path: Path, taxa: Counter[str]) -> InputError:
    found = [
        f"{_SPECIES.get(taxon, 'the species')} with taxon id {taxon}" for taxon, _ in taxa.most_common(1)
    ]
    cause = f"is a network of {found[0]}, with" if found else "has"
    return InputError(
        f"{path.name} {cause} no physical interaction between two human genes. "
        f"Download the file for Homo sapiens (taxon id {HUMAN})."
    )
