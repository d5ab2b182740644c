"""Everything that a run writes. If writing fails or is cancelled, the earlier outputs stay whole."""

import json
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from prognet.analyses.catalogue import study_tables
from prognet.analyses.exhibits import Table
from prognet.project.file import save_project
from prognet.project.model import Project, Run
from prognet.report.workbook import export_table, write_workbook
from prognet.results.summary import run_summary
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.runtime.staging import staged
from prognet.signature.file import write_signature


def write_outputs(
    run: Run,
    folder: Path,
    *,
    report: bool,
    project: Project,
    progress: Progress | None = None,
    figures: Collection[str] | None = None,
) -> None:
    """Without `report` there are no figures and no PDF. `figures` are catalogue keys; by default all."""
    progress = progress or Progress()
    with staged(folder) as stage:
        with progress.stage("tables", "Gathering the tables"):
            tables = list(study_tables(run.result, run.own_subnetworks))
        if report:
            tables += _write_figures_and_report(run, tables, stage, figures, progress)

        def write_text_and_project() -> None:
            with progress.stage("tables", "Writing the tables", len(tables)):
                for table in tables:
                    export_table(table.frame, stage / "tables" / f"{table.name}.tsv", progress)
                    progress.advance()
            save_project(project, stage / "study.prognet", progress)

        # Most of the workbook's time is spent outside Python, so it needs a thread and no stage of its own.
        write_sheets = partial(write_workbook, tables, stage / "tables.xlsx", progress)
        writers: list[Callable[[], None]] = [write_sheets, write_text_and_project]
        parallel_map(lambda write: write(), writers)
        write_signature(run.result.signature, stage / "signature.json")
        summary = json.dumps(run_summary(run.result), indent=2, allow_nan=False)
        (stage / "summary.json").write_text(summary + "\n")
        progress.check()


def _write_figures_and_report(
    run: Run, tables: list[Table], stage: Path, keys: Collection[str] | None, progress: Progress
) -> list[Table]:
    """Returns the numbers behind the figures."""
    # matplotlib and Typst take a second to import, which a run without a report is spared.
    from prognet.figures.drawing.render import encode, svg_to_pdf
    from prognet.report.pdf import drawn_figures, typeset

    (stage / "figures").mkdir()
    pictures, behind = [], []
    for drawn in drawn_figures(run, keys, progress):
        entry, path = drawn.entry, stage / "figures" / drawn.entry.key
        path.with_suffix(".svg").write_bytes(drawn.picture.svg)
        path.with_suffix(".pdf").write_bytes(svg_to_pdf(drawn.picture.svg))
        path.with_suffix(".png").write_bytes(encode(drawn.figure, "png"))
        pictures.append(drawn.picture)
        if entry.table is None:
            behind.append(Table(f"figure_{entry.key}", entry.title, drawn.chart.table(), drawn.chart.byline))
    (stage / "report.pdf").write_bytes(typeset(run, tables, pictures, progress))
    return behind
