"""How the scores go with each other, with marker genes and with clinical columns (Haider 2018)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.errors import InputError
from prognet.evidence.association import associate, rank_correlations
from prognet.runtime.progress import Progress
from prognet.study.explore.curves import SIGNATURE_SUBJECT
from prognet.study.explore.genes import gene_features, standardised_values
from prognet.study.explore.populations import Population, basis_in, signature_scores, whole_populations
from prognet.study.further.columns import Variable, marker_symbols, usual_columns, variable
from prognet.study.further.results import Associations, ScoreAgainst, ScoreClusters
from prognet.study.further.samples import sample_of, stage
from prognet.study.result import StudyResult
from prognet.study.tables.frames import estimate_columns
from prognet.survival.estimate import q_values

_MOST_CLUSTERED = 50
_USUAL_COLUMNS = 3
_FEWEST_PATIENTS = 10


def _markers(result: StudyResult) -> Iterator[Variable]:
    """Each marker gene, standardised within each cohort: its expression, if that was measured."""
    kinds = {name: layer.kind for cohort in result.training for name, layer in cohort.layers.items()}
    for gene in marker_symbols(result.settings.analysis):
        features = gene_features(result, [gene])
        row = features.iloc[[int((features["layer"].map(kinds) == "expression").argmax())]]
        values = {cohort.name: standardised_values([cohort], row)[:, 0] for cohort in result.cohorts}
        yield Variable(f"{gene} ({row['layer'].iloc[0]})", (), values)


def _varies(values: FloatArray) -> bool:
    known = values[np.isfinite(values)]
    return len(known) >= _FEWEST_PATIENTS and bool(np.ptp(known) > 1e-12)


def score_clusters(result: StudyResult, progress: Progress) -> tuple[ScoreClusters, ...]:
    found = []
    with stage(progress, "score_clusters"):
        for population in whole_populations(result):
            scores = {
                item.subnetwork.name: joined.values
                for item in result.subnetworks[:_MOST_CLUSTERED]
                if (joined := population.joined(item.scores)) and _varies(joined.values)
            }
            markers = {m.name: v for m in _markers(result) if _varies(v := m.of(population))}
            if len(scores) < 2:
                continue
            values = np.column_stack([*scores.values(), *markers.values()])
            correlation = rank_correlations(values)
            progress.check()
            orders = _ward_order(correlation), _ward_order(values[:, : len(scores)])
            names = (*scores, *markers)
            found.append(
                ScoreClusters(sample_of(population), names, len(markers), values, correlation, *orders)
            )
    if not found:
        raise InputError("It takes at least two subnetworks whose scores vary.")
    return tuple(found)


def _ward_order(rows: FloatArray) -> IntArray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    return leaves_list(linkage(np.nan_to_num(rows), "ward")).astype(np.int64)


def associations(result: StudyResult, progress: Progress) -> Associations:
    further = result.settings.analysis.further
    asked = further.score_columns or further.marker_genes
    names = further.score_columns if asked else usual_columns(result)[:_USUAL_COLUMNS]
    variables = [*_markers(result), *(variable(result.cohorts, name) for name in names)]
    tables, plots = [], []
    with stage(progress, "associations", len(variables)):
        for one in variables:
            for population in whole_populations(result)[::-1]:
                values = one.of(population)
                scores, basis = signature_scores(result, population)
                if scores is not None and _varies(values):
                    tables.append(_against(result, population, one))
                    plots.append(
                        ScoreAgainst(
                            sample_of(population, basis), one.name, one.levels, values, scores.values
                        )
                    )
            progress.advance()
    if not tables:
        raise InputError("There is no marker gene or clinical column to set the scores against. Name one.")
    return Associations(pd.concat(tables, ignore_index=True), tuple(plots))


def _against(result: StudyResult, population: Population, one: Variable) -> pd.DataFrame:
    """A column that goes with the outcome also goes with a score fitted to it, so only validation has a P."""
    values = one.of(population)
    subjects = [(SIGNATURE_SUBJECT, *signature_scores(result, population))]
    subjects += [
        (i.subnetwork.name, population.joined(i.scores), basis_in(population)) for i in result.subnetworks
    ]
    rows = []
    for subject, scores, basis in subjects:
        if scores is not None:
            known = np.isfinite(values) & np.isfinite(scores.values)
            measure, estimate = associate(scores.take(np.flatnonzero(known)), values[known], one.levels)
            p_value = estimate.p_value if basis == "validation" else None
            rows.append(
                {"variable": one.name, "cohort": population.name, "basis": basis, "score": subject}
                | {"patients": int(known.sum()), "measure": measure}
                | estimate_columns("estimate", estimate)
                | {"p_value": np.nan if p_value is None else p_value}
            )
    table = pd.DataFrame(rows)
    return table.assign(q_value=q_values(table["p_value"].to_numpy()))
