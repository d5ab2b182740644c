"""Data in memory, the caller's or a binary file's: a DataFrame, or an AnnData, known by its parts."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import is_number
from prognet.readers.tables import Cell, check_size
from prognet.runtime.progress import Progress

_CELLS_AT_ONCE = 1_000_000
# A filter nearly always keeps one of this many first rows.
_FIRST_ROWS = 10
# As in "patient", "sample_id" and "SampleID", but not in the gene BID.
_NAMES_IDS = re.compile(
    r"(\b|_)(patient|sample|subject|participant|case|mrn|barcode|gene|symbol|probe|name|code|id)(id)?$", re.I
)


def is_annotated(held: object) -> bool:
    return all(hasattr(held, part) for part in ("obs", "X", "var_names"))


def as_frame(path: Path, held: Any, *, as_layer: bool) -> pd.DataFrame:
    """Laid out as a file is: under one row of names, with the index among the columns. No value is copied."""
    if is_annotated(held):
        held = _values(path, held) if as_layer else _observations(held)
    if not isinstance(held, pd.DataFrame):
        raise InputError(f"{path.name} is of type {type(held).__name__}. Give a DataFrame or an AnnData.")
    if held.empty or held.columns.nlevels > 1:
        raise InputError(f"{path.name} must have one row of column names, and rows of values beneath it.")
    frame, numbered = held.copy(deep=False), as_layer and _counts(held.index)
    frame.index = pd.RangeIndex(len(held))
    if as_layer and (
        _counts(held.columns) or (numbered and set(held.dtypes.map(lambda one: one.kind)) == {"f"})
    ):
        raise InputError(
            f"{path.name} has only row or column numbers, which say nothing of whose values these are. Label "
            "it with the patients' ids and the genes."
        )
    if not (numbered or _id_columns(held)):
        ids = _row_names(held.index).to_frame(index=False)
        frame = pd.concat(
            [ids.set_axis([name or "" for name in held.index.names], axis=1), frame], axis=1, copy=False
        )
    frame.columns = pd.Index([str(name).strip() for name in frame.columns])
    return frame


def _counts(labels: pd.Index) -> bool:
    return labels.name is None and labels.equals(pd.RangeIndex(len(labels)))


def _row_names(index: pd.Index) -> pd.Index:
    """Row numbers must match no id, nor those left after a filter those that start anew."""
    if index.name is not None or index.dtype.kind not in "iu":
        return index
    if index.min() >= _FIRST_ROWS or set(index) == set(range(1, len(index) + 1)):
        return index
    return index.map(("row{}" if _counts(index) else "unnamed_index_{}").format)


def _id_columns(frame: pd.DataFrame) -> list[int]:
    """The columns that name the rows in place of an index of unnamed numbers, which might match by chance."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return []
    kinds = [dtype.kind for dtype in frame.dtypes]
    named = [at for at, name in enumerate(frame.columns) if kinds[at] != "f" and _NAMES_IDS.search(str(name))]
    first = frame.iloc[:, :1].astype(str).to_numpy().ravel()
    words = kinds[:1] == ["O"] and not any(map(is_number, first))
    whole = kinds[:1] in (["i"], ["u"]) and set(kinds[1:]) == {"f"}
    if (words or whole) and len(set(first)) == len(first):
        named.append(0)
    return [at for at in named if frame.iloc[:, at].astype(str).nunique() > min(10, len(frame) / 2)]


def _observations(held: Any) -> pd.DataFrame:
    """AnnData turns row numbers into text, as it does ids that are numbers."""
    if not held.obs.index.astype(str).str.fullmatch(r"0|[1-9]\d{0,8}").all():
        return held.obs
    rows = held.obs.set_axis(held.obs.index.astype(int))
    return rows if _counts(rows.index) or _id_columns(rows) else held.obs


def _values(path: Path, held: Any) -> pd.DataFrame:
    if held.X is None:
        raise InputError(f"{path.name} has no matrix X. Put the layer's values there.")
    check_size(path, *held.X.shape)
    values, rows = held.X[:], _observations(held)
    ids = rows.iloc[:, at[0]] if (at := _id_columns(rows)) else _row_names(rows.index)
    dense = np.asarray(values.toarray() if hasattr(values, "toarray") else values, np.float32)
    return pd.DataFrame(dense, pd.Index(ids).rename("sample"), held.var_names)


def row_blocks(frame: pd.DataFrame, progress: Progress | None) -> Iterator[pd.DataFrame]:
    step = _CELLS_AT_ONCE // frame.shape[1] + 1
    for at in range(0, len(frame), step):
        if progress:
            progress.check()
        yield frame.iloc[at : at + step]


def typed_rows(frame: pd.DataFrame) -> list[list[Cell]]:
    """Numbers as they are, and the rest as pandas would write it, so that a float32 of 0.1 stays 0.1."""
    exact = np.array([dtype.kind in "iu" or dtype in (np.float64, "Float64") for dtype in frame.dtypes], bool)
    cells = np.empty(frame.shape, object)
    cells[:, exact] = frame.iloc[:, exact].astype(object)
    cells[:, ~exact] = frame.iloc[:, ~exact].astype(str).map(str.strip)
    cells[frame.isna().to_numpy(bool)] = ""
    return cells.tolist()


def text_rows(frame: pd.DataFrame) -> list[list[str]]:
    return [list(map(str, row)) for row in typed_rows(frame)]


def content_hash(frames: Iterable[pd.DataFrame], progress: Progress) -> str:
    """SHA-256 of the names and cells, however they lie in memory."""
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(json.dumps(list(frame.columns)).encode())
        numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        for block in row_blocks(frame, progress):
            numbers = block.iloc[:, numeric].to_numpy("<f8", na_value=np.nan)
            digest.update(numbers.tobytes() + json.dumps(text_rows(block.iloc[:, ~numeric])).encode())
    return digest.hexdigest()
