"""The first half of a run: the final fit to all training patients, and the result that shows it."""

from collections.abc import Sequence
from importlib.metadata import version
from platform import python_version

from prognet.cohort.model import Cohort
from prognet.discovery.heat import score_genes, screen_layers
from prognet.discovery.naming import describe
from prognet.discovery.pool import pool_cohorts, pooled_endpoint
from prognet.discovery.search import Discovery
from prognet.discovery.space import SearchSpace
from prognet.evidence.at_horizon import usual_horizon
from prognet.evidence.transfer import Fitted
from prognet.network.consensus import Consensus, consensus
from prognet.network.hotnet2 import HotNet2Result, run_hotnet2
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.signature.freezing import freeze
from prognet.signature.learning import learn
from prognet.study.further.results import FurtherResults
from prognet.study.result import StudyResult
from prognet.study.steps.feature_tables import feature_table, heat_table
from prognet.study.steps.notes import discovery_notes, empty_reason
from prognet.study.steps.sources import Sources, load_sources, search_space, source_notes
from prognet.study.steps.subnetwork_results import in_training, ranked
from prognet.study.warm_up import warm_up
from prognet.survival.screen import Screen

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
        sources = load_sources(pool, analysis, progress, earlier)
        space = search_space(pool, analysis, sources, progress)
    with progress.stage("screen", "Testing each gene against survival"):
        screens = screen_layers(pool, pool.patients, exact_below=1.0, progress=progress)
    hotnet2 = _hotnet2(space, screens, progress) if analysis.published else ()

    with progress.stage("discovery", "Finding subnetworks"):
        thresholds = {found.network: found.delta for found in hotnet2} or None
        discovery, model = learn(space, pool.patients, progress, screens=screens, thresholds=thresholds)
        fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
        subnetworks = describe(space, discovery)
        horizon = analysis.horizon or usual_horizon(pool.patients.outcome)
        endpoint = pooled_endpoint(training)
        scores = model.predict(pool, pool.patients)
        features = feature_table(pool, screens, discovery.weighing)
        names = [mapped.network.name for mapped in space.networks]
        result = StudyResult(
            settings=settings,
            cohorts=cohorts,
            networks=sources.networks,
            collections=sources.collections,
            features=features,
            genes=heat_table(pool, discovery.weighing),
            subnetworks=ranked(in_training(fitted, subnetworks)),
            signature=freeze(
                space, model, {s.name: s.genes for s in subnetworks}, endpoint=endpoint, horizon=horizon
            ),
            scores={name: scores.take(rows) for name, rows in pool.rows_by_cohort().items()},
            thresholds=dict(zip(names, discovery.thresholds, strict=True)),
            betas={mapped.network.name: mapped.diffusion.beta for mapped in space.networks},
            horizon=horizon,
            versions={name: version(name) for name in _LIBRARIES} | {"python": python_version()},
            input_hashes=_input_hashes(cohorts, sources),
            notes=(
                *source_notes(pool, sources),
                *discovery_notes(space, discovery, features),
                *(found.conclusion for found in hotnet2),
            ),
            empty_reason=empty_reason(space, discovery, features),
            consensus=_consensus(space, discovery),
            hotnet2=hotnet2,
            further=FurtherResults(gene_sets=sources.gene_sets),
        )
    return result, fitted, discovery


def _hotnet2(
    space: SearchSpace, screens: tuple[Screen, ...], progress: Progress
) -> tuple[HotNet2Result, ...]:
    """Every measured gene is listed, so that those without heat may receive some in a permutation."""
    settings = space.settings
    heat = score_genes(space.pool, screens, smallest_p=True).heat
    return tuple(
        run_hotnet2(
            mapped.network,
            dict(zip(space.pool.genes, heat.tolist(), strict=True)),
            beta=mapped.diffusion.beta,
            min_size=settings.min_genes,
            rewired_networks=settings.rewired_networks,
            heat_permutations=settings.heat_permutations,
            seed=settings.seed,
            progress=progress,
        )
        for mapped in space.networks
    )


def _consensus(space: SearchSpace, discovery: Discovery) -> Consensus | None:
    if len(space.networks) < 2:
        return None
    return consensus(
        {
            mapped.network.name: [tuple(space.pool.genes[genes]) for genes in components]
            for mapped, components in zip(space.networks, discovery.components, strict=True)
        }
    )


def cohort_hashes(cohorts: Sequence[Cohort]) -> dict[str, str]:
    return {f"{one.name}: {file}": digest for one in cohorts for file, digest in one.input_hashes.items()}


def _input_hashes(cohorts: tuple[Cohort, ...], sources: Sources) -> dict[str, str]:
    hashes = cohort_hashes(cohorts)
    hashes |= {f"network: {network.name}": network.input_hash for network in sources.networks}
    return hashes | {
        f"pathways: {collection.name}": collection.input_hash for collection in sources.collections
    }
