"""Results in words, the same in the window, the terminal and the report."""

import math

from prognet.evidence.batches import batch_sentence
from prognet.evidence.results import Adjustment, Validation
from prognet.figures.formatting import count_text, estimate_text, listed, number_text, p_phrase, percent_text
from prognet.study.result import StudyResult, SubnetworkResult
from prognet.survival.estimate import FEWEST_EVENTS, Estimate


def tested_text(estimate: Estimate) -> str:
    return ", ".join(
        [estimate_text(estimate), *([] if estimate.p_value is None else [p_phrase(estimate.p_value)])]
    )


def adjustment_text(adjustment: Adjustment, patients: int) -> str:
    """The variables, and who has them if not all of these `patients` do."""
    who = f" in the {count_text(adjustment.patients, 'patient')} with values" * (
        adjustment.patients < patients
    )
    return listed(adjustment.variables) + who


def stability_text(item: SubnetworkResult) -> str:
    chance = (
        "" if item.chance_stability is None else f", against {percent_text(item.chance_stability)} by chance"
    )
    return f"found again in {percent_text(item.stability)} of folds{chance}"


def headline_sentence(validation: Validation) -> str:
    """For places that do not show the validation's notes."""
    partial = f" This rests on {validation.coverage:.0%} of the signature’s weight."
    return validation_sentence(validation) + partial * (validation.coverage < 0.995)


def caveats(result: StudyResult) -> list[str]:
    """What a reader must know beside the verdict."""
    outdated = (
        f"These results are from Prognet {result.versions['prognet']}, which could count a patient twice, "
        "take a batch for biology, and mislabel adjusted estimates. Run the study again."
    )
    return [outdated] * result.outdated + [
        batch_sentence(cohort) for cohort in result.cohorts if cohort.batches
    ]


def validation_sentence(validation: Validation) -> str:
    if math.isnan(validation.c_index.value):
        return f"For {validation.endpoint}, no two patients can be compared, so there is no C-index."
    text = f"For {validation.endpoint}, the C-index is {estimate_text(validation.c_index)}"
    if ratio := validation.hazard_ratio_per_sd:
        text += f", and the hazard ratio per SD is {tested_text(ratio)}"
    if (ratio := validation.adjusted_per_sd) and validation.adjustment:
        text += (
            f"; allowing for {adjustment_text(validation.adjustment, validation.patients)}, it is "
            f"{tested_text(ratio)}"
        )
    if validation.comparison and validation.clinical_c_index and validation.combined_c_index:
        alone, both = (
            number_text(c.value) for c in (validation.clinical_c_index, validation.combined_c_index)
        )
        variables = adjustment_text(validation.comparison, validation.patients)
        text += f". The model of {variables} has a C-index of {alone} alone, and {both} with the signature"
    if validation.events < FEWEST_EVENTS:
        text += f". With only {count_text(validation.events, 'event')}, this is no evidence either way"
    return f"{text}."
