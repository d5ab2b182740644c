"""From a matrix to a layer: one tumour for each patient, one column for each feature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.clinical.columns import names_samples
from prognet.cohort.clinical.identifiers import NORMAL, PRIMARY, IdLookup, Specimen, loose_key, patient_part
from prognet.cohort.clinical.patients import JoinedPatients
from prognet.cohort.model import FlowStep, Layer, LayerKind, Note
from prognet.cohort.omics import scales
from prognet.cohort.omics.features import Features, gene_share, name_features
from prognet.cohort.omics.scales import BY_CONTROLS, CPM, LOG_ZERO_MISSING, ZERO_MISSING, Scale
from prognet.errors import InputError
from prognet.readers.cells import is_total, some
from prognet.readers.input_file import InputFile
from prognet.readers.probes import read_probe_genes
from prognet.readers.tables import Matrix
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings

_BLOCK_VALUES = 500_000
_MOST_REPEATS = 4


@dataclass(frozen=True, eq=False)
class Oriented:
    """A matrix seen as features by samples. `labels` are the columns that describe the features."""

    matrix: Matrix
    labels: list[list[str]]
    samples: list[str]
    values: FloatArray


def orientations(matrix: Matrix) -> list[Oriented]:
    """With samples in columns, and then with samples in rows, named by each column of labels in turn."""
    labels = list(matrix.labels.values())
    by_row = [Oriented(matrix, [matrix.columns], ids, matrix.values.T) for ids in labels]
    return [Oriented(matrix, labels, matrix.columns, matrix.values), *by_row]


def choose_samples(view: Oriented, found: Sequence[Specimen | None]) -> tuple[dict[int, int], list[str]]:
    """Each patient's column, and notes. Never a normal; a primary tumour if there is one; then the first id
    in alphabetical order, and of equal ids the first in the file."""
    file, names = view.matrix.path.name, view.samples
    named = [name for name, sample in zip(names, found, strict=True) if sample]
    if len(named) > _MOST_REPEATS * len(set(named)) and view.samples is not view.matrix.columns:
        raise InputError(
            f"{file} has many rows for each sample, so it is not a matrix. If each row holds one value, "
            'name the columns "gene", "sample" and "value".'
        )
    measured = ~np.isnan(np.fmax.reduce(view.values, axis=0, initial=np.nan))
    chosen: dict[int, int] = {}
    normal, empty, further, not_primary = [], [], [], []
    ranked = sorted((s.rank, names[c].upper(), c, s.patient) for c, s in enumerate(found) if s)
    for rank, _, column, patient in ranked:
        if rank >= NORMAL:
            normal.append(names[column])
        elif not measured[column]:
            empty.append(names[column])
        elif patient in chosen:
            further.append(names[column])
        else:
            chosen[patient] = column
            not_primary += [names[column]] * (rank != PRIMARY)
    if not chosen:
        cause = f"only normal tissue ({some(normal)})" if normal else "no values"
        raise InputError(f"{file} has {cause} for these patients. Choose the file of tumour samples.")
    remarks = {
        "normal samples are left out": normal,
        "samples with no values are left out": empty,
        "further samples of a patient are left out (a primary tumour goes first, then the first id)": further,
        "patients have no primary tumour, so another tumour is used": not_primary,
    }
    return chosen, [f"{len(ids):,} {what}: {some(ids)}." for what, ids in remarks.items() if ids]


@dataclass(frozen=True, eq=False)
class RawLayer:
    """A matrix whose features are named and whose `columns` are chosen, before any transform."""

    name: str
    view: Oriented
    features: Features
    columns: IntArray

    def scale_of(self, values: FloatArray) -> Scale:
        features = self.features
        kind: LayerKind = "mutation" if self.view.matrix.mutations else scales.kind_by_name(self.name)
        if kind == "other" and features.names[0].startswith("cg"):
            kind = "methylation"
        return scales.detect_scale(values, kind, len(features.names), controls=bool(features.references))

    def scale(self) -> Scale:
        genes = len(self.features.names)
        step = genes * len(self.columns) // _BLOCK_VALUES + 1
        sample = self._take([rows[0] for rows in self.features.rows[::step]])
        scale = self.scale_of(sample)
        if scale.transform == "log2" and genes >= scales.WHOLE_TRANSCRIPTOME and not (sample < 0).any():
            depths = scales.log_depths(sample)
            if depths is not None and scales.follow_depth(self._totals(None), depths):
                return scales.ESTIMATED_COUNTS
        return scale

    def scale_note(self, scale: Scale, transform: str) -> str:
        note = f"{scale.description}; transform: {transform}."
        if transform in (ZERO_MISSING, LOG_ZERO_MISSING):
            zeros = sum((block == 0).sum() for block in self._blocks())
            return f"{note} Zeros mean that nothing was measured, and are missing: {zeros:,} in all."
        if transform == BY_CONTROLS:
            controls = some(list(self.features.references.values()))
            return f"{note} Each patient is scaled by the geometric mean of {controls}."
        return note

    def layer(self, scale: Scale, transform: str, progress: Progress) -> Layer:
        """Built a block at a time, so that the only copy is the result."""
        features, step = self.features, _BLOCK_VALUES // len(self.columns) + 1
        base = scale.log_base if transform == CPM else None
        depths: FloatArray = np.zeros(len(self.columns))
        if transform == CPM:
            depths = self._totals(base)
        elif transform == BY_CONTROLS:
            depths = self._control_levels()

        def block(rows: list[int]) -> FloatArray:
            progress.check()
            return scales.transformed(_unlogged(self._take(rows), base), transform, depths)

        values = np.empty((len(self.columns), len(features.names)), np.float32)
        for row in values:
            # Memory is claimed when first written to. The first block would claim it all, in one long wait.
            progress.check()
            row[::1024] = 0
        for at in range(0, len(features.names), step):
            values[:, at : at + step] = block([rows[0] for rows in features.rows[at : at + step]]).T
        for position, rows in enumerate(features.rows):
            if len(rows) > 1:
                values[:, position] = _merged(block(rows), any_of=scale.kind == "mutation")
        logged = scale.transform in ("none", ZERO_MISSING) or scale.log_base
        applied = scales.KEPT_UNLOGGED if transform == "none" and not logged else transform
        return Layer(
            self.name, features.names, features.genes, values, scale.kind, applied, scale.min_detected
        )

    def _take(self, rows: list[int]) -> FloatArray:
        return self.view.values[rows].take(self.columns, axis=1)

    def _blocks(self) -> Iterator[FloatArray]:
        used = [row for rows in self.features.rows for row in rows]
        step = _BLOCK_VALUES // len(self.columns) + 1
        return (self._take(used[at : at + step]) for at in range(0, len(used), step))

    def _totals(self, base: float | None) -> FloatArray:
        sums = (np.nansum(_unlogged(block, base), axis=0, dtype=np.float64) for block in self._blocks())
        return np.sum(list(sums), axis=0)

    def _control_levels(self) -> FloatArray:
        if not self.features.references:
            raise InputError(
                f"{self.view.matrix.path.name} has no housekeeping genes or positive controls, which "
                f'"{BY_CONTROLS}" needs. Use the export with the control rows and the column of code classes.'
            )
        controls = self._take(list(self.features.references))
        return np.exp(_merged(np.log(np.maximum(controls, 1)), any_of=False))


def _unlogged(values: FloatArray, base: float | None) -> FloatArray:
    return values if base is None else base**values - 1


def _merged(rows: FloatArray, *, any_of: bool) -> FloatArray:
    if any_of:
        return np.fmax.reduce(rows, axis=0)
    present = (~np.isnan(rows)).sum(axis=0)
    return np.nansum(rows, axis=0, dtype=np.float64) / np.where(present, present, np.nan)


@dataclass(frozen=True, eq=False)
class JoinedLayer:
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


def _match(matrix: Matrix, patients: JoinedPatients) -> tuple[Oriented, str, IdLookup]:
    """The axis and the id column with most in common. Where ids are all numbers, genes can match by chance,
    so an axis counts for less the more of it is unmatched. Of equals, a column of samples goes first."""

    def fit(option: tuple[Oriented, str, IdLookup]) -> tuple[float, bool]:
        view, column, lookup = option
        return lookup.count(view.samples) ** 2 / max(len(view.samples), 1), names_samples(column)

    views = orientations(matrix)
    best = max(((view, *lookup) for view in views for lookup in patients.lookups), key=fit)
    view, _, lookup = best
    matched = lookup.count(view.samples)
    if matched > len(view.samples) / 2 or (matched and not _are_genes(view.samples, view.labels[0])):
        return best
    if len(matrix.columns) == 1:
        raise InputError(
            f"{matrix.path.name} holds a single sample, which is not in {patients.source}. Use a matrix of "
            "all patients or, for a GDC download, its sample sheet."
        )
    turned = _are_genes(views[0].samples, views[1].samples)
    raise InputError(
        f"{matrix.path.name} and {patients.source} have no patient in common. The first has "
        f"{some(views[turned].samples)}; the second has {some(list(patients.table.index))}. Check that they "
        "belong together, or add a clinical table that gives each sample's patient."
    )


def _are_genes(axis: list[str], other_axis: list[str]) -> bool:
    return gene_share(axis) > max(0.5, gene_share(other_axis))


def join_layer(
    name: str,
    matrix: Matrix,
    probe_table: InputFile | None,
    patients: JoinedPatients,
    settings: CohortSettings,
    keep_ids: bool,
    progress: Progress,
) -> JoinedLayer:
    view, id_column, lookup = _match(matrix, patients)
    found = [lookup.find(sample) for sample in view.samples]
    chosen, sample_notes = choose_samples(view, found)
    progress.check()
    probes = read_probe_genes(probe_table, promoters_only=settings.promoters_only) if probe_table else None
    clinical = set(patients.table.columns)
    features = name_features(matrix, view.labels, progress, probes, keep_ids=keep_ids, clinical=clinical)
    progress.check()
    column_of = np.array([chosen.get(number, -1) for number in patients.numbers])
    raw = RawLayer(name, view, features, column_of[column_of >= 0])
    scale = raw.scale()
    transform = settings.transforms.get(name, scale.transform)
    layer = raw.layer(scale, transform, progress)
    unmatched = [sample for sample, match in zip(view.samples, found, strict=True) if match is None]
    unmatched = [sample for sample in unmatched if sample and not is_total(sample)]
    strangers = {loose_key(sample): patient_part(sample) for sample in unmatched}
    texts = (
        *matrix.notes,
        f'{sum(map(bool, found)):,} of {len(found):,} samples match "{id_column}", giving '
        f"{len(raw.columns):,} patients." + (f" Not matched: {some(unmatched)}." if unmatched else ""),
        *sample_notes,
        *features.notes,
        raw.scale_note(scale, transform),
    )
    notes = tuple(Note(matrix.path.name, text) for text in texts)
    rows = np.where(column_of >= 0, np.cumsum(column_of >= 0) - 1, -1)
    return JoinedLayer(layer, rows, scale, tuple(strangers.values()), features.flow, notes)
