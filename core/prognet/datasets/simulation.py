"""Simulated cohorts with planted subnetworks, whose truth is known: for the example, tests and benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Cohort, FlowStep, Layer, Outcome
from prognet.datasets.simulated_omics import PROGRAMMES, Genome, draw_genome, draw_layers
from prognet.network.graph import Network, load_network
from prognet.runtime.parallel import random_stream

_FOLLOW_UP_MONTHS = (24, 144)
_LOG_HAZARD_PER_YEAR_OF_AGE = 0.02
_LOG_HAZARD_PER_STAGE = 0.45
_CANDIDATES = 12


@dataclass(frozen=True, eq=False)
class Simulation:
    """The first cohort is for training, the others for validation. `planted` has the true subnetworks."""

    cohorts: tuple[Cohort, ...]
    planted: tuple[tuple[str, ...], ...]


def simulate_cohorts(
    *,
    patients: Sequence[int] = (300, 200),
    event_share: float = 0.4,
    hazard_ratio: float = 2.0,
    planted: int = 3,
    planted_size: int = 8,
    genes: int = 3000,
    layers: Sequence[str] = ("mrna", "cna", "methylation"),
    network: str = "string",
    confounding: float = 0.0,
    seed: int = 1,
) -> Simulation:
    """Cohorts on one scale, measured on `genes` genes of a real network.

    The genes of each planted subnetwork follow one hidden activity, and `hazard_ratio` is per SD of it.
    At 1 the omics are pure noise. Age and stage always affect the hazard; `subtype` shows in the omics
    but does not. `confounding`, from 0 to 1, makes a co-expression programme mirror stage: the omics then
    predict outcome without adding to it. `event_share` is exact for training, and rough for validation.
    The clinical table has overall survival (`os_`), the outcome, and progression-free survival (`pfs_`).
    """
    genome, truth = _plant(load_network(network), genes, planted, planted_size, seed)
    cohorts = []
    baseline = None
    for number, count in enumerate(patients):
        rng = random_stream(seed, "simulated patients", number)
        drivers = rng.standard_normal((count, PROGRAMMES + planted))
        clinical = _characteristics(drivers, confounding, rng)
        activity = drivers[:, PROGRAMMES:].sum(axis=1)
        log_hazard = _clinical_log_hazard(clinical) + np.log(hazard_ratio) * activity
        lifetime = rng.exponential(np.exp(-log_hazard))
        follow_up = rng.uniform(*_FOLLOW_UP_MONTHS, count)
        baseline = baseline or float(np.quantile(follow_up / lifetime, 1 - event_share))
        clinical = clinical.assign(**_endpoints(baseline * lifetime, follow_up, rng))
        cohorts.append(_cohort(number, clinical, draw_layers(genome, drivers, layers, rng)))
    return Simulation(tuple(cohorts), truth)


def _plant(
    network: Network, genes: int, planted: int, size: int, seed: int
) -> tuple[Genome, tuple[tuple[str, ...], ...]]:
    if not planted * size <= genes <= len(network.genes):
        raise ValueError(f"genes must be between {planted * size} and {len(network.genes)}")
    rng = random_stream(seed, "simulated genome")
    subnetworks = _plant_subnetworks(network, planted, size, rng)
    priority = rng.random(len(network.genes))
    for members in subnetworks:
        priority[members] = -1
    measured = np.sort(np.argsort(priority)[:genes])
    positions = [np.searchsorted(measured, members) for members in subnetworks]
    return draw_genome(network.names(measured), positions, rng), tuple(map(network.names, subnetworks))


def _plant_subnetworks(network: Network, count: int, size: int, rng: np.random.Generator) -> list[IntArray]:
    """Connected sets of genes, as positions in the network, with no edge from one set to another.

    Heat leaks away through hubs, so each set is the most self-contained of a few grown from random genes.
    """
    degrees = network.degrees
    free = np.ones(len(degrees), dtype=np.bool_)
    planted = []
    for _ in range(count):
        starts = rng.permutation(np.flatnonzero(free & (degrees <= np.median(degrees))))[:_CANDIDATES]
        grown = [_grow(network, free, start, size) for start in starts]
        whole = [members for members in grown if len(members) == size]
        if not whole:
            raise ValueError(f"{network.name} has no room for {count} subnetworks of {size} genes")
        members = min(whole, key=lambda members: degrees[members].max())
        planted.append(np.sort(members))
        for gene in members:
            free[gene] = False
            free[network.neighbours(gene)] = False
    return planted


def _grow(network: Network, free: BoolArray, start: int, size: int) -> list[int]:
    """Keep adding the gene with the largest share of its edges into the set."""
    members = [int(start)]
    links: dict[int, int] = {}
    while len(members) < size:
        for gene in network.neighbours(members[-1]).tolist():
            if free[gene] and gene not in members:
                links[gene] = links.get(gene, 0) + 1
        if not links:
            break
        members.append(max(links, key=lambda gene: links[gene] / network.degrees[gene]))
        del links[members[-1]]
    return members


def _characteristics(drivers: FloatArray, confounding: float, rng: np.random.Generator) -> pd.DataFrame:
    count = len(drivers)
    spread = confounding * drivers[:, 1] + np.sqrt(1 - confounding**2) * rng.standard_normal(count)
    age = rng.normal(60, 11, count).clip(25, 90).round()
    stage = pd.cut(spread, [-np.inf, -0.5, 0.6, np.inf], labels=["I", "II", "III"], ordered=False)
    subtype = pd.cut(drivers[:, 0], [-np.inf, 0, 0.8, np.inf], labels=["A", "B", "C"], ordered=False)
    return pd.DataFrame({"age": age, "stage": stage, "subtype": subtype})


def _clinical_log_hazard(clinical: pd.DataFrame) -> FloatArray:
    age, stage = clinical["age"].to_numpy(), clinical["stage"].cat.codes.to_numpy()
    return _LOG_HAZARD_PER_YEAR_OF_AGE * age + _LOG_HAZARD_PER_STAGE * stage


def _endpoints(death: FloatArray, follow_up: FloatArray, rng: np.random.Generator) -> dict[str, FloatArray]:
    progression = death * rng.uniform(0.4, 1.0, len(death))
    columns = {}
    for name, time in (("os", death), ("pfs", progression)):
        columns[f"{name}_months"] = np.minimum(time, follow_up).round(2).clip(min=0.01)
        columns[f"{name}_event"] = (time <= follow_up).astype(np.float64)
    return columns


def _cohort(number: int, clinical: pd.DataFrame, layers: dict[str, Layer]) -> Cohort:
    patients = tuple(f"SIM{number + 1}-{row + 1:04}" for row in range(len(clinical)))
    validation_name = "Simulated validation" + (f" {number}" if number > 1 else "")
    return Cohort(
        name=validation_name if number else "Simulated training",
        role="validation" if number else "training",
        endpoint="overall survival",
        patients=patients,
        outcome=Outcome.of(clinical["os_months"], clinical["os_event"]),
        clinical=clinical.set_axis(pd.Index(patients, name="patient")),
        layers=layers,
        patient_flow=(FlowStep("Simulated", len(patients)),),
        gene_flow={name: (FlowStep("Simulated", len(layer.genes)),) for name, layer in layers.items()},
        notes=("These patients are simulated.",),
    )
