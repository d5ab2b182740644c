"""One cohort's files and choices: a `[[cohort]]` table of the study file."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from prognet.settings.base import Settings, setting

TimeUnit = Literal["days", "weeks", "months", "years"]
DateOrder = Literal["day first", "month first"]
Transform = Literal[
    "none",
    "log2",
    "log2 CPM",
    "log2 by controls",
    "log2, 0 as missing",
    "0 as missing",
    "M to beta",
    "beta to M",
]

Item = TypeVar("Item")


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else (given,)


def _as_text(given: Any) -> Any:
    return str(given) if isinstance(given, int | float) else given


OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Levels = OneOrMore[Annotated[str, BeforeValidator(_as_text)]]


class CohortSettings(Settings):
    """Whatever is left empty is taken from the files, or asked for where they are ambiguous."""

    name: str = Field("Cohort", min_length=1, title="Name")
    role: Literal["training", "validation"] = Field("training", title="Role")
    clinical: OneOrMore[Path] = Field(
        min_length=1, title="Clinical tables", description="Several tables are joined on the patient."
    )
    patient_id: str | None = Field(None, title="Patient column")
    time: str | tuple[str, ...] = setting(
        (), "Time", "One column, or two: time of the event, then time of last follow-up."
    )
    event: str | None = setting(None, "Status", "The column that says who had the event.")
    start: str | None = setting(None, "Start date", "Needed where the times are dates.")
    endpoint: str | None = setting(None, "Endpoint", "Such as overall survival.")
    time_unit: TimeUnit | None = Field(None, title="Time unit")
    date_order: DateOrder | None = Field(None, title="Order of day and month")
    event_values: Levels = setting((), "Values that mean an event", "Every other value counts as censored.")
    missing: Levels = setting((), "Codes for a missing value", "In any clinical column.")
    missing_in: dict[str, Levels] = setting(
        {}, "Codes by column", "These stand in for the table's codes, and for any guess."
    )
    repeated_rows: Literal["contacts", "mistakes"] | None = setting(
        None, "Rows that disagree", "What a patient's rows with different outcomes are."
    )
    sample_type: str | None = setting(
        None, "Tissue column", "The column that tells tumour from normal; empty for none."
    )
    further_samples: OneOrMore[str] | None = setting(
        None, "Ids of further samples", "Patterns such as *_rep2, which are left out."
    )
    follow_up_limit: float | None = setting(
        None, "Follow-up limit (months)", "Longer follow-up is censored at this time.", gt=0
    )
    keep: dict[str, Levels] = setting({}, "Filters", "The values to keep, by column.")
    between: dict[str, tuple[float, float]] = setting(
        {}, "Ranges", "The lowest and highest value to keep, by column."
    )
    merge: dict[str, dict[str, Levels]] = setting(
        {}, "Merged categories", "By column: each new category, and the values it joins."
    )
    batch: str | None = setting(
        None,
        "Batch",
        "The column whose groups are compared only within themselves; empty for none. "
        "By default, one that follows both the omics and the outcome.",
    )
    layers: dict[str, Path] = Field(min_length=1, title="Omics layers")
    probes: dict[str, Path] = setting({}, "Probe tables", "By layer: probes and their genes.")
    promoters_only: bool = setting(
        False, "Promoter probes only", "Needs a manifest that gives each probe's region."
    )
    mutation_classes: OneOrMore[str] | None = setting(
        None, "Further mutation classes", "A file's own classes that change the protein."
    )
    transforms: dict[str, Transform] = setting({}, "Transforms", "By layer.")
    min_detected: dict[str, Annotated[float, Field(ge=0, le=1)]] = setting(
        {}, "Expression filter", "By layer: the share of patients in whom a gene must be other than 0."
    )

    @model_validator(mode="after")
    def _name_known_layers(self) -> Self:
        for key in ("probes", "transforms", "min_detected"):
            if unknown := sorted(getattr(self, key).keys() - self.layers.keys()):
                raise ValueError(f'{key} names "{unknown[0]}", but the layers are {", ".join(self.layers)}')
        return self

    @property
    def time_columns(self) -> tuple[str, ...]:
        return (self.time,) if isinstance(self.time, str) else self.time

    @property
    def paths(self) -> tuple[Path, ...]:
        """Each file once."""
        return tuple(dict.fromkeys([*self.clinical, *self.layers.values(), *self.probes.values()]))

    def updated(self, **changes: Any) -> Self:
        """A validated copy with these keys changed."""
        return self.model_validate({key: getattr(self, key) for key in self.model_fields_set} | changes)

    def relocated(self, move: Callable[[Path], Path]) -> Self:
        """A copy with `move` applied to every path."""
        return self.updated(
            clinical=tuple(map(move, self.clinical)),
            layers={name: move(path) for name, path in self.layers.items()},
            probes={name: move(path) for name, path in self.probes.items()},
        )
