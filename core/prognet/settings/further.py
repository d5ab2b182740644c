"""The `[analysis.further]` table: which further analyses run, and the options that each defines."""

from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import Any, Self

from pydantic import ConfigDict, field_validator, model_validator

from prognet.runtime.registry import defined_in
from prognet.settings.base import Settings, known, setting


class Holds(Enum):
    """Marks an option whose values are checked against the study, or chosen from a list in the window."""

    COLUMNS = auto()
    TRAINING_COLUMNS = auto()
    GENES = auto()
    PROJECTS = auto()


class Options(Settings):
    """One analysis's keys of the table. Analyses that share a key share the class that defines it."""

    @classmethod
    def of(cls, further: "FurtherSettings") -> Self:
        return cls.among(further.model_extra or {})

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        return cls(**{key: value for key, value in given.items() if key in cls.model_fields})

    @classmethod
    def marked(cls) -> dict[str, Holds]:
        fields = cls.model_fields.items()
        return {key: mark for key, field in fields for mark in field.metadata if isinstance(mark, Holds)}


def _options_by_analysis() -> dict[str, type[Options]]:
    return {one.name: one.options for one in defined_in("prognet.analyses.further", "ANALYSIS")}


class FurtherSettings(Settings):
    """Any other key is an analysis's option, and is kept only if it differs from its default."""

    model_config = ConfigDict(extra="allow")

    analyses: tuple[str, ...] | None = setting(
        None, "Further analyses", "By default, those that belong to the protocol."
    )
    gene_sets: tuple[str, ...] = setting(
        ("hallmark", "reactome", "go"), "Gene sets for enrichment", "Built-in names or GMT files."
    )

    @classmethod
    def _other_keys(cls) -> Collection[str]:
        return [key for options in _options_by_analysis().values() for key in options.model_fields]

    @model_validator(mode="before")
    @classmethod
    def _check_options(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.keys() <= cls.model_fields.keys():
            return given
        option_keys = cls._other_keys()
        checked = {key: value for key, value in given.items() if key not in option_keys}
        for options in _options_by_analysis().values():
            checked |= options.among(given).model_dump(exclude_defaults=True)
        return checked

    @field_validator("analyses")
    @classmethod
    def _check_names(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(known("analysis", name, _options_by_analysis()) for name in names)

    def marked(self) -> dict[str, tuple[Holds, tuple[str, ...]]]:
        """The options given that name columns, genes or projects, with those names."""
        given = self.model_extra or {}
        classes = _options_by_analysis().values() if given else ()
        return {
            key: (holds, (given[key],) if isinstance(given[key], str) else given[key])
            for options in classes
            for key, holds in options.marked().items()
            if key in given
        }

    def updated(self, **changes: Any) -> Self:
        return self.model_validate(dict(self) | changes)
