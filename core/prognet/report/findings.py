"""The report's results after the first page, but for the subnetworks' pages."""

from collections.abc import Iterator, Sequence

import pandas as pd

from prognet.analyses.exhibits import COHORT, FURTHER, OVERVIEW, PANEL, VALIDATION, Table
from prognet.analyses.main.held_out import FIRST_PAGE_FIGURES, held_out_cox_table
from prognet.analyses.main.panel import shown_genes
from prognet.analyses.main.validation import horizon_measures, validation_sentence, validations
from prognet.evidence.results import Performance, Validation
from prognet.figures.cox_forest import cox_estimate
from prognet.figures.formatting import MISSING, estimate_text, p_text
from prognet.figures.glossary import explain, heading
from prognet.report import blocks
from prognet.report.blocks import Block, Picture, figures_of, side_by_side
from prognet.results.model import StudyResult

_MOST_ROWS, _MOST_GENES = 40, 100


def patients_section(tables: Sequence[Table], pictures: Sequence[Picture]) -> Iterator[Block]:
    yield blocks.heading("Patients")
    frame = next(table.frame for table in tables if table.name == "characteristics")
    rows = frame.to_numpy(copy=True)
    rows[1:, 0][rows[1:, 0] == rows[:-1, 0]] = ""
    characteristics = blocks.table(
        "Patient characteristics. Percentages are of those with a value.",
        ["", "", *frame.columns[2:]],
        rows,
        left=2,
        shares=(0, 1, *[1] * (frame.shape[1] - 2)),
        narrow=frame.shape[1] == 3 and len(frame) <= _MOST_ROWS,
    )
    yield from side_by_side([*figures_of(pictures, COHORT), characteristics])


def evidence_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    if not result.held_out:
        return
    yield blocks.heading("Held-out evidence")
    rows = []
    for model in result.held_out.models:
        measures = map(estimate_text, (model.harrell_c, model.uno_c, model.brier))
        rows.append([model.model, *measures, _comparison(model), estimate_text(model.lead, difference=True)])
    yield blocks.table(
        "The models on the same held-out patients, with 95% intervals. Uno’s C and the Brier score (lower "
        f"is better) are at {result.horizon:g} months. Differences are paired, on the same folds.",
        ["Model", "C-index", "Uno’s C", "Brier score", "Comparison", "Difference in C"],
        rows,
    )
    if len(cox := held_out_cox_table(result)):
        caption = (
            "Cox models in the training patients. Out-of-fold scores are not independent, so the signature "
            "has no P here, and its interval is widened."
        )
        yield _cox_table(cox, caption)
    tests = [picture for picture in pictures if picture.key not in FIRST_PAGE_FIGURES]
    yield from side_by_side(figures_of(tests, OVERVIEW))


def panel_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    if not (result.panel and result.panel.genes):
        return
    yield blocks.heading("The gene panel")
    yield from side_by_side(figures_of(pictures, PANEL))
    genes = shown_genes(result.panel)
    cut = f" These are the first {_MOST_GENES} of {len(genes):,}; the workbook has all." * (
        len(genes) > _MOST_GENES
    )
    terms = " ".join(f"{heading(name)}: {explain(name)}" for name in ("weight", "fold_share", "stand_ins"))
    yield blocks.frame_table(f"The panel’s genes, as they entered it.{cut} {terms}", genes.head(_MOST_GENES))


def _comparison(model: Performance) -> str:
    if model.lead is None:
        return MISSING
    return "This − clinical" if model.kind == "combined" else "Signature − this"


def figure_section(title: str, section: str, pictures: Sequence[Picture]) -> Iterator[Block]:
    if figures := figures_of(pictures, section):
        yield blocks.heading(title)
        yield from side_by_side(figures)


def validation_section(result: StudyResult, pictures: Sequence[Picture]) -> Iterator[Block]:
    if not (result.validation and not result.signature.empty):
        return
    yield blocks.PAGE_BREAK
    yield blocks.heading("Validation")
    yield from side_by_side(figures_of(pictures, VALIDATION, ""))
    for validation in validations(result):
        yield blocks.heading(validation.name, 2)
        yield blocks.paragraph(" ".join([validation_sentence(validation), *validation.notes]), attached=True)
        figures = figures_of(pictures, VALIDATION, validation.name)
        cox = _cox_table(validation.cox_table, f"{validation.name}: Cox models.")
        yield from side_by_side([*figures, *_horizon_table(validation, result.horizon), cox])


def _horizon_table(validation: Validation, horizon: float) -> Iterator[Block]:
    found = validation.at_horizon
    if found and found.measures:
        yield blocks.table(
            f"{validation.name}: prediction of an event by {horizon:g} months. A score above the median "
            "counts as high risk.",
            ["Measure", "Estimate (95% CI)"],
            [[name, estimate_text(value)] for _, name, value in horizon_measures(found)],
            narrow=True,
        )


def _cox_table(table: pd.DataFrame, caption: str) -> Block:
    records = table.to_dict("records")
    models = ("univariable", "multivariable")[: len(records)]
    rows = []
    for record in records:
        estimates = [cox_estimate(record, model) for model in models]
        cells = [text for e in estimates for text in (estimate_text(e), p_text(e.p_value))]
        rows.append([record["term"], *cells, p_text(record["proportional_hazards_p"])])
    if len(models) > 1:
        patients, events = (table[f"multivariable_{count}"].iloc[0] for count in ("patients", "events"))
        caption += f" The multivariable model has {patients} patients and {events} events."
    header = [text for model in models for text in (f"{model.capitalize()} HR (95% CI)", "P")]
    caption += f" PH test: a{explain('proportional_hazards_p')[1:]}"
    return blocks.table(caption, ["Term", *header, "PH test P"], rows)


def further_section(
    result: StudyResult, tables: Sequence[Table], pictures: Sequence[Picture]
) -> Iterator[Block]:
    parts = side_by_side(figures_of(pictures, FURTHER))
    for table in tables:
        if table.printed and len(table.frame):
            rows = len(table.frame)
            cut = f"The first {_MOST_ROWS} of {rows:,} rows; the workbook has all." * (rows > _MOST_ROWS)
            caption = " ".join(filter(None, [f"{table.title}.", table.description, cut]))
            parts.append(blocks.frame_table(caption, table.frame.head(_MOST_ROWS)))
    if parts:
        yield blocks.heading(FURTHER)
        yield from (blocks.paragraph(found.conclusion, lead="HotNet2.") for found in result.hotnet2)
        yield from parts
