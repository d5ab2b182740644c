"""The two tests, which redo the cross-validation on null data, and their answers in a clinician's words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import exp, sqrt
from typing import Literal

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.discovery.heat import SIGNIFICANCE
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.evidence.answers import NullTest, Verdict
from prognet.evidence.cross_validation import Fold, Prediction, clinical_gain, nested_repeat, plain_repeat
from prognet.evidence.results import HeldOut
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.survival.absolute_risk import baseline_hazard
from prognet.survival.concordance import harrell_c
from prognet.survival.cox import fit_cox
from prognet.wording import listed

_FEWEST_PERMUTATIONS = round(1 / SIGNIFICANCE) - 1
_TIE = 1e-12
# Where the null model's log hazard may jump, and the prior SD of each jump.
_JUMP_QUANTILES, _JUMP_SD = np.linspace(0.05, 0.95, 19), 1.0
# The normal quantiles for a one-sided test at 5% and for 80% power.
_Z_TEST, _Z_POWER = 1.645, 0.842


def prognostic_test(
    space: SearchSpace, patients: Patients, first_repeat: Sequence[Prediction], progress: Progress
) -> NullTest:
    """The held-out C, against the same with the omics dealt out at random among the patients."""

    def on_null_data(draw: int) -> float:
        shuffled = patients.shuffled(random_stream(space.settings.seed, "permutation", draw))
        return _mean_c_index(plain_repeat(space, shuffled, 0, progress), shuffled)

    observed = _mean_c_index(first_repeat, patients)
    return sequential_test(observed, on_null_data, space.settings.searches_on_null_data, progress)


def _mean_c_index(predictions: Sequence[Prediction], patients: Patients) -> float:
    """C is taken within each fold, as different folds' scores come from different models."""
    return float(np.mean([harrell_c(p.signature.values, patients.outcome.take(p.rows)) for p in predictions]))


def added_value_test(
    space: SearchSpace, patients: Patients, first_repeat: Sequence[Fold], progress: Progress
) -> NullTest:
    """The gain in held-out C over the covariates, against the same where they alone decide the outcome."""

    def on_null_data(draw: int) -> float:
        outcome = clinical_outcome(patients, random_stream(space.settings.seed, "clinical outcome", draw))
        drawn = replace(patients, outcome=outcome)
        return clinical_gain(drawn, nested_repeat(space, drawn, 0, progress, reported=False))

    observed = clinical_gain(patients, first_repeat)
    return sequential_test(observed, on_null_data, space.settings.searches_on_null_data, progress)


def sequential_test(
    observed: float, on_null_data: Callable[[int], float], draws: int, progress: Progress
) -> NullTest:
    """Besag and Clifford's (1991) P, which stops at the draw that puts P <= 0.05 out of reach.

    Only the order of the draws decides where it stops, so the number of threads does not matter.
    """
    enough = max(int(SIGNIFICANCE * (draws + 1) + _TIE), 1)
    as_large: list[int] = []

    def attempt(draw: int) -> float:
        if sum(earlier < draw for earlier in tuple(as_large)) >= enough:
            return np.nan
        statistic = on_null_data(draw)
        if statistic >= observed - _TIE:
            as_large.append(draw)
        return statistic

    null = np.array(parallel_map(attempt, range(draws), progress))
    if len(as_large) < enough:
        return NullTest(observed, null, (len(as_large) + 1) / (draws + 1))
    used = sorted(as_large)[enough - 1] + 1
    return NullTest(observed, null[:used], max(enough / used, (enough + 1) / (draws + 1)))


def clinical_outcome(patients: Patients, rng: np.random.Generator) -> Outcome:
    """Outcomes drawn from the Cox model of the covariates alone, under each cohort's own follow-up."""
    real = patients.outcome
    nothing = np.zeros(len(real))
    predictor = _clinical_predictor(patients)
    time, event = np.empty(len(real)), np.empty(len(real), dtype=np.bool_)
    for stratum in np.unique(real.strata):
        members = real.strata == stratum
        cohort = real.take(members)
        times, hazard = baseline_hazard(predictor[members], cohort)
        needed = rng.exponential(size=len(cohort)) * np.exp(-predictor[members])
        event_time = np.append(times, np.inf)[np.searchsorted(hazard, needed)]

        # A censored patient keeps their follow-up; the others' is drawn, given that it outlasted the event.
        times, hazard = baseline_hazard(nothing[members], replace(cohort, event=~cohort.event))
        reached = np.append(0.0, hazard)[np.searchsorted(times, cohort.time)]
        needed = reached + rng.exponential(size=len(cohort))
        drawn = np.append(times, cohort.time.max())[np.searchsorted(hazard, needed)]
        follow_up = np.where(cohort.event, drawn, cohort.time)
        time[members], event[members] = np.minimum(event_time, follow_up), event_time <= follow_up
    return Outcome(time, event, real.strata)


def _clinical_predictor(patients: Patients) -> FloatArray:
    """The clinical model's, but each number's effect may also jump, as age's may at the menopause.

    What the spline misses of a shape then stays in the null data, where the omics can gain from it too.
    """
    coding, covariates = patients.coding, patients.covariates
    blocks: list[FloatArray] = [coding.with_bends(covariates) @ coding.prior_root()]
    for name in coding.ranges:
        values = covariates[:, coding.variables.index(name), None]
        blocks.append(_JUMP_SD * (values > np.unique(np.quantile(values, _JUMP_QUANTILES))))
    design = np.hstack(blocks)
    predictor = design @ fit_cox(design, patients.outcome, ridge=np.ones(design.shape[1])).coefficients
    return predictor - predictor.mean()


def passed(test: NullTest | None) -> bool:
    return test is not None and test.p_value <= SIGNIFICANCE


def give_verdict(
    held_out: HeldOut,
    test: NullTest | None,
    added_test: NullTest | None,
    *,
    endpoint: str,
    events: int,
    covariates: Sequence[str],
    permutations: int,
) -> Verdict:
    c_index = f"held-out C-index {held_out.c_index.value:.2f}"
    claim = f"signature predicts {endpoint} in patients it was not trained on"
    detail = ""
    prognostic: Literal["prognostic", "no evidence", "not tested"]
    if test is None or permutations < _FEWEST_PERMUTATIONS:
        prognostic = "not tested"
        sentence = (
            f"Whether the signature predicts {endpoint} was not tested ({c_index}): "
            f"that takes at least {_FEWEST_PERMUTATIONS} permutations."
        )
    elif passed(test):
        prognostic = "prognostic"
        sentence = f"The {claim} ({c_index}, {_p(test)})."
    else:
        prognostic = "no evidence"
        sentence = f"There is no evidence that the {claim} ({c_index}, {_p(test)})."
        detail = (
            f"This does not show that there is no effect. With {events} events, even a signature known in "
            f"advance would need a hazard ratio of about {_detectable_hazard_ratio(events):.1f} between its "
            "high- and low-risk halves to be found four times in five; one that must first be discovered "
            "needs more."
        )
    added_value, added_sentence = _added_value(held_out, prognostic, added_test, covariates)
    return Verdict(prognostic, sentence, added_value, added_sentence, detail, test, added_test)


def _added_value(
    held_out: HeldOut, prognostic: str, test: NullTest | None, covariates: Sequence[str]
) -> tuple[Literal["adds", "no evidence", "not tested"], str]:
    gains = [model.lead.value for model in held_out.models if model.kind == "combined" and model.lead]
    if not gains:
        return "not tested", "It was not compared with clinical variables."
    names = listed(covariates)
    if test is None:
        cause = "was not shown to predict at all" if prognostic == "no evidence" else "was not tested itself"
        return "not tested", f"Whether it adds to {names} was not tested, as the signature {cause}."
    figures = f"(change in held-out C-index {gains[0]:+.3f}, {_p(test)})"
    if not passed(test):
        return "no evidence", f"There is no evidence that it adds to what is known from {names} {figures}."
    if gains[0] <= 0:
        return "no evidence", f"There is no evidence that it adds to {names}: repeats disagree {figures}."
    return "adds", f"It adds to what is known from {names} {figures}."


def _detectable_hazard_ratio(events: int) -> float:
    """The ratio between two equal groups that this many events show with 80% power (Schoenfeld 1983)."""
    return exp(2 * (_Z_TEST + _Z_POWER) / sqrt(events))


def _p(test: NullTest) -> str:
    return f"P = {test.p_value:.2g}"
