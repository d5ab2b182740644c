"""The whole discovery, redone without each fold's patients and then applied to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import Patients
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.groups import RiskScores
from prognet.signature.learning import baseline_terms, learn, plain_model
from prognet.survival.concordance import harrell_c
from prognet.survival.folds import stratified_folds

# With fewer, a held-out fold has next to no pairs of patients to compare.
EVENTS_PER_FOLD = 2


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's scores for the patients in `rows`, none of whom it saw."""

    rows: IntArray
    signature: RiskScores
    baseline: FloatArray | None
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True, eq=False)
class Fold:
    """`inner_*` score the fold's training patients by models that saw neither them nor the held-out ones.

    They show how strong a score really is, which its weight against clinical variables must reflect.
    """

    held_out: Prediction
    training: IntArray
    inner_signature: FloatArray
    inner_baseline: FloatArray

    def parts(self, patients: Patients) -> tuple[Patients, Patients]:
        """The training and the held-out patients, both with the knots of the former's covariates."""
        patients = replace(patients, coding=patients.coding.among(patients.covariates[self.training]))
        return patients.take(self.training), patients.take(self.held_out.rows)


def assign_folds(space: SearchSpace, patients: Patients, repeat: int) -> IntArray:
    rng = random_stream(space.settings.seed, "folds", repeat)
    return stratified_folds(patients.outcome, space.settings.folds, rng)


def predict_without(
    space: SearchSpace, patients: Patients, rows: IntArray, progress: Progress, *, baseline: bool = False
) -> Prediction:
    """Learn from all patients but those in `rows`, and score those."""
    training, held_out = patients.take(np.delete(np.arange(len(patients)), rows)), patients.take(rows)
    discovery, model = learn(space, training, progress)
    baseline_scores = None
    if baseline:
        without_network = plain_model(
            space, training, baseline_terms(discovery.weighing), weighing=discovery.weighing
        )
        baseline_scores = without_network.predict(space.pool, held_out).values
    return Prediction(rows, model.predict(space.pool, held_out), baseline_scores, discovery.candidates)


def mean_c_index(predictions: Sequence[Prediction], patients: Patients) -> float:
    """C is taken within each fold, as different folds' scores come from different models."""
    return float(np.mean([harrell_c(p.signature.values, patients.outcome.take(p.rows)) for p in predictions]))


def plain_repeat(space: SearchSpace, patients: Patients, repeat: int, progress: Progress) -> list[Prediction]:
    folds = assign_folds(space, patients, repeat)
    return [
        predict_without(space, patients, np.flatnonzero(folds == fold), progress) for fold in np.unique(folds)
    ]


def nested_fits(folds: int) -> int:
    """How many discoveries one `nested_repeat` takes."""
    return folds * (folds + 1) // 2


def nested_repeat(
    space: SearchSpace, patients: Patients, repeat: int, progress: Progress, *, reported: bool
) -> list[Fold]:
    """One repeat with inner scores. A repeat that is `reported` has the baseline, and advances `progress`.

    A model that leaves out two folds gives inner scores to both, which halves the usual cost of nesting.
    """
    folds = assign_folds(space, patients, repeat)
    count = space.settings.folds
    left_out = [*combinations(range(count), 1), *combinations(range(count), 2)]
    predictions = parallel_map(
        lambda chosen: predict_without(
            space, patients, np.flatnonzero(np.isin(folds, chosen)), progress, baseline=reported
        ),
        left_out,
        progress if reported else None,
    )
    signature, baseline = np.zeros((2, count, len(patients)))
    for pair, prediction in zip(left_out[count:], predictions[count:], strict=True):
        block = np.ix_(np.array(pair), prediction.rows)
        signature[block] = prediction.signature.values
        baseline[block] = 0.0 if prediction.baseline is None else prediction.baseline
    trainings = [np.flatnonzero(folds != fold) for fold in range(count)]
    return [
        Fold(predictions[fold], training, signature[fold, training], baseline[fold, training])
        for fold, training in enumerate(trainings)
    ]
