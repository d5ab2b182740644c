"""Look-ups that are built once for a frozen result or cohort, and go when it goes."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def once_each(build: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """The value must not refer to its owner, or neither is ever freed."""
    built: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(build)
    def remembered(owner: Owner) -> Value:
        if owner not in built:
            built[owner] = build(owner)
        return built[owner]

    return remembered
