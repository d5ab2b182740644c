"""From results to JSON text, with their arrays and tables set aside."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from prognet.runtime.progress import Progress

_WORTH_COMPARING_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Encoded:
    """`records` has a line of JSON for each dataclass, after those it refers to; the last is the root.

    A record is `{"type": name, "fields": {...}}`. A field refers to another record, an array or a table
    by its place in the list that holds it: `{"record": 3}`, `{"array": 0}`, `{"table": 1}`.
    """

    records: list[str]
    arrays: list[np.ndarray]
    tables: list[pd.DataFrame]


def encode(root: object, progress: Progress | None = None) -> Encoded:
    """A dataclass and all that it holds. Whatever is held in several places is stored once."""
    encoder = _Encoder(progress or Progress())
    encoder.convert(root)
    return Encoded(encoder.records, encoder.arrays, encoder.tables)


class _Encoder:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.records: list[str] = []
        self.arrays: list[np.ndarray] = []
        self.tables: list[pd.DataFrame] = []
        self._references: dict[int, dict[str, int]] = {}

    def convert(self, value: Any) -> Any:
        """What JSON should hold in place of a value that it has no form for."""
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, PurePath):
            return value.as_posix()
        if isinstance(value, BaseModel):
            # Defaults too, so that a run still tells what it used after a default has changed.
            return dict(value)
        if id(value) not in self._references:
            self._references[id(value)] = self._store(value)
        return self._references[id(value)]

    def _store(self, value: Any) -> dict[str, int]:
        self._progress.check()
        if isinstance(value, np.ndarray):
            return {"array": self._store_array(value)}
        if isinstance(value, pd.DataFrame):
            self.tables.append(value)
            return {"table": len(self.tables) - 1}
        if not dataclasses.is_dataclass(value):
            raise TypeError(f"a project cannot hold a {type(value).__name__}")
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        record = {"type": type(value).__name__, "fields": fields}
        self.records.append(json.dumps(record, default=self.convert, separators=(",", ":")))
        return {"record": len(self.records) - 1}

    def _store_array(self, array: np.ndarray) -> int:
        # Runs that each read the same file hold equal matrices that are not one object.
        if array.nbytes >= _WORTH_COMPARING_BYTES and array.ndim > 1:
            for place, earlier in enumerate(self.arrays):
                if _identical(array, earlier):
                    return place
        self.arrays.append(array)
        return len(self.arrays) - 1


def _identical(first: np.ndarray, second: np.ndarray) -> bool:
    alike = (first.shape, first.dtype, first.strides) == (second.shape, second.dtype, second.strides)
    return alike and all(a.tobytes() == b.tobytes() for a, b in zip(first, second, strict=True))
