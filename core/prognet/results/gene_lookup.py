"""Quick look-ups of genes in a result: their statistics, their values and their neighbours."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Cohort, Layer
from prognet.discovery.scaling import scales_by_stratum, standardise
from prognet.discovery.subnetwork import Subnetwork
from prognet.network.graph import Network
from prognet.readers.gene_ids import chromosome_bands, gene_names
from prognet.results.model import StudyResult
from prognet.runtime.once_each import once_each


def layer_names(result: StudyResult) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for cohort in result.training for name in cohort.layers))


@once_each
def _gene_index(result: StudyResult) -> pd.Index:
    return pd.Index(result.genes["gene"])


def _gene_rows(result: StudyResult, genes: Sequence[str]) -> IntArray:
    return _gene_index(result).get_indexer(pd.Index(list(genes), dtype=object))


@once_each
def _best_features(result: StudyResult) -> IntArray:
    """Layers by genes: the row of each one's most significant feature, or -1."""
    features, genes, layers = result.features, _gene_index(result), pd.Index(layer_names(result))
    gene = genes.get_indexer(pd.Index(features["gene"]))
    layer = layers.get_indexer(pd.Index(features["layer"]))
    by_p = np.argsort(features["p_value"].to_numpy(), kind="stable")
    rows = by_p[np.unique((layer * (len(genes) + 1) + gene)[by_p], return_index=True)[1]]
    # The last column stays -1, and answers for genes that were not measured.
    best = np.full((len(layers), len(genes) + 1), -1)
    best[layer[rows], gene[rows]] = rows
    best[:, -1] = -1
    return best


@once_each
def _columns(layer: Layer) -> dict[str, int]:
    """The column of each feature, and of each gene's first feature."""
    firsts = dict(zip(reversed(layer.genes), range(len(layer.genes) - 1, -1, -1), strict=True))
    return firsts | {feature: column for column, feature in enumerate(layer.features)}


def gene_heat(result: StudyResult, genes: Sequence[str]) -> FloatArray:
    """NaN for a gene that was not measured."""
    rows = _gene_rows(result, genes)
    return np.where(rows >= 0, result.genes["heat"].to_numpy()[rows], np.nan)


def gene_statistic(result: StudyResult, genes: Sequence[str], column: str) -> FloatArray:
    """Layers by genes: this column of each one's most significant feature, or NaN."""
    rows = _best_features(result)[:, _gene_rows(result, genes)]
    return np.where(rows >= 0, result.features[column].to_numpy()[rows], np.nan)


def gene_features(result: StudyResult, genes: Sequence[str]) -> pd.DataFrame:
    """The rows of `result.features` for each gene's most significant feature, layer by layer."""
    rows = _best_features(result)[:, _gene_rows(result, genes)]
    return result.features.take(rows[rows >= 0]).reset_index(drop=True)


def gene_table(result: StudyResult, genes: Sequence[str]) -> pd.DataFrame:
    """The genes, hottest first, with each layer's hazard ratio per SD and its q within the layer."""
    heat = gene_heat(result, genes)
    order = np.argsort(-heat, kind="stable")
    genes = [genes[row] for row in order]
    table = {"gene": genes, "name": gene_names(genes), "band": chromosome_bands(genes), "heat": heat[order]}
    ratios, q_values = (gene_statistic(result, genes, column) for column in ("hazard_ratio", "q_value"))
    for layer, ratio, q_value in zip(layer_names(result), ratios, q_values, strict=True):
        table |= {f"{layer} hazard_ratio": ratio, f"{layer} q_value": q_value}
    return pd.DataFrame(table)


def standardised_values(cohorts: Sequence[Cohort], features: pd.DataFrame) -> FloatArray:
    """Patients by rows of `gene_features`, standardised within each stratum; NaN where not measured.

    A cohort on another platform answers with its own first feature of the gene.
    """
    wanted = list(zip(*(features[name].tolist() for name in ("layer", "feature", "gene")), strict=True))
    blocks = []
    for cohort in cohorts:
        block = np.full((len(cohort.patients), len(wanted)), np.nan)
        for place, (name, feature, gene) in enumerate(wanted):
            if layer := cohort.layers.get(name):
                columns = _columns(layer)
                if (column := columns.get(feature, columns.get(gene))) is not None:
                    block[:, place] = layer.values[:, column]
        strata = cohort.outcome.strata
        blocks.append(standardise(block, strata, *scales_by_stratum(block, strata, len(cohort.strata))))
    return np.vstack(blocks)


def _partners(network: Network, gene: str) -> tuple[str, ...]:
    place = network.positions([gene])[0]
    return network.names(network.neighbours(place)) if place >= 0 else ()


def neighbours(result: StudyResult, gene: str) -> pd.DataFrame:
    """The `gene_table` of the genes that it interacts with, and the `networks` that say so."""
    found: dict[str, list[str]] = {}
    for network in result.networks:
        for partner in _partners(network, gene):
            found.setdefault(partner, []).append(network.name)
    table = gene_table(result, list(found))
    return table.assign(networks=[", ".join(found[partner]) for partner in table["gene"]])


def neighbourhood(result: StudyResult, gene: str, *, limit: int) -> Subnetwork:
    """The gene and its hottest neighbours, for drawing."""
    genes = (gene, *neighbours(result, gene)["gene"].head(limit))
    edges = {
        (one, other)
        for network in result.networks
        for one in genes
        for other in _partners(network, one)
        if one < other and other in genes
    }
    origin = ", ".join(network.name for network in result.networks)
    return Subnetwork(f"Neighbours of {gene}", "own", origin, genes, tuple(sorted(edges)))
