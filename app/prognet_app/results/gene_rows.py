"""Tables of genes, with the numbers first, where a narrow table still shows them."""

from collections.abc import Sequence

import pandas as pd

from prognet.results.gene_lookup import gene_table, neighbours
from prognet.results.model import StudyResult


def gene_rows(result: StudyResult, genes: Sequence[str]) -> pd.DataFrame:
    return _numbers_first(gene_table(result, genes))


def neighbour_rows(result: StudyResult, gene: str) -> pd.DataFrame:
    return _numbers_first(neighbours(result, gene))


def _numbers_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[[*table.columns.drop(["band", "name"]), "band", "name"]]
