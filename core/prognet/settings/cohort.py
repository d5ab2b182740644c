"""One cohort's files and choices: a `[[cohort]]` table of the study file."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from prognet.settings.base import Settings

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
    time: str | tuple[str, ...] = Field(
        (), title="Time", description="One column, or two: time of the event, then time of last follow-up."
    )
    event: str | None = Field(None, title="Status", description="The column that says who had the event.")
    start: str | None = Field(None, title="Start date", description="Needed where the times are dates.")
    endpoint: str | None = Field(None, title="Endpoint", description="Such as overall survival.")
    time_unit: TimeUnit | None = Field(None, title="Time unit")
    date_order: DateOrder | None = Field(None, title="Order of day and month")
    event_values: Levels = Field(
        (), title="Values that mean an event", description="Every other value counts as censored."
    )
    missing: Levels = Field((), title="Codes for a missing value", description="In any clinical column.")
    missing_in: dict[str, Levels] = Field(
        {}, title="Codes by column", description="These stand in for the table's codes, and for any guess."
    )
    repeated_rows: Literal["contacts", "mistakes"] | None = Field(
        None, title="Rows that disagree", description="What a patient's rows with different outcomes are."
    )
    sample_type: str | None = Field(
        None, title="Tissue column", description="The column that tells tumour from normal; empty for none."
    )
    further_samples: OneOrMore[str] | None = Field(
        None, title="Ids of further samples", description="Patterns such as *_rep2, which are left out."
    )
    follow_up_limit: float | None = Field(
        None, gt=0, title="Follow-up limit (months)", description="Longer follow-up is censored at this time."
    )
    keep: dict[str, Levels] = Field({}, title="Filters", description="The values to keep, by column.")
    between: dict[str, tuple[float, float]] = Field(
        {}, title="Ranges", description="The lowest and highest value to keep, by column."
    )
    merge: dict[str, dict[str, Levels]] = Field(
        {}, title="Merged categories", description="By column: each new category, and the values it joins."
    )
    batch: str | None = Field(
        None,
        title="Batch",
        description="The column whose groups are compared only within themselves; empty for none. "
        "By default, one that follows both the omics and the outcome.",
    )
    layers: dict[str, Path] = Field(min_length=1, title="Omics layers")
    probes: dict[str, Path] = Field({}, title="Probe tables", description="By layer: probes and their genes.")
    promoters_only: bool = Field(
        False, title="Promoter probes only", description="Needs a manifest that gives each probe's region."
    )
    mutation_classes: OneOrMore[str] | None = Field(
        None, title="Further mutation classes", description="A file's own classes that change the protein."
    )
    transforms: dict[str, Transform] = Field({}, title="Transforms", description="By layer.")
    min_detected: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(
        {},
        title="Expression filter",
        description="By layer: the share of patients in whom a gene must be other than 0.",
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
