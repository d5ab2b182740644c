"""Whether new patients can be given an absolute risk, for scoring and validation alike, and that risk."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.discovery.training_pool import same_endpoint
from prognet.signature.applying import Applied
from prognet.signature.model import Signature

# A score from less of its weight is too timid to be turned into a risk.
COVERAGE_FOR_RISK = 0.9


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
