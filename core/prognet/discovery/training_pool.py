"""The training cohorts as one table, and views of it for folds and permutations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.covariates.coding import CovariateCoding, code_covariates
from prognet.cohort.model import Cohort, Layer, Outcome
from prognet.cohort.outcome_names import UNNAMED
from prognet.discovery.centring import is_gene_centred
from prognet.discovery.matching import matched_values
from prognet.survival.screen import first_equal_columns


@dataclass(frozen=True, eq=False)
class Patients:
    """Patient i has this outcome and these covariates, and the omics in row `rows[i]` of the pool.

    A fold is a subset and a permutation reorders `rows`, so that neither copies a layer.
    """

    rows: IntArray
    outcome: Outcome
    covariates: FloatArray
    coding: CovariateCoding

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: IntArray | BoolArray) -> "Patients":
        return Patients(self.rows[chosen], self.outcome.take(chosen), self.covariates[chosen], self.coding)

    def shuffled(self, rng: np.random.Generator) -> "Patients":
        """The omics dealt out at random within each stratum."""
        rows = self.rows.copy()
        for stratum in np.unique(self.outcome.strata):
            members = self.outcome.strata == stratum
            rows[members] = rng.permutation(rows[members])
        return replace(self, rows=rows)


@dataclass(frozen=True, eq=False)
class Pool:
    """Features are numbered through all layers: those of layer i start at `starts[i]`.

    `cohorts` gives each one's number of patients, and `strata` names the strata of their outcome.
    `centred` says, for each layer, which strata's genes were centred beforehand, and `stand_ins`
    which column is screened for each, since many are equal.
    `genes` is the sorted union of the layers' genes. `by_gene[i]` lists layer i's columns gene by gene,
    and `gene_starts[i]` says where each gene's begin.
    """

    cohorts: dict[str, int]
    strata: tuple[str, ...]
    layers: tuple[Layer, ...]
    centred: tuple[BoolArray, ...]
    stand_ins: tuple[IntArray, ...]
    patients: Patients
    genes: pd.Index
    starts: IntArray
    by_gene: tuple[IntArray, ...]
    gene_starts: tuple[IntArray, ...]

    def positions(self, genes: Iterable[str]) -> IntArray:
        """Each gene's number, or -1 if it was not measured."""
        return self.genes.get_indexer(pd.Index(list(genes), dtype=object))

    def columns(self, features: IntArray) -> list[IntArray]:
        """Sorted feature numbers as column numbers, for each layer."""
        parts = np.split(features, np.searchsorted(features, self.starts[1:-1]))
        return [part - start for part, start in zip(parts, self.starts, strict=False)]

    def layer_of(self, features: IntArray) -> IntArray:
        return np.searchsorted(self.starts, features, side="right") - 1

    def named(self, features: IntArray) -> list[tuple[str, str, str]]:
        """Each feature's layer, gene and own name."""
        numbers = self.layer_of(features)
        places = zip(
            (self.layers[number] for number in numbers), features - self.starts[numbers], strict=True
        )
        return [(layer.name, layer.genes[column], layer.features[column]) for layer, column in places]

    def rows_by_cohort(self) -> dict[str, IntArray]:
        ends = np.cumsum(list(self.cohorts.values()))
        return dict(zip(self.cohorts, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))


def pool_cohorts(cohorts: Sequence[Cohort], covariates: Sequence[str] = ()) -> Pool:
    """Stack the cohorts over the union of their layers and features."""
    names = dict.fromkeys(name for cohort in cohorts for name in cohort.layers)
    layers = tuple(_stack(name, cohorts) for name in names)
    coding = code_covariates([cohort.clinical for cohort in cohorts], covariates)
    outcome = pooled_outcome(cohorts)
    design = np.ascontiguousarray(np.vstack([coding.design(cohort.clinical) for cohort in cohorts]))
    genes = pd.Index(sorted({gene for layer in layers for gene in layer.genes}), dtype=object)
    numbers = [genes.get_indexer(pd.Index(layer.genes, dtype=object)) for layer in layers]
    return Pool(
        cohorts={cohort.name: len(cohort.patients) for cohort in cohorts},
        strata=tuple(name for cohort in cohorts for name in cohort.strata),
        layers=layers,
        centred=tuple(_centred(name, cohorts) for name in names),
        stand_ins=tuple(first_equal_columns(layer.values) for layer in layers),
        patients=Patients(np.arange(len(outcome)), outcome, design, coding),
        genes=genes,
        starts=np.cumsum([0, *(len(layer.features) for layer in layers)]),
        by_gene=tuple(np.argsort(number, kind="stable") for number in numbers),
        gene_starts=tuple(np.searchsorted(np.sort(number), np.arange(len(genes) + 1)) for number in numbers),
    )


def _centred(name: str, cohorts: Sequence[Cohort]) -> BoolArray:
    by_cohort = [name in cohort.layers and is_gene_centred(cohort.layers[name]) for cohort in cohorts]
    return np.repeat(by_cohort, [len(cohort.strata) for cohort in cohorts])


def _stack(name: str, cohorts: Sequence[Cohort]) -> Layer:
    parts = [cohort.layers[name] for cohort in cohorts if name in cohort.layers]
    if len(cohorts) == 1:
        return parts[0]
    gene_of = dict(pair for part in parts for pair in zip(part.features, part.genes, strict=True))
    features, genes = pd.Index(list(gene_of)), pd.Index(list(gene_of.values()))
    ends = np.cumsum([len(cohort.patients) for cohort in cohorts])
    values = np.full((ends[-1], len(features)), np.nan, dtype=parts[0].values.dtype)
    for cohort, end in zip(cohorts, ends, strict=True):
        if part := cohort.layers.get(name):
            block = values[end - len(cohort.patients) : end]
            block[:, features.get_indexer(pd.Index(part.features))] = part.values
            # A gene is scored by one feature, which must therefore stand for it on every platform.
            foreign = ~features.isin(part.features) & genes.isin(part.genes)
            matched = matched_values(list(features[foreign]), list(genes[foreign]), part, len(block))
            block[:, foreign] = matched
    detected = max(part.min_detected for part in parts)
    return replace(
        parts[0], features=tuple(gene_of), genes=tuple(gene_of.values()), values=values, min_detected=detected
    )


def pooled_outcome(cohorts: Sequence[Cohort]) -> Outcome:
    """The cohorts' outcomes one after another, with a stratum for each cohort or batch."""
    firsts = np.cumsum([0, *(len(cohort.strata) for cohort in cohorts)])
    time = np.concatenate([cohort.outcome.time for cohort in cohorts])
    event = np.concatenate([cohort.outcome.event for cohort in cohorts])
    strata = [cohort.outcome.strata + first for cohort, first in zip(cohorts, firsts, strict=False)]
    return Outcome.of(time, event, np.concatenate(strata))


def pooled_endpoint(cohorts: Sequence[Cohort]) -> str:
    return " or ".join(dict.fromkeys(cohort.endpoint for cohort in cohorts))


def same_endpoint(*names: str) -> bool:
    """An endpoint that the files do not name could be any, and so equals no other."""
    return len(names) == 1 or (len(set(names)) == 1 and UNNAMED not in names)
