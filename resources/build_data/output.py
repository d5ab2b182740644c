"""Writing the compact tables."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from prognet_resources.catalogue import FILES


def write_table(name: str, columns: Mapping[str, Any]) -> None:
    path = FILES / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    table = pa.table(dict(columns))
    pq.write_table(table, path, compression="zstd", compression_level=19, use_dictionary=False)
    print(f"{name}: {len(table):,} rows, {path.stat().st_size:,} bytes")
