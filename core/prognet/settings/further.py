"""The `[analysis.further]` table: which of the papers' further analyses run, and how."""

from pydantic import Field

from prognet.settings.base import Settings


class FurtherSettings(Settings):
    analyses: tuple[str, ...] | None = Field(
        None, title="Further analyses", description="By default, those that belong to the protocol."
    )
    gene_sets: tuple[str, ...] = Field(
        ("hallmark", "reactome", "go"),
        title="Gene sets for enrichment",
        description="Built-in names or GMT files.",
    )
