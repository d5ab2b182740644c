"""A network file of any known form, as edges between genes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.edge_lists import read_edge_list
from prognet.readers.gene_pairs import current_symbols
from prognet.readers.input_file import InputFile
from prognet.runtime.progress import Progress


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
    places, found = pd.factorize(np.array(pairs.ends, dtype=object))
    ids = list(found)
    genes, notes = current_symbols(ids, keep_ids=keep_ids)
    if not keep_ids and 2 * sum(map(str.isdecimal, genes)) > len(genes):
        raise InputError(
            f"{path.name} joins numbers that are not Entrez ids of human genes ({some(ids)}). If they "
            "are HotNet2's, put its index (NAME_index_gene for NAME_edge_list) in the same folder. "
            "To use the numbers as they are, choose keep_ids."
        )
    return EdgeList(genes, places.reshape(-1, 2), (*pairs.summary(), *notes))
