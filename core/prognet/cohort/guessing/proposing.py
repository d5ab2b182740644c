"""From dropped files, folders and archives to cards, and from cards to a cohort's settings."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from prognet.cohort.covariates.suitability import main_stages, usual_covariates
from prognet.cohort.endpoint.finding import find_endpoints
from prognet.cohort.files import join_clinical
from prognet.cohort.guessing.cards import FileCard, inspect_file
from prognet.cohort.levels import is_numeric
from prognet.cohort.omics.scales import LAYER_NAMES, kind_by_name
from prognet.errors import InputError
from prognet.readers.clinical import read_table
from prognet.readers.files import file_on_disk, files_within, is_archive, is_workbook
from prognet.readers.formats.workbook import sheet_paths
from prognet.readers.input_file import formats
from prognet.readers.probes import look_like_probes
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings

MAX_CARDS = 100

_NOT_DATA = re.compile(
    r"^(licen[sc]e|readme)|\.(seg|md|pdf|png|jpg|html?|json|toml|prognet|r|py|docx?|log)$", re.I
)
_DERIVED = re.compile(r"z.?scores?|normals|linear|log2|mirna|_long", re.IGNORECASE)


def inspect_files(paths: Sequence[Path], *, progress: Progress | None = None) -> tuple[FileCard, ...]:
    """A card for each file. Of a folder's layers, the fullest of each kind is used, and the rest are not."""
    progress = progress or Progress()
    cards: list[FileCard] = []
    for path in dict.fromkeys(paths):
        whole = path.is_dir() or is_archive(path)
        found = []
        for file in _data_files(path) if whole else [path]:
            progress.check()
            found += _study_sheets(file, progress) or [inspect_file(file)]
        cards += _best_of_each_kind(_without_split_mafs(found)) if whole else found
    return named_layers(cards)


def _study_sheets(path: Path, progress: Progress) -> list[FileCard]:
    """A card for each sheet of a workbook that holds both survival and omics; none for any other file."""
    sheets, cards = [], []
    with suppress(InputError):  # The workbook's own card will meet the same fault.
        sheets = sheet_paths(path) if is_workbook(path) else []
    for sheet in sheets if 1 < len(sheets) <= MAX_CARDS else ():
        progress.check()
        cards.append(inspect_file(sheet))
    survival = next((card for card in cards if card.has_survival), None)
    if survival is None or not any(card.role == "layer" for card in cards):
        return []
    # Other tables may be code lists or other patients, so they are shown but not joined.
    return [
        card if card is survival or card.role == "layer" else replace(card, role="unused")
        for card in _best_of_each_kind(cards)
        if not card.problem
    ]


def _data_files(folder: Path) -> list[Path]:
    files = [path for path in files_within(folder) if not _NOT_DATA.search(path.name)]
    files = sorted(set(files).difference(*(each.companions(files) for each in formats())))
    if not 0 < len(files) <= MAX_CARDS:
        raise InputError(
            f"{folder.name} holds {len(files):,} data files. Choose a folder with between 1 and {MAX_CARDS} "
            "or, for a GDC download, put its sample sheet beside the files."
        )
    return files


def _without_split_mafs(cards: list[FileCard]) -> list[FileCard]:
    """Of a MAF for each sample or batch, no single one is the layer."""
    mafs = [card for card in cards if card.role == "layer" and ".maf" in card.path.suffixes]
    problem = f"There are {len(mafs)} MAF files, and a layer takes one. Join them, or add one by itself."
    return [replace(c, role="unused", problem=problem) if len(mafs) > 1 and c in mafs else c for c in cards]


def _best_of_each_kind(cards: list[FileCard]) -> list[FileCard]:
    """A patient needs every layer, so one with few samples would cost most of the cohort."""
    layers = [card for card in cards if card.role == "layer"]
    layers.sort(key=lambda card: (bool(_DERIVED.search(card.path.name)), -card.samples))
    best = {card.layer: card for card in reversed(layers)}
    most = max((card.samples for card in best.values()), default=0)
    used = [card for card in best.values() if not 0 < card.samples < most / 2]
    used = [card for card in used if kind_by_name(card.layer) not in ("mutation", "other")] or used
    return [replace(card, role="unused") if card in layers and card not in used else card for card in cards]


def _is_methylation(layer: str) -> bool:
    return kind_by_name(layer) == "methylation"


def named_layers(cards: Sequence[FileCard]) -> tuple[FileCard, ...]:
    """The cards with a different name for each layer, and each probe table given to a layer."""
    named, taken = [], {}
    for card in cards:
        if card.role in ("layer", "clinical and layer"):
            stem = card.layer or LAYER_NAMES["other"]
            names = (stem, *(f"{stem} {number}" for number in range(2, len(cards) + 2)))
            card = replace(card, layer=next(name for name in names if name not in taken))
            taken[card.layer] = card
        named.append(card)

    def layer_for(table: FileCard) -> str:
        def fit(name: str) -> tuple[bool, bool, bool]:
            layer = taken[name]
            probes = layer.role == "clinical and layer" or any(map(look_like_probes, layer.ids))
            return probes, _is_methylation(name) == _is_methylation(table.layer), name == table.layer

        return max(taken, key=fit, default=table.layer)

    return tuple(replace(card, layer=layer_for(card)) if card.role == "probes" else card for card in named)


def propose_settings(
    cards: Sequence[FileCard], *, role: Literal["training", "validation"] = "training"
) -> CohortSettings:
    """Settings for the cards' roles, with overall survival or else the first endpoint, and whole stages."""
    cards = named_layers(cards)
    clinical = [card.path for card in cards if card.role in ("clinical", "clinical and layer")]
    layers = [card for card in cards if card.role in ("layer", "clinical and layer")]
    problem = next((f" {card.problem}" for card in cards if card.problem), "")
    if not clinical:
        raise InputError(f"Add a clinical table, with each patient's follow-up time and status.{problem}")
    if not layers:
        raise InputError(f"Add an omics matrix, such as gene expression, for the same patients.{problem}")
    archive = file_on_disk(clinical[0])
    settings = CohortSettings(
        name=(archive.parent if archive == clinical[0] else archive).name.partition(".")[0] or "Cohort",
        role=role,
        clinical=tuple(clinical),
        layers={card.layer: card.path for card in layers},
        probes={card.layer: card.path for card in cards if card.role == "probes"},
    )
    ids = [axis for card in layers for axis in card.ids]
    table = join_clinical([read_table(path) for path in clinical], ids, settings).overview
    categorical = [name for name in usual_covariates(table) if not is_numeric(table[name])]
    stages = {name: main_stages(table[name]) for name in categorical}
    settings = settings.updated(merge={name: merge for name, merge in stages.items() if merge})
    endpoints = find_endpoints(table)
    return settings.updated(**endpoints[0].changes) if endpoints else settings
