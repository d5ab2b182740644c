"""The pipeline's pathway steps against SIMMS 1.3.2, which rounds node ratios and drops the sign of edges."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.model import Cohort, Layer
from prognet.discovery.heat import SIGNIFICANCE, screen_layers
from prognet.discovery.module_index import index_modules
from prognet.discovery.scoring import subnetwork_terms
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.sources.pathways import dysregulation
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import pool_cohorts
from prognet.network.modules import Module, ModuleCollection
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.applying import apply_formula
from prognet.signature.freezing import layer_scalings
from prognet.signature.learning import plain_model
from tests.core.test_split_fits import simms_inputs

pytestmark = pytest.mark.shared

MODELS = {"N": "node", "E": "edge", "NE": "node+edge"}
FILES = {"mRNA": ("mRNA_abundance.txt", "expression"), "cna": ("cna_synthetic.txt", "copy number")}
# Each run's training datasets, follow-up limit in years, and layers.
RUNS = {
    "vignette": ([1], 10, ["mRNA"]),
    "pooled_trunc5": ([1, 2], 5, ["mRNA"]),
    "multimodal": ([1], 10, ["mRNA", "cna"]),
}


def cohort(folder, number, years, names):
    layers = {}
    for name in names:
        (table,), outcome = simms_inputs(folder, [number], years, FILES[name][0])
        genes = tuple(gene.removesuffix("_at") for gene in table.index)
        layers[name] = Layer(
            name, genes, genes, np.ascontiguousarray(table.to_numpy(float).T), FILES[name][1]
        )
    patients = tuple(table.columns)
    return Cohort(
        f"Breastdata{number}", "training", "", patients, outcome, pd.DataFrame(index=patients), layers
    )


def database(folder):
    """Unfiltered, and named as SIMMS' outputs name its modules."""
    modules = []
    for block in (folder / "inputs/networkdb/pathway_based_sub_networks.txt").read_text().split("#")[1:]:
        header, *lines = block.strip().splitlines()
        edges = tuple(tuple(line.split("\t")[1:3]) for line in lines)
        genes = tuple(sorted({gene for edge in edges for gene in edge}))
        modules.append(Module("X" + re.sub(r"[^\w.]", ".", f"#{header}"), genes, edges))
    return ModuleCollection("test", tuple(modules), (), "")


def weighed(folder, run, model):
    numbers, years, layers = RUNS[run]
    settings = AnalysisSettings(
        protocol="published", module_model=MODELS[model], scaling="median", categorical_copy_number=True
    )
    pool = pool_cohorts([cohort(folder, number, years, layers) for number in numbers])
    space = SearchSpace(pool, settings, index_modules(pool, [database(folder)]))
    return space, weigh(space, pool.patients, screen_layers(pool, pool.patients))


def as_simms_has_them(weights):
    with np.errstate(divide="ignore"):
        node = np.log2(np.round(2**weights.node, 3))
    return replace(weights, node=node, edge=None if weights.edge is None else np.abs(weights.edge))


def separated_edges(folder, run, space):
    """SIMMS keeps four separated copy-number fits, with hazard ratios past 1e8, which Prognet leaves out."""
    weights = np.zeros(len(space.modules.edges))
    if run == "multimodal" and space.settings.module_model != "node":
        fits = pd.read_csv(folder / run / "edges_cna.tsv", sep="\t").query("abs(log2HR) > 20 and P < 0.5")
        for fit in fits.itertuples():
            ends = sorted(space.pool.positions(gene.removesuffix("_at") for gene in (fit.gene1, fit.gene2)))
            weights[(space.modules.edges == ends).all(axis=1)] = abs(fit.log2HR)
    return weights


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("limit", [SIGNIFICANCE, 0.5])
def test_module_scores(shared, monkeypatch, run, model, limit):
    folder = shared / "reference-values/simms"
    monkeypatch.setattr("prognet.discovery.split_weights.SIGNIFICANCE", limit)
    space, weighing = weighed(folder, run, model)
    weights = weighing.module_weights
    rounding = np.abs(as_simms_has_them(weights).node) - np.abs(weights.node)
    scores = dysregulation(space, weights)
    scores += space.modules.gene_members @ np.where(weights.node_strength > 0, rounding.sum(axis=0), 0)
    scores += space.modules.edge_members @ separated_edges(folder, run, space)

    table = pd.read_csv(folder / run / "module_scores.tsv", sep="\t")
    expected = table[(table.p_threshold == limit) & (table.model == model)].set_index("module").MDS
    np.testing.assert_allclose(scores, expected[list(space.modules.names)], atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("number", [1, 2])
def test_patient_scores(shared, run, model, number):
    folder = shared / "reference-values/simms"
    space, weighing = weighed(folder, run, model)
    weights = as_simms_has_them(weighing.module_weights)
    if weights.edge is not None:
        weights.edge[-1] += separated_edges(folder, run, space)
    weighing = replace(weighing, module_weights=weights)
    modules = [Candidate("pathway", space.modules.genes_of(m), m) for m in range(len(space.modules.names))]
    fitted = plain_model(space, space.pool.patients, subnetwork_terms(space, weighing, modules))

    scored = cohort(folder, number, *RUNS[run][1:])
    formula = fitted.formula
    applied = apply_formula(
        formula, layer_scalings(space, fitted.scoring), scored.layers, name="", scale="own"
    )
    sums = (
        np.column_stack([s.values for s in applied.subnetworks]) * formula.subnetwork_sd
        + formula.subnetwork_mean
    )

    expected = pd.read_csv(
        folder / run / f"patient_scores_Breastdata{number}_{model}.tsv", sep="\t", index_col=0
    )
    np.testing.assert_allclose(sums, expected[list(space.modules.names)], atol=1e-6)
