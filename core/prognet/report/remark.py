"""The 20 items of REMARK (McShane et al. 2005): answered from the run, or left to the author."""

from collections.abc import Iterator
from typing import NamedTuple

from prognet.analyses.main.patients import cohorts_text
from prognet.analyses.main.validation import adjustment_text
from prognet.figures.formatting import estimate_text
from prognet.report import blocks
from prognet.report.blocks import Block
from prognet.results.gene_lookup import layer_names
from prognet.results.model import StudyResult
from prognet.wording import count_text, listed, sentence_case


class _Item(NamedTuple):
    """`here` is what this report says, and `author` what only the author can say."""

    topic: str
    here: str = ""
    author: str = ""


def remark_section(result: StudyResult) -> Iterator[Block]:
    yield blocks.heading("REMARK checklist")
    items = [*_design(result), *_results(result)]
    rows = [[str(number), *(cell or "–" for cell in item)] for number, item in enumerate(items, 1)]
    header = ["", "Item", "In this report", "For the author to add"]
    yield blocks.table("", header, rows, left=4, shares=(0, 3, 7, 5))


def _design(result: StudyResult) -> Iterator[_Item]:
    analysis, layers = result.settings.analysis, listed(layer_names(result))
    yield _Item(
        "Marker, aims and hypotheses",
        f"{sentence_case(result.signature.makeup)} from {layers}, as a predictor of "
        f"{result.signature.endpoint}.",
        "The aims, and which hypotheses were set beforehand.",
    )
    yield _Item(
        "Patients",
        "Flow and characteristics are under Patients.",
        "Their source, and the criteria for entry.",
    )
    yield _Item("Treatments", author="The treatments received, and how they were chosen.")
    yield _Item("Specimens", author="The material, and how it was preserved and stored.")
    yield _Item(
        "Assay",
        "Layers and transforms are under Methods.",
        "Platform, protocol and quality control, and whether assays were blind to outcome.",
    )
    yield _Item(
        "Case selection and follow-up",
        f"{cohorts_text(result, result.cohorts)}.",
        "Prospective or retrospective, any matching, and the dates of entry and of last follow-up.",
    )
    endpoints = "; ".join(f"{cohort.name}: {cohort.endpoint}" for cohort in result.cohorts)
    yield _Item("Endpoints", f"{endpoints}.", "The time origin, and exactly what counts as an event.")
    omics = f"{count_text(len(result.features), 'feature')} of {count_text(len(result.genes), 'gene')}"
    clinical = (
        f"Clinical variables: {listed(analysis.covariates)}"
        if analysis.covariates
        else "No clinical variable"
    )
    yield _Item("Candidate variables", f"{omics}. {clinical}.", "Any other variables that were considered.")
    events = count_text(sum(cohort.outcome.events for cohort in result.training), "event")
    yield _Item("Sample size", f"The training patients had {events}.", "Why the study has this size.")
    yield _Item("Statistical methods", "Under Methods.", "Every other run or setting that was tried.")
    cuts = f"with groups cut at the training {analysis.risk_groups}"
    yield _Item("Marker values and cut points", f"A continuous score, {cuts}; no cut was searched for.")


def _results(result: StudyResult) -> Iterator[_Item]:
    verdict, validated = result.verdict, () if result.signature.empty else result.validation
    yield _Item("Flow of patients", "Under Patients, with the reasons for leaving and the number of events.")
    yield _Item(
        "Characteristics and missing values",
        "Under Patients.",
        "Any standard prognostic variable that is absent.",
    )
    yield _Item(
        "Marker and standard variables",
        "The workbook has each patient’s score; the score heat map shows the clinical variables recorded.",
        "Tests of association, if wanted.",
    )
    held_out = f"Held-out C-index {estimate_text(result.held_out.c_index)}. " if result.held_out else ""
    ratios = "; ".join(f"{v.name}, {estimate_text(v.hazard_ratio_per_sd)}" for v in validated)
    yield _Item("Univariable results", held_out + (f"Hazard ratio per SD: {ratios}." if ratios else ""))
    adjusted = "; ".join(
        f"{v.name}, for {adjustment_text(v.adjustment, v.patients)}, {estimate_text(v.adjusted_per_sd)}"
        for v in validated
        if v.adjusted_per_sd and v.adjustment
    )
    otherwise = "Under Held-out evidence, if there are clinical variables."
    yield _Item("Multivariable results", "Cox tables are under Validation." if adjusted else otherwise)
    added = verdict.added_sentence if verdict else ""
    yield _Item(
        "Marker with standard variables",
        added + (f" Adjusted hazard ratio per SD: {adjusted}." if adjusted else ""),
        "" if result.settings.analysis.covariates else "A run with the standard prognostic variables.",
    )
    checks = "Proportional hazards are tested in the Cox tables. " if validated else ""
    checks += f"{verdict.replication_sentence} {verdict.sentence}".strip() if verdict else ""
    yield _Item("Checks and internal validation", checks, "Any sensitivity analyses.")
    yield _Item(
        "Interpretation and limits",
        author="The results against the hypotheses and other studies, and the limits.",
    )
    yield _Item("Implications", author="What follows for research and for the clinic.")
