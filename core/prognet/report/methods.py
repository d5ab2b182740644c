"""A methods section that says what this run did, from its own settings."""

from collections.abc import Iterator

from prognet.evidence.transfer import RANDOM_SETS
from prognet.figures.formatting import count_text, listed
from prognet.report import blocks
from prognet.report.blocks import Block
from prognet.report.methods_discovery import data, diffusion, pathways, screen, signature, source_citation
from prognet.report.methods_further import further_analyses
from prognet.report.references import References
from prognet.study.further.enrichment import LARGEST_SET, SMALLEST_SET
from prognet.study.result import StudyResult
from prognet_resources.catalogue import GENE_SETS


def methods_section(result: StudyResult, cite: References) -> Iterator[Block]:
    yield blocks.PAGE_BREAK
    yield blocks.heading("Methods")
    parts = {
        "Patients and data.": data,
        "Gene screen.": screen,
        "Diffusion subnetworks.": diffusion,
        "Pathway subnetworks.": pathways,
        "Signature.": signature,
        "Cross-validation.": _cross_validation,
        "Tests.": _tests,
        "Validation.": _validation,
        "Enrichment.": _enrichment,
        "Further analyses.": further_analyses,
        "Software and reporting.": _software,
    }
    for lead, write in parts.items():
        if text := " ".join(write(result, cite)):
            yield blocks.paragraph(text, lead=lead)


def _cross_validation(result: StudyResult, cite: References) -> Iterator[str]:
    if not result.held_out:
        return
    analysis = result.settings.analysis
    strata = "event and cohort or batch" if len(result.signature.cohorts) > 1 else "event"
    yield (
        f"Performance was estimated by {analysis.folds}-fold cross-validation, stratified by {strata}, with "
        f"{count_text(analysis.repeats, 'repeat')}. The whole procedure, from the screen to the risk "
        "groups, was redone within each fold, so that held-out patients had no part in it."
    )
    yield (
        f"Harrell’s C-index {cite('harrell')}, and Uno’s C {cite('uno')} and the Brier score {cite('graf')} "
        f"at {result.horizon:g} months, were computed within each fold and averaged, with corrected "
        f"resampled t intervals {cite('nadeau')}."
    )
    yield "A baseline without a network, of all genes with P < 0.05 weighted by their z, used the same folds."
    if analysis.covariates:
        yield (
            f"So did a Cox model of {listed(analysis.covariates)}, alone and with the signature, whose "
            "weight was fitted to scores from an inner cross-validation."
        )
    if result.signature.covariates.ranges:
        yield "In that model, numbers entered as linear splines, and all terms had weak normal priors."
    yield "Held-out survival curves show the first repeat’s out-of-fold risk groups."


def _tests(result: StudyResult, cite: References) -> Iterator[str]:
    verdict, permutations = result.verdict, result.settings.analysis.permutations
    if not (verdict and verdict.test):
        yield "No permutation test was run."
        return
    within = " within each cohort or batch" if len(result.signature.cohorts) > 1 else ""
    yield (
        "To test whether the signature predicts outcome, the first repeat’s held-out C-index was compared "
        "with that of the same procedure after patients’ omics were permuted against their clinical "
        f"data{within}. Up to {count_text(permutations, 'permutation')} were planned, stopping once P ≤ "
        f"0.05 was out of reach {cite('besag')}; {len(verdict.test.null)} were used."
    )
    if verdict.added_test:
        yield (
            "To test for added value, the gain in held-out C-index over the clinical variables was "
            "compared in the same way with the gain in "
            f"{count_text(len(verdict.added_test.null), 'data set')} whose outcomes were drawn from the Cox "
            "model of the clinical variables alone."
        )
    if any(item.p_value is not None for item in result.subnetworks):
        yield (
            "Each subnetwork’s adjusted P compares its heat in excess of chance, per square root of its "
            f"size, with the best of any subnetwork discovered in each of {permutations} permutations "
            f"{cite('westfall')}. Its stability is the share of folds that found a subnetwork with a "
            "Jaccard index of at least 0.5 to it."
        )
    if any(item.chance_stability is not None for item in result.subnetworks):
        yield "That is set against the stability of the leading subnetwork in permuted data."
    yield "These tests are one-sided; Cox and log-rank tests are two-sided."


def _validation(result: StudyResult, cite: References) -> Iterator[str]:
    if not (result.validation and result.subnetworks):
        return
    yield f"No outcome of {listed([v.name for v in result.validation])} was used to fit the signature."
    if relative := [v.name for v in result.validation if v.relative]:
        yield f"Features were standardised, and risk groups cut, within {listed(relative)}."
    if partial := [
        f"{v.name} ({v.coverage:.0%} of the weight measured)" for v in result.validation if v.refitted
    ]:
        yield (
            f"For {listed(partial)}, the subnetworks kept their members, and their weights were refitted on "
            "the training patients from the features that both have."
        )
    yield (
        "Risk groups were compared by the log-rank test, with Greenwood’s bands on the log-log scale. "
        f"Proportional hazards were checked by the test of Grambsch and Therneau {cite('grambsch')}. "
        f"Measures at {result.horizon:g} months are weighted for censoring. Each subnetwork was compared "
        f"with {RANDOM_SETS} random gene sets of its size, weighted in the same way."
    )
    if result.pooled_validation and result.outdated:
        yield "Pooled hazard ratios and C-indices are stratified by cohort."
    elif result.pooled_validation:
        yield (
            "Pooled results count each patient once and compare patients only within a cohort; pooled "
            "curves are weighted to one mix of the cohorts."
        )
    if result.settings.analysis.covariates and not result.outdated:
        yield "Each adjusted estimate allows for the variables named with it, coded among its own patients."
    if existing := result.settings.analysis.existing_score:
        yield (
            f"Where recorded, {existing} was compared by the difference in AUC and the net reclassification "
            "index."
        )


def _enrichment(result: StudyResult, cite: References) -> Iterator[str]:
    built_in = [name for name in result.settings.analysis.further.gene_sets if name in GENE_SETS]
    if result.subnetworks and (built_in or result.further.gene_sets):
        names = [*(source_citation(name, cite) for name in built_in), *result.further.gene_sets]
        yield (
            f"Gene sets of {listed(names)} with {SMALLEST_SET} to {LARGEST_SET} measured genes were tested "
            "by the hypergeometric test, against all measured "
            f"genes{' of the networks' if result.networks else ''}, with q values over all sets."
        )


def _software(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    yield (
        f"The analysis used Prognet {result.versions['prognet']} with its {analysis.protocol} protocol and "
        f"random seed {analysis.seed}. Results computed on the patients that chose them are called "
        "apparent, and are given no ordinary P value. Intervals are 95%. The checklist follows REMARK "
        f"{cite('mcshane')}."
    )
