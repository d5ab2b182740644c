"""The report's results, after the first page."""

from collections.abc import Iterator, Sequence

from prognet.evidence.results import Validation
from prognet.figures.catalogue import HELD_OUT_CURVES, PERFORMANCE
from prognet.figures.formatting import estimate_text, p_text
from prognet.figures.glossary import explain
from prognet.figures.validation import cox_estimate
from prognet.report import blocks
from prognet.report.blocks import Block, Picture, figures_of, side_by_side
from prognet.report.first_page import validation_sentence
from prognet.study import sections
from prognet.study.result import StudyResult
from prognet.study.tables import Table, validations

_MOST_ROWS = 40


def patients_section(tables: Sequence[Table], pictures: Sequence[Picture]) -> Iterator[Block]:
    yield blocks.heading("Patients")
    yield from side_by_side(figures_of(pictures, sections.COHORT))
    frame = next(table.frame for table in tables if table.name == "characteristics")
    rows = frame.to_numpy(copy=True)
    rows[1:, 0][rows[1:, 0] == rows[:-1, 0]] = ""
    caption = "Patient characteristics. Percentages are of those with a value."
    yield blocks.table(caption, ["", "", *frame.columns[2:]], rows, left=2, shares=[1] * frame.shape[1])


def evidence_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    if not result.held_out:
        return
    yield blocks.heading("Held-out evidence")
    yield blocks.table(
        f"The models on the same held-out patients, with 95% intervals. Uno’s C and the Brier score (lower is "
        f"better) are at {result.horizon:g} months. Difference in C: t{explain('lead')[1:]}",
        ["Model", "C-index", "Uno’s C", "Brier score", "Difference in C"],
        [
            [
                m.model,
                *map(estimate_text, (m.harrell_c, m.uno_c, m.brier)),
                estimate_text(m.lead, difference=True),
            ]
            for m in result.held_out.models
        ],
    )
    tests = [picture for picture in pictures if picture.key not in (HELD_OUT_CURVES, PERFORMANCE)]
    yield from side_by_side(figures_of(tests, sections.OVERVIEW))


def genes_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    figures = figures_of(pictures, sections.GENES)
    if figures or result.notes:
        yield blocks.heading("Genes and heat scores")
        yield from side_by_side(figures)
        yield blocks.paragraph(" ".join(result.notes), small=True)


def scores_section(pictures: Sequence[Picture]) -> Iterator[Block]:
    if figures := figures_of(pictures, sections.PATIENTS):
        yield blocks.PAGE_BREAK
        yield blocks.heading("Patients’ scores")
        yield from side_by_side(figures)


def validation_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    if not (result.validation and result.subnetworks):
        return
    yield blocks.PAGE_BREAK
    yield blocks.heading("Validation")
    yield from side_by_side(figures_of(pictures, sections.VALIDATION, ""))
    for validation in validations(result):
        yield blocks.heading(validation.name, 2)
        yield blocks.paragraph(" ".join([validation_sentence(validation), *validation.notes]), attached=True)
        yield from side_by_side(
            [
                *figures_of(pictures, sections.VALIDATION, validation.name),
                *_horizon_table(validation, result.horizon),
                _cox_table(validation),
            ]
        )


def _horizon_table(validation: Validation, horizon: float) -> Iterator[Block]:
    found = validation.at_horizon
    if found and found.measures:
        yield blocks.table(
            f"Prediction of an event by {horizon:g} months in {validation.name}. A score above the median "
            "counts as high risk.",
            ["Measure", "Estimate (95% CI)"],
            [[name, estimate_text(value)] for name, value in ({"AUC": found.auc} | found.measures).items()],
            narrow=True,
        )


def _cox_table(validation: Validation) -> Block:
    records = validation.cox_table.to_dict("records")
    models = ("univariable", "multivariable")[: len(records)]
    rows = []
    for record in records:
        estimates = [cox_estimate(record, model) for model in models]
        cells = [text for e in estimates for text in (estimate_text(e), p_text(e.p_value))]
        rows.append([record["term"], *cells, p_text(record["proportional_hazards_p"])])
    patients, events = (records[0][f"multivariable_{count}"] for count in ("patients", "events"))
    complete = (
        f" The multivariable model has {patients} patients and {events} events." if len(models) > 1 else ""
    )
    return blocks.table(
        f"Cox models in {validation.name}.{complete} PH test: a{explain('proportional_hazards_p')[1:]}",
        [
            "Term",
            *(text for model in models for text in (f"{model.capitalize()} HR (95% CI)", "P")),
            "PH test P",
        ],
        rows,
    )


def further_section(
    result: StudyResult, tables: Sequence[Table], pictures: Sequence[Picture]
) -> Iterator[Block]:
    parts = side_by_side(figures_of(pictures, sections.FURTHER))
    for table in tables:
        if table.section == sections.FURTHER and len(table.frame):
            rows = len(table.frame)
            cut = (
                f"The first {_MOST_ROWS} of {rows:,} rows; the workbook has all." if rows > _MOST_ROWS else ""
            )
            caption = " ".join(filter(None, [f"{table.title}.", table.description, cut]))
            parts.append(blocks.frame_table(caption, table.frame.head(_MOST_ROWS)))
    if parts:
        yield blocks.PAGE_BREAK
        yield blocks.heading(sections.FURTHER)
        yield from (blocks.paragraph(found.conclusion, lead="HotNet2.") for found in result.hotnet2)
        yield from parts
