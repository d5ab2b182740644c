"""Each figure is built and drawn once, for the report and for its own files."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from prognet.analyses.catalogue import study_figures
from prognet.analyses.exhibits import Entry
from prognet.figures.charts import Chart
from prognet.figures.drawing.render import ONE_COLUMN, draw, encode, natural_width
from prognet.project.model import Run
from prognet.report.blocks import Picture
from prognet.runtime.progress import Progress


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
            picture = Picture(
                entry.key, entry.section, entry.subject, chart.caption, narrow, encode(figure, "svg")
            )
            yield Drawn(entry, chart, figure, picture)
            progress.advance()
