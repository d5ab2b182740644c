"""A run as Python users hold it, and as a notebook shows it."""

from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from prognet.analyses.catalogue import study_figures, study_tables
from prognet.analyses.exhibits import Entry
from prognet.analyses.main.overview import answers, describe_result
from prognet.analyses.main.subnetworks import subnetwork_table
from prognet.errors import InputError
from prognet.figures.formatting import cell_text
from prognet.figures.glossary import heading
from prognet.project import file as project_file
from prognet.project.model import Project, Run
from prognet.report.outputs import write_outputs
from prognet.results.model import StudyResult
from prognet.results.summary import run_summary
from prognet.runtime.progress import Progress
from prognet.settings.analysis import PanelSize
from prognet.study.panel_size import with_panel_size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = ["subnetwork", "source", "size", "stability", "selection_adjusted_p", "validation_c_index"]
_LEADING = 10


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One `run` of a `project`. `details` has all that it found, as frozen dataclasses."""

    run: Run
    project: Project

    @property
    def details(self) -> StudyResult:
        return self.run.result

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.project.runs

    @property
    def summary(self) -> dict[str, Any]:
        """As in `summary.json`."""
        return run_summary(self.details)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By their names in a run's `tables` folder. They are copies, which you may change."""
        tables = study_tables(self.details, self.run.own_subnetworks)
        return {table.name: table.frame.copy() for table in tables}

    @cached_property
    def charts(self) -> dict[str, Entry]:
        """The figures that `figure` can draw, by their names in a run's `figures` folder."""
        entries = study_figures(self.details, own=self.run.own_subnetworks, layouts=self.run.layouts)
        return {entry.key: entry for entry in entries}

    def figure(self, name: str) -> "Figure":
        from prognet.figures.drawing.render import draw, encode

        if name not in self.charts:
            raise InputError(f'There is no figure "{name}". Choose one of {", ".join(self.charts)}.')
        figure = draw(self.charts[name].build())
        # A notebook shows figures by itself only once pyplot is in use.
        vars(figure)["_repr_svg_"] = lambda: encode(figure, "svg").decode()
        return figure

    def with_panel_size(self, size: PanelSize, *, progress: Progress | None = None) -> "Result":
        """The result with another of the sizes in `tables["panel_sizes"]`. The report records it."""
        run = replace(self.run, result=with_panel_size(self.details, size, progress))
        runs = tuple(run if one is self.run else one for one in self.runs)
        return Result(run, replace(self.project, runs=runs))

    def save(self, path: str | Path) -> None:
        """The project, with its patients' data, for the window or `open_project`."""
        project_file.save_project(self.project, Path(path).expanduser())

    def export(self, folder: str | Path, *, report: bool = True, progress: Progress | None = None) -> None:
        """All that `prognet run` writes."""
        folder = Path(folder).expanduser()
        write_outputs(self.run, folder, report=report, project=self.project, progress=progress)

    def __repr__(self) -> str:
        return describe_result(self.details)

    def _repr_html_(self) -> str:
        from prognet.figures.drawing.render import encode

        result, curves = self.details, next(iter(self.charts.values()))
        parts = [f"<h4>Verdict: {self.summary['standing']}</h4>"]
        parts += [f"<p>{escape(one)}</p>" for one in (result.empty_reason, *answers(result)) if one]
        if result.subnetworks:
            table = subnetwork_table(result)[_SHOWN].head(_LEADING).dropna(axis=1, how="all")
            cells = {heading(name): [cell_text(name, one) for one in table[name]] for name in table.columns}
            parts.append(pd.DataFrame(cells).to_html(index=False, border=0))
        svg = b64encode(encode(self.figure(curves.key), "svg")).decode()
        parts.append(f'<img alt="{escape(curves.title)}" width="480" src="data:image/svg+xml;base64,{svg}">')
        return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(parts)}</div>'


def open_project(path: str | Path, run: str | None = None, *, progress: Progress | None = None) -> Result:
    """The run of this name, or else the latest, from a `.prognet` file of any release."""
    project = project_file.open_project(path := Path(path).expanduser(), progress)
    runs = [made for made in project.runs if run in (None, made.name)]
    if not runs:
        known = ", ".join(made.name for made in project.runs)
        fix = f"Its runs are: {known}." if known else "Open it in the window, press Run and save it."
        raise InputError(f"{path} has no such run. {fix}")
    return Result(runs[-1], project)
