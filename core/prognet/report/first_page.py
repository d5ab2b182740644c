"""The page at which a busy clinician can stop."""

from collections.abc import Iterator, Sequence

from prognet.analyses.main.held_out import FIRST_PAGE_FIGURES
from prognet.analyses.main.panel import panel_sentence
from prognet.analyses.main.patients import cohorts_text
from prognet.analyses.main.subnetworks import subnetwork_table
from prognet.analyses.main.validation import headline_sentence, validations
from prognet.analyses.main.verdict import caveats
from prognet.evidence.results import Validation
from prognet.figures.formatting import cell_text
from prognet.figures.glossary import explain, heading
from prognet.report import blocks
from prognet.report.blocks import Block, Picture
from prognet.results.gene_lookup import layer_names
from prognet.results.model import StudyResult
from prognet.wording import listed, shortened, source_title

FIRST_PAGE_ROWS = 10
_MOST_COHORTS = 3
_MEASURES = "stability", "chance_stability", "selection_adjusted_p", "apparent_c_index", "validation_c_index"


def report_title(result: StudyResult) -> str:
    names = shortened(listed([cohort.name for cohort in result.training]), 70)
    return f"Gene subnetworks and {result.signature.endpoint} in {names}"


def first_page(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    yield {"kind": "title", "text": report_title(result)}
    yield _verdict(result)
    trained = f"Trained on {cohorts_text(result, result.training)}, with {listed(layer_names(result))} data."
    others = cohorts_text(result, result.validation_cohorts)
    tested = f"Tested in {others}." if others else "There is no validation cohort."
    yield blocks.paragraph(f"{trained} {tested} {panel_sentence(result)}".strip())
    for validation in _headline(result):
        lead = f"Validation ({validation.name})."
        yield blocks.paragraph(headline_sentence(validation), lead=lead, small=len(result.validation) > 1)
    shown = [picture.block() for picture in pictures if picture.key in FIRST_PAGE_FIGURES]
    yield from blocks.side_by_side(shown)
    if result.subnetworks:
        caption = f"The leading subnetworks, of {len(result.subnetworks)} in all."
        yield subnetwork_block(caption, result, FIRST_PAGE_ROWS)


def _headline(result: StudyResult) -> Sequence[Validation]:
    """Each validation cohort, since they may disagree; of many, only all together."""
    found = () if result.signature.empty else validations(result)
    return found if len(result.validation) <= _MOST_COHORTS else found[-1:]


def _verdict(result: StudyResult) -> Block:
    verdict = result.verdict
    if verdict is None:
        title, sentences = "not tested", ["The run ended before its verdict. Nothing here is evidence."]
    else:
        title, sentences = verdict.standing, [*verdict.sentences, verdict.detail]
    detail = " ".join(filter(None, [*sentences[1:], result.empty_reason, *caveats(result)]))
    return {"kind": "verdict", "title": f"Verdict: {title}", "text": sentences[0], "detail": detail}


def subnetwork_block(caption: str, result: StudyResult, most: int | None = None) -> Block:
    """The first `most` in the ranking, or all, without the columns that they have no values for."""
    ranked = subnetwork_table(result).iloc[:most]
    measures = [name for name in _MEASURES if ranked[name].notna().any()]
    rows = [
        [
            str(rank),
            row["subnetwork"] + (f" (one locus, {row['locus']})" if row["locus"] else ""),
            source_title(row["origin"]),
            *(cell_text(name, row[name]) for name in ("size", *measures)),
        ]
        for rank, row in enumerate(ranked.to_dict("records"), 1)
    ]
    terms = " ".join(
        f"{heading(name)}: {explain(name)[0].lower()}{explain(name)[1:]}" for name in measures[:4]
    )
    header = ["", "Subnetwork", "From", "Genes", *map(heading, measures)]
    return blocks.table(f"{caption} {terms}", header, rows, left=3, shares=(0, 1))
