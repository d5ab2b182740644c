"""What every table of settings has in common."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator


class Settings(BaseModel):
    """Frozen settings, which refuse an unknown key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def _other_keys(cls) -> Collection[str]:
        return ()

    @model_validator(mode="before")
    @classmethod
    def _name_nearest_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                known("key", key, [*cls.model_fields, *cls._other_keys()])
        return given


def setting(default: Any, title: str, description: str, **limits: Any) -> Any:
    """A field, with the label and help that users see."""
    return Field(default, title=title, description=description, **limits)


def known(kind: str, name: str, names: Collection[str]) -> str:
    """The name, if it is one of the `names`."""
    if name not in names:
        nearest = get_close_matches(name.lower(), names, n=1, cutoff=0)[0]
        raise ValueError(f'unknown {kind} "{name}"; the nearest known {kind} is "{nearest}"')
    return name


def explain(error: ValidationError) -> str:
    """The first problem with some settings as one sentence, such as 'cohort 2, time: this key is missing.'"""
    problem = error.errors()[0]
    place = ""
    for part in problem["loc"]:
        if isinstance(part, int):
            place += f" {part + 1}"
        elif part.isidentifier():  # the others name the branches of a union
            place += f", {part}"
    if problem["type"] == "missing":
        cause = "this key is missing; add it"
    elif problem["type"] == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    elif problem["type"] == "tuple_type":
        cause = "this must be a list, in square brackets"
    else:
        cause = f"{problem['msg'].replace('Input should', 'this must')}, not {problem['input']!r}"
    return f"{place.removeprefix(', ')}: {cause}." if place else f"{cause}."
