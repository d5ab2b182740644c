"""The tests' answers in a clinician's words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import exp, isnan, log, sqrt
from statistics import NormalDist

from prognet.discovery.heat import SIGNIFICANCE
from prognet.evidence.answers import AddedValue, NullTest, Prognostic, Replication, Standing, Verdict
from prognet.evidence.null_tests import FEWEST_DRAWS, passed
from prognet.evidence.replication import Replicated
from prognet.evidence.results import HeldOut
from prognet.signature.applying import SMALLEST_COVERAGE
from prognet.survival.estimate import FEWEST_EVENTS, Estimate
from prognet.wording import count_text, listed

# Below this C-index a signature predicts poorly, however certain the signal is.
USEFUL_C_INDEX = 0.6
_POWER, _MODEST_RATIO = 0.8, 1.5
_UNTESTED = f"that takes at least {FEWEST_DRAWS} permutations"


@dataclass(frozen=True, eq=False)
class Facts:
    """What the sentences say beside the tests. `events` and `features` are the training patients'.

    `replicated` is None without validation cohorts, and `validation_c` is the C-index in all of them.
    `coverage` is the share of the signature's weight that they measured.
    """

    endpoint: str
    events: int
    features: int
    covariates: Sequence[str]
    held_out: HeldOut
    replicated: Replicated | None = None
    validation_c: Estimate | None = None
    coverage: float = 1.0

    @property
    def mostly_refitted(self) -> bool:
        return self.coverage < SMALLEST_COVERAGE


def give_verdict(test: NullTest | None, added_test: NullTest | None, facts: Facts) -> Verdict:
    prognostic: Prognostic = "not tested" if test is None else "prognostic" if passed(test) else "no evidence"
    standing, sentence = _in_training(test, facts)
    added_value, added_sentence = _added_value(prognostic, added_test, facts)
    verdict = Verdict(prognostic, sentence, added_value, added_sentence, test=test, added_test=added_test)
    return with_replication(verdict, standing, facts)


def with_replication(verdict: Verdict, in_training: Standing, facts: Facts) -> Verdict:
    """The validation cohorts have the last word, since none of their patients shaped the signature."""
    found, standing = facts.replicated, in_training
    replication: Replication = "not tested"
    if found and found.test and passed(found.test):
        replication, standing = "replicates", "replicates"
        if found.disagree:
            standing = "replicates unevenly"
        elif facts.mostly_refitted:
            standing = "replicates when refitted"
        elif _poor(facts.validation_c):
            standing = "replicates, but predicts poorly"
    elif found and found.test:
        replication = "no evidence"
        standing = "no evidence" if in_training == "no evidence" else "not replicated"
    elif found and standing == "prognostic":
        standing = "prognostic in training"
    if found and found.test and found.test.borderline:
        standing = "borderline"
    sentence = _replication_sentence(found, facts.validation_c) if found else ""
    if replication != "not tested" and facts.mostly_refitted:
        sentence += (
            f" What was tested is mostly a refitted signature, as only {facts.coverage:.0%} of its weight "
            "was measured."
        )
    return replace(
        verdict,
        replication=replication,
        replication_sentence=sentence,
        replication_test=found.test if found else None,
        standing=standing,
        detail=" ".join(_detectable(verdict.prognostic, replication, facts)),
    )


def signature_verdict(verdict: Verdict) -> str:
    """What a saved signature says of itself. Signal in the omics does not yet make a score worth trusting."""
    trusted = verdict.standing in ("replicates", "prognostic", "prognostic in training")
    return "prognostic" if trusted else verdict.standing


def _in_training(test: NullTest | None, facts: Facts) -> tuple[Standing, str]:
    c_index = facts.held_out.c_index
    accuracy = f"held-out C-index {_interval(c_index)}"
    claim = f"training patients’ omics are related to {facts.endpoint}"
    if test is None:
        return "not tested", f"Whether the {claim} was not tested ({accuracy}): {_UNTESTED}."
    if test.borderline:
        return "borderline", f"The evidence that the {claim} is weak ({_p(test)}; {accuracy})."
    if not passed(test):
        return "no evidence", f"There is no evidence that the {claim} ({_p(test)}; {accuracy})."
    signal, unseen = f"The {claim} ({_p(test)})", f"in cross-validation ({accuracy})."
    if _poor(c_index):
        return "signal, but poor prediction", f"{signal}, but the signature predicts it poorly {unseen}"
    if not round(c_index.lower, 2) > 0.5:
        doubt = "cross-validation leaves open how well the signature predicts it"
        return "signal, but uncertain prediction", f"{signal}, but {doubt} ({accuracy})."
    return "prognostic", f"{signal}, and the signature predicts it {unseen}"


def _added_value(prognostic: Prognostic, test: NullTest | None, facts: Facts) -> tuple[AddedValue, str]:
    if not facts.covariates:
        return "not tested", "The omics were not compared with clinical variables."
    names = listed(facts.covariates)
    gain = next((model.lead for model in facts.held_out.models if model.kind == "combined"), None)
    change = f"change in held-out C-index {_interval(gain, '+.3f')}" if gain else "no held-out C-index"
    if test is None:
        cause = ", as they were not shown to matter at all" * (prognostic == "no evidence")
        return "not tested", f"Whether the omics add to {names} was not tested{cause} ({change})."
    claim = f"omics add to what is known from {names}"
    if not passed(test):
        return "no evidence", f"There is no evidence that the {claim} ({_p(test)}; {change})."
    if gain and gain.lower > 0:
        return "adds", f"The {claim} ({_p(test)}), and the signature improves prediction ({change})."
    doubt = "the signature is not shown to improve prediction"
    return "adds", f"The {claim} ({_p(test)}), but {doubt} ({change})."


def _replication_sentence(found: Replicated, c_index: Estimate | None) -> str:
    if found.test is None:
        few = f"that takes {FEWEST_EVENTS} events in validation, and there are only {found.events}"
        return f"Replication was not tested: {few if found.events < FEWEST_EVENTS else _UNTESTED}."
    replicates = passed(found.test)
    answer = "The signature replicates" if replicates else "The signature is not replicated"
    accuracy = f"C-index {_interval(c_index)}; " if c_index and not isnan(c_index.value) else ""
    figures = f"({accuracy}one-sided {_p(found.test)})"
    poorly = ", but it predicts poorly" * (replicates and _poor(c_index))
    if len(found.held) == 1:
        verb = "held" if replicates else "did not hold"
        return (
            f"{answer}: it {verb} in the only validation cohort, {listed([*found.held])} {figures}{poorly}."
        )
    held = [name for name, holds in found.held.items() if holds]
    small = sum(holds is None for holds in found.held.values())
    remarks = [listed(held), f"{small} had too few events to tell" * bool(small)]
    which = f" ({'; '.join(filter(None, remarks))})" * any(remarks)
    if found.disagree:
        agreement = f", and the cohorts disagree ({_p_text(found.disagreement_p or 0.0)})"
    else:
        agreement = ", with no sign that the cohorts disagree" * (found.disagreement_p is not None)
    return (
        f"{answer} in the validation cohorts taken together {figures}{poorly}; taken singly, it held in "
        f"{len(held)} of {len(found.held)}{which}{agreement}."
    )


def _detectable(prognostic: Prognostic, replication: Replication, facts: Facts) -> Iterator[str]:
    """What effects these numbers of events show with 80% power (Schoenfeld 1983)."""
    fixed, searched = (_needed_z(level) for level in (SIGNIFICANCE, SIGNIFICANCE / 2 / (facts.features or 1)))
    in_training = prognostic == "no evidence" and replication != "replicates"
    if in_training or replication == "no evidence":
        yield "This does not show that there is no effect."
    if replication == "no evidence" and facts.replicated:
        events = facts.replicated.events
        yield (
            f"With {count_text(events, 'event')} in validation, a hazard ratio of about "
            f"{exp(fixed / sqrt(events)):.2f} per SD of the score would be confirmed four times in five."
        )
    if in_training:
        root, needed = sqrt(facts.events), [round((z / log(_MODEST_RATIO)) ** 2) for z in (fixed, searched)]
        yield (
            f"With {count_text(facts.events, 'event')} in training, a score known in advance needs a hazard "
            f"ratio of about {exp(fixed / root):.2f} per SD to be found four times in five, and a single "
            f"gene among all these at least {exp(searched / root):.2f}. A ratio of {_MODEST_RATIO} takes "
            f"about {needed[0]} events for such a score, and at least {needed[1]} for the gene."
        )


def _needed_z(level: float) -> float:
    return NormalDist().inv_cdf(_POWER) - NormalDist().inv_cdf(level)


def _poor(c_index: Estimate | None) -> bool:
    """As it is shown, so that a C-index of 0.60 is never called poor."""
    return c_index is not None and round(c_index.value, 2) < USEFUL_C_INDEX


def _interval(estimate: Estimate, form: str = ".2f") -> str:
    limits = f", 95% CI {estimate.lower:{form}} to {estimate.upper:{form}}" * (not isnan(estimate.lower))
    return f"{estimate.value:{form}}{limits}".replace("-", "−")


def _p(test: NullTest) -> str:
    borderline = f", which is borderline: too near {SIGNIFICANCE} to call after {test.draws:,} draws"
    return _p_text(test.p_value) + borderline * test.borderline


def _p_text(p: float) -> str:
    digits = 3 if abs(p - SIGNIFICANCE) < 0.001 else 2
    return "P < 0.001" if p < 0.001 else f"P = {p:.{digits}g}"
