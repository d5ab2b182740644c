"""A learner in one module, and one that is not linear: the mean of the scores above their medians."""

import numpy as np

from prognet.signature.learner import Fit, Learner

LEARNERS = (
    Learner(
        "hinges",
        fit=lambda training: Fit(parameters={"medians": np.median(training.scores, axis=0)}),
        describe=lambda _: "a mean of hinges at their medians",
        score=lambda parameters, scores: np.maximum(scores - parameters["medians"], 0).mean(axis=1),
    ),
)
