"""What a learner of subnetwork scores is given, and must offer. The learners are in `learners`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from prognet.arrays import BoolArray, FloatArray, NumberArray
from prognet.citations import References
from prognet.cohort.model import Outcome
from prognet.discovery.patient_scores import Terms
from prognet.runtime.progress import Progress
from prognet.runtime.registry import defined_in
from prognet.settings.analysis import AnalysisSettings

Parameters = dict[str, NumberArray]


@dataclass(frozen=True, eq=False)
class Training:
    """`scores` are the standardised subnetwork scores of the training patients, whose SD was `spread`.

    `design` is those scores and then the covariates, which `clinical` marks, where the study keeps them.
    """

    terms: Terms
    scores: FloatArray
    spread: FloatArray
    design: FloatArray
    clinical: BoolArray
    outcome: Outcome
    settings: AnalysisSettings
    progress: Progress


@dataclass(frozen=True, eq=False)
class Fit:
    """A linear learner's `coefficients` of the design, or any other's `parameters` for its own `score`.

    `unseen` are scores of the training patients that spread as new patients' will, if their own would not.
    """

    coefficients: FloatArray | None = None
    parameters: Parameters = field(default_factory=dict)
    unseen: FloatArray | None = None


@dataclass(frozen=True)
class Learner:
    """`describe` names the model for the methods, as in "the scores went into ...".

    Only a learner that is not linear has a `score`, of parameters and standardised subnetwork scores. It may
    be given parameters from a damaged file, which it must refuse. Below `safe_events`, users are warned.
    """

    name: str
    fit: Callable[[Training], Fit]
    describe: Callable[[References], str]
    score: Callable[[Parameters, FloatArray], FloatArray] | None = None
    safe_events: int = 0

    @property
    def linear(self) -> bool:
        return self.score is None


def learners() -> dict[str, Learner]:
    return {one.name: one for group in defined_in("prognet.signature.learners", "LEARNERS") for one in group}
