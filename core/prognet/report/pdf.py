"""The report, typeset by Typst without a network and with the fonts of Typst and matplotlib."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst
from matplotlib.figure import Figure

from prognet.analyses.catalogue import study_figures, study_methods, study_tables
from prognet.analyses.exhibits import GENES, PATIENTS, Entry, Table
from prognet.citations import References
from prognet.figures.charts import Chart
from prognet.figures.drawing.render import ONE_COLUMN, draw, encode, fonts, natural_width
from prognet.project.model import Run
from prognet.report import blocks, findings
from prognet.report.blocks import Block, Picture
from prognet.report.first_page import first_page, report_title
from prognet.report.formula import formula_section, provenance_section
from prognet.report.remark import remark_section
from prognet.report.subnetwork_pages import ranking_section, subnetwork_pages
from prognet.runtime.atomic import atomic_write, explaining_write_failures
from prognet.runtime.progress import Progress

_TEMPLATE = Path(__file__).with_name("template.typ")


@dataclass(frozen=True, eq=False)
class Drawn:
    entry: Entry
    chart: Chart
    figure: Figure
    picture: Picture


def drawn_figures(run: Run, keys: Collection[str] | None, progress: Progress) -> Iterator[Drawn]:
    """The run's figures with these keys, or all, within a stage of their own."""
    entries = study_figures(run.result, own=run.own_subnetworks, layouts=run.layouts)
    chosen = [entry for entry in entries if keys is None or entry.key in keys]
    with progress.stage("figures", "Drawing the figures", len(chosen)):
        for entry in chosen:
            chart = entry.build()
            figure, narrow = draw(chart), natural_width(chart) == ONE_COLUMN
            svg = encode(figure, "svg")
            picture = Picture(entry.key, entry.section, entry.subject, chart.caption, narrow, svg)
            yield Drawn(entry, chart, figure, picture)
            progress.advance()


def write_report(
    run: Run, path: Path, *, figures: Collection[str] | None = None, progress: Progress | None = None
) -> None:
    """`figures` are the keys, in the catalogue, of those to include; by default all."""
    content = _whole_report(run, figures, progress or Progress())
    with explaining_write_failures(path), atomic_write(path) as file:
        file.write(content)


def preview_pages(
    run: Run, *, figures: Collection[str] | None = None, ppi: float = 80, progress: Progress | None = None
) -> list[bytes]:
    """Each page of the report as a PNG."""
    return _whole_report(run, figures, progress or Progress(), format="png", ppi=ppi)


def _whole_report(run: Run, figures: Collection[str] | None, progress: Progress, **output: Any) -> Any:
    pictures = [drawn.picture for drawn in drawn_figures(run, figures, progress)]
    return typeset(run, study_tables(run.result, run.own_subnetworks), pictures, progress, **output)


def typeset(
    run: Run, tables: Sequence[Table], pictures: Sequence[Picture], progress: Progress, **output: Any
) -> Any:
    """The bytes of the PDF, or what Typst gives for the `output` options."""
    with progress.stage("report", "Typesetting the report"), TemporaryDirectory() as scratch:
        folder, result = Path(scratch), run.result
        report = {
            "title": report_title(result),
            "footer": f"Prognet {result.versions['prognet']} · {run.name} · For research use, not for "
            "clinical decisions",
            "blocks": list(_blocks(run, tables, pictures)),
        }
        (folder / "report.json").write_text(json.dumps(report))
        (folder / "report.typ").write_bytes(_TEMPLATE.read_bytes())
        for picture in pictures:
            (folder / picture.block()["file"]).write_bytes(picture.svg)
        progress.check()
        content = typst.compile(str(folder / "report.typ"), root=scratch, font_paths=fonts(), **output)
        progress.check()
        return content


def _blocks(run: Run, tables: Sequence[Table], pictures: Sequence[Picture]) -> Iterator[Block]:
    result, cite = run.result, References()
    yield blocks.one_page(first_page(result, pictures))
    yield from findings.patients_section(tables, pictures)
    yield from findings.evidence_section(result, pictures)
    yield from findings.panel_section(result, pictures)
    yield from findings.figure_section("Genes and heat scores", GENES, pictures)
    yield from subnetwork_pages(run, pictures)
    yield from findings.validation_section(result, pictures)
    yield from findings.figure_section("Patterns among patients", PATIENTS, pictures)
    yield from findings.further_section(result, tables, pictures)
    yield blocks.PAGE_BREAK
    yield blocks.heading("Methods")
    yield from (blocks.paragraph(text, lead=f"{lead}.") for lead, text in study_methods(result, cite).items())
    yield blocks.heading("References")
    yield {"kind": "references", "items": cite.cited}
    yield from provenance_section(result)
    yield from remark_section(result)
    yield from ranking_section(result)
    yield from formula_section(result)
