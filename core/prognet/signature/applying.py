"""Other patients' scores under a signature, and their absolute risks where those hold. No outcome enters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Cohort, Layer
from prognet.discovery.matching import matched_values
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.training_pool import same_endpoint
from prognet.errors import InputError
from prognet.settings.analysis import ScaleChoice
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.signature.model import Formula, Signature
from prognet.signature.placing import Placed, place

# Below this share of its weight, a signature that cannot be refitted is no longer the same signature.
SMALLEST_COVERAGE = 0.5
# A score from less of its weight is too timid to be turned into a risk.
COVERAGE_FOR_RISK = 0.9


@dataclass(frozen=True, eq=False)
class Applied:
    """A formula's scores in new patients; `strata`, `relative` and `off_scale` are those of `Placed`.

    `coverage` is the share of the formula's weight that the cohort has genes for, and `patient_coverage` the
    share that each patient has values for.
    """

    score: RiskScores
    subnetworks: tuple[RiskScores, ...]
    coverage: float
    patient_coverage: FloatArray
    strata: IntArray
    relative: dict[str, str]
    off_scale: BoolArray

    @property
    def sparse(self) -> BoolArray:
        return self.patient_coverage < SMALLEST_COVERAGE

    @property
    def scorable(self) -> BoolArray:
        """The patients whose score means something."""
        return ~self.sparse & ~self.off_scale

    def take(self, rows: IntArray) -> "Applied":
        return replace(
            self,
            score=self.score.take(rows),
            subnetworks=tuple(part.take(rows) for part in self.subnetworks),
            patient_coverage=self.patient_coverage[rows],
            strata=self.strata[rows],
            off_scale=self.off_scale[rows],
        )


def apply_formula(formula: Formula, placed: Placed) -> Applied:
    """On another scale than the training patients', groups are cut anew."""
    standardised, relative = placed.standardised, placed.relative
    subnetworks = formula.subnetwork_scores(standardised)
    score = formula.score(subnetworks)
    known = np.isfinite(standardised)
    weight = formula.feature_weights(known.shape[1])
    coverage = np.clip(1 - ~known @ weight, 0, 1)
    cuts, subnetwork_cuts = formula.cuts, formula.subnetwork_cuts
    if relative:
        ranked = (coverage >= min(SMALLEST_COVERAGE, coverage.max())) & ~placed.off_scale
        ranked |= not ranked.any()
        cuts, subnetwork_cuts = quantile_cuts(score[ranked]), quantile_cuts(subnetworks[ranked])
    return Applied(
        score=RiskScores.cut_at(score, cuts),
        subnetworks=tuple(map(RiskScores.cut_at, subnetworks.T.copy(), subnetwork_cuts.T)),
        coverage=float(np.clip(1 - ~known.any(axis=0) @ weight, 0, 1)),
        patient_coverage=coverage,
        strata=placed.strata,
        relative=relative,
        off_scale=placed.off_scale,
    )


def apply_saved(
    signature: Signature,
    layers: Mapping[str, Layer],
    *,
    name: str,
    scale: ScaleChoice = "auto",
    stratum: int | None = None,
) -> Applied:
    """Score the patients of `layers` by a signature whose training patients are not at hand to refit it."""
    needed = [scaling.name for scaling in signature.layers]
    if not signature.formula.term_weights().any():
        raise InputError("This signature is empty, as its study found nothing to build on. It scores nobody.")
    if not set(needed) & set(layers):
        raise InputError(
            f"{name}: the signature uses the layers {', '.join(needed)}, but these data are named "
            f"{', '.join(layers)}. Give each file the name of its layer."
        )
    placed = place(signature.layers, layers, name=name, scale=scale, stratum=stratum)
    applied = apply_formula(signature.formula, placed)
    if applied.coverage < SMALLEST_COVERAGE:
        raise InputError(
            f"{name}: these data have genes for only {applied.coverage:.0%} of the signature's weight "
            f"(layers: {', '.join(needed)}), and at least half is needed. Supply the missing genes or "
            "layers, or add these patients to the original study as a validation cohort, where the weights "
            "can be refitted."
        )
    return applied


def is_training_cohort(signature: Signature, cohort: Cohort) -> bool:
    """Whether these patients, or one batch of them, have exactly the spreads of a training stratum."""
    strata = cohort.outcome.strata
    parts = [strata >= 0, *(strata == batch for batch in np.unique(strata) if cohort.batches)]
    for scaling in signature.layers:
        if scaling.method != "none" and (layer := cohort.layers.get(scaling.name)):
            values = matched_values(scaling.features, scaling.genes, layer, len(strata))
            for rows in parts:
                _, spread = centre_and_spread(values[rows], median=scaling.method == "median")
                same = np.isclose(spread, scaling.spread, rtol=1e-5)
                # Features standardised beforehand have the same spread in every cohort.
                if (same & (np.abs(spread - 1) > 0.05)).mean(axis=1).max() > 0.5:
                    return True
    return False


@dataclass(frozen=True, eq=False)
class AbsoluteRisk:
    """`values` is patients by risk and its 95% limits, NaN for a patient who gets none.

    Where nobody does, `withheld` is a clause that says why.
    """

    values: FloatArray
    withheld: str = ""


def absolute_risk(
    signature: Signature,
    applied: Applied,
    *,
    stratum: int | None = None,
    endpoint: str | None = None,
    covariates: FloatArray | None = None,
) -> AbsoluteRisk:
    """The risk by the signature's horizon, for patients like those of a training `stratum`.

    `applied` must have the stored weights. `endpoint` is that with which the risks are to be compared, if
    any. With the design of the `covariates`, it is the risk of the score and these together.
    """
    model = signature.risk if covariates is None else signature.combined_risk
    eligible = applied.scorable & (applied.patient_coverage >= COVERAGE_FOR_RISK)
    if model is None:
        cause = (
            "the signature has no risk model, as its training cohorts differ in endpoint or its run was "
            "stopped"
        )
    elif endpoint is not None and not same_endpoint(signature.endpoint, endpoint):
        cause = (
            "the files do not say which endpoints these are; name them with the endpoint setting"
            if endpoint == signature.endpoint
            else f"the signature was trained on {signature.endpoint}, and the endpoint here is {endpoint}"
        )
    elif applied.relative:
        cause = "the scores are only ranks among these patients"
    elif stratum is None and len(signature.cohorts) > 1:
        names = "; ".join(signature.cohorts)
        cause = f"each training cohort has its own level of risk, and none was named ({names})"
    elif np.isnan(model.hazard_at(signature.horizon)[stratum or 0]):
        cause = f"the signature has no baseline risk at {signature.horizon:g} months for this training cohort"
    elif not eligible.any():
        cause = f"no patient has values for {COVERAGE_FOR_RISK:.0%} of the signature’s weight"
    else:
        columns = None if covariates is None else signature.covariates.with_bends(covariates)
        strata = np.full(len(eligible), stratum or 0)
        risks = model.risks(applied.score.values, columns, strata, signature.horizon)
        return AbsoluteRisk(np.where(eligible[:, None], risks, np.nan))
    return AbsoluteRisk(np.full((len(eligible), 3), np.nan), cause)
