"""From JSON text back to results. Type hints alone decide which classes are made; the file cannot."""

import dataclasses
import json
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from prognet.project.encoding import Encoded
from prognet.runtime.progress import Progress

Root = TypeVar("Root")


def decode(encoded: Encoded, root: type[Root], progress: Progress | None = None) -> Root:
    """The inverse of `encode`. A field that a record lacks takes its default.

    Raises `ValueError`, `TypeError` or `LookupError` if a record does not fit the hints.
    """
    return _Decoder(encoded, progress or Progress()).value({"record": -1}, root)


class _Decoder:
    def __init__(self, encoded: Encoded, progress: Progress) -> None:
        self._encoded = encoded
        self._progress = progress
        self._made: dict[tuple[int, type], object] = {}

    def value(self, stored: Any, hint: Any) -> Any:
        if adapter := _plain_adapter(hint):
            return adapter.validate_python(stored)
        kind, arguments = _kind(hint), get_args(hint)
        if kind is np.ndarray:
            return self._encoded.arrays[stored["array"]]
        if kind is pd.DataFrame:
            return self._encoded.tables[stored["table"]]
        if kind in (Union, UnionType):
            return self._one_of(stored, arguments)
        if kind is dict:
            key, item = arguments
            return {self.value(name, key): self.value(entry, item) for name, entry in dict(stored).items()}
        if kind is tuple:
            hints = arguments[:1] * len(stored) if arguments[-1] is ... else arguments
            return tuple(self.value(entry, item) for entry, item in zip(stored, hints, strict=True))
        if dataclasses.is_dataclass(kind):
            return self._record(stored["record"], hint)
        raise TypeError(f"a project cannot hold a {hint}")

    def _one_of(self, stored: Any, options: tuple[Any, ...]) -> Any:
        if stored is None and NoneType in options:
            return None
        fitting = [option for option in options if option is not NoneType]
        if len(fitting) > 1:
            fitting = [option for option in fitting if self._looks_like(stored, option)]
        return self.value(stored, fitting[0])

    def _looks_like(self, stored: Any, hint: Any) -> bool:
        """Tells apart the options of a union: dataclasses, arrays, tables, and one of anything else."""
        reference = stored if isinstance(stored, dict) else {}
        if "record" in reference:
            name = json.loads(self._encoded.records[reference["record"]])["type"]
            return dataclasses.is_dataclass(hint) and name == getattr(hint, "__name__", None)
        if "array" in reference or "table" in reference:
            return _kind(hint) is (np.ndarray if "array" in reference else pd.DataFrame)
        return not _is_stored_apart(hint)

    def _record(self, place: int, kind: type) -> object:
        if (place, kind) not in self._made:
            self._progress.check()
            hints, fields = _field_hints(kind), {}
            for name, stored in json.loads(self._encoded.records[place])["fields"].items():
                try:
                    fields[name] = self.value(stored, hints[name])
                except (ValueError, TypeError, LookupError) as error:
                    error.add_note(f"in {kind.__name__}.{name}")
                    raise
            self._made[place, kind] = kind(**fields)
        return self._made[place, kind]


@cache
def _field_hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


@cache
def _plain_adapter(hint: Any) -> TypeAdapter[Any] | None:
    """Pydantic's validator, for a hint with no record, array or table anywhere in it."""
    return TypeAdapter(hint) if _is_plain(hint) else None


def _is_plain(hint: Any) -> bool:
    return not _is_stored_apart(hint) and all(map(_is_plain, get_args(hint)))


def _is_stored_apart(hint: Any) -> bool:
    return _kind(hint) in (np.ndarray, pd.DataFrame) or dataclasses.is_dataclass(hint)


def _kind(hint: Any) -> Any:
    """The class behind a hint, seen through a `type` alias, which NumPy's `NDArray` may be."""
    origin = get_origin(hint) or hint
    return _kind(origin.__value__) if hasattr(origin, "__value__") else origin
