"""Opening the saved projects that a study is compared with."""

from pathlib import Path

from prognet.analyses.further.across_studies import OtherProjects, OtherStudy
from prognet.errors import InputError
from prognet.project.file import open_project
from prognet.runtime.progress import Progress
from prognet.settings.further import FurtherSettings


def open_other_studies(settings: FurtherSettings, progress: Progress | None = None) -> tuple[OtherStudy, ...]:
    """The latest run of each, named after its file."""
    studies = []
    for path in map(Path, OtherProjects.of(settings).other_projects):
        runs = open_project(path, progress).runs
        if not runs:
            raise InputError(f"{path} has no run to compare with. Open it, press Run and save it.")
        result = runs[-1].result
        studies.append(OtherStudy(path.stem, result.cohorts, result.settings.analysis.covariates))
    return tuple(studies)
