"""The signature written out, so that a reader can score a patient by hand; and the run's provenance."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from prognet.analyses.running import left_out_notes
from prognet.report import blocks
from prognet.report.blocks import Block
from prognet.results.model import StudyResult
from prognet.signature.groups import group_cuts
from prognet.signature.model import Signature
from prognet.wording import listed

_LINES, _ACROSS = 30, 4


def _digits(value: float) -> str:
    return f"{round(value, 10) + 0.0:.4g}".replace("-", "−")


def score_terms(signature: Signature) -> pd.DataFrame:
    """One row for each distinct term, with its weights in all subnetworks added up.

    `centre` and `spread` are the first training cohort's. A product's factors have rows of their own.
    """
    terms = signature.formula.terms
    table = pd.DataFrame({"first": terms.first, "second": terms.second, "level": terms.level})
    table["weight"] = signature.formula.term_weights()
    table = table[table["weight"] != 0]
    products = table.loc[table["second"] >= 0, ["first", "second"]].to_numpy()
    factors = pd.DataFrame({"first": np.unique(products), "second": -1, "level": np.nan, "weight": 0.0})
    table = pd.concat([table, factors])
    table = table.groupby(["first", "second", "level"], dropna=False, as_index=False).sum()
    names = np.array([name for layer in signature.layers for name in layer.features], dtype=object)
    layers = np.array([layer.name for layer in signature.layers for _ in layer.features], dtype=object)
    first, second, level = (table[column].to_numpy() for column in ("first", "second", "level"))
    term = np.where(second >= 0, names[first] + " × " + names[second], names[first])
    term = np.where(np.isnan(level), term, term + " = " + np.array([*map(_digits, level)], dtype=object))
    rows = pd.DataFrame({"layer": layers[first], "term": term, "weight": table["weight"].to_numpy()})
    for name in ("centre", "spread"):
        scale = np.concatenate([getattr(layer, name)[0] for layer in signature.layers])
        rows[name] = np.where((second < 0) & np.isnan(level), scale[first], np.nan)
    return rows


def score_constant(signature: Signature) -> float:
    formula = signature.formula
    offset = formula.coefficients @ (formula.subnetwork_mean / formula.subnetwork_sd) + formula.mean
    return -float(offset) / formula.sd


def formula_section(result: StudyResult) -> Iterator[Block]:
    signature = result.signature
    if signature.empty:
        return
    yield blocks.heading("The full formula")
    if not signature.formula.linear:
        yield blocks.paragraph(
            f"The score comes from the learner “{signature.formula.learner}”, which has no short formula. "
            "The file signature.json holds its parameters, and the table “formula” the terms of each "
            "subnetwork’s score."
        )
        return
    if not signature.formula.term_weights().any():
        yield blocks.paragraph(
            "The learner gave every subnetwork a weight of 0, so all patients have the same score."
        )
        return
    terms = score_terms(signature)
    yield blocks.paragraph(" ".join(_instructions(signature, terms)))
    for layer in signature.layers:
        if len(rows := terms[terms["layer"] == layer.name]):
            transform = "" if layer.transform == "none" else f", after {layer.transform}"
            yield blocks.heading(f"{layer.name}: {len(rows):,} terms{transform}", 2)
            yield _terms_block(rows)
            if layer.levelled and layer.reference:
                genes = (f"{layer.features[at]} {_digits(layer.centre[0, at])}" for at in layer.reference)
                lead = "Reference genes and their centres."
                yield blocks.paragraph(f"{'; '.join(genes)}.", lead=lead, small=True)


def _instructions(signature: Signature, terms: pd.DataFrame) -> Iterator[str]:
    risk = signature.risk
    constant = _digits(score_constant(signature))
    levelled = any(layer.levelled for layer in signature.layers)
    yield (
        f"Score = {'' if constant == '0' else f'{constant} + '}Σ weight × (value{' − level' * levelled} − "
        "centre) / spread, over the terms below."
    )
    if levelled:
        yield (
            "A sample’s level in a layer is the median of value − centre over that layer’s reference "
            "genes, and 0 where it has none."
        )
    if terms["centre"].isna().any():
        yield "“A × B” is the product of two standardised values, and “A = 1” counts 1 where A has that call."
    cuts = listed([*map(_digits, group_cuts(signature.formula.cuts, signature.group_count))])
    yield (
        "A missing value adds nothing. The score has mean 0 and SD 1 in the training patients, a higher "
        f"score means higher risk, and the risk groups are cut at {cuts}."
    )
    centred = any(0 in layer.centred for layer in signature.layers)
    if centred:
        yield (
            "The training genes were centred beforehand, so new patients can only be ranked among themselves."
        )
    if signature.verdict != "prognostic":
        yield f"The verdict on this score is “{signature.verdict}”, so it is not to be relied on."
    elif risk and not centred and np.isfinite(hazard := risk.hazard_at(signature.horizon)[0]):
        hazard *= math.exp(-risk.offset)
        yield (
            f"For patients like those of {signature.cohorts[0]}, the risk of an event by "
            f"{signature.horizon:g} months is 1 − exp(−{_digits(hazard)} × exp({_digits(risk.slope)} × "
            "score)), fitted to held-out scores."
        )
    yield (
        f"Centres and spreads are those of {signature.cohorts[0]}; data from another platform must be "
        "standardised within their own cohort. The file signature.json has the same at full precision."
    )


def _column_text(values: pd.Series) -> list[str]:
    """Decimals enough for four digits of a typical value, the same in every row."""
    sizes = values.abs()
    typical = sizes[sizes > 0].median()
    decimals = 3 if math.isnan(typical) else max(3 - math.floor(math.log10(typical)), 0)
    return ["" if math.isnan(value) else f"{value:.{decimals}f}".replace("-", "−") for value in values]


def _terms_block(terms: pd.DataFrame) -> Block:
    """Short tables side by side, so that they fill the page whatever their number."""
    across = _ACROSS if terms["term"].str.len().max() <= 12 else _ACROSS - 1
    numbers = (_column_text(terms[column]) for column in ("weight", "centre", "spread"))
    rows = list(zip(terms["term"], *numbers, strict=True))
    lines = math.ceil(len(rows) / (math.ceil(len(rows) / (_LINES * across)) * across))
    groups = [rows[start : start + lines] for start in range(0, len(rows), lines)]
    header = ["Term", "Weight", "Centre", "Spread"]
    return {"kind": "terms", "header": header, "across": across, "groups": groups}


def provenance_section(result: StudyResult) -> Iterator[Block]:
    yield blocks.heading("Seed, versions and inputs")
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    seed, inputs = result.settings.analysis.seed, result.input_hashes.items()
    yield blocks.paragraph(f"Random seed {seed}. Versions: {versions}.", attached=True)
    yield blocks.table("The inputs of this run.", ["Input", "SHA-256, or version"], inputs, left=2)
    yield {"kind": "notes", "items": [*result.notes, *left_out_notes(result)]}
