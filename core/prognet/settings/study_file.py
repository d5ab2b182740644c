"""A whole study's settings, and the TOML file that holds them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Self

import tomli_w
from pydantic import Field, model_validator

from prognet.runtime.atomic import atomic_write
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.base import Settings
from prognet.settings.cohort import CohortSettings
from prognet.settings.further import Holds
from prognet_resources.catalogue import is_built_in


class StudySettings(Settings):
    cohort: tuple[CohortSettings, ...] = Field(min_length=1)
    analysis: AnalysisSettings = AnalysisSettings()

    @model_validator(mode="after")
    def _check_cohorts(self) -> Self:
        names = [cohort.name for cohort in self.cohort]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'two cohorts are named "{repeated[0]}"; give each its own name')
        if all(cohort.role != "training" for cohort in self.cohort):
            raise ValueError('no cohort has role = "training"; at least one must')
        return self

    def relocated(self, move: Callable[[Path], Path]) -> Self:
        """These settings with `move` applied to every path."""

        def moved(sources: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(one if is_built_in(one) else move(Path(one)).as_posix() for one in sources)

        given = self.analysis
        marked = given.further.marked().items()
        projects = {key: moved(names) for key, (holds, names) in marked if holds is Holds.PROJECTS}
        further = given.further.updated(**projects, gene_sets=moved(given.further.gene_sets))
        changes = {"networks": moved(given.networks), "modules": moved(given.modules), "further": further}
        analysis = given.model_copy(update=changes)
        cohorts = tuple(cohort.relocated(move) for cohort in self.cohort)
        return self.model_copy(update={"cohort": cohorts, "analysis": analysis})


def write_study(settings: StudySettings, path: Path) -> None:
    """Save the settings that differ from the defaults, with paths relative to the file where possible."""
    folder = path.resolve().parent

    def relative(file: Path) -> Path:
        file = file.resolve()
        return Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file

    table = settings.relocated(relative).model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    with atomic_write(path) as file:
        tomli_w.dump(table, file)
