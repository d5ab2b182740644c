"""Clinical tables joined into one row for each patient."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.clinical.columns import (
    id_columns,
    named_column,
    names_patients,
    names_samples,
    spellings,
    typed_column,
)
from prognet.cohort.clinical.identifiers import IdLookup, PatientNumbers, Specimen, sort_key
from prognet.cohort.clinical.missing_codes import MissingCodes, sure_codes
from prognet.cohort.clinical.tissue import sample_ranks
from prognet.cohort.levels import YES, has_level, level_label, name_words
from prognet.cohort.model import Note
from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_total, some
from prognet.readers.tables import InputTable
from prognet.settings.cohort import CohortSettings

_NO_CODES = MissingCodes()
_MAIN_DIAGNOSIS = re.compile(
    r"(.* )?(is primary( \w+)?|(primary|index) (disease|diagnosis|tumou?r|cancer))|primary"
)
_KIND_OF_DIAGNOSIS = re.compile(r".*\b(classification|diagnosis|tumou?r|disease)\b.*")


@dataclass(frozen=True, eq=False)
class JoinedPatients:
    """`table` is indexed by patient, in the order of the ids. A cell on which a patient's rows disagree is
    missing there, and `conflicts` lists those patients by column. `lookups` has one entry per id column;
    it finds a patient's number, and `numbers` gives each row's.

    `rows` are the unmerged rows of the patients in `conflicts`, indexed by their position in `table`.
    `guessed_codes` are, by column, the numbers that were taken for missing without being named so.
    """

    source: str
    table: pd.DataFrame
    numbers: list[int]
    conflicts: dict[str, tuple[str, ...]]
    lookups: tuple[tuple[str, IdLookup], ...]
    repairs: dict[str, list[str]]
    notes: tuple[Note, ...]
    rows: pd.DataFrame
    guessed_codes: dict[str, tuple[str, ...]]

    @cached_property
    def overview(self) -> pd.DataFrame:
        """`table` with some value in each disputed cell: enough to tell what the columns are."""
        if not self.conflicts:
            return self.table
        last = self.rows[list(self.conflicts)].groupby(level=0).last()
        return self.table.fillna(last.set_axis(self.table.index[last.index]))

    def summary(self, used: Collection[str]) -> list[Note]:
        """Repairs are told in full for the `used` columns; a download can have hundreds of others."""
        notes, source = list(self.notes), self.source
        aliases = {name for name, _ in self.lookups if names_samples(name) or names_patients(name)}
        if disputed := [name for name in self.conflicts if name not in aliases]:
            who, what = some(sorted(self.in_dispute(disputed))), some(disputed)
            notes.append(Note(source, f"rows of {who} disagree on {what}; those cells are missing."))
        repaired = [name for name in self.repairs if self.repairs[name]]
        told = repaired if len(repaired) <= 5 else [name for name in repaired if name in used]
        notes += [Note(source, f"{repair}.", name) for name in told for repair in self.repairs[name]]
        if others := [name for name in repaired if name not in told]:
            notes.append(Note(source, f"spellings or stray text are also repaired in {some(others)}."))
        return notes

    def in_dispute(self, columns: Iterable[str]) -> set[str]:
        """The patients whose rows disagree in any of these columns."""
        return {patient for name in columns for patient in self.conflicts.get(name, ())}


def join_tables(
    tables: Sequence[InputTable],
    patient_id: str | None = None,
    *,
    codes: MissingCodes = _NO_CODES,
    sample_type: str | None = None,
) -> JoinedPatients:
    source = " + ".join(table.path.name for table in tables)
    frames = [table.frame() for table in tables]
    texts = [frame.astype(str) for frame in frames]
    ids = [id_columns(text) for text in texts]
    every = pd.DataFrame(columns=list(dict.fromkeys(name for frame in frames for name in frame.columns)))
    for name in codes.by_column:
        named_column(every, name, source)
    if patient_id:
        chosen = named_column(every, patient_id, source)
        for own, frame in zip(ids, frames, strict=True):
            own[:] = dict.fromkeys([chosen] * (chosen in frame) + own)
    register = _Register(sample_type and named_column(every, sample_type, source))
    parts = []
    # A table that names patients goes first, so that tables of samples can find them through it.
    of_patients = [own[0] == patient_id or names_patients(own[0]) for own in ids]
    for at in sorted(range(len(tables)), key=lambda at: not of_patients[at]):
        patients = register.add(tables[at], texts[at], ids[at])
        parts.append(frames[at].drop(columns=ids[at][0]).loc[patients.index].set_axis(patients.array))
    stacked = pd.concat(parts)
    stacked = pd.DataFrame(np.where(stacked.isna(), "", stacked), stacked.index, stacked.columns, object)
    mark = {name: table.mark for table, frame in zip(tables, frames, strict=True) for name in frame.columns}
    columns, repairs = {}, {}
    for name in [name for name in mark if name in stacked]:
        coded = codes.found_in(stacked[name])
        cells = stacked[name].mask(stacked[name].isin(coded), "") if coded else stacked[name]
        columns[name], repairs[name] = typed_column(cells, mark[name])
        repairs[name] += [f"{some(coded)} counts as missing"] if coded else []
    rows = pd.DataFrame(columns, stacked.index)
    table, conflicts = _one_row_each(rows, register.numbers.names)
    guessed = {}
    for name in columns:
        if not codes.settles(name) and (found := sure_codes(rows[name])):
            guessed[name] = tuple(map(level_label, found))
            table[name], rows[name] = (each[name].mask(each[name].isin(found)) for each in (table, rows))
            repairs[name].append(f"{some(guessed[name])} is unlike the other numbers, and counts as missing")
    order = sorted(range(len(table)), key=lambda number: sort_key(register.numbers.names[number]))
    disputed = table.index.isin([patient for patients in conflicts.values() for patient in patients])
    rows = rows[disputed[rows.index]]
    rows = rows.set_axis(np.argsort(order)[rows.index])
    table, notes = table.iloc[order], tuple(register.notes)
    return JoinedPatients(source, table, order, conflicts, register.lookups(), repairs, notes, rows, guessed)


class _Register:
    """Numbers the patients, as one table after another names them."""

    def __init__(self, sample_type: str | None) -> None:
        self.numbers = PatientNumbers()
        self._sample_type = sample_type
        self._ids: list[tuple[str, list[tuple[str, Specimen]]]] = []
        self._ranks: dict[str, int] = {}
        self.notes: list[Note] = []

    def lookups(self) -> tuple[tuple[str, IdLookup], ...]:
        """What one table says of a sample's tissue holds for the same id in the others."""
        return tuple(
            (column, IdLookup((name, Specimen(s.patient, self._ranks[name])) for name, s in entries))
            for column, entries in self._ids
        )

    def add(self, table: InputTable, frame: pd.DataFrame, ids: list[str]) -> pd.Series:
        """The patient's number for each row of a best sample. `frame` is the table as text."""
        file, notes = table.path.name, list(table.notes)
        names = [next((cell for cell in row if not is_missing(cell)), "") for row in frame[ids].to_numpy()]
        names = ["" if is_total(name) else name for name in names]
        named = frame[[bool(name) for name in names]]
        if "" in names:
            notes.append(f"{len(frame) - len(named)} rows that name no patient are left out.")
        if named.empty:
            raise InputError(f'{file} has no ids in "{ids[0]}". Choose the column that names the patients.')
        known: list[Specimen | None] = [None] * len(named)
        if self._ids:
            column, lookup = self._best_join(named, ids)
            known = [lookup.find(name) for name in named[column]]
            matched = sum(map(bool, known))
            notes.append(f'{matched:,} of {len(named):,} rows join the other tables on "{column}".')
        numbers = [
            self.numbers.of(name) if sample is None else sample.patient
            for name, sample in zip(filter(None, names), known, strict=True)
        ]
        repeated = len(numbers) - len(set(numbers))
        ranks, telling = sample_ranks(named, ids, self._sample_type, repeated=repeated > 0)
        if telling:
            notes.append(f"normal tissue is told from tumours by {some(telling)}.")
        samples = list(map(Specimen, numbers, ranks))
        for column in ids:
            entries = [pair for pair in zip(named[column], samples, strict=True) if not is_missing(pair[0])]
            self._ids.append((column, entries))
            best_ranks = {name: s.rank for name, s in sorted(entries, key=lambda entry: -entry[1].rank)}
            self._ranks |= {name: max(rank, self._ranks.get(name, rank)) for name, rank in best_ranks.items()}
        order = np.array(ranks, float)
        if repeated:
            notes.append(f"{repeated} rows repeat a patient. The primary tumour's rows are merged.")
            order += 0.5 * ~_of_main_diagnosis(named)
        self.notes += [Note(file, text) for text in notes]
        best = pd.Series(order).groupby(np.array(numbers)).transform("min").to_numpy() == order
        return pd.Series(numbers, named.index)[best]

    def _best_join(self, frame: pd.DataFrame, ids: list[str]) -> tuple[str, IdLookup]:
        fits = {}
        for column, (other, lookup) in product(ids, self.lookups()):
            weight = 2 if name_words(column) == name_words(other) else 1
            fits[column, lookup] = weight * lookup.count(list(frame[column]))
        return max(fits, key=lambda join: fits[join])


def _of_main_diagnosis(frame: pd.DataFrame) -> BoolArray:
    """Where a table lists a patient's other cancers too, the rows that it marks as the one under study."""
    for pattern, marks in ((_MAIN_DIAGNOSIS, YES), (_KIND_OF_DIAGNOSIS, ("primary", "index"))):
        for name in frame.columns:
            if pattern.fullmatch(name_words(name)) and (main := frame[name].str.lower().isin(marks)).any():
                return main.to_numpy()
    return np.ones(len(frame), bool)


def _one_row_each(rows: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
    """`rows` are indexed by position in `names`. Also, by column, the patients whose rows disagree."""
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


def with_kept_rows(patients: JoinedPatients, settings: CohortSettings) -> JoinedPatients:
    """A filter on a column that tells a patient's rows apart chooses among those rows."""
    rows = patients.rows
    for given, values in settings.keep.items():
        for name in spellings(given, patients.conflicts):
            wanted = pd.Series(has_level(rows[name], values), rows.index)
            has_one = wanted.groupby(level=0).transform("any").to_numpy()
            rows = rows[wanted.to_numpy() | rows[name].isna().to_numpy() | ~has_one]
    dropped = len(patients.rows) - len(rows)
    if not dropped:
        return patients
    merged, conflicts = _one_row_each(rows, list(patients.table.index))
    table, positions = patients.table.copy(), np.unique(rows.index)
    table.iloc[positions] = merged.iloc[positions]
    note = Note(patients.source, f"the filters leave out {dropped:,} of the repeated rows.")
    return replace(patients, table=table, conflicts=conflicts, rows=rows, notes=(*patients.notes, note))
