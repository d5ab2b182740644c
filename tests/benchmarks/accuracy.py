"""How well the signature predicts: python -m tests.benchmarks.accuracy [cohorts] [layers] [covariates]"""

from dataclasses import replace
from itertools import permutations

import numpy as np

from prognet.cohort.model import Layer
from prognet.evidence.cross_validation import held_out_performance, nested_repeats, plain_repeat
from prognet.evidence.unseen_patients import Fitted, apply_model, score_cohort
from prognet.figures.formatting import estimate_text
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.learning import baseline_model, learn
from prognet.survival.concordance import harrell_c
from tests.benchmarks.peers.learners import peer_scores
from tests.benchmarks.trials import print_parts
from tests.studies import DISEASES, disease_cohort, real_cohort, space_for

METHODS = {
    "Panel of 50": {},
    "Of 10": {"panel_genes": 10},
    "Of all": {"panel_genes": "all"},
    "Subnetworks (ridge)": {"learner": "ridge"},
}
WITH_COVARIATES = {
    "nki295": ("age", "er", "grade", "node_positive"),
    "gse1992_unc": ("age", "er", "grade"),
    "gse25066_gse16446": ("age", "er", "stage"),
    "ovarian_gse51088": ("age", "stage"),
    "ovarian_emtab386": ("age", "debulking"),
    "glioma_freije": ("age", "grade"),
    "glioma_phillips": ("age", "grade"),
    "melanoma_liu": ("ldh_elevated", "sex"),
    "colorectal_gse17536": ("age", "stage"),
    "colorectal_gse24549": ("stage",),
}


def in_other_cohort(pair):
    training, tested = pair
    scores = {}
    for method, analysis in METHODS.items():
        space = space_for([training], **analysis)
        discovery, model = learn(space, space.pool.patients, Progress())
        fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
        scores[method] = score_cohort(fitted, tested, Progress()).refitted.score.values
    baseline = baseline_model(space, space.pool.patients, discovery.weighing)
    scores["All significant genes"] = apply_model(space, baseline, tested).score.values
    return {name: harrell_c(score, tested.outcome) for name, score in (scores | peer_scores(*pair)).items()}


def mean_by_key(rows):
    return {key: np.mean([row[key] for row in rows]) for key in rows[0]}


def with_digits(row):
    return {key: f"{value:.3f}" for key, value in row.items()}


def cohorts():
    """Train on each cohort, and test on each other one of its disease."""
    means = {}
    for disease, folders in DISEASES.items():
        pairs = list(permutations(map(disease_cohort, folders), 2))
        means[f"{disease.capitalize()} ({len(pairs)})"] = mean_by_key(parallel_map(in_other_cohort, pairs))
    means["**Mean**"] = mean_by_key(list(means.values()))
    return [{"Disease (pairs)": name} | with_digits(row) for name, row in means.items()]


def held_out_c(cohort, layers):
    space = space_for([replace(cohort, layers=layers)])
    patients = space.pool.patients
    folds = [fold for repeat in range(5) for fold in plain_repeat(space, patients, repeat, Progress())]
    return np.mean([harrell_c(one.signature.values, patients.outcome.take(one.rows)) for one in folds])


def useless_layers(cohort, tcga):
    """Other patients' layers, and random mutations."""
    rng, count = random_stream(1, cohort.name), len(cohort.patients)
    rows = rng.permutation(len(tcga.patients))[:count]
    others = {
        name: replace(layer, name=f"other {name}", values=layer.values[rows])
        for name, layer in tcga.layers.items()
    }
    genes = tcga.layers["mrna"].genes[:400]
    mutated = (rng.random((count, len(genes))) < rng.beta(1, 15, len(genes))).astype(np.float32)
    few = replace(
        others["mrna"], features=genes[:150], genes=genes[:150], values=others["mrna"].values[:, :150].copy()
    )
    return {
        "400 random mutations": [Layer("mutation", genes, genes, mutated, "mutation")],
        "150 of other patients’ genes": [few],
        "other patients’ three layers": list(others.values()),
    }


def layers():
    """The panel from all layers, against that from the best alone on the same folds."""
    rows, tcga = [], real_cohort("TCGA breast")
    for cohort in (tcga, real_cohort("TNBC"), real_cohort("TCGA glioblastoma")):
        alone = [held_out_c(cohort, {name: layer}) for name, layer in cohort.layers.items()]
        found = {"Best layer alone": max(alone), "All layers": held_out_c(cohort, cohort.layers)}
        rows.append({"Patients": cohort.name} | with_digits(found))

    def beside_noise(folder):
        cohort = disease_cohort(folder)
        added = {"": []} | useless_layers(cohort, tcga)
        return {
            name: held_out_c(cohort, cohort.layers | {one.name: one for one in more})
            for name, more in added.items()
        }

    means = mean_by_key(
        parallel_map(beside_noise, [folder for folders in DISEASES.values() for folder in folders])
    )
    alone = means.pop("")
    for name, c_index in means.items():
        found = {"Best layer alone": alone, "All layers": c_index}
        rows.append({"Patients": f"The 18 cohorts, with {name}"} | with_digits(found))
    return rows


def covariates():
    """The clinical model with and without the panel, on the same folds."""
    studies = [(disease_cohort(folder, names), names) for folder, names in WITH_COVARIATES.items()]
    studies += [(real_cohort(name, ("age", "stage")), ("age", "stage")) for name in ("TCGA breast", "TNBC")]
    rows = []
    for cohort, names in studies:
        space = space_for([cohort], covariates=names)
        repeats = nested_repeats(space, space.pool.patients, Progress())
        models = {model.kind: model for model in held_out_performance(space.pool, repeats, 60.0).models}
        found = {
            kind.capitalize(): models[kind].harrell_c.value for kind in ("signature", "clinical", "combined")
        }
        gain = estimate_text(models["combined"].lead, difference=True)
        rows.append(
            {"Cohort": cohort.name, "Covariates": ", ".join(names)} | with_digits(found) | {"Gain": gain}
        )
    return rows


if __name__ == "__main__":
    print_parts(cohorts, layers, covariates)
