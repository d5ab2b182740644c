"""The signature's terms, and the score that it gives each patient."""

from collections.abc import Iterator

import pandas as pd

from prognet.analyses.exhibits import Table, stacked
from prognet.analyses.main import panel
from prognet.citations import References
from prognet.results.model import StudyResult
from prognet.results.populations import populations
from prognet.signature.learner import learners
from prognet.wording import count_text


def patient_table(result: StudyResult) -> pd.DataFrame:
    count = result.signature.group_count
    held_out = result.held_out.scores if result.held_out else {}
    parts = {}
    for population in populations(result):
        if len(population.cohorts) > 1:
            continue
        cohort, outcome = population.cohorts[0], population.outcome
        part = {"patient": cohort.patients, "months": outcome.time, "event": outcome.event * 1}
        for prefix, by_cohort in (("held_out", held_out), (population.basis, result.scores)):
            if scores := by_cohort.get(cohort.name):
                groups = scores.labels(count, ranked_in="this cohort" * result.is_ranked(cohort))
                part |= {f"{prefix}_score": scores.values, f"{prefix}_group": groups}
        parts[cohort.name] = pd.DataFrame(part)
    return stacked("cohort", parts)


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("formula", "Terms of the signature", result.signature.formula_table())
    yield Table("reference_genes", "Genes that give each sample’s level", result.signature.reference_table())
    title = "Each patient’s score and risk group (has patient ids)"
    yield Table("patient_scores", title, patient_table(result))


def methods(result: StudyResult, cite: References) -> Iterator[str]:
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
    if result.panel:
        yield from panel.methods(result, cite)
    else:
        yield from _learner_methods(result, cite)
    yield f"Risk groups were cut at the training {analysis.risk_groups}, with no search for a best cut."


def _learner_methods(result: StudyResult, cite: References) -> Iterator[str]:
    analysis, count = result.settings.analysis, count_text(len(result.subnetworks), "subnetwork score")
    learner = learners()[analysis.chosen_learner]
    yield f"The {count} went into {learner.describe(cite)}."
    if analysis.clinical_terms and analysis.covariates and learner.linear:
        yield "The clinical variables stayed in that model, unpenalised, but are no part of the score."
    if analysis.published and len(result.training) > 1:
        yield "As in SIMMS, this model and the modules’ weights pooled the cohorts under one baseline hazard."
