"""A Cox table as a forest plot."""

import pandas as pd

from prognet.figures.charts import Basis, ForestChart, ForestRow
from prognet.figures.formatting import estimate_text, p_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis
from prognet.survival.estimate import Estimate, bare


def cox_estimate(row: dict, model: str, *, tested: bool = True) -> Estimate:
    """The "univariable" or "multivariable" hazard ratio in a row of a Cox table."""
    value, lower, upper = (row[f"{model}_{part}"] for part in ("hazard_ratio", "lower", "upper"))
    estimate = Estimate(value, lower, upper, row.get(f"{model}_p"))
    return estimate if tested else bare(estimate)


def cox_forest(cox_table: pd.DataFrame, *, title: str, subtitle: str, basis: Basis | None) -> ForestChart:
    """The multivariable model. An apparent one has no P and no interval."""
    tested = basis != "apparent"
    rows = []
    for record in cox_table.to_dict("records"):
        estimate = cox_estimate(record, "multivariable", tested=tested)
        cells = (estimate_text(estimate), p_text(estimate.p_value))
        rows.append(ForestRow(record["term"], estimate, cells[: 1 + tested]))
    return ForestChart(
        title=title,
        subtitle=subtitle,
        caption=f"Hazard ratios of one Cox model with all these terms{', with 95% intervals' * tested}. "
        f"{explain(basis or '')}",
        basis=basis,
        rows=tuple(rows),
        axis=Axis("Hazard ratio", log=True),
        reference=1.0,
        columns=("HR (95% CI)", "P") if tested else ("Apparent HR",),
    )
