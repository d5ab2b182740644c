"""The two answers, in words that a clinician can quote."""

from collections.abc import Sequence
from math import exp, sqrt
from typing import Literal

from prognet.discovery.heat import SIGNIFICANCE
from prognet.evidence.null_tests import FEWEST_PERMUTATIONS
from prognet.evidence.results import HeldOut, NullTest, Verdict

# The normal quantiles for a one-sided test at 5% and for 80% power.
_Z_TEST, _Z_POWER = 1.645, 0.842


def passed(test: NullTest | None) -> bool:
    return test is not None and test.p_value <= SIGNIFICANCE


def detectable_hazard_ratio(events: int) -> float:
    """The ratio between two equal groups that this many events show with 80% power (Schoenfeld 1983)."""
    return exp(2 * (_Z_TEST + _Z_POWER) / sqrt(events))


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
    detail = ""
    prognostic: Literal["prognostic", "no evidence", "not tested"]
    if test is None or permutations < FEWEST_PERMUTATIONS:
        prognostic = "not tested"
        sentence = (
            f"Whether the signature predicts {endpoint} was not tested ({c_index}): "
            f"that takes at least {FEWEST_PERMUTATIONS} permutations."
        )
    elif passed(test):
        prognostic = "prognostic"
        sentence = (
            f"The signature predicts {endpoint} in patients it was not trained on ({c_index}, {_p(test)})."
        )
    else:
        prognostic = "no evidence"
        sentence = (
            f"There is no evidence that the signature predicts {endpoint} in patients it was not trained on "
            f"({c_index}, {_p(test)})."
        )
        detail = (
            f"This does not show that there is no effect. With {events} events, even a signature known in "
            f"advance would need a hazard ratio of about {detectable_hazard_ratio(events):.1f} between its "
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
    *others, last = covariates
    names = f"{', '.join(others)} and {last}" if others else last
    if test is None:
        cause = "was not shown to predict at all" if prognostic == "no evidence" else "was not tested itself"
        return "not tested", f"Whether it adds to {names} was not tested, as the signature {cause}."
    figures = f"(change in held-out C-index {gains[0]:+.3f}, {_p(test)})"
    if not passed(test):
        return "no evidence", f"There is no evidence that it adds to what is known from {names} {figures}."
    if gains[0] <= 0:
        return "no evidence", f"There is no evidence that it adds to {names}: repeats disagree {figures}."
    return "adds", f"It adds to what is known from {names} {figures}."


def _p(test: NullTest) -> str:
    return f"P = {test.p_value:.2g}"
