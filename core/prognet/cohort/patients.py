"""Clinical tables joined into one row for each patient."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.cohort.columns import (
    id_columns,
    named_column,
    names_patients,
    names_samples,
    sample_type_column,
    typed_column,
)
from prognet.cohort.identifiers import (
    PRIMARY,
    IdLookup,
    Sample,
    barcode_rank,
    described_rank,
    is_barcode,
    loose_key,
    patient_part,
    sort_key,
)
from prognet.cohort.levels import name_words
from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_total, some
from prognet.readers.clinical import Table


@dataclass(frozen=True, eq=False)
class Patients:
    """`table` is indexed by patient, in the order of the ids. A cell on which a patient's rows disagree is
    missing there, and `conflicts` lists those patients by column. `lookups` has one entry per id column;
    it finds a patient's number, and `numbers` gives each row's."""

    source: str
    table: pd.DataFrame
    numbers: list[int]
    conflicts: dict[str, tuple[str, ...]]
    lookups: tuple[tuple[str, IdLookup], ...]
    repairs: dict[str, list[str]]
    notes: tuple[str, ...]

    def repair_notes(self, used: Collection[str]) -> list[str]:
        """In full for the columns that are used; a download can have hundreds of others."""
        repaired = [name for name in self.repairs if self.repairs[name]]
        told = repaired if len(repaired) <= 5 else [name for name in repaired if name in used]
        notes = [
            f'{self.source}, column "{name}": {repair}.' for name in told for repair in self.repairs[name]
        ]
        if others := [name for name in repaired if name not in told]:
            notes.append(f"{self.source}: spellings or stray text are also repaired in {some(others)}.")
        return notes


def join_tables(tables: Sequence[Table], patient_id: str | None = None) -> Patients:
    source = " + ".join(table.path.name for table in tables)
    frames = [table.frame() for table in tables]
    ids = [id_columns(frame) for frame in frames]
    if patient_id:
        every = pd.DataFrame(columns=list(dict.fromkeys(name for frame in frames for name in frame.columns)))
        chosen = named_column(every, patient_id, source)
        ids = [
            list(dict.fromkeys([chosen] * (chosen in f) + own)) for f, own in zip(frames, ids, strict=True)
        ]
    register = _Register()
    parts = []
    # A table that names patients goes first, so that tables of samples can find them through it.
    for at in sorted(
        range(len(tables)), key=lambda at: not (ids[at][0] == patient_id or names_patients(ids[at][0]))
    ):
        parts.append(register.add(tables[at], frames[at], ids[at]))
    stacked = pd.concat(parts).fillna("")
    mark = {name: table.mark for table, frame in zip(tables, frames, strict=True) for name in frame.columns}
    notes, columns, repairs = register.notes, {}, {}
    for name in [name for name in mark if name in stacked]:
        columns[name], repairs[name] = typed_column(stacked[name], mark[name])
    table, conflicts = _one_row_each(pd.DataFrame(columns, stacked.index), register.names)
    aliases = {name for own in ids for name in own if names_samples(name) or names_patients(name)}
    if disputed := [name for name in conflicts if name not in aliases]:
        patients = sorted({patient for name in disputed for patient in conflicts[name]})
        notes.append(
            f"{source}: rows of {some(patients)} disagree on {some(disputed)}; those cells are missing."
        )
    order = sorted(range(len(table)), key=lambda number: sort_key(register.names[number]))
    return Patients(
        source, table.iloc[order], order, conflicts, tuple(register.lookups), repairs, tuple(notes)
    )


class _Register:
    """Numbers the patients, as one table after another names them."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.lookups: list[tuple[str, IdLookup]] = []
        self.notes: list[str] = []
        self._numbers: dict[str, int] = {}

    def add(self, table: Table, frame: pd.DataFrame, ids: list[str]) -> pd.DataFrame:
        """The rows of each patient's best sample, indexed by patient number."""
        self.notes += table.notes
        file = table.path.name
        names = [next((cell for cell in row if not is_missing(cell)), "") for row in frame[ids].to_numpy()]
        names = ["" if is_total(name) else name for name in names]
        named = frame[[bool(name) for name in names]]
        if len(named) < len(frame):
            self.notes.append(f"{file}: {len(frame) - len(named)} rows that name no patient are left out.")
        if named.empty:
            raise InputError(f'{file} has no ids in "{ids[0]}". Choose the column that names the patients.')
        known = self._known_patients(file, named, ids)
        numbers = [
            self._number(name) if sample is None else sample.patient
            for name, sample in zip(filter(None, names), known, strict=True)
        ]
        ranks = _sample_ranks(named, ids)
        samples = list(map(Sample, numbers, ranks))
        for column in ids:
            entries = zip(named[column], samples, strict=True)
            self.lookups.append((column, IdLookup(entry for entry in entries if not is_missing(entry[0]))))
        best = pd.Series(ranks).groupby(np.array(numbers)).transform("min").to_numpy() == ranks
        if (repeated := len(numbers) - len(set(numbers))) > 0:
            self.notes.append(
                f"{file}: {repeated} rows repeat a patient. The primary tumour's rows are merged."
            )
        return named.drop(columns=ids[0]).set_axis(numbers)[best]

    def _number(self, name: str) -> int:
        key = loose_key(name) if is_barcode(name) else name
        if key not in self._numbers:
            self._numbers[key] = len(self.names)
            self.names.append(patient_part(name))
        return self._numbers[key]

    def _known_patients(self, file: str, frame: pd.DataFrame, ids: list[str]) -> list[Sample | None]:
        if not self.lookups:
            return [None] * len(frame)
        pairs = [(column, other, lookup) for column in ids for other, lookup in self.lookups]
        column, _, lookup = max(
            pairs,
            key=lambda pair: (
                pair[2].count(list(frame[pair[0]])) * (1 + (name_words(pair[0]) == name_words(pair[1])))
            ),
        )
        found = [lookup.find(name) for name in frame[column]]
        matched = sum(sample is not None for sample in found)
        self.notes.append(f'{file}: {matched:,} of {len(frame):,} rows join the other tables on "{column}".')
        return found


def _sample_ranks(frame: pd.DataFrame, ids: list[str]) -> list[int]:
    for column in ids:
        ranks = [barcode_rank(name) for name in frame[column]]
        if any(ranks):
            return [rank or PRIMARY for rank in ranks]
    described = sample_type_column(frame)
    return list(map(described_rank, frame[described])) if described else [PRIMARY] * len(frame)


def _one_row_each(rows: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
    patients = pd.Index(names, name="patient")
    numbers = rows.index.to_numpy()
    columns, conflicts = {}, {}
    for name in rows.columns:
        column = rows[name]
        categories = column.dtype if isinstance(column.dtype, pd.CategoricalDtype) else None
        values = (column.cat.codes.where(column.notna()) if categories else column).to_numpy(np.float64)
        low, high = np.full((2, len(names)), np.nan)
        np.fmin.at(low, numbers, values)
        np.fmax.at(high, numbers, values)
        if (disputed := low < high).any():
            conflicts[name], low[disputed] = tuple(patients[disputed]), np.nan
        codes = np.nan_to_num(low, nan=-1).astype(int) if categories else None
        columns[name] = low if codes is None else pd.Categorical.from_codes(codes, dtype=categories)
    return pd.DataFrame(columns, patients), conflicts
