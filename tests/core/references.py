"""Cases with values from other programs: a small one in `data/`, and the published program's own."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from tests.studies import SHARED

_DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Case:
    folder: Path

    def table(self, name, **options):
        return pd.read_csv(self.folder / name, sep="\t", **options)


@dataclass(frozen=True)
class PathwayCase(Case):
    cohorts: tuple[str, str]


@dataclass(frozen=True)
class DiffusionCase(Case):
    """`rewired` is the first network's name in the files about permutations.

    `heats` are files by name: of all genes, of the hottest, and of those with zeros for the rest.
    """

    networks: tuple[str, str, str]
    rewired: str
    heats: dict[str, str]


SIMMS = PathwayCase(SHARED / "reference-values/simms", ("Breastdata1", "Breastdata2"))
HOTNET2 = DiffusionCase(
    SHARED / "reference-values/hotnet2",
    ("hint+hi2012", "irefindex9", "multinet"),
    "hint",
    {
        "pan12": "pan12.gene2freq.txt",
        "top1487": "top1487.heat.tsv",
        "top1487_with_zeros": "top1487_with_zeros.heat.tsv",
    },
)


def _on_both(small, published):
    return pytest.mark.parametrize(
        "case",
        [pytest.param(small, id="small"), pytest.param(published, id="published", marks=pytest.mark.shared)],
    )


pathway_cases = _on_both(PathwayCase(_DATA / "pathway-modules", ("Cohort1", "Cohort2")), SIMMS)
diffusion_cases = _on_both(
    DiffusionCase(
        _DATA / "diffusion",
        ("A", "B", "C"),
        "A",
        {name: f"{name}.tsv" for name in ("all", "top", "top_with_zeros")},
    ),
    HOTNET2,
)
