"""The methods of the further analyses that were run."""

from collections.abc import Iterator

from prognet.discovery.module_count import ENOUGH
from prognet.evidence.consensus_nmf import FEATURE_SHARE
from prognet.evidence.monte_carlo import ALPHA, MOST_PRESELECTED, PARTS
from prognet.evidence.overlap import PERMUTATIONS
from prognet.report.references import References
from prognet.study.further.monte_carlo import KEPT_PERCENT
from prognet.study.result import StudyResult

_BRUNET = (
    "Brunet JP, et al. Metagenes and molecular pattern discovery using matrix factorization. "
    "Proc Natl Acad Sci USA 101:4164 (2004)"
)


def further_analyses(result: StudyResult, cite: References) -> Iterator[str]:
    yield from _after_zhang(result, cite)
    yield from _modules(result, cite)
    yield from _patients(result)


def _after_zhang(result: StudyResult, cite: References) -> Iterator[str]:
    further = result.further
    model = f"an elastic-net Cox model (alpha {ALPHA}, penalty by {PARTS}-fold cross-validation)"
    if ranking := further.monte_carlo:
        shuffled = f", and compared with up to {ranking.permutations} permutations" * bool(
            ranking.permutations
        )
        yield (
            f"Following {cite('zhang')}, each diffusion subnetwork was given {model} on "
            f"{ranking.c_indices.shape[1]} event-stratified 80/20 splits, and the median test C-index was "
            f"taken{shuffled}. These results are apparent, as all the patients chose the subnetworks."
        )
    if further.risk_scores:
        yield (
            f"Features chosen in over {KEPT_PERCENT}% of the splits formed a multivariable Cox score "
            "(snRS), with a ridge where it had no finite fit. It was cut at the median, and refitted from "
            "the shared features for each validation cohort."
        )
    if wide := further.genome_wide:
        yield (
            f"Genome-wide models used {model} on {wide.c_indices.shape[1]} such splits, with up to "
            f"{MOST_PRESELECTED:,} features preselected at a univariable P < 0.05 within each training part."
        )
    if found := further.subtypes:
        yield (
            f"{len(found.labels)} subtypes were found by consensus non-negative matrix factorisation "
            f"{cite(_BRUNET)} of the {len(found.features)} features {found.feature_source}, each "
            "standardised and split into its positive and negative parts. Each of "
            f"{len(found.clustering.memberships)} least-squares factorisations took a random "
            f"{FEATURE_SHARE:.0%} of the features, and the consensus was cut by average linkage."
        )


def _modules(result: StudyResult, cite: References) -> Iterator[str]:
    further = result.further
    compared = {
        "under the node, edge and node + edge models": further.module_models,
        "by its weighted score, mean, first principal component and a lasso": further.scoring_methods,
    }
    for how, found in compared.items():
        if found:
            yield (
                f"Following {cite('haider')}, every pathway module was scored {how}, and its high and low "
                f"risk groups were compared by the Wald test ({found.sample.basis}: {found.sample.name})."
            )
    if count := further.module_count:
        yield (
            f"Of {len(count.c_indices)} random sets of modules of each size, the smallest size was noted "
            f"whose mean apparent C-index had {ENOUGH:.0%} of the best lead over 0.5."
        )
    if further.comparators is not None:
        yield (
            "The pathway signature was compared with a lasso on all the modules’ genes, and with them as "
            "one set."
        )
    if further.layers is not None:
        yield "Each subnetwork was also scored from one layer at a time."
    if further.across_studies:
        yield (
            "Across studies, subnetworks were weighted anew in each and judged in other patients. The "
            "overlap of those validated was compared with that of as many top-ranked ones under "
            f"{PERMUTATIONS} permutations of the outcomes."
        )


def _patients(result: StudyResult) -> Iterator[str]:
    further = result.further
    if further.score_clusters:
        yield "Scores and their Spearman correlations were clustered by Ward’s method."
    if further.associations:
        yield (
            "Scores were related to numbers by Spearman’s correlation, to two categories by the odds ratio "
            "between risk groups with Fisher’s test, and to more by the Kruskal-Wallis test."
        )
    if further.subgroups is not None:
        yield (
            "The signature’s hazard ratio was estimated within subgroups, from out-of-fold scores with "
            "twice the usual variance in the training patients. In validation patients, a difference "
            "between subgroups was tested by the likelihood ratio."
        )
    if further.subgroup_models is not None:
        yield "The whole discovery, with one repeat of the cross-validation, was redone within each subgroup."
