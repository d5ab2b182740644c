"""A matrix's samples matched to the patients of the clinical table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prognet.arrays import IntArray
from prognet.cohort.clinical.columns import names_samples
from prognet.cohort.clinical.identifiers import IdLookup, loose_key, patient_part
from prognet.cohort.clinical.patients import JoinedPatients
from prognet.cohort.model import FlowStep, Layer
from prognet.cohort.notes import Note
from prognet.cohort.omics.features import gene_share, name_features
from prognet.cohort.omics.layers import Oriented, RawLayer, choose_samples, orientations
from prognet.cohort.omics.scales import Scale
from prognet.errors import InputError
from prognet.readers.cells import is_total, some
from prognet.readers.input_file import InputFile
from prognet.readers.probes import read_probe_genes
from prognet.readers.tables import Matrix
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings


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
