"""Every table of a result, as numbers. Formatting is left to whatever shows them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from prognet.evidence.adjusting import with_needed_bends
from prognet.evidence.results import Adjustment, Validation
from prognet.evidence.validation import per_sd
from prognet.study import sections
from prognet.study.explore.characteristics import cohort_characteristics
from prognet.study.explore.genes import gene_table
from prognet.study.explore.populations import populations
from prognet.study.further.enrichment import enrich
from prognet.study.further.tables import further_tables
from prognet.study.result import StudyResult, SubnetworkResult
from prognet.study.tables.frames import Table, estimate_columns, or_nan, stacked
from prognet.study.tables.records import (
    flow_table,
    import_table,
    null_table,
    patient_table,
    provenance_table,
)
from prognet.survival.estimate import Estimate, out_of_fold

_ENRICHED_SETS = 10


def subnetwork_table(result: StudyResult, own: Sequence[SubnetworkResult] = ()) -> pd.DataFrame:
    """Ranked by evidence, with the user's `own` last."""
    items = (*result.subnetworks, *own)
    found = [item.subnetwork for item in items]
    events = {cohort.name: cohort.outcome.take(cohort.counted_rows).events for cohort in result.cohorts}

    def validation_c(item: SubnetworkResult) -> float:
        pairs = [(v.c_index.value, events[v.cohort]) for v in item.validation if v.genes_measured]
        total = sum(count for _, count in pairs)
        return sum(c * count for c, count in pairs) / total if total else np.nan

    return pd.DataFrame(
        {
            "subnetwork": [one.name for one in found],
            "source": [one.source for one in found],
            "origin": [one.origin for one in found],
            "size": [len(one.genes) for one in found],
            "heat": [one.heat for one in found],
            "stability": [or_nan(item.stability) for item in items],
            "chance_stability": [or_nan(item.chance_stability) for item in items],
            "selection_adjusted_p": [or_nan(item.p_value) for item in items],
            "apparent_c_index": [item.apparent_c_index for item in items],
            "validation_c_index": [validation_c(item) for item in items],
            "weight": [or_nan(item.coefficient) for item in items],
            "dysregulation": [or_nan(one.dysregulation) for one in found],
            "recurs_in": [", ".join(one.recurs_in) for one in found],
            "locus": [one.locus or "" for one in found],
            "genes": [", ".join(one.genes) for one in found],
        }
    )


def performance_table(result: StudyResult) -> pd.DataFrame:
    """The models on held-out patients; empty until cross-validation has run."""
    return pd.DataFrame(
        {"model": model.model}
        | estimate_columns("c_index", model.harrell_c)
        | estimate_columns("uno_c", model.uno_c)
        | estimate_columns("brier", model.brier)
        | estimate_columns("lead", model.lead)
        for model in (result.held_out.models if result.held_out else ())
    )


def held_out_cox_table(result: StudyResult) -> pd.DataFrame:
    """The out-of-fold score beside the covariates. Folds share patients, so the score has no ordinary P."""
    training, coding = populations(result)[0], result.signature.covariates
    if not result.held_out or (scores := training.joined(result.held_out.scores)) is None:
        return pd.DataFrame()
    covariates = np.vstack([coding.design(cohort.clinical) for cohort in training.cohorts])
    outcome = training.outcome
    clinical = with_needed_bends(coding, covariates, outcome)
    table = clinical.cox_table("Signature (held out), per SD", per_sd(scores.values, outcome), outcome)
    for model in ("univariable", "multivariable"):
        columns = [f"{model}_{part}" for part in ("hazard_ratio", "lower", "upper", "p")]
        widened = out_of_fold(Estimate(*table[columns].to_numpy()[0]))
        table.loc[0, columns] = [widened.value, widened.lower, widened.upper, np.nan]
    return table


def validations(result: StudyResult) -> tuple[Validation, ...]:
    """Each validation cohort, then all of them together."""
    return (*result.validation, *filter(None, [result.pooled_validation]))


def validation_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "endpoint": v.endpoint, "patients": v.patients, "events": v.events}
        | {"coverage": v.coverage, "relative": v.relative}
        | estimate_columns("c_index", v.c_index, tested=True)
        | estimate_columns("hazard_ratio", v.hazard_ratio_per_sd, tested=True)
        | estimate_columns("adjusted_hazard_ratio", v.adjusted_per_sd, tested=True)
        | _adjustment_columns("adjusted", v.adjustment)
        | {"log_rank_p": or_nan(v.groups.log_rank_p)}
        | estimate_columns("unchanged_c_index", v.unchanged_c_index)
        | estimate_columns("clinical_c_index", v.clinical_c_index)
        | estimate_columns("combined_c_index", v.combined_c_index)
        | _adjustment_columns("combined", v.comparison)
        for v in validations(result)
    )


def _adjustment_columns(name: str, adjustment: Adjustment | None) -> dict[str, object]:
    values = (
        (", ".join(adjustment.variables), adjustment.patients, adjustment.events)
        if adjustment
        else ("", 0, 0)
    )
    return dict(zip((f"{name}_variables", f"{name}_patients", f"{name}_events"), values, strict=True))


def subnetwork_validation_table(items: Sequence[SubnetworkResult]) -> pd.DataFrame:
    return pd.DataFrame(
        {"subnetwork": item.subnetwork.name, "cohort": v.cohort, "genes_measured": v.genes_measured}
        | estimate_columns("c_index", v.c_index)
        | estimate_columns("hazard_ratio", v.hazard_ratio, tested=True)
        | {"q_value": or_nan(v.q_value), "beats_random": or_nan(v.beats_random)}
        for item in items
        for v in item.validation
    )


def _group_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "group": curve.label, "patients": curve.patients, "events": curve.events.sum()}
        | {"median_months": or_nan(curve.median)}
        | estimate_columns("hazard_ratio", ratio, tested=True)
        | estimate_columns("adjusted_hazard_ratio", adjusted, tested=True)
        | _adjustment_columns("adjusted", v.adjustment)
        for v in validations(result)
        for curve, ratio, adjusted in zip(
            v.groups.curves, v.groups.hazard_ratios, v.adjusted_groups, strict=True
        )
    )


def _horizon_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "months": result.horizon, "measure": measure}
        | estimate_columns("estimate", estimate, tested=True)
        for v in validations(result)
        if v.at_horizon
        for measure, estimate in ({"AUC": v.at_horizon.auc} | v.at_horizon.measures).items()
    )


def _consensus_table(result: StudyResult) -> pd.DataFrame:
    found = result.consensus.subnetworks if result.consensus else ()
    rows = [{"core": ", ".join(one.core), "expansion": ", ".join(one.expansion)} for one in found]
    return pd.DataFrame(rows)


def _optional_tables(result: StudyResult, items: Sequence[SubnetworkResult]) -> Iterator[Table]:
    genes = {item.subnetwork.name: item.subnetwork.genes for item in items}
    members = {name: gene_table(result, found) for name, found in genes.items()}
    yield Table("subnetwork_genes", "Genes of each subnetwork", stacked("subnetwork", members))
    enriched = {name: enrich(result, found).head(_ENRICHED_SETS) for name, found in genes.items()}
    yield Table("enrichment", "Gene sets enriched in each subnetwork", stacked("subnetwork", enriched))
    yield Table("consensus", "Consensus across networks", _consensus_table(result), section=sections.FURTHER)
    tests = {found.network: found.significance for found in result.hotnet2}
    yield Table("hotnet2", "HotNet2’s test at every threshold", stacked("network", tests))
    chosen = {h.network: h.significance[h.significance["delta"] == h.delta] for h in result.hotnet2}
    yield Table(
        "hotnet2_chosen",
        "HotNet2’s test at the chosen threshold",
        stacked("network", chosen),
        "Subnetworks of at least each size, against their number when the heat is shuffled among the genes.",
        sections.FURTHER,
    )
    yield Table("held_out", "Models on held-out patients", performance_table(result))
    yield Table("held_out_cox", "Cox models of the held-out score", held_out_cox_table(result))
    if result.held_out:
        yield Table("folds", "Held-out results of every fold", result.held_out.folds)
    yield Table("null_tests", "The tests’ statistics on real and null data", null_table(result))
    yield Table("validation", "The signature in validation cohorts", validation_table(result))
    yield Table("validation_groups", "Risk groups in validation cohorts", _group_table(result))
    cox = stacked("cohort", {v.name: v.cox_table for v in validations(result)})
    yield Table("validation_cox", "Cox models in validation cohorts", cox)
    yield Table("validation_horizon", "Prediction at the horizon", _horizon_table(result))
    yield Table(
        "subnetwork_validation", "Subnetworks in validation cohorts", subnetwork_validation_table(items)
    )
    yield Table("formula", "Terms of the signature", result.signature.formula_table())
    yield Table("reference_genes", "Genes that give each sample’s level", result.signature.reference_table())
    yield Table("import_notes", "What was matched or repaired on import", import_table(result))


def study_tables(result: StudyResult, own: Sequence[SubnetworkResult] = ()) -> tuple[Table, ...]:
    """The tables that every run has, and those others that have rows."""
    characteristics = cohort_characteristics(result.cohorts, result.settings.analysis.covariates)
    adjusted = f", adjusted for {', '.join(names)}" if (names := result.settings.analysis.covariates) else ""
    features = result.features.sort_values("p_value", kind="stable", ignore_index=True)
    return (
        Table("subnetworks", "Subnetworks, ranked by evidence", subnetwork_table(result, own)),
        Table("characteristics", "Patient characteristics", characteristics),
        Table("flow", "Patients and genes left out", flow_table(result)),
        Table("features", f"Cox model of every feature in the training patients{adjusted}", features),
        Table("genes", "Heat of every gene", result.genes),
        *(table for table in _optional_tables(result, (*result.subnetworks, *own)) if len(table.frame)),
        *further_tables(result),
        Table(
            "patient_scores", "Each patient’s score and risk group (has patient ids)", patient_table(result)
        ),
        Table("provenance", "Seed, versions and input hashes", provenance_table(result)),
    )
