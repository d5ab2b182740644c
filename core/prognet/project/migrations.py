"""Bringing a stored project up to today's format, before it is decoded. No number changes.

Each step takes the records of one version to those of the next. It names the classes, fields and words of
its own time, and so stays as it is once released.
"""

from collections.abc import Iterable

from prognet.project.codec import Record
from prognet.signature import migrations as signatures


def _all(records: list[Record], kind: str) -> list[Record]:
    return [record for record in records if record.kind == kind]


def _by_signature(records: list[Record]) -> Iterable[Record]:
    """One result for each signature, as results may share theirs."""
    return {id(result["signature"]): result for result in _all(records, "StudyResult")}.values()


def _from_version_1(records: list[Record]) -> None:
    for result in _by_signature(records):
        training = [cohort["name"] for cohort in result["cohorts"] if cohort["role"] == "training"]
        signatures.from_version_1(result["signature"], training)
    for result in _all(records, "StudyResult"):
        result["outdated"] = True
        for validation in filter(None, [*result["validation"], result["pooled_validation"]]):
            _name_adjustment(validation, result["signature"]["covariates"])


def _name_adjustment(validation: Record, coding: Record) -> None:
    """Version 1 did not say what an adjusted estimate allows for, but its Cox table shows it."""
    variable_of = {name: name for name in coding["names"]} | {
        f"{name}: {level} vs {levels[0]}": name
        for name, levels in coding["levels"].items()
        for level in levels
    }
    table = validation["cox_table"]
    estimated = table["term"].iloc[1:][table["multivariable_hazard_ratio"].iloc[1:].notna()]
    counts = {count: int(table[f"multivariable_{count}"].iloc[0]) for count in ("patients", "events")}
    validation["refitted"] = validation["coverage"] < 1
    if variables := list(dict.fromkeys(variable_of[term] for term in estimated)):
        validation["adjustment"] = counts | {"variables": variables}
    else:
        validation["adjusted_per_sd"] = None
    if validation["combined_c_index"]:
        validation["comparison"] = counts | {"variables": coding["names"]}


def _from_version_2(records: list[Record]) -> None:
    """Version 2 left the default learner unnamed, and had a field for each analysis."""
    for result in _all(records, "StudyResult"):
        analysis, further = result["settings"]["analysis"], dict(result["further"])
        default = "lasso" if analysis["protocol"] == "published" else "ridge"
        analysis["learner"] = analysis["learner"] or default
        result["gene_sets"], result["left_out"] = further.pop("gene_sets"), further.pop("notes")
        result["further"] = {name: found for name, found in further.items() if found is not None}
        result["further_options"] = dict.fromkeys(result["further"], analysis["further"])
        endings = tuple(f"” was left out. {reason}" for reason in result["left_out"].values())
        result["notes"] = [note for note in result["notes"] if not note.endswith(endings)]
    for result in _by_signature(records):
        signatures.from_version_2(result["signature"], result["settings"]["analysis"]["learner"])
    _labels_to_data(records)


def _labels_to_data(records: list[Record]) -> None:
    kinds = {
        "Clinical variables": "clinical",
        "Clinical + signature": "combined",
        "Genes without a network": "baseline",
    }
    measures = {
        "AUC of the existing score": "existing_auc",
        "Difference in AUC": "auc_difference",
        "Net reclassification index": "nri",
    }
    for step in _all(records, "FlowStep"):
        # A filter that lists many values may be a list of patients.
        start, separator, values = step["reason"].partition(" is not ")
        if (count := len(values.split(" or "))) > 6:
            step["public_reason"] = f"{start}{separator}among the {count} listed"
    for model in _all(records, "Performance"):
        model["kind"] = kinds.get(model.pop("model"), "signature")
    for found in _all(records, "AtHorizon"):
        found["measures"] = {measures.get(key, key.lower()): one for key, one in found["measures"].items()}
    for found in _all(records, "Subtypes"):
        if (table := found["cross_table"]) is not None:
            found["levels"] = [name.removeprefix(f"{found['column']}: ") for name in table.columns[1:]]
    for found in (*_all(records, "GroupSurvival"), *_all(records, "Validation")):
        if found.get("population", found.get("name")) in ("All training cohorts", "All validation cohorts"):
            found["pooled_endpoints"] = found["endpoint"].split(" or ")


def _from_version_3(records: list[Record]) -> None:
    """Up to version 3 the tests were of the held-out C-index, and no verdict heeded a validation cohort."""
    for test in _all(records, "NullTest"):
        test["draws"] = len(test["null"])
    for result in _all(records, "StudyResult"):
        result["search_order"] = list(result["signature"]["subnetworks"])
        if verdict := result["verdict"]:
            unheeded = verdict["prognostic"] == "prognostic" and result["validation"]
            verdict["standing"] = "prognostic in training" if unheeded else verdict["prognostic"]
            verdict["of_held_out_c"] = True


MIGRATIONS = (_from_version_1, _from_version_2, _from_version_3)
FORMAT_VERSION = len(MIGRATIONS) + 1
