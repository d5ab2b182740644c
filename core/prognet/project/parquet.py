"""Tables as Parquet, with what Parquet alone would lose: labels, unused categories and mixed cells."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

_LAYOUT = b"prognet"


def table_bytes(table: pd.DataFrame) -> bytes:
    """The index levels and then the columns, numbered from 0, with their labels as JSON in the metadata."""
    levels = [table.index.get_level_values(level).to_series() for level in range(table.index.nlevels)]
    parts = [_split(column.reset_index(drop=True)) for column in (*levels, *(c for _, c in table.items()))]
    layout = {
        "index": list(table.index.names),
        "columns": list(table.columns),
        "column_levels": list(table.columns.names),
        "details": [detail for _, detail in parts],
    }
    numbered = pd.DataFrame({str(place): values for place, (values, _) in enumerate(parts)})
    arrow = pa.Table.from_pandas(numbered, preserve_index=False, nthreads=1)
    metadata = arrow.schema.metadata | {_LAYOUT: json.dumps(layout, default=_plain_cell)}
    sink = pa.BufferOutputStream()
    pq.write_table(arrow.replace_schema_metadata(metadata), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def expanded_size(content: bytes) -> int:
    """Roughly the bytes that reading this table would take, from its metadata alone."""
    metadata = pq.read_metadata(pa.BufferReader(content))
    groups = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
    return sum(8 * group.num_rows * group.num_columns + group.total_byte_size for group in groups)


def read_table(content: bytes) -> pd.DataFrame:
    """The inverse of `table_bytes`. A cell that held a sequence comes back as a tuple."""
    arrow = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    layout = json.loads(arrow.schema.metadata[_LAYOUT])
    numbered = arrow.to_pandas(use_threads=False)
    columns = {place: _join(numbered[str(place)], detail) for place, detail in enumerate(layout["details"])}
    table = pd.DataFrame(columns).set_index(list(range(len(layout["index"]))))
    table.index.names = layout["index"]
    table.columns = pd.Index(list(_tuples(layout["columns"])))
    table.columns.names = layout["column_levels"]
    return table


def _split(column: pd.Series) -> tuple[pd.Series, dict[str, Any]]:
    """Values that Parquet keeps exactly, and the detail that turns them back into the column."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes, {"categories": list(column.cat.categories), "ordered": column.cat.ordered}
    if column.dtype == object and pd.api.types.infer_dtype(column, skipna=False) != "string":
        return pd.Series(np.zeros(len(column), dtype=np.bool_)), {"cells": list(column)}
    return column, {}


def _join(values: pd.Series, detail: dict[str, Any]) -> pd.Series:
    if "categories" in detail:
        return pd.Series(pd.Categorical.from_codes(values.tolist(), detail["categories"], detail["ordered"]))
    if "cells" in detail:
        return pd.Series(_tuples(detail["cells"]), dtype=object)
    return values


def _plain_cell(cell: object) -> object:
    if isinstance(cell, np.generic | np.ndarray):
        return cell.tolist()
    if cell is pd.NA:
        return None
    raise TypeError(f"a table in a project cannot hold a {type(cell).__name__}")


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
