"""The further analyses: what each one is, which settings it reads, and what can stand in its way."""

from collections.abc import Callable
from dataclasses import dataclass

from prognet.settings.analysis import AnalysisSettings
from prognet.study.further import requirements as has
from prognet.study.result import StudyResult

Requirement = Callable[[StudyResult], str | None]


@dataclass(frozen=True)
class Analysis:
    """`settings` are keys of `FurtherSettings`. The analysis that it `needs` is run first, if need be."""

    title: str
    description: str
    paper: str
    requirements: tuple[Requirement, ...] = ()
    settings: tuple[str, ...] = ()
    needs: str | None = None
    slow: bool = False


ANALYSES = {
    "monte_carlo": Analysis(
        "Monte Carlo cross-validation",
        "Ranks the diffusion subnetworks by an elastic net on random splits, and counts the features chosen. "
        "The result is apparent, as all these patients chose the subnetworks.",
        "Zhang 2016, figure 2",
        (has.diffusion_subnetworks,),
        ("splits", "split_permutations"),
        slow=True,
    ),
    "risk_scores": Analysis(
        "Subnetwork risk scores",
        "A Cox score (snRS) from each subnetwork’s chosen features, beside clinical factors and in the "
        "validation cohorts.",
        "Zhang 2016, table 3 and figure 4",
        (has.diffusion_subnetworks,),
        ("cox_columns",),
        needs="monte_carlo",
    ),
    "genome_wide": Analysis(
        "Genome-wide models",
        "Elastic nets without a network, for each layer and for all together, on the Monte Carlo splits.",
        "Zhang 2016, figure 5",
        settings=("splits",),
        slow=True,
    ),
    "subtypes": Analysis(
        "Subtypes",
        "Clusters the training patients by the chosen features (consensus NMF).",
        "Zhang 2016, figure 6",
        (has.subnetworks,),
        ("subtype_count", "subtype_runs", "subtype_column"),
    ),
    "module_models": Analysis(
        "Node and edge models",
        "Scores every pathway module by its genes, its interactions and both, and compares the three.",
        "Haider 2018, supplementary figure 5",
        (has.pathway_subnetworks,),
    ),
    "module_count": Analysis(
        "Number of modules",
        "How well random sets of pathway modules of each size fit the training patients.",
        "Haider 2018, supplementary figure 11",
        (has.pathway_subnetworks,),
    ),
    "comparators": Analysis(
        "Models without modules",
        "The pathway signature against a lasso on all the modules’ genes, and against those genes as one "
        "set.",
        "Haider 2018, supplementary figure 21",
        (has.pathway_subnetworks,),
    ),
    "scoring_methods": Analysis(
        "Ways to score a module",
        "How many modules hold up in other patients with the weighted score, and with simpler ones.",
        "Haider 2018, figure 1a to h",
        (has.pathway_subnetworks,),
    ),
    "layers": Analysis(
        "Single layers against all",
        "Each subnetwork’s score from one layer at a time, beside its score from all layers.",
        "Haider 2018, supplementary figure 25",
        (has.subnetworks, has.several_layers),
    ),
    "across_studies": Analysis(
        "Across studies",
        "Each subnetwork’s hazard ratio in this study’s cohorts and in other saved studies, and their "
        "overlap.",
        "Haider 2018, figure 1i and j",
        (has.subnetworks, has.several_studies),
        ("other_projects",),
    ),
    "score_clusters": Analysis(
        "Clustered scores",
        "Heat maps of the subnetworks’ scores and of their correlation, with like placed beside like.",
        "Haider 2018, figures 2a, 4a and 4b",
        (has.several_subnetworks,),
        ("marker_genes",),
    ),
    "associations": Analysis(
        "Scores against markers",
        "The signature and each subnetwork against marker genes and clinical columns, such as response.",
        "Haider 2018, figure 2a, e and f",
        (has.subnetworks,),
        ("marker_genes", "score_columns"),
    ),
    "subgroups": Analysis(
        "Signature in subgroups",
        "The signature’s hazard ratio within each subgroup, in held-out and in validation patients.",
        "Haider 2018, figure 4c",
        (has.subnetworks,),
        ("subgroup_columns",),
    ),
    "subgroup_models": Analysis(
        "A model for each subgroup",
        "Redoes the whole discovery within each subgroup, and judges it on held-out and validation patients.",
        "Haider 2018, figure 4c",
        settings=("subgroup_columns",),
        slow=True,
    ),
}

STANDARD = ("subtypes", "subgroups")


def _asked_for(settings: AnalysisSettings) -> dict[str, bool]:
    """Naming other studies, marker genes or columns to score against asks for the analysis that uses them."""
    further = settings.further
    return {
        "across_studies": bool(further.other_projects),
        "associations": bool(further.marker_genes or further.score_columns),
    }


def chosen_analyses(settings: AnalysisSettings) -> tuple[str, ...]:
    """Those that a run includes, in the order in which they build on each other."""
    names = settings.further.analyses
    if names is None:
        authors = ("Zhang",) * bool(settings.networks) + ("Haider",) * bool(settings.modules)
        published = [
            name for name, one in ANALYSES.items() if settings.published and one.paper.startswith(authors)
        ]
        names = (*STANDARD, *published, *(name for name, asked in _asked_for(settings).items() if asked))
    needed = {ANALYSES[name].needs for name in names}
    return tuple(name for name in ANALYSES if name in names or name in needed)


def obstacle(result: StudyResult, name: str) -> str | None:
    """Why this study cannot have the analysis, as a sentence; None if nothing is known to prevent it."""
    reasons = (requirement(result) for requirement in ANALYSES[name].requirements)
    return next(filter(None, reasons), None)


def is_done(result: StudyResult, name: str) -> bool:
    return getattr(result.further, name) is not None
