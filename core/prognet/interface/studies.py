"""A study from Python's own objects, through the same settings and checks as a study file."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from prognet.cohort.questions import AmbiguousInputError
from prognet.errors import InputError
from prognet.interface.result import Result
from prognet.project.file import open_other_studies
from prognet.project.model import Project, Run
from prognet.readers.input_file import path_for
from prognet.readers.study_file import read_study
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.base import explain, known
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet.study.run import run_study

Keys = Mapping[str, Any]


def analyse(
    clinical: object,
    layers: Keys | None = None,
    *,
    training: Keys | Sequence[Keys] = (),
    validation: Keys | Sequence[Keys] = (),
    threads: int | None = None,
    progress: Progress | None = None,
    **keys: Any,
) -> Result:
    """Find the subnetworks that predict outcome, and test whether they are real.

    `clinical` and each of the `layers`, such as `{"mrna": expression}`, is a DataFrame, an AnnData or a path.
    Further keywords are a study file's keys, of `[[cohort]]` or `[analysis]`. `training` and `validation` are
    further cohorts, each a dict of `[[cohort]]` keys. Given only a study file, it runs that.
    """
    given: dict[Path, object] = {}
    if layers is None and isinstance(clinical, str | Path) and not (keys or training or validation):
        settings = read_study(clinical)
    else:
        cohort = {key: keys.pop(key) for key in CohortSettings.model_fields if key in keys}
        cohorts = [{"name": "Training", "clinical": clinical, "layers": layers} | cohort]
        for role, more in (("training", training), ("validation", validation)):
            for one in more if isinstance(more, list | tuple) else [more]:
                if not isinstance(one, Mapping) or "layers" not in one:
                    raise InputError(f'{role}: give each cohort as {{"clinical": table, "layers": {{...}}}}.')
                cohorts.append({"name": f"Cohort {len(cohorts) + 1}", "role": role, **one})
        settings, given = study_of(cohorts, keys)
    others = open_other_studies(settings.analysis.further, progress)
    try:
        result = run_study(settings, given=given, others=others, threads=threads, progress=progress)
    except AmbiguousInputError as error:
        error.add_note("In Python, such a line is a keyword of analyse, or a key of that cohort's dict.")
        raise
    run = Run("Run 1", result)
    return Result(run, Project(settings, result.cohorts, (run,)))


def study_of(cohorts: Sequence[Keys], analysis: Keys) -> tuple[StudySettings, dict[Path, object]]:
    """The settings, in which a made-up path stands for each table in memory; and those tables."""
    given: dict[Path, object] = {}

    def with_paths(cohort: Keys) -> Keys:
        clinical, whose = cohort.get("clinical", ()), f" of {cohort['name']}" * (len(cohorts) > 1)
        tables = clinical if isinstance(clinical, list | tuple) else [clinical]
        paths: dict[str, Any] = {"clinical": [path_for(table, f"clinical{whose}", given) for table in tables]}
        for key, noun in (("layers", ""), ("probes", " probes")):
            if not isinstance(named := cohort.get(key, {}), Mapping):
                raise InputError(f'{key}: give a dict of names and tables, such as {{"mrna": table}}.')
            paths[key] = {
                name: path_for(table, f"{name}{noun}{whose}", given) for name, table in named.items()
            }
        return {**cohort, **paths}

    try:
        for key in analysis:
            known("key", key, [*CohortSettings.model_fields, *AnalysisSettings.model_fields])
        listed = {
            key: _as_list(analysis[key]) for key in ("covariates", "networks", "modules") if key in analysis
        }
        tables = {"cohort": [*map(with_paths, cohorts)], "analysis": {**analysis, **listed}}
        settings = StudySettings.model_validate(tables)
    except ValueError as error:
        raise InputError(explain(error) if isinstance(error, ValidationError) else f"{error}.") from error
    return settings.relocated(lambda path: path if path in given else path.expanduser().resolve()), given


def _as_list(names: Any) -> Any:
    """What cannot be a list is passed on, for the settings to refuse."""
    if names is None:
        return []
    if isinstance(names, str | Path):
        return [str(names)]
    if not isinstance(names, Iterable):
        return names
    return [str(one) if isinstance(one, Path) else one for one in names]
