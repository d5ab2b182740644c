"""What a further analysis must offer, and what it may ask of a study. The analyses are in `further`."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

from prognet.analyses.exhibits import FURTHER, Entry, Table
from prognet.citations import References
from prognet.results.gene_lookup import layer_names
from prognet.results.model import StudyResult
from prognet.results.subnetworks import from_source
from prognet.runtime.progress import Progress
from prognet.runtime.registry import defined_in
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.further import Holds, Options

_Requirement = Callable[[StudyResult], str | None]
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[Result]):
    """`run` takes a result and a `Progress`, and also the `others` if it has an option for projects.

    What it returns is kept under `name`, in `StudyResult.further` and in the project, which is read by that
    function's return type. Each of the `requirements` gives the reason why it is not met, or None.
    Analyses run in their `order`, after the one that they `need`. Unless the study lists its analyses, it
    has the `standard` ones, and those that its settings have `asked` for. One that `follows_cohorts` is
    done again when a validation cohort is added, and one that `follows_signature` when the panel is resized.
    """

    name: str
    title: str
    description: str
    paper: str = ""
    run: Callable[..., Result]
    tables: Callable[[StudyResult, Result], Iterable[Table]]
    figures: Callable[[StudyResult, Result], Iterable[Entry]]
    methods: Callable[[Result, References], str]
    options: type[Options] = Options
    requirements: tuple[_Requirement, ...] = ()
    section: str = FURTHER
    order: int = 100
    needs: str | None = None
    standard: bool = False
    asked: Callable[[AnalysisSettings], bool] = lambda _: False
    follows_cohorts: bool = False
    follows_signature: bool = False
    slow: bool = False

    @property
    def result_type(self) -> Any:
        return get_type_hints(self.run)["return"]

    @property
    def takes_projects(self) -> bool:
        return Holds.PROJECTS in self.options.marked().values()

    def stage(self, progress: Progress, total: int = 0) -> AbstractContextManager[None]:
        return progress.stage(self.name, self.title, total)

    def obstacle(self, result: StudyResult) -> str | None:
        """Why this study cannot have the analysis, as a sentence; None if nothing is known to prevent it."""
        return next(filter(None, (requirement(result) for requirement in self.requirements)), None)


def analyses() -> dict[str, Analysis]:
    found = defined_in("prognet.analyses.further", "ANALYSIS")
    return {one.name: one for one in sorted(found, key=lambda one: one.order)}


def has_signature(result: StudyResult) -> str | None:
    return "This run found nothing to build a signature on." if result.signature.empty else None


def has_subnetworks(result: StudyResult) -> str | None:
    return None if result.subnetworks else "This run found no subnetwork."


def has_several_subnetworks(result: StudyResult) -> str | None:
    return None if len(result.subnetworks) > 1 else "It takes at least two subnetworks."


def has_diffusion_subnetworks(result: StudyResult) -> str | None:
    if not result.settings.analysis.networks:
        return "It is for diffusion subnetworks; choose a network and run the study again."
    return None if from_source(result, "diffusion") else "Diffusion found no subnetwork in this run."


def has_pathway_subnetworks(result: StudyResult) -> str | None:
    if not result.settings.analysis.modules:
        return "It is for pathway modules; choose a pathway collection and run the study again."
    return None if from_source(result, "pathway") else "No pathway module was kept in this run."


def has_several_layers(result: StudyResult) -> str | None:
    layers = layer_names(result)
    return None if len(layers) > 1 else "It takes at least two layers, and the training patients have one."


def after_zhang(settings: AnalysisSettings) -> bool:
    return settings.published and bool(settings.networks)


def after_haider(settings: AnalysisSettings) -> bool:
    return settings.published and bool(settings.modules)
