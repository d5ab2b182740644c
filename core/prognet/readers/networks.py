"""A network file of any known form, as edges between genes."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.readers import interaction_databases as databases
from prognet.readers.cells import some
from prognet.readers.edge_lists import read_edge_list
from prognet.readers.files import open_bytes
from prognet.readers.gene_pairs import GenePairs, current_symbols
from prognet.readers.tables import all_rows, read_head
from prognet.runtime.progress import Progress

# BioGRID's file of all species, and STRING's detailed human links, are over a gigabyte of text.
_MAX_DATABASE = 3_000_000_000
_MAX_EDGE_LIST = 200_000_000
_NODE_LABELS = ("symbol", "gene", "display name", "name", "label", "shared name")


@dataclass(frozen=True, eq=False)
class EdgeList:
    """`edges` are pairs of places in `genes`, (m, 2). Names and edges may repeat."""

    genes: tuple[str, ...]
    edges: IntArray
    notes: tuple[str, ...]


def read_network(path: Path, *, keep_ids: bool = False, progress: Progress | None = None) -> EdgeList:
    pairs = _read_pairs(path, keep_ids, progress)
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


def _read_pairs(path: Path, keep_ids: bool, progress: Progress | None) -> GenePairs:
    with open_bytes(path) as stream:
        if b"<graphml" in stream.read(4096):
            return _read_graphml(path)
    head = read_head(path)
    rows = filter(any, all_rows(head, limit=_MAX_DATABASE, progress=progress))
    for row in head.rows[:100]:
        if databases.is_string_proteins(row):
            raise InputError(
                f"{path.name} is STRING's table of protein names, and holds no interaction. "
                "Name the protein.links file instead, and keep this one in the same folder."
            )
        if databases.is_string_links(row):
            return databases.read_string_links(path, rows)
        if databases.is_biogrid_header(row) and len(row) > 6:
            return databases.read_biogrid(path, rows, row, keep_ids=keep_ids)
        if databases.is_mitab(row):
            return databases.read_mitab(path, rows, keep_ids=keep_ids)
    rows = filter(any, all_rows(head, limit=_MAX_EDGE_LIST, progress=progress))
    return read_edge_list(path, list(rows), keep_ids=keep_ids)


def _read_graphml(path: Path) -> GenePairs:
    import networkx as nx

    try:
        with open_bytes(path) as stream:
            graph = nx.read_graphml(stream)
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"{path.name} is not complete GraphML ({error}). Export it again.") from error
    names = {}
    for node, attributes in graph.nodes(data=True):
        labels = {str(key).lower(): str(value).strip() for key, value in attributes.items()}
        names[node] = next(filter(None, map(labels.get, _NODE_LABELS)), node)
    return GenePairs([names[node] for edge in graph.edges() for node in edge])
