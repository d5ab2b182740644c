"""The slow half of loading: a cohort's files read, and their samples matched to patients."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from prognet.cohort.clinical.columns import id_columns
from prognet.cohort.clinical.identifiers import IdLookup, Specimen
from prognet.cohort.clinical.missing_codes import MissingCodes
from prognet.cohort.clinical.patients import JoinedPatients, join_tables
from prognet.cohort.endpoint.finding import EndpointColumns, find_endpoints
from prognet.cohort.model import Note
from prognet.cohort.omics.features import FEWEST_GENES, gene_columns
from prognet.cohort.omics.layers import JoinedLayer, join_layer
from prognet.cohort.questions import Answer, asking
from prognet.readers.cells import some
from prognet.readers.clinical import read_table
from prognet.readers.files import file_hash
from prognet.readers.frames import as_frame, content_hash
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile
from prognet.readers.matrix import read_omics
from prognet.readers.tables import InputTable, Matrix
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings

_READING_KEYS = {
    "clinical", "patient_id", "missing", "missing_in", "sample_type",
    "layers", "probes", "promoters_only", "mutation_classes", "transforms",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class CohortFiles:
    settings: CohortSettings
    patients: JoinedPatients
    layers: dict[str, JoinedLayer]
    hashes: dict[str, str]

    def serves(self, settings: CohortSettings) -> bool:
        """Whether a cohort with these settings can be built without reading the files again."""
        return all(getattr(settings, key) == getattr(self.settings, key) for key in _READING_KEYS)

    @cached_property
    def endpoints(self) -> tuple[EndpointColumns, ...]:
        return find_endpoints(self.patients.overview)

    def notes_on(self, path: Path) -> tuple[Note, ...]:
        """What was matched or repaired in one file. The first clinical table speaks for the joined ones."""
        files = (path.name, self.patients.source) if path == self.settings.clinical[0] else (path.name,)
        notes = [note for note in self.patients.summary(()) if note.file in files]
        for name, source in self.layers.items():
            notes += source.notes if path == self.settings.layers[name] else ()
        return tuple(notes)


def read_cohort_files(
    settings: CohortSettings,
    *,
    keep_ids: bool = False,
    progress: Progress | None = None,
    given: Given = NOTHING_GIVEN,
) -> CohortFiles:
    progress = progress or Progress()
    tables = [read_table(path, progress, given) for path in settings.clinical]
    paths, classes = settings.layers.values(), settings.mutation_classes
    read = parallel_map(lambda path: read_omics(path, progress, given, mutation_classes=classes or ()), paths)
    if classes is None:
        _ask_about_classes(read)
    matrices = {name: read.pop(0) for name in settings.layers}
    ids = [axis for matrix in matrices.values() for axis in (matrix.columns, *matrix.labels.values())]
    patients = join_clinical(tables, ids, settings)
    probes = {name: InputFile(path, progress, given) for name, path in settings.probes.items()}

    def join(name: str) -> JoinedLayer:
        matrix = matrices.pop(name)  # so that it is let go as soon as its layer is made
        return join_layer(name, matrix, probes.pop(name, None), patients, settings, keep_ids, progress)

    layers = dict(zip(settings.layers, parallel_map(join, settings.layers), strict=True))
    return CohortFiles(settings, patients, layers, _hashes(settings, given, progress))


def _ask_about_classes(matrices: list[Matrix]) -> None:
    unknown = {m.path.name: m.mutations.unknown_classes for m in matrices if m.mutations}
    rows = sum(map(Counter, unknown.values()), Counter[str]())
    if not rows:
        return
    names = tuple(name for name, _ in rows.most_common())
    answers = []
    for choice in dict.fromkeys([names, *((name,) for name in names[:6]), ()]):
        counts = f"{sum(rows[name] for name in choice):,} of these {rows.total():,} rows count as mutations"
        answers.append(Answer(" and ".join(choice) or "None of them", counts, {"mutation_classes": choice}))
    files = " + ".join(file for file in unknown if unknown[file])
    raise asking(f"{files}: which of the classes {some(names, 10)} change the protein?", answers)


def _hashes(settings: CohortSettings, given: Given, progress: Progress) -> dict[str, str]:
    def digest(path: Path) -> str:
        if path not in given:
            return file_hash(path, progress)
        uses = {False: [*settings.clinical, *settings.probes.values()], True: settings.layers.values()}
        parts = (as_frame(path, given[path], as_layer=use) for use, paths in uses.items() if path in paths)
        return content_hash(parts, progress)

    def shortest_name(path: Path) -> str:
        others = set(settings.paths) - {path}
        ends = (path.parts[-count:] for count in range(1, len(path.parts) + 1))
        own = (end for end in ends if all(other.parts[-len(end) :] != end for other in others))
        return "/".join(next(own, path.parts))

    return {shortest_name(path): digest(path) for path in settings.paths}


def join_clinical(
    tables: Sequence[InputTable], ids: Sequence[list[str]], settings: CohortSettings
) -> JoinedPatients:
    """`ids` are lists from the omics files, any of which may hold the samples."""
    oriented = [
        _without_genes(table) if table.path in settings.layers.values() else _patients_in_rows(table, ids)
        for table in tables
    ]
    codes = MissingCodes(settings.missing, settings.missing_in)
    return join_tables(oriented, settings.patient_id, codes=codes, sample_type=settings.sample_type)


def _without_genes(table: InputTable) -> InputTable:
    genes = gene_columns(table.header)
    if sum(genes) < FEWEST_GENES:
        return table
    return table.take([column for column, gene in enumerate(genes) if not gene or not column])


def _patients_in_rows(table: InputTable, ids: Sequence[list[str]]) -> InputTable:
    """Turned over if its header, and none of its columns, holds the ids of the other files."""

    def matches(names: list[str]) -> int:
        lookup = IdLookup((name, Specimen(0)) for name in names if name)
        return max((lookup.count(axis) for axis in ids), default=0)

    in_header = matches(table.header[1:])
    if in_header:
        frame = table.frame().astype(str)
        in_rows = max(matches(list(frame[name])) for name in id_columns(frame))
        return table.transposed() if in_header > in_rows else table
    return table.transposed() if table.turned else table
