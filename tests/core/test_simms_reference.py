"""The pathway steps against those of SIMMS 1.3.2, which rounds node ratios and drops the sign of edges."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.model import Cohort, Layer, Outcome
from prognet.discovery.heat import SIGNIFICANCE, screen_layers
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace, index_modules
from prognet.discovery.sources.pathways import dysregulation
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import pool_cohorts
from prognet.discovery.weights import CALLS, call_levels
from prognet.evidence.unseen_patients import apply_model
from prognet.network.modules import Module, ModuleCollection
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.learning import plain_model
from prognet.survival.split_fits import fit_edges, fit_node_levels, fit_nodes
from tests.core.references import pathway_cases

pytestmark = pathway_cases

MODELS = {"N": "node", "E": "edge", "NE": "node+edge"}
FILES = {"mRNA": ("mRNA_abundance.txt", "expression"), "cna": ("cna_synthetic.txt", "copy number")}
# Each run's training cohorts, follow-up limit in years, and layers.
RUNS = {
    "vignette": ([0], 10, ["mRNA"]),
    "pooled_trunc5": ([0, 1], 5, ["mRNA"]),
    "multimodal": ([0], 10, ["mRNA", "cna"]),
}


def simms_inputs(case, numbers, years, layer):
    tables, patients = [], []
    for number in numbers:
        folder = f"inputs/{case.cohorts[number]}"
        annotation = case.table(f"{folder}/patient_annotation.txt", index_col=0)
        annotation.columns = ["tumour", "time", "event", "unit"]
        annotation = annotation[annotation.tumour == "Yes"].dropna()
        patients.append(annotation)
        tables.append(case.table(f"{folder}/{FILES[layer][0]}", index_col=0)[annotation.index])
    pooled = pd.concat(patients)
    time = pooled.time / pooled.unit.map({"days": 365.25, "months": 12})
    return tables, Outcome.of(time.clip(upper=years), (pooled.event == 1) & (time <= years))


def pairs_of(edges, genes):
    return np.column_stack([genes.get_indexer(edges.gene1), genes.get_indexer(edges.gene2)])


def assert_like_simms(ratio, p_value, reference, *, rounded=False):
    """SIMMS keeps a separated fit, with a ratio in the millions and a P near 1 or 0; here it is NaN."""
    regular = ((reference.P < 0.99) & (reference.log2HR.abs() < 20)).to_numpy()
    assert regular.sum() >= 15
    assert not (p_value[~regular] < 0.99).any()
    np.testing.assert_allclose(p_value[regular], reference.P[regular], rtol=1e-6)
    if rounded:
        np.testing.assert_allclose(np.round(2 ** ratio[regular], 3), reference.HR[regular])
    else:
        np.testing.assert_allclose(ratio[regular], reference.log2HR[regular], atol=1e-6)


@pytest.mark.parametrize(
    ("run", "numbers", "years", "centre"),
    [
        ("vignette", [0], 10, "median"),
        ("centre_mean", [0], 10, "mean"),
        ("pooled_trunc5", [0, 1], 5, "median"),
    ],
)
def test_expression_nodes_and_edges(case, run, numbers, years, centre):
    tables, outcome = simms_inputs(case, numbers, years, "mRNA")
    nodes, edges = case.table(f"{run}/nodes_mRNA.tsv", index_col=0), case.table(f"{run}/edges_mRNA.tsv")
    split = [
        table.gt(table.agg(centre, axis=1), axis=0).astype(float).where(table.notna()) for table in tables
    ]
    levels = pd.concat(split, axis=1).reindex(nodes.index).fillna(-1).to_numpy(np.int8)
    fits = fit_nodes(levels, outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, nodes, rounded=True)
    fits = fit_edges(levels, pairs_of(edges, nodes.index), outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, edges)


def test_copy_number_levels_and_edges(case):
    (calls,), outcome = simms_inputs(case, [0], 10, "cna")
    nodes = case.table("multimodal/nodes_cna.tsv", index_col=0)
    levels = call_levels(calls.reindex(nodes.index).to_numpy(float).T)
    fits = fit_node_levels(levels, outcome)
    by_level = case.table("multimodal/node_levels_cna.tsv").dropna(subset="level")
    cells = nodes.index.get_indexer(by_level.gene), by_level.level.map(CALLS.index).to_numpy(int)
    assert_like_simms(fits.log2_hazard_ratio[cells], fits.p_value[cells], by_level)
    best = np.arange(len(nodes)), np.nan_to_num(fits.p_value, nan=1).argmin(axis=1)
    assert_like_simms(fits.log2_hazard_ratio[best], fits.p_value[best], nodes)
    edges = case.table("multimodal/edges_cna.tsv")
    fits = fit_edges(levels, pairs_of(edges, nodes.index), outcome)
    assert_like_simms(fits.log2_hazard_ratio, fits.p_value, edges)


def cohort(case, number, years, names):
    layers = {}
    for name in names:
        (table,), outcome = simms_inputs(case, [number], years, name)
        genes = tuple(gene.removesuffix("_at") for gene in table.index)
        layers[name] = Layer(
            name, genes, genes, np.ascontiguousarray(table.to_numpy(float).T), FILES[name][1]
        )
    patients = tuple(table.columns)
    return Cohort(
        case.cohorts[number], "training", "", patients, outcome, pd.DataFrame(index=patients), layers
    )


def database(case):
    """Unfiltered, and named as SIMMS' outputs name its modules."""
    modules = []
    for block in (case.folder / "inputs/networkdb/pathway_based_sub_networks.txt").read_text().split("#")[1:]:
        header, *lines = block.strip().splitlines()
        edges = tuple(tuple(line.split("\t")[1:3]) for line in lines)
        genes = tuple(sorted({gene for edge in edges for gene in edge}))
        modules.append(Module("X" + re.sub(r"[^\w.]", ".", f"#{header}"), genes, edges))
    return ModuleCollection("test", tuple(modules), (), "")


def weighed(case, run, model):
    numbers, years, layers = RUNS[run]
    settings = AnalysisSettings(
        protocol="published", module_model=MODELS[model], scaling="median", categorical_copy_number=True
    )
    pool = pool_cohorts([cohort(case, number, years, layers) for number in numbers])
    space = SearchSpace(pool, settings, index_modules(pool, [database(case)]))
    return space, weigh(space, pool.patients, screen_layers(pool, pool.patients))


def as_simms_has_them(weights):
    with np.errstate(divide="ignore"):
        node = np.log2(np.round(2**weights.node, 3))
    return replace(weights, node=node, edge=None if weights.edge is None else np.abs(weights.edge))


def separated_edges(case, run, space):
    """SIMMS keeps separated copy-number fits, with hazard ratios past 1e8, which Prognet leaves out."""
    weights = np.zeros(len(space.modules.edges))
    if run == "multimodal" and space.settings.module_model != "node":
        fits = case.table(f"{run}/edges_cna.tsv").query("abs(log2HR) > 20 and P < 0.5")
        for fit in fits.itertuples():
            ends = sorted(space.pool.positions(gene.removesuffix("_at") for gene in (fit.gene1, fit.gene2)))
            weights[(space.modules.edges == ends).all(axis=1)] = abs(fit.log2HR)
    return weights


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("limit", [SIGNIFICANCE, 0.5])
def test_module_scores(case, monkeypatch, run, model, limit):
    monkeypatch.setattr("prognet.discovery.weights.SIGNIFICANCE", limit)
    space, weighing = weighed(case, run, model)
    weights = weighing.module_weights
    rounding = np.abs(as_simms_has_them(weights).node) - np.abs(weights.node)
    scores = dysregulation(space, weights)
    rounded = case.table(f"{run}/nodes_mRNA.tsv").query("P <= @limit").gene.str.removesuffix("_at")
    scores += space.modules.gene_members @ (rounding.sum(axis=0) * np.isin(space.pool.genes, rounded))
    scores += space.modules.edge_members @ separated_edges(case, run, space)

    table = case.table(f"{run}/module_scores.tsv")
    expected = table[(table.p_threshold == limit) & (table.model == model)].set_index("module").MDS
    np.testing.assert_allclose(scores, expected[list(space.modules.names)], atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("number", [0, 1])
def test_patient_scores(case, run, model, number):
    space, weighing = weighed(case, run, model)
    weights = as_simms_has_them(weighing.module_weights)
    if weights.edge is not None:
        weights.edge[-1] += separated_edges(case, run, space)
    weighing = replace(weighing, module_weights=weights)
    modules = [Candidate("pathway", space.modules.genes_of(m), m) for m in range(len(space.modules.names))]
    fitted = plain_model(space, space.pool.patients, subnetwork_terms(space, weighing, modules))

    scored = cohort(case, number, *RUNS[run][1:])
    formula = fitted.formula
    applied = apply_model(space, fitted, scored, "own")
    sums = (
        np.column_stack([s.values for s in applied.subnetworks]) * formula.subnetwork_sd
        + formula.subnetwork_mean
    )

    expected = case.table(f"{run}/patient_scores_{case.cohorts[number]}_{model}.tsv", index_col=0)
    np.testing.assert_allclose(sums, expected[list(space.modules.names)], atol=1e-6)
