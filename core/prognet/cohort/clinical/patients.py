"""Clinical tables joined into one row for each patient."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.clinical.columns import (
    id_columns,
    named_column,
    names_patients,
    names_samples,
    typed_column,
)
from prognet.cohort.clinical.identifiers import (
    NORMAL,
    PRIMARY,
    IdLookup,
    Specimen,
    barcode_rank,
    is_barcode,
    loose_key,
    patient_part,
    sort_key,
)
from prognet.cohort.clinical.missing_codes import MissingCodes, sure_codes
from prognet.cohort.clinical.tissue import described_ranks, id_ranks
from prognet.cohort.levels import YES, has_level, level_label, name_words
from prognet.cohort.notes import Note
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

    def repair_notes(self, used: Collection[str]) -> list[Note]:
        """In full for the columns that are used; a download can have hundreds of others."""
        repaired = [name for name in self.repairs if self.repairs[name]]
        told = repaired if len(repaired) <= 5 else [name for name in repaired if name in used]
        notes = [Note(self.source, f"{repair}.", name) for name in told for repair in self.repairs[name]]
        if others := [name for name in repaired if name not in told]:
            notes.append(Note(self.source, f"spellings or stray text are also repaired in {some(others)}."))
        return notes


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
        ids = [
            list(dict.fromkeys([chosen] * (chosen in f) + own)) for f, own in zip(frames, ids, strict=True)
        ]
    register = _Register(sample_type and named_column(every, sample_type, source))
    parts = []
    # A table that names patients goes first, so that tables of samples can find them through it.
    for at in sorted(
        range(len(tables)), key=lambda at: not (ids[at][0] == patient_id or names_patients(ids[at][0]))
    ):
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
    table, conflicts = one_row_each(rows, register.names)
    guessed = {
        name: found for name in columns if not codes.settles(name) and (found := sure_codes(rows[name]))
    }
    labels = {name: tuple(map(level_label, found)) for name, found in guessed.items()}
    for name, found in guessed.items():
        table[name], rows[name] = (each[name].mask(each[name].isin(found)) for each in (table, rows))
        repairs[name].append(f"{some(labels[name])} is unlike the other numbers, and counts as missing")
    order = sorted(range(len(table)), key=lambda number: sort_key(register.names[number]))
    disputed = table.index.isin([patient for patients in conflicts.values() for patient in patients])
    rows = rows[disputed[rows.index]]
    return JoinedPatients(
        source,
        table.iloc[order],
        order,
        conflicts,
        register.lookups(),
        repairs,
        tuple(register.notes),
        rows.set_axis(np.argsort(order)[rows.index]),
        labels,
    )


class _Register:
    """Numbers the patients, as one table after another names them."""

    def __init__(self, sample_type: str | None) -> None:
        self.names: list[str] = []
        self._sample_type = sample_type
        self._ids: list[tuple[str, list[tuple[str, Specimen]]]] = []
        self._ranks: dict[str, int] = {}
        self.notes: list[Note] = []
        self._numbers: dict[str, int] = {}

    def lookups(self) -> tuple[tuple[str, IdLookup], ...]:
        """What one table says of a sample's tissue holds for the same id in the others."""
        return tuple(
            (column, IdLookup((name, Specimen(s.patient, self._ranks[name])) for name, s in entries))
            for column, entries in self._ids
        )

    def add(self, table: InputTable, frame: pd.DataFrame, ids: list[str]) -> pd.Series:
        """The patient's number for each row of a best sample. `frame` is the table as text."""
        file = table.path.name
        self.notes += [Note(file, text) for text in table.notes]
        names = [next((cell for cell in row if not is_missing(cell)), "") for row in frame[ids].to_numpy()]
        names = ["" if is_total(name) else name for name in names]
        named = frame[[bool(name) for name in names]]
        if len(named) < len(frame):
            self.notes.append(
                Note(file, f"{len(frame) - len(named)} rows that name no patient are left out.")
            )
        if named.empty:
            raise InputError(f'{file} has no ids in "{ids[0]}". Choose the column that names the patients.')
        known = self._known_patients(file, named, ids)
        numbers = [
            self._number(name) if sample is None else sample.patient
            for name, sample in zip(filter(None, names), known, strict=True)
        ]
        repeated = len(numbers) - len(set(numbers))
        ranks = self._sample_ranks(file, named, ids, repeated=repeated > 0)
        samples = list(map(Specimen, numbers, ranks))
        for column in ids:
            entries = [
                entry for entry in zip(named[column], samples, strict=True) if not is_missing(entry[0])
            ]
            self._ids.append((column, entries))
            best_ranks = {name: s.rank for name, s in sorted(entries, key=lambda entry: -entry[1].rank)}
            self._ranks |= {name: max(rank, self._ranks.get(name, rank)) for name, rank in best_ranks.items()}
        order = np.array(ranks, float)
        if repeated:
            self.notes.append(
                Note(file, f"{repeated} rows repeat a patient. The primary tumour's rows are merged.")
            )
            order += 0.5 * ~_of_main_diagnosis(named)
        best = pd.Series(order).groupby(np.array(numbers)).transform("min").to_numpy() == order
        return pd.Series(numbers, named.index)[best]

    def _sample_ranks(self, file: str, frame: pd.DataFrame, ids: list[str], *, repeated: bool) -> list[int]:
        for column in ids:
            barcodes = [barcode_rank(name) for name in frame[column]]
            if any(barcodes):
                return [rank or PRIMARY for rank in barcodes]
        ranks = described_ranks(frame, self._sample_type)
        for column in ids if self._sample_type is None else ():
            if column == ids[0] or names_samples(column) or name_words(column) in ("id", "title"):
                own = id_ranks(list(frame[column]), of_known_patients=repeated)
                ranks[column] = list(map(max, own, ranks.get(column, own)))
        if telling := [column for column in ranks if NORMAL in ranks[column]]:
            self.notes.append(Note(file, f"normal tissue is told from tumours by {some(telling)}."))
        return list(map(max, zip([PRIMARY] * len(frame), *ranks.values(), strict=True)))

    def _number(self, name: str) -> int:
        key = loose_key(name) if is_barcode(name) else name
        if key not in self._numbers:
            self._numbers[key] = len(self.names)
            self.names.append(patient_part(name))
        return self._numbers[key]

    def _known_patients(self, file: str, frame: pd.DataFrame, ids: list[str]) -> list[Specimen | None]:
        if not self._ids:
            return [None] * len(frame)
        lookups = self.lookups()
        pairs = [(column, other, lookup) for column in ids for other, lookup in lookups]
        column, _, lookup = max(
            pairs,
            key=lambda pair: (
                pair[2].count(list(frame[pair[0]])) * (1 + (name_words(pair[0]) == name_words(pair[1])))
            ),
        )
        found = [lookup.find(name) for name in frame[column]]
        matched = sum(sample is not None for sample in found)
        self.notes.append(
            Note(file, f'{matched:,} of {len(frame):,} rows join the other tables on "{column}".')
        )
        return found


def _of_main_diagnosis(frame: pd.DataFrame) -> BoolArray:
    """Where a table lists a patient's other cancers too, the rows that it marks as the one under study."""
    for pattern, marks in ((_MAIN_DIAGNOSIS, YES), (_KIND_OF_DIAGNOSIS, ("primary", "index"))):
        for name in frame.columns:
            if pattern.fullmatch(name_words(name)) and (main := frame[name].str.lower().isin(marks)).any():
                return main.to_numpy()
    return np.ones(len(frame), bool)


def one_row_each(rows: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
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
        for name in (name for name in patients.conflicts if name_words(name) == name_words(given)):
            wanted = pd.Series(has_level(rows[name], values), rows.index)
            has_one = wanted.groupby(level=0).transform("any").to_numpy()
            rows = rows[wanted.to_numpy() | rows[name].isna().to_numpy() | ~has_one]
    if len(rows) == len(patients.rows):
        return patients
    merged, conflicts = one_row_each(rows, list(patients.table.index))
    table, positions = patients.table.copy(), np.unique(rows.index)
    table.iloc[positions] = merged.iloc[positions]
    note = Note(
        patients.source, f"the filters leave out {len(patients.rows) - len(rows):,} of the repeated rows."
    )
    return replace(patients, table=table, conflicts=conflicts, rows=rows, notes=(*patients.notes, note))


def conflict_notes(patients: JoinedPatients) -> list[Note]:
    ids = {column for column, _ in patients.lookups}
    aliases = {name for name in ids if names_samples(name) or names_patients(name)}
    disputed = [name for name in patients.conflicts if name not in aliases]
    names = sorted({patient for name in disputed for patient in patients.conflicts[name]})
    note = Note(
        patients.source, f"rows of {some(names)} disagree on {some(disputed)}; those cells are missing."
    )
    return [note] if disputed else []
