"""A cohort: the analysed patients, with everything known about them in one order."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray

LayerKind = Literal["expression", "copy number", "methylation", "mutation", "other"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """Follow-up in months. `strata` numbers cohorts and batches from 0; each has its own baseline hazard."""

    time: FloatArray
    event: BoolArray
    strata: IntArray

    @classmethod
    def of(cls, time: object, event: object, strata: object = 0) -> Self:
        months = np.array(time, dtype=np.float64)
        return cls(months, np.array(event, dtype=np.bool_), np.full(len(months), strata, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.time)

    @property
    def events(self) -> int:
        return int(self.event.sum())

    def until(self, months: float) -> "Outcome":
        """With longer follow-up censored at this time."""
        return Outcome(np.minimum(self.time, months), self.event & (self.time <= months), self.strata)

    def take(self, rows: IntArray | BoolArray) -> "Outcome":
        return Outcome(self.time[rows], self.event[rows], self.strata[rows])


@dataclass(frozen=True, eq=False)
class Layer:
    """One kind of measurement. `values` is patients by features, C-ordered float32, NaN where missing.

    `features` are unique: gene symbols, or probe ids where a gene has several. `genes` gives each
    feature's symbol. `transform` has been applied already. The expression filter has not, as it belongs
    inside each fold: a feature is used where at least `min_detected` of the patients have a non-zero value.
    """

    name: str
    features: tuple[str, ...]
    genes: tuple[str, ...]
    values: FloatArray
    kind: LayerKind = "other"
    transform: str = "none"
    min_detected: float = 0.0


@dataclass(frozen=True)
class FlowStep:
    """One step of the patient or gene flow: how many remain after it, and who left.

    `public_reason`, where set, is for figures: the `reason` without values that may be patients' ids.
    """

    reason: str
    remaining: int
    left_out: tuple[str, ...] = ()
    public_reason: str = ""


@dataclass(frozen=True, eq=False)
class Cohort:
    """`clinical` is indexed by patient; each column is float or categorical, with NaN where missing.

    `gene_flow` is by layer, `notes` is the import summary, and `input_hashes` maps file names to SHA-256.
    `counted_elsewhere` are patients of a validation cohort whom an earlier one has too, as under another
    endpoint. They count in this cohort's own results, and in no pooled one. Where the cohort is divided by
    `batch_columns`, the outcome's strata index `batches`.
    """

    name: str
    role: Literal["training", "validation"]
    endpoint: str
    patients: tuple[str, ...]
    outcome: Outcome
    clinical: pd.DataFrame
    layers: dict[str, Layer]
    patient_flow: tuple[FlowStep, ...] = ()
    gene_flow: dict[str, tuple[FlowStep, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    input_hashes: dict[str, str] = field(default_factory=dict)
    counted_elsewhere: tuple[str, ...] = ()
    batch_columns: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()

    @property
    def strata(self) -> tuple[str, ...]:
        """The name of each stratum: the cohort's own, with the batch where it has several."""
        return tuple(f"{self.name}, {batch}" for batch in self.batches) or (self.name,)

    @property
    def counted_rows(self) -> IntArray:
        """The patients who count in a pooled result."""
        elsewhere = set(self.counted_elsewhere)
        return np.flatnonzero([patient not in elsewhere for patient in self.patients])


@dataclass(frozen=True)
class Note:
    """A line of the import summary. `file` is the name of a file, or of several joined tables."""

    file: str
    text: str
    column: str = ""

    def __str__(self) -> str:
        column = f', column "{self.column}"' if self.column else ""
        return f"{self.file}{column}: {self.text}"


def subset(cohort: Cohort, rows: IntArray | BoolArray, *, reason: str = "Not in this subgroup") -> Cohort:
    """These patients, in this order. The patient flow gains a step for those who leave."""
    kept = np.arange(len(cohort.patients))[rows]
    left = tuple(cohort.patients[row] for row in np.setdiff1d(np.arange(len(cohort.patients)), kept))
    gone = set(left)
    return replace(
        cohort,
        patients=tuple(cohort.patients[row] for row in kept),
        counted_elsewhere=tuple(patient for patient in cohort.counted_elsewhere if patient not in gone),
        outcome=cohort.outcome.take(kept),
        clinical=cohort.clinical.iloc[kept],
        layers={name: replace(layer, values=layer.values[kept]) for name, layer in cohort.layers.items()},
        patient_flow=cohort.patient_flow + ((FlowStep(reason, len(kept), left),) if left else ()),
    )
