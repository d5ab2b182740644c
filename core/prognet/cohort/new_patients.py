"""Layers without a clinical table, for patients who are only to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.clinical.identifiers import IdLookup, PatientNumbers, Specimen, sort_key
from prognet.cohort.clinical.tissue import described_ranks, id_ranks
from prognet.cohort.levels import name_words
from prognet.cohort.model import Layer, Note
from prognet.cohort.omics.features import gene_share, name_features
from prognet.cohort.omics.layers import Oriented, RawLayer, choose_samples, orientations
from prognet.cohort.omics.scales import CPM, KEPT_UNLOGGED, LOG_ZERO_MISSING, Scale, transform_as_trained
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.clinical import read_table
from prognet.readers.gene_ids import resolve_genes
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile
from prognet.readers.matrix import MEASURES, read_omics
from prognet.readers.probes import look_like_probes, read_probe_genes
from prognet.readers.tables import Matrix, MutationList
from prognet.runtime.progress import Progress

_MOST_JUDGED = 5000


def load_layers(
    paths: Mapping[str, Path],
    *,
    known_features: Mapping[str, Sequence[str]],
    transforms: Mapping[str, str] | None = None,
    centres: Mapping[str, Sequence[float]] | None = None,
    probes: Mapping[str, Path] | None = None,
    keep_ids: bool = False,
    progress: Progress | None = None,
    given: Given = NOTHING_GIVEN,
) -> tuple[tuple[str, ...], dict[str, Layer], tuple[str, ...]]:
    """The patients who are in every file, their layers, and the import summary.

    `known_features`, their `centres` and `transforms` are those of the training layers. Values that were
    never logged are logged as in training, and values that already were are left alone. `given` is as in
    `load_cohorts`.
    """
    progress = progress or Progress()
    names: dict[str, list[str]] = {}
    layers, notes = {}, []
    for name, path in paths.items():
        known = set(known_features.get(name, ()))
        view = _features_in_rows(read_omics(path, progress, given), known, keep_ids)
        unnamed = len(view.samples) == 1 and name_words(view.samples[0]) in ("", "value", *MEASURES)
        samples = [path.name.partition(".")[0]] if unnamed else view.samples
        numbers = PatientNumbers()
        found = list(map(Specimen, map(numbers.of, samples), _as_described(view, id_ranks(samples))))
        chosen, sample_notes = choose_samples(view, found)
        table = (probes or {}).get(name)
        genes = read_probe_genes(InputFile(table, progress, given)) if table else None
        features = name_features(view.matrix, view.labels, progress, genes, keep_ids=keep_ids, known=known)
        raw = RawLayer(name, view, features, np.array(list(chosen.values())))
        scale = raw.scale()
        means = dict(zip(known_features.get(name, ()), (centres or {}).get(name, ()), strict=False))
        trained = _scale_as_trained(raw, scale, (transforms or {}).get(name, "none"), means)
        layers[name] = raw.layer(trained, trained.transform, progress)
        names[name] = [numbers.names[number] for number in chosen]
        texts = [*view.matrix.notes, *sample_notes, *features.notes, raw.scale_note(scale, trained.transform)]
        if scale.transform == CPM != trained.transform:
            texts.append(
                "the signature was not trained on log2 CPM, so library size still affects the scores. "
                "Normalise these counts as the training data were."
            )
        if listed := view.matrix.mutations:
            _refuse_open_calls(path, listed)
            layers[name] = _with_unlisted(layers[name], known, listed.unlisted[raw.columns])
            texts.append(
                "a gene that it never lists counts as sequenced and not mutated"
                + (", unless the sample's panel lacks it." if np.isnan(listed.unlisted).any() else ".")
            )
        notes += [Note(path.name, text) for text in texts]
    return _in_every_layer(paths, names, layers, notes)


def _refuse_open_calls(path: Path, listed: MutationList) -> None:
    if listed.unknown_classes:
        raise InputError(
            f"{path.name} has mutations of class {some(list(listed.unknown_classes), 10)}, which may or may "
            "not change the protein. Give them a MAF class, such as Missense_Mutation or Silent."
        )
    if listed.panels_without_genes:
        raise InputError(
            f"{path.name} has samples on the panel {some(listed.panels_without_genes)}, whose genes are not "
            "known. Put the panel's file from cBioPortal (data_gene_panel_NAME.txt) beside it."
        )


def _with_unlisted(layer: Layer, genes: set[str], value: FloatArray) -> Layer:
    unlisted = tuple(sorted(genes - set(layer.genes)))
    values = np.hstack([layer.values, np.repeat(value[:, None], len(unlisted), axis=1)])
    return replace(layer, features=layer.features + unlisted, genes=layer.genes + unlisted, values=values)


def _as_described(view: Oriented, ranks: list[int]) -> list[int]:
    """A GEO series says itself which of its samples are normal."""
    if not view.matrix.platform:
        return ranks
    frame = read_table(view.matrix.path).frame().astype(str)
    by_row = zip(*described_ranks(frame).values(), strict=True)
    described = dict(zip(frame.iloc[:, 0], map(max, by_row), strict=False))
    return [described.get(name, rank) for name, rank in zip(view.samples, ranks, strict=True)]


def _features_in_rows(matrix: Matrix, known: set[str], keep_ids: bool) -> Oriented:
    def fit(view: Oriented) -> tuple[int, float]:
        symbols = [] if keep_ids else [resolve_genes(ids).symbols for ids in view.labels]
        share = max(look_like_probes(ids) or gene_share(ids) for ids in view.labels)
        return len(known.intersection(chain(*view.labels, *symbols))), share

    by_column, *by_row = orientations(matrix)
    # The last of the leading labels names the patients; any before it is a row number.
    named = next((view for view in by_row if not view.samples[0].isdigit()), by_row[0])
    return max((by_column, named), key=fit)


def _in_every_layer(
    paths: Mapping[str, Path], names: dict[str, list[str]], layers: dict[str, Layer], notes: list[Note]
) -> tuple[tuple[str, ...], dict[str, Layer], tuple[str, ...]]:
    lookups = {name: IdLookup((p, Specimen(row)) for row, p in enumerate(own)) for name, own in names.items()}
    first = sorted(next(iter(names.values())), key=sort_key)
    patients = tuple(p for p in first if all(lookup.find(p) for lookup in lookups.values()))
    if not patients:
        sides = "; ".join(f"{paths[name].name} has {some(own)}" for name, own in names.items())
        raise InputError(f"No patient is in every file: {sides}. Check that the files belong together.")
    for name, lookup in lookups.items():
        rows = [sample.patient for sample in map(lookup.find, patients) if sample]
        layers[name] = replace(layers[name], values=layers[name].values[rows])
        if left := [names[name][row] for row in sorted(set(range(len(names[name]))) - set(rows))]:
            notes.append(Note(paths[name].name, f"{some(left, 20)} are not in every file, and are left out."))
    return patients, layers, tuple(map(str, notes))


def _scale_as_trained(raw: RawLayer, scale: Scale, trained: str, centres: Mapping[str, float]) -> Scale:
    """`scale` with the transform that each patient's own values call for. `centres` are training means."""
    view, features = raw.view, raw.features
    judged = range(0, len(features.names), len(features.names) // _MOST_JUDGED + 1)
    rows = np.array([features.rows[at][0] for at in judged])
    means = np.array([centres.get(features.names[at], np.nan) for at in judged])
    wanted: dict[tuple[str, float | None], str] = {}
    without_zeros: dict[tuple[str, float | None], str] = {}
    for column in raw.columns:
        values = view.values[rows, column]
        given = ~np.isnan(values)
        if not values[given].any():
            continue
        own = raw.scale_of(values)
        transform = transform_as_trained(trained, own, values[given], means[given])
        either = transform in ("log2", LOG_ZERO_MISSING) and values.all()
        needs = without_zeros if either else wanted
        needs[transform, own.log_base if transform == CPM else None] = view.samples[column]
    # Without a zero, it is all one whether zeros are missing.
    if without_zeros and not wanted.keys() & {("log2", None), (LOG_ZERO_MISSING, None)}:
        wanted |= [max(without_zeros.items())]
    if len(wanted) > 1:
        needed = " and ".join(f'"{transform}" for {sample}' for (transform, _), sample in wanted.items())
        raise InputError(
            f"{view.matrix.path.name}: its patients do not seem to be on one scale, as the transform would "
            f"be {needed}. Put every patient on the log scale of the training data."
        )
    transform, log_base = next(iter(wanted), ("none" if trained == KEPT_UNLOGGED else trained, None))
    return replace(scale, transform=transform, log_base=log_base)
