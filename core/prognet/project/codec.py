"""Results as JSON text, with their arrays and tables set aside, and back.

Type hints alone decide which classes are made; the file cannot.
"""

import dataclasses
import json
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from pydantic import BaseModel, TypeAdapter

from prognet.analyses.analysis import analyses
from prognet.results.model import BY_ANALYSIS
from prognet.runtime.progress import Progress

_WORTH_COMPARING_BYTES = 1 << 20
Root = TypeVar("Root")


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
    return encoder.encoded


class _Encoder:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.encoded = Encoded([], [], [])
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
            return {"array": _array_place(self.encoded.arrays, value)}
        if isinstance(value, pd.DataFrame):
            self.encoded.tables.append(value)
            return {"table": len(self.encoded.tables) - 1}
        if not dataclasses.is_dataclass(value):
            raise TypeError(f"a project cannot hold a {type(value).__name__}")
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        record = {"type": type(value).__name__, "fields": fields}
        self.encoded.records.append(json.dumps(record, default=self.convert, separators=(",", ":")))
        return {"record": len(self.encoded.records) - 1}


def _array_place(arrays: list[np.ndarray], array: np.ndarray) -> int:
    """Adds it unless it is there: runs that each read the same file hold equal matrices, not one object."""
    if array.nbytes >= _WORTH_COMPARING_BYTES and array.ndim > 1:
        for place, earlier in enumerate(arrays):
            if _identical(array, earlier):
                return place
    arrays.append(array)
    return len(arrays) - 1


def _identical(first: np.ndarray, second: np.ndarray) -> bool:
    alike = (first.shape, first.dtype, first.strides) == (second.shape, second.dtype, second.strides)
    return alike and all(a.tobytes() == b.tobytes() for a, b in zip(first, second, strict=True))


class Record(dict[str, Any]):
    """A stored dataclass as its plain fields, among them other records, arrays and tables."""

    kind: str


def link(encoded: Encoded) -> list[Record]:
    """The records, with what each refers to in place of the reference."""
    records: list[Record] = []
    stores: dict[str, list] = {"record": records, "array": encoded.arrays, "table": encoded.tables}

    def referent(stored: dict[str, Any]) -> Any:
        key = next(iter(stored), "")
        is_reference = len(stored) == 1 and key in stores and type(stored[key]) is int
        return stores[key][stored[key]] if is_reference else stored

    for line in encoded.records:
        stored = json.loads(line, object_hook=referent)
        records.append(Record(stored["fields"]))
        records[-1].kind = stored["type"]
    return records


def decode(records: list[Record], root: type[Root], progress: Progress | None = None) -> Root:
    """The last record as a `root`. A field that a record lacks takes its default.

    Raises `ValueError`, `TypeError` or `LookupError` if a record does not fit the hints.
    """
    return _Decoder(progress or Progress()).value(records[-1], root)


class _Decoder:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._made: dict[tuple[int, type], object] = {}

    def value(self, stored: Any, hint: Any) -> Any:
        if get_origin(hint) is Annotated:
            hint, *marks = get_args(hint)
            if BY_ANALYSIS in marks:
                return {name: self.value(one, analyses()[name].result_type) for name, one in stored.items()}
        if adapter := _plain_adapter(hint):
            return adapter.validate_python(stored)
        kind, arguments = _kind(hint), get_args(hint)
        if kind in (np.ndarray, pd.DataFrame) and isinstance(stored, kind):
            return stored
        if kind in (Union, UnionType):
            return self._one_of(stored, arguments)
        if kind is dict:
            key, item = arguments
            return {self.value(name, key): self.value(entry, item) for name, entry in dict(stored).items()}
        if kind is tuple:
            hints = arguments[:1] * len(stored) if arguments[-1] is ... else arguments
            return tuple(self.value(entry, item) for entry, item in zip(stored, hints, strict=True))
        if dataclasses.is_dataclass(kind) and isinstance(stored, dict):
            return self._record(stored, hint)
        raise TypeError(f"a project cannot hold a {type(stored).__name__} as a {hint}")

    def _one_of(self, stored: Any, options: tuple[Any, ...]) -> Any:
        if stored is None and NoneType in options:
            return None
        fitting = [option for option in options if option is not NoneType]
        if len(fitting) > 1:
            fitting = [option for option in fitting if _looks_like(stored, option)]
        return self.value(stored, fitting[0])

    def _record(self, record: dict[str, Any], kind: type) -> object:
        if (id(record), kind) not in self._made:
            self._progress.check()
            hints, fields = _field_hints(kind), {}
            for name, stored in record.items():
                try:
                    fields[name] = self.value(stored, hints[name])
                except (ValueError, TypeError, LookupError) as error:
                    error.add_note(f"in {kind.__name__}.{name}")
                    raise
            self._made[id(record), kind] = kind(**fields)
        return self._made[id(record), kind]


def _looks_like(stored: Any, hint: Any) -> bool:
    """Tells apart the options of a union: dataclasses, arrays, tables, and one of anything else."""
    if isinstance(stored, Record):
        return dataclasses.is_dataclass(hint) and stored.kind == getattr(hint, "__name__", None)
    if isinstance(stored, np.ndarray | pd.DataFrame):
        return _kind(hint) is type(stored)
    return not _is_stored_apart(hint)


@cache
def _field_hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


@cache
def _plain_adapter(hint: Any) -> TypeAdapter[Any] | None:
    """Pydantic's validator, for a hint with no record, array or table anywhere in it."""
    return TypeAdapter(hint) if _is_plain(hint) else None


def _is_plain(hint: Any) -> bool:
    return not _is_stored_apart(hint) and all(map(_is_plain, get_args(hint)))


def _is_stored_apart(hint: Any) -> bool:
    return _kind(hint) in (np.ndarray, pd.DataFrame) or dataclasses.is_dataclass(hint)


def _kind(hint: Any) -> Any:
    """The class behind a hint, through `Annotated` and a `type` alias, which NumPy's `NDArray` may be."""
    origin = get_origin(hint) or hint
    if origin is Annotated:
        return _kind(get_args(hint)[0])
    return _kind(origin.__value__) if hasattr(origin, "__value__") else origin
