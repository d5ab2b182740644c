"""The `[analysis.further]` table: which of the papers' further analyses run, and how."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import Field, field_validator

from prognet.settings.base import Settings

ANALYSIS_NAMES = (
    "monte_carlo",
    "risk_scores",
    "genome_wide",
    "subtypes",
    "module_models",
    "module_count",
    "comparators",
    "scoring_methods",
    "layers",
    "across_studies",
    "score_clusters",
    "associations",
    "subgroups",
    "subgroup_models",
)


class FurtherSettings(Settings):
    analyses: tuple[str, ...] | None = Field(
        None, title="Further analyses", description="By default, those that belong to the protocol."
    )
    gene_sets: tuple[str, ...] = Field(
        ("hallmark", "reactome", "go"),
        title="Gene sets for enrichment",
        description="Built-in names or GMT files.",
    )
    splits: int = Field(
        100,
        ge=5,
        le=1000,
        title="Random splits",
        description="How often the patients are divided into 80% for fitting and 20% for testing.",
    )
    split_permutations: int = Field(
        100,
        ge=0,
        le=1000,
        title="Shuffled outcomes",
        description="How often all the splits are redone on shuffled outcomes. 0 is much quicker.",
    )
    cox_columns: tuple[str, ...] = Field(
        (),
        title="Clinical factors",
        description="Columns for the Cox table. By default the study's variables, and age, stage and grade.",
    )
    subtype_count: Annotated[int, Field(ge=2, le=8)] | None = Field(
        None, title="Number of subtypes", description="By default the most stable number from 2 to 5."
    )
    subtype_runs: int = Field(
        20, ge=5, le=200, title="Factorisations", description="The random starts for each number of subtypes."
    )
    subtype_column: str | None = Field(
        None,
        title="Existing subtypes",
        description="A clinical column to compare with. By default one that is named like a subtype.",
    )
    other_projects: tuple[str, ...] = Field(
        (),
        title="Other studies",
        description="Saved .prognet files to compare with; the latest run of each is used.",
    )
    marker_genes: tuple[str, ...] = Field(
        (), title="Marker genes", description="Genes to set the scores against, such as MKI67."
    )
    score_columns: tuple[str, ...] = Field(
        (),
        title="Clinical columns",
        description="Columns to set the scores against, such as response. By default the main ones.",
    )
    subgroup_columns: tuple[str, ...] = Field(
        (),
        title="Subgroups",
        description="Columns that define subgroups; numbers are cut at the median. By default the main ones.",
    )

    @field_validator("analyses")
    @classmethod
    def _check_names(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for name in names or ():
            if name not in ANALYSIS_NAMES:
                nearest = get_close_matches(name.lower(), ANALYSIS_NAMES, n=1, cutoff=0)[0]
                raise ValueError(f'unknown analysis "{name}"; the nearest known one is "{nearest}"')
        return names
