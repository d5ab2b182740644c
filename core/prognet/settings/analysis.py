"""The `[analysis]` table of a study file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from prognet.runtime.registry import defined_in
from prognet.settings.base import Settings, known, setting
from prognet.settings.further import FurtherSettings

_ModuleModel = Literal["node", "edge", "node+edge"]
_Grouping = Literal["median", "tertiles", "quartiles"]
ScaleChoice = Literal["auto", "training", "own"]
PanelSize = Annotated[int, Field(ge=1, le=500)] | Literal["all"]

_GROUP_COUNTS: dict[_Grouping, int] = {"median": 2, "tertiles": 3, "quartiles": 4}
DEFAULT_BETA = 0.45
PANEL = "panel"


def _learner_names() -> list[str]:
    groups = defined_in("prognet.signature.learners", "LEARNERS")
    return [PANEL, *sorted(one.name for group in groups for one in group)]


_LearnerName = Annotated[
    str,
    AfterValidator(lambda name: known("learner", name, _learner_names())),
    Field(json_schema_extra=lambda schema: schema.update(enum=_learner_names())),
]


class AnalysisSettings(Settings):
    covariates: tuple[str, ...] = setting(
        (), "Clinical variables", "Columns that genes are adjusted for and compared with."
    )
    networks: tuple[str, ...] = setting(
        ("string",), "Networks", "Built-in names or files. With none, diffusion is off."
    )
    modules: tuple[str, ...] = setting(
        ("pid",), "Pathways", "Built-in names or files. With none, pathways are off."
    )
    protocol: Literal["standard", "published"] = setting(
        "standard", "Protocol", "Published also runs the two papers' own steps, which takes much longer."
    )
    coexpression: bool = setting(
        True,
        "Co-expression subnetworks",
        "Also look at groups of genes that move together. The published protocol leaves them out.",
    )
    permutations: int = setting(
        9999,
        "Permutations",
        "How many sets of shuffled data the tests draw at least. A verdict takes 19, and 0 skips the tests.",
        ge=0,
        le=1_000_000,
    )
    seed: int = setting(1, "Random seed", "The same seed gives the same result.", ge=0)
    folds: int = setting(
        5, "Folds", "Each of this many parts of the cohort is held out in turn.", ge=3, le=20
    )
    repeats: int = setting(5, "Repeats", "How often the cohort is divided into folds anew.", ge=1, le=100)
    beta: tuple[Annotated[float, Field(ge=0.05, le=0.99)] | Literal["balanced"], ...] = setting(
        (),
        "Restart probability",
        'The share of its heat that a gene keeps, or "balanced": one for each network. '
        f"Empty means {DEFAULT_BETA}.",
    )
    min_genes: int = setting(
        4, "Smallest subnetwork", "The fewest genes in a diffusion subnetwork.", ge=2, le=20
    )
    top_modules: Annotated[int, Field(ge=1, le=500)] | Literal["auto"] = setting(
        50,
        "Pathway modules kept",
        'How many of the ranked modules go on, or "auto" to choose from random sets of modules.',
    )
    module_model: _ModuleModel = setting(
        "node", "Pathway model", "Score a module by its genes, its interactions, or both."
    )
    learner: _LearnerName | None = setting(
        None,
        "Learner",
        "The panel scores single genes, and the others combine subnetworks. By default the panel, or lasso "
        "in the published protocol.",
    )
    panel_genes: PanelSize = setting(
        50, "Genes in the panel", 'The most genes that the panel may have, or "all".'
    )
    clinical_terms: bool = setting(
        False,
        "Clinical terms in the learner",
        "Keep the clinical variables, unpenalised, in the model that gives the weights.",
    )
    risk_groups: _Grouping = setting("median", "Risk groups", "Where the training patients' scores are cut.")
    scaling: Literal["mean", "median"] = setting(
        "mean", "Scaling", "Standardise features by mean and SD, or by median and MAD."
    )
    categorical_copy_number: bool = setting(
        False, "Copy number as categories", "In pathway modules, give each copy-number call its own weight."
    )
    horizon: float | None = setting(
        None,
        "Horizon (months)",
        "The time for absolute risks. By default 60, or less where follow-up is short.",
        gt=0,
    )
    existing_score: str | None = setting(
        None,
        "Existing score",
        "A clinical column to compare with in validation cohorts. Higher must mean higher risk.",
    )
    validation_scale: ScaleChoice = setting(
        "auto",
        "Scale of validation data",
        "Use the training scaling, standardise within each cohort, or decide from the values.",
    )
    rewired_networks: int = setting(
        100,
        "Rewired networks",
        "Published protocol: the random networks from which HotNet2 takes its thresholds.",
        ge=1,
        le=1000,
    )
    heat_permutations: int = setting(
        100,
        "Heat permutations",
        "Published protocol: how often HotNet2's test shuffles the heat.",
        ge=1,
        le=100_000,
    )
    keep_ids: bool = setting(
        False, "Keep gene names", "Leave gene names as typed, not as current HGNC symbols."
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
    def uses_coexpression(self) -> bool:
        return self.coexpression and not self.published

    @property
    def searches_on_null_data(self) -> int:
        """How often the search for subnetworks is redone on shuffled data, which is slow."""
        return min(self.permutations, 99)

    @property
    def chosen_learner(self) -> str:
        return self.learner or ("lasso" if self.published else PANEL)

    @property
    def has_panel(self) -> bool:
        return self.chosen_learner == PANEL

    @property
    def subnetwork_learner(self) -> str:
        """What combines subnetworks, in the signature or, beside a panel, in an analysis that needs that."""
        return "ridge" if self.has_panel else self.chosen_learner

    def resolved(self) -> Self:
        """As a run keeps them: with the learner named, so that another default cannot change its methods."""
        return self.model_copy(update={"learner": self.chosen_learner})

    @property
    def group_count(self) -> int:
        return _GROUP_COUNTS[self.risk_groups]

    @property
    def uses_split_weights(self) -> bool:
        """Whether modules take SIMMS' median-split hazard ratios rather than the screen's weights."""
        return self.published or self.module_model != "node" or self.categorical_copy_number
