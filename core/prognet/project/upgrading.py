"""Bringing a project of an earlier format version up to today's. Its numbers stay as they were."""

from dataclasses import replace

from prognet.evidence.results import Adjustment, Validation
from prognet.project.model import Project
from prognet.signature import upgrading
from prognet.study.result import StudyResult


def from_version_1(project: Project) -> Project:
    return replace(project, runs=tuple(replace(run, result=_result(run.result)) for run in project.runs))


def _result(result: StudyResult) -> StudyResult:
    signature = upgrading.from_version_1(result.signature, [cohort.name for cohort in result.training])
    coding = signature.covariates
    variables = dict(zip(coding.terms, coding.variables, strict=True))

    def labelled(validation: Validation) -> Validation:
        """Version 1 did not say what an adjusted estimate allows for, but its Cox table shows it."""
        table = validation.cox_table
        estimated = table["term"].iloc[1:][table["multivariable_hazard_ratio"].iloc[1:].notna()]
        counts = (int(table[f"multivariable_{count}"].iloc[0]) for count in ("patients", "events"))
        adjustment = Adjustment(tuple(dict.fromkeys(variables[term] for term in estimated)), *counts)
        return replace(
            validation,
            refitted=validation.coverage < 1,
            adjustment=adjustment if adjustment.variables else None,
            adjusted_per_sd=validation.adjusted_per_sd if adjustment.variables else None,
            comparison=replace(adjustment, variables=coding.names) if validation.combined_c_index else None,
        )

    return replace(
        result,
        signature=signature,
        outdated=True,
        validation=tuple(map(labelled, result.validation)),
        pooled_validation=result.pooled_validation and labelled(result.pooled_validation),
    )
