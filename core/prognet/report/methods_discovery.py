"""The methods from the data to the signature, a sentence at a time."""

from collections.abc import Iterator

from prognet.evidence.batches import batch_sentence
from prognet.figures.formatting import count_text, listed
from prognet.report.first_page import cohort_sentence
from prognet.report.references import References
from prognet.study.result import StudyResult
from prognet_resources.catalogue import GENE_SETS, NETWORKS


def source_citation(name: str, cite: References) -> str:
    """A built-in network or collection with its version and source; the user's own by its name."""
    source = NETWORKS.get(name) or GENE_SETS.get(name)
    return f"{source.title} ({source.version}) {cite(source.credit)}" if source else name


def data(result: StudyResult, _: References) -> Iterator[str]:
    analysis = result.settings.analysis
    yield (
        f"The endpoint was {result.signature.endpoint}, and the signature was trained on "
        f"{listed([*map(cohort_sentence, result.training)])}."
    )
    for cohort in result.cohorts:
        layers = []
        for name, layer in cohort.layers.items():
            facts = [count_text(len(set(layer.genes)), "gene")]
            if len(layer.features) > len(set(layer.genes)):
                facts.append(count_text(len(layer.features), "probe"))
            if layer.transform != "none":
                facts.append(f"transform: {layer.transform}")
            if layer.min_detected and cohort.role == "training":
                facts.append(f"used if detected in {layer.min_detected:.0%} of patients")
            layers.append(f"{name} ({'; '.join(facts)})")
        yield f"{cohort.name} had {listed(layers)}."
        if cohort.batches:
            yield batch_sentence(cohort)
    for settings in result.settings.cohort:
        if settings.follow_up_limit:
            yield f"Follow-up in {settings.name} was censored at {settings.follow_up_limit:g} months."
    needed = (
        "the endpoint, every layer and every covariate"
        if analysis.covariates
        else "the endpoint and every layer"
    )
    yield f"Training patients were analysed if they had {needed}."
    yield "Gene names were left as given." if analysis.keep_ids else "Gene names were mapped to HGNC symbols."


def screen(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    adjusted = f", adjusted for {listed(analysis.covariates)}" if analysis.covariates else ""
    yield (
        f"Each standardised feature was tested in a Cox model {cite('cox')} with Efron’s ties "
        f"{cite('efron')}{adjusted}, by the likelihood-ratio test, with q values within each layer "
        f"{cite('benjamini')}. A patient with a missing value was left out of that feature’s model only."
    )
    if len(result.signature.cohorts) > 1:
        yield "Each cohort or batch was standardised on its own, and had its own baseline hazard."
    if result.features.duplicated(["layer", "gene"]).any():
        rule = (
            "the smallest of their P values" if analysis.published else f"Simes’ combined P {cite('simes')}"
        )
        yield f"A gene with several probes took {rule}."
    yield f"A gene’s heat was −2 times the sum of ln P over its layers with P < 0.05 {cite('zhang')}."


def diffusion(result: StudyResult, cite: References) -> Iterator[str]:
    if not result.networks:
        return
    analysis, method = result.settings.analysis, cite("leiserson")
    networks = [
        f"{source_citation(n.name, cite) if given in NETWORKS else n.name}, with {len(n.genes):,} genes and "
        f"{n.edge_count:,} interactions (restart probability {result.betas[n.name]:.3g}, threshold "
        f"{result.thresholds[n.name]:.3g})"
        for given, n in zip(analysis.networks, result.networks, strict=True)
    ]
    yield (
        f"Heat was diffused as in HotNet2 {method} on {'; and on '.join(networks)}. Subnetworks were the "
        f"strongly connected components of at least {analysis.min_genes} genes among those that exchanged "
        "more heat than the threshold."
    )
    quick = "the smallest, above a floor, at which no component exceeded 20 genes"
    if result.hotnet2:
        yield (
            f"The threshold came from {count_text(analysis.rewired_networks, 'rewired network')} with the "
            f"same degrees, and the number of subnetworks was tested on {analysis.heat_permutations:,} "
            "permutations of the heat. Within folds and permutations of the outcome, the threshold was "
            f"instead {quick}."
        )
    else:
        yield f"The threshold was {quick}."


def pathways(result: StudyResult, cite: References) -> Iterator[str]:
    if not result.collections:
        return
    analysis, method = result.settings.analysis, cite("haider")
    sources = [
        source_citation(given, cite) if given in GENE_SETS else collection.name
        for given, collection in zip(analysis.modules, result.collections, strict=True)
    ]
    modules = sum(len(collection.modules) for collection in result.collections)
    yield (
        f"Following SIMMS {method}, the pathways of {listed(sources)} were split into connected modules, "
        "with interactions from STRING where a gene set had none; those with fewer than 3 interactions, "
        f"and near copies of a larger one, were dropped, which left {modules:,}."
    )
    parts = {"node": "genes", "edge": "interactions", "node+edge": "genes and interactions"}[
        analysis.module_model
    ]
    strength = (
        "absolute log₂ hazard ratios, after a median split," if analysis.uses_split_weights else "absolute z"
    )
    kept = sum(item.subnetwork.source == "pathway" for item in result.subnetworks)
    chosen = ", a number chosen from random sets of modules" if analysis.top_modules == "auto" else ""
    yield (
        f"Modules were ranked by the summed {strength} of their {parts} with P < 0.05, and the first {kept} "
        f"were kept{chosen}."
    )
    if analysis.categorical_copy_number:
        yield "Each copy-number call had its own weight."


def signature(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    scaling = "mean and SD" if analysis.scaling == "mean" else "median and MAD"
    split = analysis.uses_split_weights and result.collections
    weights = ["their z in the screen"] if result.networks or not split else []
    weights += ["their log₂ hazard ratios in pathway modules"] if split else []
    yield (
        "A patient’s score for a subnetwork was the sum of its features with P < 0.5, standardised by the "
        f"training {scaling} and weighted by {', or '.join(weights)}. A missing value added nothing."
    )
    for layer in result.signature.layers:
        if layer.levelled:
            yield (
                f"Each sample’s overall level in {layer.name}, its median deviation in "
                f"{len(layer.reference)} steady reference genes, was subtracted first."
            )
    if result.collections and analysis.module_model != "node":
        place = "in place of" if analysis.module_model == "edge" else "beside"
        yield (
            f"Interactions entered a module’s score, {place} single genes, as the product of their two "
            "features."
        )
    count = count_text(len(result.subnetworks), "subnetwork score")
    yield f"The {count} went into {_learner(result, cite)}."
    if analysis.clinical_terms and analysis.covariates and analysis.chosen_learner != "forest":
        yield "The clinical variables stayed in that model, unpenalised, but are no part of the score."
    if analysis.published and len(result.training) > 1:
        yield "As in SIMMS, this model and the modules’ weights pooled the cohorts under one baseline hazard."
    yield f"Risk groups were cut at the training {analysis.risk_groups}, with no search for a best cut."


def _learner(result: StudyResult, cite: References) -> str:
    learner = result.settings.analysis.chosen_learner
    if learner == "ridge":
        return (
            "a ridge Cox model. Each standardised score had the penalty events × Σv / v, where v is the SD "
            "of the raw score over the squared mean number of subnetworks that hold its features"
        )
    if learner == "forest":
        return f"a random survival forest {cite('ishwaran')}"
    if learner in ("forward", "backward"):
        return f"a Cox model with {learner} selection by Akaike’s criterion"
    kind = "a lasso" if learner == "lasso" else "an elastic-net (α = 0.5)"
    return (
        f"{kind} Cox model {cite('simon')}, with Breslow’s ties and the penalty chosen by 10-fold "
        "cross-validation"
    )
