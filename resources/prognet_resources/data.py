"""The built-in tables, in current HGNC symbols. Each is read once and shared, so do not change one."""

from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from prognet_resources.catalogue import FILES

IdKind = Literal["current", "previous", "alias", "entrez", "ensembl", "uniprot", "hgnc"]


@cache
def network_edges(name: str) -> tuple[list[str], NDArray[np.int32]]:
    """A network's genes, sorted, and each undirected edge once, as positions with the smaller first.

    There are no loops or repeats, but there may be small components beside the largest.
    """
    table = _read(f"networks/{name}")
    later = table["later_neighbours"].combine_chunks()
    first = np.repeat(np.arange(len(table), dtype=np.int32), later.value_lengths().to_numpy())
    edges = np.column_stack([first, later.flatten().to_numpy()])
    edges.flags.writeable = False
    return _strings(table["gene"]), edges


@cache
def gene_sets(name: str) -> dict[str, tuple[str, ...]]:
    """A collection's sorted genes, by the title of each set."""
    table = _read(f"gene_sets/{name}")
    members = (tuple(genes.split()) for genes in _strings(table["genes"]))
    return dict(zip(_strings(table["title"]), members, strict=True))


@cache
def gene_table() -> pd.DataFrame:
    """Every approved gene, by symbol: `name`, `band`, `entrez`, `ensembl` and `uniprot`; "" where unknown."""
    return _read("genes").to_pandas(deduplicate_objects=False).set_index("symbol")


@cache
def gene_facts(column: str) -> dict[str, str]:
    """One column of the `gene_table`, which is much quicker to read and to look up in."""
    table = _read("genes", ["symbol", column])
    return dict(zip(_strings(table["symbol"]), _strings(table[column]), strict=True))


@cache
def symbols_by_id(kind: IdKind) -> dict[str, str]:
    """The symbol for each upper-case id of one kind; several, with spaces between, where it fits several."""
    table = _read(f"gene_ids/{kind}")
    return dict(zip(_strings(table["id"]), _strings(table["symbols"]), strict=True))


def _read(name: str, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(FILES / f"{name}.parquet") as file:
        return file.read(columns, use_threads=False)


def _strings(column: pa.ChunkedArray) -> list[str]:
    return column.to_numpy().tolist()
