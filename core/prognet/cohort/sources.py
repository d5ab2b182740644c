"""The slow half of loading: a cohort's files read, and their samples matched to patients."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from prognet.arrays import IntArray
from prognet.cohort.columns import id_columns, names_samples
from prognet.cohort.contacts import conflict_notes
from prognet.cohort.endpoint_names import EndpointColumns, find_endpoints
from prognet.cohort.features import FEWEST_GENES, gene_columns, gene_share, name_features
from prognet.cohort.identifiers import IdLookup, Sample, loose_key, patient_part
from prognet.cohort.layers import Oriented, choose_samples, layer_scale, make_layer, orientations, scale_note
from prognet.cohort.missing_codes import MissingCodes
from prognet.cohort.model import FlowStep, Layer
from prognet.cohort.notes import Note
from prognet.cohort.patients import Patients, join_tables
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.cohort.scales import Scale
from prognet.errors import InputError
from prognet.readers.cells import is_total, some
from prognet.readers.clinical import read_table
from prognet.readers.frames import as_frame
from prognet.readers.hashes import content_hash, file_hash
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile
from prognet.readers.omics import read_omics
from prognet.readers.probes import read_probe_genes
from prognet.readers.tables import InputTable, Matrix
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings

_READING_KEYS = {
    "clinical", "patient_id", "missing", "missing_in", "sample_type",
    "layers", "probes", "promoters_only", "mutation_classes", "transforms",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class LayerSource:
    """`rows` gives each clinical patient's row of `layer`, or -1. `strangers` have no clinical row."""

    layer: Layer
    rows: IntArray
    scale: Scale
    strangers: tuple[str, ...]
    gene_flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]

    @cached_property
    def most_often_altered(self) -> IntArray:
        return np.argsort(-(self.layer.values > 0).sum(axis=0), kind="stable")


@dataclass(frozen=True, eq=False)
class Sources:
    settings: CohortSettings
    patients: Patients
    layers: dict[str, LayerSource]
    hashes: dict[str, str]

    def serves(self, settings: CohortSettings) -> bool:
        """Whether a cohort with these settings can be built without reading the files again."""
        return all(getattr(settings, key) == getattr(self.settings, key) for key in _READING_KEYS)

    @cached_property
    def endpoints(self) -> tuple[EndpointColumns, ...]:
        return find_endpoints(self.patients.overview)

    def notes_on(self, path: Path) -> tuple[Note, ...]:
        """What was matched or repaired in one file. The first clinical table speaks for the joined ones."""
        notes = [*self.patients.notes, *conflict_notes(self.patients), *self.patients.repair_notes(())]
        files = (path.name, self.patients.source) if path == self.settings.clinical[0] else (path.name,)
        notes = [note for note in notes if note.file in files]
        for name, source in self.layers.items():
            notes += source.notes if path == self.settings.layers[name] else ()
        return tuple(notes)


def read_sources(
    settings: CohortSettings,
    *,
    keep_ids: bool = False,
    progress: Progress | None = None,
    given: Given = NOTHING_GIVEN,
) -> Sources:
    progress = progress or Progress()
    tables = [read_table(path, progress, given) for path in settings.clinical]
    classes = settings.mutation_classes
    read = parallel_map(
        lambda path: read_omics(path, progress, given, mutation_classes=classes or ()),
        settings.layers.values(),
    )
    if classes is None:
        _ask_about_classes(read)
    matrices = {name: read.pop(0) for name in settings.layers}
    ids = [axis for matrix in matrices.values() for axis in (matrix.columns, *matrix.labels.values())]
    patients = join_clinical(tables, ids, settings)
    probes = {name: InputFile(path, progress, given) for name, path in settings.probes.items()}
    # Each matrix is let go as soon as its layer is made.
    joined = parallel_map(
        lambda name: _join(
            name, matrices.pop(name), probes.pop(name, None), patients, settings, keep_ids, progress
        ),
        settings.layers,
    )
    layers = dict(zip(settings.layers, joined, strict=True))
    return Sources(settings, patients, layers, _hashes(settings, given, progress))


def _ask_about_classes(matrices: list[Matrix]) -> None:
    unknown = {m.path.name: m.mutations.unknown_classes for m in matrices if m.mutations}
    rows = sum(map(Counter, unknown.values()), Counter[str]())
    if not rows:
        return
    names = tuple(name for name, _ in rows.most_common())
    choices = dict.fromkeys([names, *((name,) for name in names[:6]), ()])
    answers = tuple(
        Answer(
            " and ".join(choice) or "None of them",
            f"{sum(rows[name] for name in choice):,} of these {rows.total():,} rows count as mutations",
            {"mutation_classes": choice},
        )
        for choice in choices
    )
    files = " + ".join(file for file in unknown if unknown[file])
    text = f"{files}: which of the classes {some(names, 10)} change the protein?"
    raise AmbiguousInputError(Question(text, answers))


def _hashes(settings: CohortSettings, given: Given, progress: Progress) -> dict[str, str]:
    def digest(path: Path) -> str:
        if path not in given:
            return file_hash(path, progress)
        uses = {False: [*settings.clinical, *settings.probes.values()], True: settings.layers.values()}
        parts = (as_frame(path, given[path], as_layer=use) for use, paths in uses.items() if path in paths)
        return content_hash(parts, progress)

    names = Counter(path.name for path in settings.paths)
    return {
        path.name if names[path.name] == 1 else f"{path.parent.name}/{path.name}": digest(path)
        for path in settings.paths
    }


def join_clinical(
    tables: Sequence[InputTable], ids: Sequence[list[str]], settings: CohortSettings
) -> Patients:
    """`ids` are lists from the omics files, any of which may hold the samples."""
    oriented = [
        _without_genes(table) if table.path in settings.layers.values() else _patients_in_rows(table, ids)
        for table in tables
    ]
    return join_tables(
        oriented,
        settings.patient_id,
        codes=MissingCodes(settings.missing, settings.missing_in),
        sample_type=settings.sample_type,
    )


def _without_genes(table: InputTable) -> InputTable:
    genes = gene_columns(table.header)
    if sum(genes) < FEWEST_GENES:
        return table
    return table.take([column for column, gene in enumerate(genes) if not gene or not column])


def _patients_in_rows(table: InputTable, ids: Sequence[list[str]]) -> InputTable:
    """Turned over if its header, and none of its columns, holds the ids of the other files."""

    def matches(names: list[str]) -> int:
        lookup = IdLookup((name, Sample(0)) for name in names if name)
        return max((lookup.count(axis) for axis in ids), default=0)

    in_header = matches(table.header[1:])
    if in_header:
        frame = table.frame().astype(str)
        in_rows = max(matches(list(frame[name])) for name in id_columns(frame))
        return table.transposed() if in_header > in_rows else table
    return table.transposed() if table.turned else table


def _match(matrix: Matrix, patients: Patients) -> tuple[Oriented, str, IdLookup]:
    """The axis and the id column with most in common. Where ids are all numbers, genes can match by chance,
    so an axis counts for less the more of it is unmatched. Of equals, a column of samples goes first."""

    def fit(option: tuple[Oriented, str, IdLookup]) -> tuple[float, bool]:
        view, column, lookup = option
        return lookup.count(view.samples) ** 2 / max(len(view.samples), 1), names_samples(column)

    views = orientations(matrix)
    best = max(((view, *lookup) for view in views for lookup in patients.lookups), key=fit)
    view, _, lookup = best
    matched = lookup.count(view.samples)
    if matched > len(view.samples) / 2 or (
        matched and gene_share(view.samples) <= max(0.5, gene_share(view.labels[0]))
    ):
        return best
    if len(matrix.columns) == 1:
        raise InputError(
            f"{matrix.path.name} holds a single sample, which is not in {patients.source}. Use a matrix of "
            "all patients or, for a GDC download, its sample sheet."
        )
    turned = gene_share(views[0].samples) > max(0.5, gene_share(views[1].samples))
    raise InputError(
        f"{matrix.path.name} and {patients.source} have no patient in common. The first has "
        f"{some(views[turned].samples)}; the second has {some(list(patients.table.index))}. Check that they "
        "belong together, or add a clinical table that gives each sample's patient."
    )


def _join(
    name: str,
    matrix: Matrix,
    probe_table: InputFile | None,
    patients: Patients,
    settings: CohortSettings,
    keep_ids: bool,
    progress: Progress,
) -> LayerSource:
    view, id_column, lookup = _match(matrix, patients)
    found = [lookup.find(sample) for sample in view.samples]
    chosen, sample_notes = choose_samples(view, found)
    progress.check()
    probes = read_probe_genes(probe_table, promoters_only=settings.promoters_only) if probe_table else None
    features = name_features(
        matrix,
        view.labels,
        probes=probes,
        keep_ids=keep_ids,
        clinical=set(patients.table.columns),
        progress=progress,
    )
    progress.check()
    column_of = np.array([chosen.get(number, -1) for number in patients.numbers])
    columns = column_of[column_of >= 0]
    scale = layer_scale(name, view, features, columns)
    transform = settings.transforms.get(name, scale.transform)
    layer = make_layer(name, view, features, columns, scale=scale, transform=transform, progress=progress)
    unmatched = [sample for sample, match in zip(view.samples, found, strict=True) if match is None]
    unmatched = [sample for sample in unmatched if sample and not is_total(sample)]
    strangers = {loose_key(sample): patient_part(sample) for sample in unmatched}
    texts = (
        *matrix.notes,
        f'{sum(map(bool, found)):,} of {len(found):,} samples match "{id_column}", giving '
        f"{len(columns):,} patients." + (f" Not matched: {some(unmatched)}." if unmatched else ""),
        *sample_notes,
        *features.notes,
        scale_note(view, features, columns, scale, transform),
    )
    notes = tuple(Note(matrix.path.name, text) for text in texts)
    rows = np.where(column_of >= 0, np.cumsum(column_of >= 0) - 1, -1)
    return LayerSource(layer, rows, scale, tuple(strangers.values()), features.flow, notes)
