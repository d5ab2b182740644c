"""Scoring new patients, whose outcomes need not be known, with a saved signature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.clinical.patients import join_tables
from prognet.cohort.model import Layer
from prognet.cohort.new_patients import load_layers
from prognet.discovery.centring import has_levels
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.clinical import read_table
from prognet.readers.input_file import path_for
from prognet.runtime.progress import Progress
from prognet.settings.analysis import ScaleChoice
from prognet.signature.applying import COVERAGE_FOR_RISK, AbsoluteRisk, Applied, absolute_risk, apply_saved
from prognet.signature.model import Signature


@dataclass(frozen=True, eq=False)
class ScoredPatients:
    """`table` has patient, score, group, group_relative_to and coverage; and ranks or absolute risks.

    `notes` are the `import_notes` and then the `cautions`.
    """

    table: pd.DataFrame
    import_notes: tuple[str, ...]
    cautions: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.import_notes + self.cautions


def score_files(
    signature: Signature,
    layers: Mapping[str, object],
    *,
    clinical: Path | None = None,
    probes: Mapping[str, Path] | None = None,
    scale: ScaleChoice = "auto",
    cohort: str | None = None,
    progress: Progress | None = None,
) -> ScoredPatients:
    """With a `clinical` table of the signature's covariates, also the score of both together.

    Each layer is a path, a DataFrame or an AnnData.
    Of several training cohorts, `cohort` names the one whose scaling and level of risk these patients share.
    """
    progress = progress or Progress()
    stratum = _stratum(signature, cohort)
    patients, loaded, import_notes = read_new_patients(signature, layers, probes=probes, progress=progress)
    name = " and ".join(path_for(table, name, {}).name for name, table in layers.items())
    applied = apply_saved(signature, loaded, name=name, scale=scale, stratum=stratum)
    risk = absolute_risk(signature, applied, stratum=stratum)
    table = _score_table(signature, applied, patients).assign(**_risk_columns(signature, risk, ""))
    cautions = list(_cautions(signature, applied, risk, np.array(patients)))
    cautions += [
        f"This signature has no reference genes for {one.name}, so its scores hold only if these samples "
        "were normalised to exactly the level of the training samples."
        for one in signature.layers
        if one.name in loaded.keys() - applied.relative and has_levels(loaded[one.name]) and not one.reference
    ]
    if stratum is None and not applied.relative and len(set(applied.strata[applied.scorable])) > 1:
        cautions.append(
            "Each patient is set against the training cohort that their values most resemble, which is a "
            "guess."
        )
    if clinical:
        if not (model := signature.combined_risk):
            raise InputError(
                f"This signature was made without clinical variables. Leave out {clinical.name}."
            )
        design = _covariates(signature, clinical, patients)
        with_bends = signature.covariates.with_bends(design)
        table["combined_score"] = model.predictor(table["score"].to_numpy(), with_bends)
        combined = absolute_risk(signature, applied, stratum=stratum, covariates=design)
        table = table.assign(**_risk_columns(signature, combined, "combined_"))
        if len(lacking := np.array(patients)[np.isnan(design).any(axis=1)]):
            cautions.append(
                f"No combined score for {some(list(lacking))}: a clinical value is missing, is a category "
                "that no training patient had, or lies far outside their range."
            )
    return ScoredPatients(table, import_notes, tuple(cautions))


def read_new_patients(
    signature: Signature, layers: Mapping[str, object], **reading: Any
) -> tuple[tuple[str, ...], dict[str, Layer], tuple[str, ...]]:
    """As `load_layers`, with the signature's features and transforms."""
    given: dict[Path, object] = {}
    return load_layers(
        {name: path_for(table, name, given) for name, table in layers.items()},
        given=given,
        known_features={layer.name: layer.features for layer in signature.layers},
        transforms={layer.name: layer.transform for layer in signature.layers},
        centres={
            layer.name: np.ma.masked_invalid(layer.centre).mean(axis=0).filled(np.nan).tolist()
            for layer in signature.layers
        },
        keep_ids=signature.keep_ids,
        **reading,
    )


def _stratum(signature: Signature, cohort: str | None) -> int | None:
    if cohort is not None and cohort not in signature.cohorts:
        names = ", ".join(f'"{name}"' for name in signature.cohorts)
        raise InputError(f'This signature has no training cohort "{cohort}". Choose one of {names}.')
    return None if cohort is None else signature.cohorts.index(cohort)


def _score_table(signature: Signature, applied: Applied, patients: tuple[str, ...]) -> pd.DataFrame:
    score = pd.Series(np.where(applied.scorable, applied.score.values, np.nan))
    groups = applied.score.labels(signature.group_count, ranked_in="this file" * bool(applied.relative))
    several = len(signature.cohorts) > 1
    trained = [f"training patients{f' of {signature.cohorts[at]}' * several}" for at in applied.strata]
    table = pd.DataFrame(
        {
            "patient": patients,
            "score": score,
            "group": np.where(applied.scorable, groups, "not scored"),
            "group_relative_to": "these patients" if applied.relative else trained,
            "coverage": applied.patient_coverage.round(3),
        }
    )
    if applied.relative:
        table["percentile_in_this_file"] = (100 * (score.rank() - 0.5) / score.count()).round(1)
    return table


def _risk_columns(signature: Signature, risk: AbsoluteRisk, prefix: str) -> dict[str, FloatArray]:
    name = f"{prefix}risk_by_{signature.horizon:g}_months"
    names = name, f"{name}_lower", f"{name}_upper"
    return {} if risk.withheld else dict(zip(names, risk.values.T, strict=True))


def _covariates(signature: Signature, path: Path, patients: tuple[str, ...]) -> FloatArray:
    known, coding = join_tables([read_table(path)]), signature.covariates
    if lacking := [name for name in coding.names if name not in known.table]:
        raise InputError(
            f'{path.name} has no column "{lacking[0]}", which the signature needs. Add or rename it.'
        )
    if conflicts := coding.conflicts(known.table):
        raise InputError(f"{path.name}: {conflicts[0]}. Give it as the training data did.")
    lookup = max((lookup for _, lookup in known.lookups), key=lambda lookup: lookup.count(list(patients)))
    row_of = {number: row for row, number in enumerate(known.numbers)}
    rows = [row_of.get(match.patient, -1) if (match := lookup.find(patient)) else -1 for patient in patients]
    design = coding.design(known.table)
    return np.vstack([design, np.full(design.shape[1], np.nan)])[rows]


def _cautions(
    signature: Signature, applied: Applied, risk: AbsoluteRisk, patients: np.ndarray
) -> Iterator[str]:
    if signature.verdict != "prognostic":
        yield f'The verdict on this signature was "{signature.verdict}": scores and risks may mean nothing.'
    for layer, cause in applied.relative.items():
        yield (
            f"{layer} can only rank these patients among themselves, as {cause}. A patient’s score and group "
            "would change with the others in the file."
        )
    if risk.withheld:
        yield f"There is no absolute risk: {risk.withheld}."
    if applied.coverage < 0.995:
        yield f"The genes here carry {applied.coverage:.0%} of the weight; missing ones count as average."
    if sparse := list(patients[applied.sparse]):
        yield f"No score for {some(sparse)}: they have values for under half of the weight."
    if off_scale := list(patients[applied.off_scale & ~applied.sparse]):
        yield f"No score for {some(off_scale)}: their values are not on the scale of the training data."
    if not risk.withheld and (partial := list(patients[applied.scorable & np.isnan(risk.values[:, 0])])):
        reason = f"they have values for under {COVERAGE_FOR_RISK:.0%} of the weight"
        yield f"No absolute risk for {some(partial)}: {reason}."
