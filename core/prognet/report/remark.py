"""The 20 items of REMARK (McShane et al. 2005): answered from the run, or left to the author."""

from collections.abc import Iterator

from prognet.analyses.main.patients import cohorts_text
from prognet.analyses.main.validation import adjustment_text
from prognet.figures.formatting import estimate_text
from prognet.report import blocks
from prognet.report.blocks import Block
from prognet.results.gene_lookup import layer_names
from prognet.results.model import StudyResult
from prognet.wording import count_text, listed

# The topic, what this report says, and what only the author can say.
_Item = tuple[str, str, str]


def remark_section(result: StudyResult) -> Iterator[Block]:
    yield blocks.heading("REMARK checklist")
    items = [*_design(result), *_results(result)]
    rows = [[str(number), *(cell or "–" for cell in item)] for number, item in enumerate(items, 1)]
    yield blocks.table(
        "", ["", "Item", "In this report", "For the author to add"], rows, left=4, shares=(0, 3, 7, 5)
    )


def _design(result: StudyResult) -> list[_Item]:
    analysis, layers = result.settings.analysis, listed(layer_names(result))
    events = sum(cohort.outcome.events for cohort in result.training)
    covariates = (
        f"Clinical variables: {listed(analysis.covariates)}."
        if analysis.covariates
        else "No clinical variable."
    )
    return [
        (
            "Marker, aims and hypotheses",
            f"A signature of gene subnetworks from {layers}, as a predictor of {result.signature.endpoint}.",
            "The aims, and which hypotheses were set beforehand.",
        ),
        (
            "Patients",
            "Flow and characteristics are under Patients.",
            "Their source, and the criteria for entry.",
        ),
        ("Treatments", "", "The treatments received, and how they were chosen."),
        ("Specimens", "", "The material, and how it was preserved and stored."),
        (
            "Assay",
            "Layers and transforms are under Methods.",
            "Platform, protocol and quality control, and whether assays were blind to outcome.",
        ),
        (
            "Case selection and follow-up",
            f"{cohorts_text(result, result.cohorts)}.",
            "Prospective or retrospective, any matching, and the dates of entry and of last follow-up.",
        ),
        (
            "Endpoints",
            "; ".join(f"{cohort.name}: {cohort.endpoint}" for cohort in result.cohorts) + ".",
            "The time origin, and exactly what counts as an event.",
        ),
        (
            "Candidate variables",
            f"{count_text(len(result.features), 'feature')} of {count_text(len(result.genes), 'gene')}. "
            f"{covariates}",
            "Any other variables that were considered.",
        ),
        (
            "Sample size",
            f"The training patients had {count_text(events, 'event')}.",
            "Why the study has this size.",
        ),
        ("Statistical methods", "Under Methods.", "Every other run or setting that was tried."),
        (
            "Marker values and cut points",
            f"A continuous score, with groups cut at the training {analysis.risk_groups}; no cut was "
            "searched for.",
            "",
        ),
    ]


def _results(result: StudyResult) -> list[_Item]:
    verdict, validated = result.verdict, result.validation if result.subnetworks else ()
    held_out = f"Held-out C-index {estimate_text(result.held_out.c_index)}. " if result.held_out else ""
    ratios = "; ".join(f"{v.name}, {estimate_text(v.hazard_ratio_per_sd)}" for v in validated)
    adjusted = "; ".join(
        f"{v.name}, for {adjustment_text(v.adjustment, v.patients)}, {estimate_text(v.adjusted_per_sd)}"
        for v in validated
        if v.adjusted_per_sd and v.adjustment
    )
    checks = "Proportional hazards are tested in the Cox tables. " if validated else ""
    return [
        ("Flow of patients", "Under Patients, with the reasons for leaving and the number of events.", ""),
        (
            "Characteristics and missing values",
            "Under Patients.",
            "Any standard prognostic variable that is absent.",
        ),
        (
            "Marker and standard variables",
            "The workbook has each patient’s score; the score heat map shows the clinical variables "
            "recorded.",
            "Tests of association, if wanted.",
        ),
        ("Univariable results", held_out + (f"Hazard ratio per SD: {ratios}." if ratios else ""), ""),
        (
            "Multivariable results",
            "Cox tables are under Validation."
            if adjusted
            else "Under Held-out evidence, if there are clinical variables.",
            "",
        ),
        (
            "Marker with standard variables",
            (verdict.added_sentence if verdict else "")
            + (f" Adjusted hazard ratio per SD: {adjusted}." if adjusted else ""),
            "" if result.settings.analysis.covariates else "A run with the standard prognostic variables.",
        ),
        (
            "Checks and internal validation",
            checks + (verdict.sentence if verdict else ""),
            "Any sensitivity analyses.",
        ),
        (
            "Interpretation and limits",
            "",
            "The results against the hypotheses and other studies, and the limits.",
        ),
        ("Implications", "", "What follows for research and for the clinic."),
    ]
