"""Simulated mRNA, copy number and methylation, correlated in the ways that real tumours' are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Layer, LayerKind
from prognet.readers.gene_ids import chromosome_bands

_LAYER_KINDS: dict[str, LayerKind] = {
    "mrna": "expression",
    "cna": "copy number",
    "methylation": "methylation",
}
PROGRAMMES = 12

_PLANTED_LOADING = 0.7
_DOSAGE = 0.25
_SEGMENT = re.compile(r"\w+?[pq]\d")  # a chromosome region, such as 17q2
_GISTIC_CUTS = (-2.6, -0.9, 0.9, 2.3)


@dataclass(frozen=True, eq=False)
class Genome:
    """What all of a simulation's cohorts share. Arrays have one entry per gene, unless they say otherwise.

    Each gene follows one `driver` with a signed `loading`: one of the co-expression programmes or,
    numbered after those, the activity of its planted subnetwork.
    """

    genes: tuple[str, ...]
    driver: IntArray
    loading: FloatArray
    expression_mean: FloatArray
    expression_sd: FloatArray
    methylation_logit: FloatArray
    silencing: FloatArray
    focal: IntArray  # the planted genes whose own copy number follows their subnetwork
    segment: IntArray
    segment_bias: FloatArray  # per segment: its lean towards gain or loss


def draw_genome(genes: Sequence[str], planted: Sequence[IntArray], rng: np.random.Generator) -> Genome:
    """`planted` holds positions in `genes`."""
    count = len(genes)
    driver = rng.integers(PROGRAMMES, size=count)
    strength = 0.8 * rng.beta(1.2, 2.0, count)
    silencing = 0.7 * rng.beta(1.0, 2.0, count)
    for number, members in enumerate(planted):
        driver[members], strength[members], silencing[members] = PROGRAMMES + number, _PLANTED_LOADING, 0.7
    regions = [match[0] if (match := _SEGMENT.match(band)) else "" for band in chromosome_bands(genes)]
    segment = np.unique(regions, return_inverse=True)[1]
    return Genome(
        genes=tuple(genes),
        driver=driver,
        loading=(strength * rng.choice([1, -1], count, p=[0.7, 0.3])).astype(np.float32),
        expression_mean=rng.uniform(6, 12, count).astype(np.float32),
        expression_sd=rng.uniform(0.4, 1.2, count).astype(np.float32),
        methylation_logit=rng.normal(rng.choice([-2.0, 1.2], count, p=[0.6, 0.4]), 0.6).astype(np.float32),
        silencing=silencing.astype(np.float32),
        focal=np.array([gene for members in planted for gene in members[::3]], dtype=np.int64),
        segment=segment,
        segment_bias=rng.normal(0, 0.35, segment.max() + 1).astype(np.float32),
    )


def draw_layers(
    genome: Genome, drivers: FloatArray, names: Sequence[str], rng: np.random.Generator
) -> dict[str, Layer]:
    """The layers of patients with these standard normal `drivers` (patients by drivers).

    mRNA is on a log2 scale and rises with copy number, which is in GISTIC calls shared along a
    chromosome region. Methylation is in beta values, and falls as expression rises.
    """
    driven = drivers.astype(np.float32)[:, genome.driver]
    calls = _copy_number(genome, driven, rng)
    expression = _mix(genome.loading, driven, rng)
    values = {
        "mrna": genome.expression_mean + genome.expression_sd * (expression + _DOSAGE * calls),
        "cna": calls,
    }
    if "methylation" in names:
        logit = genome.methylation_logit + 0.6 * _mix(-genome.silencing, expression, rng)
        values["methylation"] = 1 / (1 + np.exp(-logit))
    return {
        name: Layer(name, genome.genes, genome.genes, np.ascontiguousarray(values[name]), _LAYER_KINDS[name])
        for name in names
    }


def _copy_number(genome: Genome, driven: FloatArray, rng: np.random.Generator) -> FloatArray:
    segments = rng.standard_normal((len(driven), len(genome.segment_bias)), dtype=np.float32)
    calls = _gistic_calls(segments + genome.segment_bias)[:, genome.segment]
    calls[:, genome.focal] = _gistic_calls(_mix(genome.loading[genome.focal], driven[:, genome.focal], rng))
    return calls


def _gistic_calls(dose: FloatArray) -> FloatArray:
    return (np.digitize(dose, _GISTIC_CUTS) - 2).astype(np.float32)


def _mix(correlation: FloatArray, signal: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Standard normal columns, each with the given correlation with its column of `signal`."""
    noise = rng.standard_normal(signal.shape, dtype=np.float32)
    return correlation * signal + np.sqrt(1 - correlation**2) * noise
