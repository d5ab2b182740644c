"""The page at which a busy clinician can stop."""

from collections.abc import Iterator, Sequence

import pandas as pd

from prognet.cohort.model import Cohort
from prognet.evidence.results import Validation
from prognet.figures.catalogue import FIRST_PAGE_FIGURES
from prognet.figures.formatting import (
    cell_text,
    count_text,
    estimate_text,
    listed,
    number_text,
    p_phrase,
    shortened,
    source_title,
)
from prognet.figures.glossary import explain, heading
from prognet.report import blocks
from prognet.report.blocks import Block, Picture
from prognet.study.explore.characteristics import median_follow_up
from prognet.study.result import StudyResult
from prognet.study.tables.results import subnetwork_table, validations

FIRST_PAGE_ROWS = 10


def report_title(result: StudyResult) -> str:
    names = shortened(listed([cohort.name for cohort in result.training]), 70)
    return f"Gene subnetworks and {result.signature.endpoint} in {names}"


def cohort_sentence(cohort: Cohort) -> str:
    months = median_follow_up(cohort.outcome)
    follow_up = "" if months is None else f", median follow-up {months:.0f} months"
    counts = f"{count_text(len(cohort.patients), 'patient')}, {count_text(cohort.outcome.events, 'event')}"
    return f"{cohort.name} ({counts}{follow_up})"


def first_page(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    yield {"kind": "title", "text": report_title(result)}
    layers = listed(list(dict.fromkeys(name for cohort in result.training for name in cohort.layers)))
    trained = f"Trained on {listed([*map(cohort_sentence, result.training)])}, with {layers} data."
    others = listed([*map(cohort_sentence, result.validation_cohorts)])
    yield blocks.paragraph(
        f"{trained} Tested in {others}." if others else f"{trained} There is no validation cohort."
    )
    yield _verdict(result)
    for validation in _headline(result):
        text = validation_sentence(validation)
        if validation.coverage < 0.995:
            text += (
                f" These results rest on genes that carry {validation.coverage:.0%} of the signature’s "
                "weight."
            )
        yield blocks.paragraph(text, lead=f"Validation ({validation.name}).")
    shown = [picture.block() for picture in pictures if picture.key in FIRST_PAGE_FIGURES]
    yield from blocks.side_by_side(shown)
    if result.subnetworks:
        caption = f"The leading subnetworks, of {len(result.subnetworks)} in all."
        yield subnetwork_block(caption, ranked_subnetworks(result).head(FIRST_PAGE_ROWS))


def _headline(result: StudyResult) -> Sequence[Validation]:
    """The only validation cohort, or all of them together."""
    return validations(result)[-1:] if result.subnetworks else ()


def _verdict(result: StudyResult) -> Block:
    verdict = result.verdict
    if verdict is None:
        title, text, detail = "not tested", "The run ended before its verdict. Nothing here is evidence.", ""
    else:
        title, detail = verdict.prognostic, verdict.detail
        text = f"{verdict.sentence} {verdict.added_sentence}"
    detail = " ".join(filter(None, [result.empty_reason, detail]))
    return {"kind": "verdict", "title": f"Verdict: {title}", "text": text, "detail": detail}


def validation_sentence(validation: Validation) -> str:
    text = f"For {validation.endpoint}, the C-index is {estimate_text(validation.c_index)}"
    if ratio := validation.hazard_ratio_per_sd:
        text += f", and the hazard ratio per SD is {estimate_text(ratio)}, {p_phrase(ratio.p_value)}"
    if ratio := validation.adjusted_per_sd:
        text += (
            f"; allowing for the clinical variables, it is {estimate_text(ratio)}, {p_phrase(ratio.p_value)}"
        )
    if validation.clinical_c_index and validation.combined_c_index:
        alone, both = (
            number_text(c.value) for c in (validation.clinical_c_index, validation.combined_c_index)
        )
        text += f". The clinical variables have a C-index of {alone} alone, and {both} with the signature"
    return f"{text}."


def ranked_subnetworks(result: StudyResult) -> pd.DataFrame:
    table = subnetwork_table(result)
    return table.set_axis(range(1, len(table) + 1))


def subnetwork_block(caption: str, ranked: pd.DataFrame) -> Block:
    """Rows of `ranked_subnetworks`, without the columns that this run has no values for."""
    measures = ["stability", "selection_adjusted_p", "apparent_c_index", "validation_c_index"]
    measures = [name for name in measures if ranked[name].notna().any()]
    rows = [
        [
            str(rank),
            row["subnetwork"] + (f" (one locus, {row['locus']})" if row["locus"] else ""),
            source_title(row["origin"]),
            *(cell_text(name, row[name]) for name in ("size", *measures)),
        ]
        for rank, row in zip(ranked.index, ranked.to_dict("records"), strict=True)
    ]
    terms = " ".join(
        f"{heading(name)}: {explain(name)[0].lower()}{explain(name)[1:]}" for name in measures[:3]
    )
    header = ["", "Subnetwork", "From", "Genes", *map(heading, measures)]
    return blocks.table(f"{caption} {terms}", header, rows, left=3, shares=(0, 1))
