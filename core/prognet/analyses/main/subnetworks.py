"""The subnetworks: their ranking, genes, curves and results in validation cohorts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table, estimate_columns, or_nan, stacked
from prognet.analyses.main.network_chart import network_chart
from prognet.analyses.main.risk_curves import subnetwork_curves
from prognet.citations import References
from prognet.discovery.search import sources
from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.formatting import estimate_text, p_text, percent_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis
from prognet.figures.survival import RiskCurves, survival_chart
from prognet.results.gene_lookup import gene_heat, gene_table
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.populations import whole_populations

Layouts = Mapping[str, Mapping[str, tuple[float, float]]]
_LEADING = 5


def leading_subnetworks(result: StudyResult) -> tuple[SubnetworkResult, ...]:
    """The first five, and the first of each source."""
    firsts = {item.subnetwork.source: item for item in reversed(result.subnetworks)}.values()
    return tuple(item for rank, item in enumerate(result.subnetworks) if rank < _LEADING or item in firsts)


def subnetwork_table(result: StudyResult, own: Sequence[SubnetworkResult] = ()) -> pd.DataFrame:
    """Ranked by evidence, with the user's `own` last."""
    items = (*result.subnetworks, *own)
    found = [item.subnetwork for item in items]
    events = {cohort.name: cohort.outcome.take(cohort.counted_rows).events for cohort in result.cohorts}

    def validation_c(item: SubnetworkResult) -> float:
        pairs = [(v.c_index.value, events[v.cohort]) for v in item.validation if v.genes_measured]
        total = sum(count for _, count in pairs)
        return sum(c * count for c, count in pairs) / total if total else np.nan

    return pd.DataFrame(
        {
            "subnetwork": [one.name for one in found],
            "source": [one.source for one in found],
            "origin": [one.origin for one in found],
            "size": [len(one.genes) for one in found],
            "heat": [one.heat for one in found],
            "stability": [or_nan(item.stability) for item in items],
            "chance_stability": [or_nan(item.chance_stability) for item in items],
            "selection_adjusted_p": [or_nan(item.p_value) for item in items],
            "apparent_c_index": [item.apparent_c_index for item in items],
            "validation_c_index": [validation_c(item) for item in items],
            "weight": [or_nan(item.coefficient) for item in items],
            "dysregulation": [or_nan(one.dysregulation) for one in found],
            "recurs_in": [", ".join(one.recurs_in) for one in found],
            "locus": [one.locus or "" for one in found],
            "genes": [", ".join(one.genes) for one in found],
        }
    )


def _members_table(result: StudyResult, items: Sequence[SubnetworkResult]) -> pd.DataFrame:
    """Each subnetwork's `gene_table`, from one look-up."""
    genes = [gene for item in items for gene in item.subnetwork.genes]
    owners = np.repeat(np.arange(len(items)), [len(item.subnetwork.genes) for item in items])
    order = np.lexsort((-gene_heat(result, genes), owners))
    described = gene_table(result, list(dict.fromkeys(genes))).set_index("gene")
    table = described.loc[[genes[row] for row in order]].reset_index()
    table.insert(0, "subnetwork", [items[owner].subnetwork.name for owner in owners.tolist()])
    return table


def _validation_table(items: Sequence[SubnetworkResult]) -> pd.DataFrame:
    return pd.DataFrame(
        {"subnetwork": item.subnetwork.name, "cohort": v.cohort, "genes_measured": v.genes_measured}
        | estimate_columns("c_index", v.c_index)
        | estimate_columns("hazard_ratio", v.hazard_ratio, tested=True)
        | {"q_value": or_nan(v.q_value), "beats_random": or_nan(v.beats_random)}
        for item in items
        for v in item.validation
    )


def stability_text(item: SubnetworkResult) -> str:
    text = f"found again in {percent_text(item.stability)} of folds"
    by_chance = item.chance_stability
    return text if by_chance is None else f"{text}, against {percent_text(by_chance)} by chance"


def subnetwork_forest(item: SubnetworkResult) -> ForestChart:
    rows = []
    for v in item.validation:
        tests = p_text(v.q_value), percent_text(v.beats_random)
        cells = str(v.genes_measured), estimate_text(v.hazard_ratio), *tests
        rows.append(ForestRow(v.cohort, v.hazard_ratio, cells))
    return ForestChart(
        title=item.subnetwork.name,
        caption=f"Hazard ratio per SD of the score; q is across subnetworks. {explain('beats_random')}",
        basis="validation",
        rows=tuple(rows),
        axis=Axis("Hazard ratio per SD", log=True),
        reference=1.0,
        columns=("Genes", "HR (95% CI)", "q", "Beats random"),
    )


def reported_curves(result: StudyResult, item: SubnetworkResult) -> tuple[RiskCurves, ...]:
    """In all the training patients and in all the validation patients, where the score divides them."""
    if item.curves is not None:
        return item.curves
    found = (subnetwork_curves(result, item, population) for population in whole_populations(result))
    return tuple(curves for curves in found if curves and len(curves.comparison.curves) > 1)


def tables(result: StudyResult, items: Sequence[SubnetworkResult]) -> Iterator[Table]:
    yield Table("subnetwork_genes", "Genes of each subnetwork", _members_table(result, items))
    yield Table("subnetwork_validation", "Subnetworks in validation cohorts", _validation_table(items))
    agreed = result.consensus.subnetworks if result.consensus else ()
    rows = [{"core": ", ".join(one.core), "expansion": ", ".join(one.expansion)} for one in agreed]
    yield Table("consensus", "Consensus across networks", pd.DataFrame(rows), printed=True)
    tests = {found.network: found.significance for found in result.hotnet2}
    yield Table("hotnet2", "HotNet2’s test at every threshold", stacked("network", tests))
    chosen = {h.network: h.significance[h.significance["delta"] == h.delta] for h in result.hotnet2}
    yield Table(
        "hotnet2_chosen",
        "HotNet2’s test at the chosen threshold",
        stacked("network", chosen),
        "Subnetworks of at least each size, against their number when the heat is shuffled among the genes.",
        printed=True,
    )


def figures(result: StudyResult, own: Sequence[SubnetworkResult], layouts: Layouts) -> Iterator[Entry]:
    """Subnetworks have figures if they lead, are the user's `own`, or were arranged by hand in `layouts`."""
    featured = (*leading_subnetworks(result), *own)
    for rank, item in enumerate((*result.subnetworks, *own), 1):
        name, key = item.subnetwork.name, f"subnetwork_{rank}"
        if item not in featured and not layouts.get(name):
            continue
        build = partial(network_chart, result, item.subnetwork, positions=layouts.get(name))
        yield Entry(f"{key}_network", f"Network: {name}", build, name)
        for curves in reported_curves(result, item):
            title = f"Survival ({curves.basis}): {name}"
            yield Entry(f"{key}_{curves.basis}", title, partial(survival_chart, curves), name)


def methods(result: StudyResult, cite: References) -> dict[str, Iterable[str]]:
    """Each source's sentences, under its heading."""
    counts = Counter(item.subnetwork.source for item in result.subnetworks)
    return {one.heading: one.methods(result, counts[one.name], cite) for one in sources().values()}
