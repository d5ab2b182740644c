"""From a matrix to a layer: one tumour for each patient, one column for each feature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.features import Features
from prognet.cohort.identifiers import NORMAL, PRIMARY, Sample
from prognet.cohort.model import Layer, LayerKind
from prognet.cohort.scales import KEPT_UNLOGGED, Scale, detect_scale, kind_by_name, transformed
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.matrix import Matrix
from prognet.runtime.progress import Progress

_BLOCK_VALUES = 500_000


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


def choose_samples(view: Oriented, found: Sequence[Sample | None]) -> tuple[dict[int, int], list[str]]:
    """Each patient's column, and notes. Never a normal; a primary tumour if there is one; then the first id
    in alphabetical order, and of equal ids the first in the file."""
    file, names = view.matrix.path.name, view.samples
    measured = ~np.isnan(np.fmax.reduce(view.values, axis=0, initial=np.nan))
    chosen: dict[int, int] = {}
    normal, empty, further, not_primary = [], [], [], []
    for rank, _, column, patient in sorted(
        (s.rank, names[c].upper(), c, s.patient) for c, s in enumerate(found) if s
    ):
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
    return chosen, [f"{file}: {len(ids):,} {what}: {some(ids)}." for what, ids in remarks.items() if ids]


def sample_values(view: Oriented, features: Features, columns: IntArray) -> FloatArray:
    rows = [rows[0] for rows in features.rows[:: len(features.rows) * len(columns) // _BLOCK_VALUES + 1]]
    return view.values[np.ix_(np.array(rows), columns)]


def layer_scale(name: str, view: Oriented, features: Features, columns: IntArray) -> Scale:
    hints = ("mutation" * view.matrix.mutations, name, "methylation" * features.names[0].startswith("cg"))
    kind: LayerKind = next((kind for kind in map(kind_by_name, hints) if kind != "other"), "other")
    return detect_scale(sample_values(view, features, columns), kind, len(features.names))


def make_layer(
    name: str,
    view: Oriented,
    features: Features,
    columns: IntArray,
    *,
    scale: Scale,
    transform: str,
    progress: Progress,
) -> Layer:
    """Built a block at a time, so that the only copy is the result."""
    step = _BLOCK_VALUES // len(columns) + 1
    totals = np.zeros(len(columns))
    if transform == "log2 CPM":
        counted = np.array([row for rows in features.rows for row in rows])
        for at in range(0, len(counted), step):
            totals += np.nansum(
                view.values[np.ix_(counted[at : at + step], columns)], axis=0, dtype=np.float64
            )

    def block(rows: list[int]) -> FloatArray:
        progress.check()
        return transformed(view.values[rows].take(columns, axis=1), transform, totals)

    values = np.empty((len(columns), len(features.names)), np.float32)
    for row in values:
        # Memory is claimed when first written to. The first block alone would claim it all, in one long wait.
        progress.check()
        row[::1024] = 0
    for at in range(0, len(features.names), step):
        values[:, at : at + step] = block([rows[0] for rows in features.rows[at : at + step]]).T
    for position, rows in enumerate(features.rows):
        if len(rows) > 1:
            values[:, position] = _merged(block(rows), any_of=scale.kind == "mutation")
    applied = KEPT_UNLOGGED if transform == "none" != scale.transform else transform
    return Layer(name, features.names, features.genes, values, scale.kind, applied, scale.min_detected)


def _merged(rows: FloatArray, *, any_of: bool) -> FloatArray:
    if any_of:
        return np.fmax.reduce(rows, axis=0)
    present = (~np.isnan(rows)).sum(axis=0)
    return np.nansum(rows, axis=0, dtype=np.float64) / np.where(present, present, np.nan)
