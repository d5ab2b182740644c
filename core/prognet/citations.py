"""The sources that the methods cite, numbered in the order of their first use."""

from prognet_resources.catalogue import GENE_SETS, NETWORKS

_SOURCES = {
    "benjamini": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and powerful "
    "approach to multiple testing. J R Stat Soc B 57:289 (1995)",
    "besag": "Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika 78:301 (1991)",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 34:187 (1972)",
    "efron": "Efron B. The efficiency of Cox’s likelihood function for censored data. "
    "J Am Stat Assoc 72:557 (1977)",
    "graf": "Graf E, et al. Assessment and comparison of prognostic classification schemes for survival "
    "data. Stat Med 18:2529 (1999)",
    "grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 81:515 (1994)",
    "haider": "Haider S, et al. Pathway-based subnetworks enable cross-disease biomarker discovery. "
    "Nat Commun 9:4746 (2018)",
    "harrell": "Harrell FE, et al. Evaluating the yield of medical tests. JAMA 247:2543 (1982)",
    "leiserson": "Leiserson MDM, et al. Pan-cancer network analysis identifies combinations of rare somatic "
    "mutations across pathways and protein complexes. Nat Genet 47:106 (2015)",
    "mcshane": "McShane LM, et al. Reporting recommendations for tumor marker prognostic studies (REMARK). "
    "J Natl Cancer Inst 97:1180 (2005)",
    "nadeau": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 52:239 (2003)",
    "simes": "Simes RJ. An improved Bonferroni procedure for multiple tests of significance. "
    "Biometrika 73:751 (1986)",
    "simon": "Simon N, et al. Regularization paths for Cox’s proportional hazards model via coordinate "
    "descent. J Stat Softw 39(5):1 (2011)",
    "uno": "Uno H, et al. On the C-statistics for evaluating overall adequacy of risk prediction procedures "
    "with censored survival data. Stat Med 30:1105 (2011)",
    "westfall": "Westfall PH, Young SS. Resampling-Based Multiple Testing. Wiley (1993)",
    "zhang": "Zhang F, et al. Identification of novel prognostic indicators for triple-negative breast "
    "cancer patients through integrative analysis of cancer genomics data and protein interactome data. "
    "Oncotarget 7:71620 (2016)",
}


class References:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, *sources: str) -> str:
        """The citation mark for these keys, or for these whole references."""
        numbers = [
            self._numbers.setdefault(_SOURCES.get(one, one), len(self._numbers) + 1) for one in sources
        ]
        return f"[{', '.join(map(str, sorted(numbers)))}]"

    @property
    def cited(self) -> list[str]:
        return [f"{source}." for source in self._numbers]


def source_citation(name: str, cite: References) -> str:
    """A built-in network or collection with its version and source; the user's own by its name."""
    source = NETWORKS.get(name) or GENE_SETS.get(name)
    return f"{source.title} ({source.version}) {cite(source.credit)}" if source else name
