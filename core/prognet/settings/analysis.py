"""The `[analysis]` table of a study file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from prognet.runtime.registry import defined_in
from prognet.settings.base import Settings, known
from prognet.settings.further import FurtherSettings

ModuleModel = Literal["node", "edge", "node+edge"]
Grouping = Literal["median", "tertiles", "quartiles"]
ScaleChoice = Literal["auto", "training", "own"]

GROUP_COUNTS: dict[Grouping, int] = {"median": 2, "tertiles": 3, "quartiles": 4}
DEFAULT_BETA = 0.45


def _learner_names() -> list[str]:
    return sorted(one.name for group in defined_in("prognet.signature.learners", "LEARNERS") for one in group)


LearnerName = Annotated[
    str,
    AfterValidator(lambda name: known("learner", name, _learner_names())),
    Field(json_schema_extra=lambda schema: schema.update(enum=_learner_names())),
]


class AnalysisSettings(Settings):
    covariates: tuple[str, ...] = Field(
        (), title="Clinical variables", description="Columns that genes are adjusted for and compared with."
    )
    networks: tuple[str, ...] = Field(
        ("string",), title="Networks", description="Built-in names or files. With none, diffusion is off."
    )
    modules: tuple[str, ...] = Field(
        ("pid",), title="Pathways", description="Built-in names or files. With none, pathways are off."
    )
    protocol: Literal["standard", "published"] = Field(
        "standard",
        title="Protocol",
        description="Published also runs the two papers' own steps, which takes much longer.",
    )
    permutations: int = Field(
        99,
        ge=0,
        le=100_000,
        title="Permutations",
        description="How often the analysis is redone on shuffled data. A verdict takes at least 19.",
    )
    seed: int = Field(1, ge=0, title="Random seed", description="The same seed gives the same result.")
    folds: int = Field(
        5,
        ge=3,
        le=20,
        title="Folds",
        description="Each of this many parts of the cohort is held out in turn.",
    )
    repeats: int = Field(
        5, ge=1, le=100, title="Repeats", description="How often the cohort is divided into folds anew."
    )
    beta: tuple[Annotated[float, Field(ge=0.05, le=0.99)] | Literal["balanced"], ...] = Field(
        (),
        title="Restart probability",
        description='The share of its heat that a gene keeps, or "balanced": one for each network. '
        f"Empty means {DEFAULT_BETA}.",
    )
    min_genes: int = Field(
        4, ge=2, le=20, title="Smallest subnetwork", description="The fewest genes in a diffusion subnetwork."
    )
    top_modules: Annotated[int, Field(ge=1, le=500)] | Literal["auto"] = Field(
        50,
        title="Pathway modules kept",
        description='How many of the ranked modules go on, or "auto" to choose from random sets of modules.',
    )
    module_model: ModuleModel = Field(
        "node", title="Pathway model", description="Score a module by its genes, its interactions, or both."
    )
    learner: LearnerName | None = Field(
        None,
        title="Learner",
        description="How subnetworks are combined. By default ridge, or lasso in the published protocol.",
    )
    clinical_terms: bool = Field(
        False,
        title="Clinical terms in the learner",
        description="Keep the clinical variables, unpenalised, in the model that weighs the subnetworks.",
    )
    risk_groups: Grouping = Field(
        "median", title="Risk groups", description="Where the training patients' scores are cut."
    )
    scaling: Literal["mean", "median"] = Field(
        "mean", title="Scaling", description="Standardise features by mean and SD, or by median and MAD."
    )
    categorical_copy_number: bool = Field(
        False,
        title="Copy number as categories",
        description="In pathway modules, give each copy-number call its own weight.",
    )
    horizon: float | None = Field(
        None,
        gt=0,
        title="Horizon (months)",
        description="The time for absolute risks. By default 60, or less where follow-up is short.",
    )
    existing_score: str | None = Field(
        None,
        title="Existing score",
        description="A clinical column to compare with in validation cohorts. Higher must mean higher risk.",
    )
    validation_scale: ScaleChoice = Field(
        "auto",
        title="Scale of validation data",
        description="Use the training scaling, standardise within each cohort, or decide from the values.",
    )
    rewired_networks: int = Field(
        100,
        ge=1,
        le=1000,
        title="Rewired networks",
        description="Published protocol: the random networks from which HotNet2 takes its thresholds.",
    )
    heat_permutations: int = Field(
        100,
        ge=1,
        le=100_000,
        title="Heat permutations",
        description="Published protocol: how often HotNet2's test shuffles the heat.",
    )
    keep_ids: bool = Field(
        False, title="Keep gene names", description="Leave gene names as typed, not as current HGNC symbols."
    )
    further: FurtherSettings = FurtherSettings()

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        if self.beta and len(self.beta) != len(self.networks):
            raise ValueError(
                f"beta has {len(self.beta)} values for {len(self.networks)} networks; give one for each"
            )
        if not self.networks and not self.modules:
            raise ValueError("networks and modules are both empty; name at least one network or collection")
        for key in ("covariates", "networks", "modules"):
            if len(set(getattr(self, key))) < len(getattr(self, key)):
                raise ValueError(f"{key} has the same entry twice; remove one")
        return self

    @property
    def published(self) -> bool:
        return self.protocol == "published"

    @property
    def chosen_learner(self) -> str:
        return self.learner or ("lasso" if self.published else "ridge")

    def resolved(self) -> Self:
        """As a run keeps them: with the learner named, so that another default cannot change its methods."""
        return self.model_copy(update={"learner": self.chosen_learner})

    @property
    def group_count(self) -> int:
        return GROUP_COUNTS[self.risk_groups]

    @property
    def uses_split_weights(self) -> bool:
        """Whether modules take SIMMS' median-split hazard ratios rather than the screen's weights."""
        return self.published or self.module_model != "node" or self.categorical_copy_number
