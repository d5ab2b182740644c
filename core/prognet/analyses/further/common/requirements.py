"""Which protocol has an analysis, and what it needs of a study, as the reason why that is lacking."""

from prognet.results.model import StudyResult
from prognet.results.subnetworks import from_source
from prognet.settings.analysis import AnalysisSettings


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
    layers = {name for cohort in result.training for name in cohort.layers}
    return None if len(layers) > 1 else "It takes at least two layers, and the training patients have one."


def after_zhang(settings: AnalysisSettings) -> bool:
    return settings.published and bool(settings.networks)


def after_haider(settings: AnalysisSettings) -> bool:
    return settings.published and bool(settings.modules)
