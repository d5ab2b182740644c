"""`signature.json`: a signature that others can read and apply, without any patient's data."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from prognet import __version__
from prognet.arrays import IntArray
from prognet.errors import InputError
from prognet.readers.files import read_text
from prognet.runtime.atomic import atomic_write
from prognet.signature.groups import GROUP_LABELS
from prognet.signature.migrations import FORMAT_VERSION, MIGRATIONS
from prognet.signature.model import Signature
from prognet.signature.risk import RiskModel

_HOW_TO_SCORE = [
    "Centres, spreads and hazards have a row for each of the cohorts; use that of the one like your "
    "patients.",
    "A sample's level in a layer that is levelled is the median of value - centre over its references; "
    "else 0.",
    "Features are numbered from 0 through all layers. Standardise each: (value - level - centre) / spread.",
    "Term t adds weight[t] times feature first[t] to subnetwork[t]; a missing value adds 0.",
    "A panel's terms all belong to one subnetwork, which is named panel.",
    "If second[t] is not -1, multiply by that feature too. If level[t] is given, a value counts 1 if equal.",
    "Standardise each subnetwork by subnetwork_mean and subnetwork_sd, and sum these times the coefficients.",
    "If the formula has parameters, its learner is not linear, and gives a score in place of that sum.",
    "The score is (that sum - mean) / sd. Higher means higher risk. The cuts are its twelfths in training.",
    "Risk by a month is 1 - exp(-hazard * exp(slope * score + clinical terms - offset)).",
    "Clinical terms: each number, or each level but the first; then a bend for each knot of each range.",
    "A bend runs straight from 0 at low to (knot - low)(high - knot) / (high - low) / spread, and to 0 at "
    "high.",
]
_ADAPTER = TypeAdapter(Signature)


def write_signature(signature: Signature, path: Path) -> None:
    header = {"format_version": FORMAT_VERSION, "written_by": __version__, "how_to_score": _HOW_TO_SCORE}
    content = header | json.loads(_ADAPTER.dump_json(signature))
    lines = (f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in content.items())
    with atomic_write(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_signature(path: Path) -> Signature:
    text = read_text(path)
    try:
        content: dict[str, Any] = json.loads(text)
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was written by a newer Prognet than this one. Update Prognet to use it."
            )
        for migrate in MIGRATIONS[content["format_version"] - 1 :]:
            migrate(content)
        signature = _ADAPTER.validate_python(content)
        if not _is_consistent(signature):
            raise ValueError("its parts do not fit together")
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise InputError(
            f"{path} is not a Prognet signature, or it is damaged. Use the signature.json that a run wrote."
        ) from error
    return signature


def _is_consistent(signature: Signature) -> bool:
    """The kernels do not check their indices, so a file's must be checked here."""
    formula, terms = signature.formula, signature.formula.terms
    features, count = sum(len(layer.features) for layer in signature.layers), len(signature.subnetworks)
    by_subnetwork = (formula.subnetwork_mean, formula.subnetwork_sd, formula.coefficients)
    risks = [risk for risk in (signature.risk, signature.combined_risk) if risk]
    return (
        terms.count == count
        and signature.group_count in GROUP_LABELS
        and all(part.shape == (len(terms.weight),) for part in terms.arrays)
        and all(part.shape == (count,) for part in by_subnetwork)
        and all(np.isfinite(part).all() for part in (*by_subnetwork, terms.weight, formula.cuts))
        and formula.sd > 0
        and (formula.cuts.shape, formula.subnetwork_cuts.shape) == ((11,), (11, count))
        and _within(terms.subnetwork, 0, count)
        and _within(terms.first, 0, features)
        and _within(terms.second, -1, features)
        and all(
            layer.centre.shape == layer.spread.shape == (len(signature.cohorts), len(layer.genes))
            and _within(np.array(layer.reference), 0, len(layer.genes))
            and len(layer.genes) == len(layer.features)
            for layer in signature.layers
        )
        and all(_risk_is_consistent(risk, signature) for risk in risks)
        and bool(np.isfinite(formula.score(np.zeros((1, count)))).all())
    )


def _risk_is_consistent(risk: RiskModel, signature: Signature) -> bool:
    coding, strata, size = signature.covariates, len(signature.cohorts), len(risk.clinical) + 1
    shapes = risk.covariance.shape, risk.baseline_variance.shape, risk.mean_at_risk.shape
    return (
        risk.hazard.shape == (strata, len(risk.months))
        and len(risk.clinical) in (0, coding.with_bends(np.empty((0, len(coding.terms)))).shape[1])
        and (not risk.covariance.size or shapes == ((size, size), (strata,), (strata, size)))
    )


def _within(indices: IntArray, lowest: int, end: int) -> bool:
    return bool(((lowest <= indices) & (indices < end)).all())
