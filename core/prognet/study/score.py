"""Scoring new patients, whose outcomes need not be known, with a saved signature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.new_patients import load_layers
from prognet.cohort.patients import join_tables
from prognet.errors import InputError
from prognet.readers.clinical import read_table
from prognet.runtime.progress import Progress
from prognet.settings.analysis import ScaleChoice
from prognet.signature.applying import SMALLEST_COVERAGE, Applied, apply_saved
from prognet.signature.groups import GROUP_LABELS
from prognet.signature.model import Signature

_COVERAGE_FOR_RISK = 0.9


@dataclass(frozen=True, eq=False)
class ScoredPatients:
    """`table` has patient, score, group, group_relative_to and coverage; and absolute risks, if valid."""

    table: pd.DataFrame
    notes: tuple[str, ...]


def score_files(
    signature: Signature,
    layers: Mapping[str, Path],
    *,
    clinical: Path | None = None,
    probes: Mapping[str, Path] | None = None,
    scale: ScaleChoice = "auto",
    progress: Progress | None = None,
) -> ScoredPatients:
    """With a `clinical` table of the signature's covariates, also the score of both together."""
    progress = progress or Progress()
    patients, loaded, read_notes = load_layers(
        layers,
        known_features={layer.name: layer.features for layer in signature.layers},
        transforms={layer.name: layer.transform for layer in signature.layers},
        probes=probes,
        keep_ids=signature.keep_ids,
        progress=progress,
    )
    name = " and ".join(path.name for path in layers.values())
    applied = apply_saved(signature, loaded, name=name, scale=scale)
    scorable = applied.patient_coverage >= SMALLEST_COVERAGE
    score = np.where(scorable, applied.score.values, np.nan)
    labels = np.array(GROUP_LABELS[signature.group_count])[applied.score.groups(signature.group_count)]
    table = pd.DataFrame(
        {
            "patient": patients,
            "score": score,
            "group": np.where(scorable, labels, "not scored"),
            "group_relative_to": "these patients" if applied.relative else "training patients",
            "coverage": applied.patient_coverage.round(3),
        }
    )
    # Absolute risk needs the training scale and nearly all of the weight: a partial score is too timid.
    whole = np.where((applied.patient_coverage >= _COVERAGE_FOR_RISK) & (not applied.relative), 1.0, np.nan)
    risk_name = f"risk_by_{signature.horizon:g}_months"
    if (model := signature.risk) and np.isfinite(whole).any():
        table[risk_name] = whole * model.risk(model.predictor(score), signature.horizon)
    if clinical:
        if not (model := signature.combined_risk):
            raise InputError(
                f"This signature was made without clinical variables. Leave out {clinical.name}."
            )
        table["combined_score"] = combined = model.predictor(
            score, _covariates(signature, clinical, patients)
        )
        if np.isfinite(whole).any():
            table[f"combined_{risk_name}"] = whole * model.risk(combined, signature.horizon)
    return ScoredPatients(table, (*read_notes, *_notes(signature, applied, table)))


def _covariates(signature: Signature, path: Path, patients: tuple[str, ...]) -> FloatArray:
    known = join_tables([read_table(path)])
    if lacking := [name for name in signature.covariates.names if name not in known.table]:
        raise InputError(
            f'{path.name} has no column "{lacking[0]}", which the signature needs. Add or rename it.'
        )
    lookup = max((lookup for _, lookup in known.lookups), key=lambda lookup: lookup.count(list(patients)))
    row_of = {number: row for row, number in enumerate(known.numbers)}
    rows = [row_of.get(match.patient, -1) if (match := lookup.find(patient)) else -1 for patient in patients]
    design = signature.covariates.design(known.table)
    return np.vstack([design, np.full(design.shape[1], np.nan)])[rows]


def _notes(signature: Signature, applied: Applied, table: pd.DataFrame) -> Iterator[str]:
    if signature.verdict != "prognostic":
        yield f'The verdict on this signature was "{signature.verdict}": its scores may mean nothing.'
    if applied.relative:
        yield (
            f"The {' and '.join(applied.relative)} values were standardised within these patients, as data "
            "on another scale must be. Scores and groups are relative to this cohort, and no absolute risk "
            "is given."
        )
    if applied.coverage < 0.995:
        yield f"The genes here carry {applied.coverage:.0%} of the weight; missing ones count as average."
    if unscored := int(table["score"].isna().sum()):
        yield f"{unscored:,} of the patients got no score: they have values for under half of the weight."
    if "combined_score" in table and (lacking := int(table["combined_score"].isna().sum())):
        yield f"{lacking:,} of the patients got no combined score: a clinical value is missing or unknown."
