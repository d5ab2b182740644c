"""A heading and a one-sentence explanation for each statistic, for hovers, captions and tables."""

import re

from prognet.wording import sentence_case

# Each is a heading, a colon and the explanation.
_TERMS = {
    "apparent": "Apparent: "
    "Computed on the patients that chose it, so it looks good even on noise and is not evidence.",
    "held out": "Held out: "
    "Each patient was scored by a model that was discovered and fitted without that patient.",
    "validation": "Validation: These patients played no part in choosing or weighting the genes.",
    "verdict": "Verdict: Whether the omics are related to the outcome more than they are in shuffled data.",
    "added_value": "Added value: Whether the omics tell more than the clinical variables alone.",
    "replication": "Replication: "
    "Whether a higher score means an earlier event in the validation cohorts, beyond chance.",
    "borderline": "Borderline: P is so near 0.05 that other random draws could put it on the other side.",
    "signature": "Signature: One risk score for each patient, from a panel of genes or from subnetworks.",
    "direction": "Direction: What more of the gene means for a patient.",
    "fold_share": "In folds: "
    "How often the folds’ own panels had the gene; noise recurs too, as folds share patients.",
    "stand_ins": "Stand-ins: Genes outside the panel that move with it, with their correlation.",
    "score_share": "Share of score: The part of the score’s variance that this layer’s genes give.",
    "subnetwork": "Subnetwork: A group of interacting genes that is scored as one.",
    "source": "Source: Found by diffusion on a network, taken from a pathway, or made by you.",
    "origin": "From: The network or pathway collection that the subnetwork came from.",
    "size": "Size: The number of genes.",
    "heat": "Heat: How strongly a gene is linked to outcome: −2 ln P, summed over its layers with P < 0.05.",
    "connector": "Connector: A gene that only joins members with no direct interaction; it is not scored.",
    "ring": "Ring: Each arc is one layer: its colour is the direction of risk, and it is thick if P < 0.05.",
    "stability": "Stability: The share of cross-validation folds that found much the same genes again.",
    "chance_stability": "By chance: The stability of the leading such subnetwork in shuffled data.",
    "selection_adjusted_p": "Adjusted P: "
    "How often the best subnetwork found in shuffled data does as well; a small P says only “not noise”.",
    "permutation_p": "Permutation P: How often shuffled data give a result at least this strong.",
    "c_index": "C-index: "
    "How often the patient with the higher score has the earlier event: 0.5 is chance, and 1 is perfect.",
    "apparent_c_index": "Apparent C: "
    "The C-index in the patients that chose these genes; it is high even on noise.",
    "validation_c_index": "Validation C: "
    "The mean C-index in the validation cohorts, weighted by their events.",
    "unchanged_c_index": "C, stored weights: The C-index with the weights as stored, not refitted.",
    "clinical_c_index": "C, clinical: The C-index of the clinical variables alone.",
    "combined_c_index": "C, combined: The C-index of the clinical variables with the signature.",
    "uno_c": "Uno’s C: A C-index up to the horizon that does not depend on how patients were censored.",
    "brier": "Brier score: The mean squared error of the predicted risk at the horizon; lower is better.",
    "lead": "Difference in C: "
    "The signature’s lead on the same folds; for the combined model, the gain over clinical variables.",
    "hazard_ratio": "HR: "
    "The factor by which the event rate changes, per SD or between groups; above 1 means higher risk.",
    "adjusted_hazard_ratio": "Adjusted HR: The hazard ratio per SD, allowing for the variables named.",
    "lower": "Lower 95%: The lower end of the 95% confidence interval.",
    "upper": "Upper 95%: The upper end of the 95% confidence interval.",
    "p_value": "P: How often chance alone would give a result at least this strong, in a single test.",
    "q_value": "q: The expected share of false findings among all those at least this strong.",
    "log_rank_p": "Log-rank P: How often chance alone would separate the curves at least this far.",
    "proportional_hazards_p": "PH test P: A small P means that the effect changes during follow-up.",
    "z": "z: The gene’s effect divided by its standard error; positive means higher risk.",
    "flag": "Flag: Why a feature could not be tested.",
    "weight": "Weight: How much it counts in the score, per SD; positive means higher risk.",
    "dysregulation": "Dysregulation: "
    "A pathway module’s summed evidence of a link to outcome, which ranks it.",
    "recurs_in": "Also in: The other networks that gave much the same genes.",
    "locus": "Locus: Copy number in this one band gave most of the heat, so it is one finding, not several.",
    "band": "Band: Where the gene lies on its chromosome.",
    "coverage": "Coverage: The share of the signature’s weight that a patient has values for.",
    "relative": "Own scale: The data were on another scale, so groups are ranks within this cohort.",
    "genes_measured": "Genes measured: How many of the subnetwork’s genes this cohort measured.",
    "beats_random": "Beats random: "
    "The share of random gene sets of the same size, weighted in the same way, that did worse here.",
    "apparent_wilcoxon_p": "Apparent Wilcoxon P: "
    "It takes splits that share patients as independent, so it is far too small and is not evidence.",
    "delta": "Delta: The least heat that two genes must exchange to be joined in a subnetwork.",
    "gene_set": "Gene set: A known pathway or process.",
    "overlap": "Overlap: How many of the subnetwork’s genes are in the gene set.",
    "enrichment": "Enrichment: Gene sets that hold more of these genes than chance would put in them.",
    "auc": "AUC: How often a patient with an event by the horizon scores higher than one without.",
    "auc_difference": "Difference in AUC: "
    "The signature’s AUC minus that of the existing score, in the same patients.",
    "sensitivity": "Sensitivity: Of those with an event by the horizon, the share called high risk.",
    "specificity": "Specificity: Of those without an event by the horizon, the share called low risk.",
    "ppv": "PPV: Of those called high risk, the share with an event by the horizon.",
    "npv": "NPV: Of those called low risk, the share without an event by the horizon.",
    "nri": "NRI: The net share of patients whom the signature moves to a more fitting risk group.",
    "at_risk": "At risk: The patients still followed and without an event at that time.",
    "censored": "Censored: Follow-up ended before any event.",
    "events": "Events: The patients who reached the endpoint; precision depends on their number.",
}


def explain(term: str) -> str:
    """One sentence, or "" for a term that needs none."""
    return _TERMS.get(_known_ending(term), "").partition(": ")[2]


def heading(column: str) -> str:
    """A column's name for readers. A layer's name, which a space follows, stays as the user typed it."""
    term = _known_ending(column)
    if not term:
        words = column.removesuffix("_p") + " P" if column.endswith("_p") else column
        return words if " " in column else sentence_case(words.replace("_", " "))
    start, name = column.removesuffix(term), _TERMS[term].partition(": ")[0]
    if not start.endswith("_"):
        return start + name
    ending = name.lower() if re.fullmatch(r"[A-Z][a-z ]+(95%)?", name) else name
    return f"{heading(start[:-1])} {ending}"


def _known_ending(column: str) -> str:
    """The longest term in which a column such as `mrna hazard_ratio` or `uno_c_lower` ends, or ""."""
    endings = (term for term in _TERMS if f" {column}".endswith((f" {term}", f"_{term}")))
    return max(endings, key=len, default="")
