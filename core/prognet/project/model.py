"""What a project holds: the data, the settings being edited, and every run."""

from dataclasses import dataclass, field

from prognet.cohort.model import Cohort
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.settings.study_file import StudySettings


@dataclass(frozen=True, eq=False)
class Run:
    """`layouts` holds the positions that the user has dragged, by subnetwork and then by gene."""

    name: str
    result: StudyResult = field(repr=False)
    own_subnetworks: tuple[SubnetworkResult, ...] = ()
    layouts: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Project:
    """`settings` and `cohorts` are the study as last edited; each run keeps those that it used."""

    settings: StudySettings | None = None
    cohorts: tuple[Cohort, ...] = ()
    runs: tuple[Run, ...] = ()
