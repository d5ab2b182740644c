"""What the further analyses need of a study. Each check gives the reason why it is not met, or None."""

from prognet.study.result import StudyResult, SubnetworkResult


def from_source(result: StudyResult, source: str) -> list[SubnetworkResult]:
    return [item for item in result.subnetworks if item.subnetwork.source == source]


def subnetworks(result: StudyResult) -> str | None:
    return None if result.subnetworks else "This run found no subnetwork."


def several_subnetworks(result: StudyResult) -> str | None:
    return None if len(result.subnetworks) > 1 else "It takes at least two subnetworks."


def diffusion_subnetworks(result: StudyResult) -> str | None:
    if not result.settings.analysis.networks:
        return "It is for diffusion subnetworks; choose a network and run the study again."
    return None if from_source(result, "diffusion") else "Diffusion found no subnetwork in this run."


def pathway_subnetworks(result: StudyResult) -> str | None:
    if not result.settings.analysis.modules:
        return "It is for pathway modules; choose a pathway collection and run the study again."
    return None if from_source(result, "pathway") else "No pathway module was kept in this run."


def several_layers(result: StudyResult) -> str | None:
    layers = {name for cohort in result.training for name in cohort.layers}
    return None if len(layers) > 1 else "It takes at least two layers, and the training patients have one."


def several_studies(result: StudyResult) -> str | None:
    if len(result.cohorts) > 1 or result.settings.analysis.further.other_projects:
        return None
    return "It takes a second cohort, or another saved study to compare with."
