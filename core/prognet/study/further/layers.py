"""Each subnetwork's score from one layer at a time, beside its score from all (Haider 2018)."""

import numpy as np
import pandas as pd

from prognet.discovery.scoring import subnetwork_terms
from prognet.evidence.trials import judge_subnetworks
from prognet.runtime.progress import Progress
from prognet.study.explore.populations import basis_in, whole_populations
from prognet.study.further.results import ALL_LAYERS
from prognet.study.further.samples import stage, trial_in
from prognet.study.result import StudyResult
from prognet.study.steps.rebuilding import rebuild


def layers(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """A row for each population, subnetwork and layer that gives it a score there."""
    parts = []
    with stage(progress, "layers"):
        fitted = rebuild(result, progress)
        pool = fitted.space.pool
        terms = subnetwork_terms(fitted.space, fitted.weighing, fitted.candidates)
        layer_of = pool.layer_of(terms.first)
        choices = {layer.name: terms.take(layer_of == number) for number, layer in enumerate(pool.layers)}
        for population in whole_populations(result):
            present = [
                name for name in choices if any(name in cohort.layers for cohort in population.cohorts)
            ]
            trial, basis = trial_in(fitted, population), basis_in(population)
            for layer in [*present, ALL_LAYERS] if len(present) > 1 else ():
                progress.check()
                scores = trial.sums(choices.get(layer, terms))
                table = judge_subnetworks(scores, trial.outcome, tested=basis == "validation")
                names = {"subnetwork": list(result.signature.subnetworks), "layer": layer}
                parts.append(pd.DataFrame({"cohort": population.name, "basis": basis} | names).join(table))
    table = pd.concat(parts, ignore_index=True).drop(columns="validated").dropna(subset="c_index")
    ranks = {item.subnetwork.name: rank for rank, item in enumerate(result.subnetworks)}
    order = np.lexsort((table["subnetwork"].map(ranks), table["basis"] == "apparent"))
    return table.iloc[order].reset_index(drop=True)
