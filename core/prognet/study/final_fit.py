"""The first half of a run: the final fit to all training patients, and the result that shows it."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from platform import python_version

import pandas as pd

from prognet.cohort.model import Cohort
from prognet.discovery.heat import screen_layers
from prognet.discovery.screen_tables import feature_table, heat_table
from prognet.discovery.search import Discovery, describe, empty_sources
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.sources.diffusion import across_networks, hotnet2_runs
from prognet.discovery.training_pool import pool_cohorts, pooled_endpoint
from prognet.evidence.at_horizon import usual_horizon
from prognet.evidence.panel import describe_panel
from prognet.evidence.unseen_patients import Fitted
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_training, ranked
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.signature.learning import freeze, learn
from prognet.study.networks import NetworkInputs, load_networks, network_notes, search_space
from prognet.study.warm_up import warm_up

_LIBRARIES = ("prognet", "numpy", "scipy", "pandas", "numba")


def first_result(
    settings: StudySettings, cohorts: tuple[Cohort, ...], earlier: Sequence[StudyResult], progress: Progress
) -> tuple[StudyResult, Fitted, Discovery]:
    analysis = settings.analysis
    training = [cohort for cohort in cohorts if cohort.role == "training"]
    with progress.stage("kernels", "Preparing the calculations"):
        warm_up(progress)
    with progress.stage("networks", "Loading networks and pathways"):
        pool = pool_cohorts(training, analysis.covariates)
        inputs = load_networks(pool, analysis, progress, earlier)
        space = search_space(pool, analysis, inputs, progress)
    with progress.stage("screen", "Testing each gene against survival"):
        screens = screen_layers(pool, pool.patients, exact_below=1.0, progress=progress)
    hotnet2 = hotnet2_runs(space, screens, progress) if analysis.published else ()

    with progress.stage("discovery", "Finding subnetworks"):
        thresholds = {found.network: found.delta for found in hotnet2} or None
        discovery, model = learn(space, pool.patients, progress, screens=screens, thresholds=thresholds)
        fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
        subnetworks = describe(space, discovery)
        horizon = analysis.horizon or usual_horizon(pool.patients.outcome)
        features = feature_table(pool, screens, discovery.weighing)
        result = StudyResult(
            settings=settings,
            cohorts=cohorts,
            networks=inputs.networks,
            collections=inputs.collections,
            features=features,
            genes=heat_table(pool, discovery.weighing),
            subnetworks=ranked(in_training(fitted.of_subnetworks(), subnetworks)),
            search_order=tuple(subnetwork.name for subnetwork in subnetworks),
            panel=describe_panel(space, model),
            signature=freeze(space, model, subnetworks, endpoint=pooled_endpoint(training), horizon=horizon),
            scores=fitted.training_scores(),
            thresholds=discovery.found["diffusion"].thresholds,
            betas={mapped.network.name: mapped.diffusion.beta for mapped in space.networks},
            horizon=horizon,
            versions={name: version(name) for name in _LIBRARIES} | {"python": python_version()},
            input_hashes=_input_hashes(cohorts, inputs),
            notes=(
                *network_notes(pool, inputs),
                *_notes(space, discovery, features),
                *(found.conclusion for found in hotnet2),
            ),
            empty_reason=_empty_reason(space, discovery, features),
            consensus=across_networks(pool, discovery.found["diffusion"]),
            hotnet2=hotnet2,
            gene_sets=inputs.gene_sets,
        )
    return result, fitted, discovery


def cohort_hashes(cohorts: Sequence[Cohort]) -> dict[str, str]:
    return {f"{one.name}: {file}": digest for one in cohorts for file, digest in one.input_hashes.items()}


def _input_hashes(cohorts: tuple[Cohort, ...], inputs: NetworkInputs) -> dict[str, str]:
    networks = {f"network: {network.name}": network.input_hash for network in inputs.networks}
    pathways = {f"pathways: {collection.name}": collection.input_hash for collection in inputs.collections}
    return cohort_hashes(cohorts) | networks | pathways


def _notes(space: SearchSpace, discovery: Discovery, features: pd.DataFrame) -> Iterator[str]:
    for layer, flags in features[features["flag"] != ""].groupby("layer", sort=False)["flag"]:
        counts = ", ".join(f"{count:,} {flag}" for flag, count in flags.value_counts().items())
        yield f"Features of {layer} that could not be tested, and give no heat: {counts}."
    if discovery.candidates:
        yield from empty_sources(space, discovery)
    if space.settings.published and space.networks:
        yield (
            "The subnetworks shown use HotNet2's threshold from rewired networks. Inside folds and "
            "permutations the standard protocol's quick threshold takes its place."
        )


def _empty_reason(space: SearchSpace, discovery: Discovery, features: pd.DataFrame) -> str | None:
    """The stage that left no subnetwork; None if there is one."""
    if discovery.candidates:
        return None
    if (features["flag"] != "").all():
        return "The screen left nothing: no feature varies enough among these patients to be tested."
    if not discovery.weighing.genes.heat.any():
        return "The screen left nothing: no gene is related to the outcome at P < 0.05, so none has heat."
    return " ".join(empty_sources(space, discovery))
