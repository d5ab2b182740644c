"""The screen as tables: one row for each feature, and one for each gene."""

import numpy as np
import pandas as pd

from prognet.discovery.training_pool import Pool
from prognet.discovery.weights import Weighing
from prognet.readers.gene_ids import chromosome_bands, gene_names
from prognet.survival.estimate import Z_95, q_values
from prognet.survival.screen import Flag, Screen

_FLAG_NAMES = np.array(["" if one == Flag.OK else one.name.lower().replace("_", " ") for one in Flag], object)


def feature_table(pool: Pool, screens: tuple[Screen, ...], weighing: Weighing) -> pd.DataFrame:
    """Hazard ratios are per SD, and q is within each layer. A flagged feature has no estimate."""
    chosen = weighing.genes.feature
    weight = np.zeros(pool.starts[-1])
    weight[chosen[chosen >= 0]] = weighing.weights.node[chosen >= 0]
    parts = []
    for layer, screen, weights in zip(pool.layers, screens, np.split(weight, pool.starts[1:-1]), strict=True):
        log_ratio = np.where(screen.flag == Flag.OK, screen.coefficient, np.nan)
        margin = Z_95 * screen.standard_error
        with np.errstate(over="ignore"):
            ratio, lower, upper = np.exp([log_ratio, log_ratio - margin, log_ratio + margin])
        columns = {
            "gene": layer.genes,
            "layer": layer.name,
            "feature": layer.features,
            "hazard_ratio": ratio,
            "lower": lower,
            "upper": upper,
            "p_value": screen.p_value,
            "q_value": q_values(screen.p_value),
            "z": screen.score_z,
            "weight": weights,
            "patients": screen.patients,
            "flag": _FLAG_NAMES[screen.flag],
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def heat_table(pool: Pool, weighing: Weighing) -> pd.DataFrame:
    order = np.argsort(-weighing.genes.heat, kind="stable")
    genes = list(pool.genes[order])
    columns = {"gene": genes, "name": gene_names(genes), "band": chromosome_bands(genes)}
    return pd.DataFrame(columns).assign(heat=weighing.genes.heat[order])
