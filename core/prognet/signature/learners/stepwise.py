"""Forward and backward selection by Akaike's criterion (Haider 2018)."""

from typing import Literal

from prognet.signature.learner import Fit, Learner, Training
from prognet.survival.stepwise import stepwise


def _learner(direction: Literal["forward", "backward"]) -> Learner:
    def fit(training: Training) -> Fit:
        design, outcome, progress = training.design, training.outcome, training.progress
        chosen = stepwise(design, outcome, direction=direction, forced=training.clinical, progress=progress)
        return Fit(chosen.coefficients)

    model = f"a Cox model with {direction} selection by Akaike’s criterion"
    return Learner(direction, fit, lambda _: model, safe_events=200)


LEARNERS = (_learner("forward"), _learner("backward"))
