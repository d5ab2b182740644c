"""Cohorts in which the same patients come back, for the identity tests and benchmark."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from prognet.cohort.files import read_cohort_files
from prognet.cohort.loading import build_cohort
from prognet.cohort.model import Outcome, subset
from prognet.settings.cohort import CohortSettings
from tests.studies import SHARED, with_values


def _ranks(values, axis):
    return rankdata(values, axis=axis, nan_policy="omit")


def _quantile_normalised(values, rng):
    filled = np.nan_to_num(values)
    return np.sort(filled, axis=1).mean(axis=0)[filled.argsort(axis=1).argsort(axis=1)]


def _noise(size):
    return lambda values, rng: values + size * np.nanstd(values, axis=0) * rng.standard_normal(values.shape)


def _rescaled(values, rng):
    return values * rng.uniform(0.5, 2, values.shape[1]) + rng.normal(0, 2, values.shape[1])


# What a second deposit may do to a matrix of patients by genes.
CHANGES = {
    "unchanged": lambda values, rng: values,
    "shifted": lambda values, rng: values + 1,
    "gene-centred": lambda values, rng: values - np.nanmean(values, axis=0),
    "z-scored": lambda values, rng: (
        (values - np.nanmean(values, axis=0)) / (np.nanstd(values, axis=0) + 1e-9)
    ),
    "quantile-normalised": _quantile_normalised,
    "each gene rescaled": _rescaled,
    "ranks within gene": lambda values, rng: _ranks(values, 0),
    "ranks within sample": lambda values, rng: _ranks(values, 1),
    "30% missing": lambda values, rng: np.where(rng.random(values.shape) < 0.3, np.nan, values),
    "noise 0.2 SD": _noise(0.2),
    "noise 0.5 SD": _noise(0.5),
    "noise 1 SD": _noise(1.0),
}


def renamed(cohort, prefix, **changes):
    patients = tuple(f"{prefix}{row:05}" for row in range(len(cohort.patients)))
    clinical = cohort.clinical.set_axis(pd.Index(patients, name="patient"))
    return replace(cohort, name=prefix, patients=patients, clinical=clinical, **changes)


def changed(cohort, change, rng):
    return with_values(cohort, lambda values: CHANGES[change](values, rng).astype(np.float32))


def deposit(cohort, rows, prefix, role="validation"):
    """These patients as a cohort of their own, under new ids."""
    return renamed(subset(cohort, np.asarray(rows)), prefix, role=role, patient_flow=())


def with_outcome(cohort, outcome, endpoint):
    """Without the clinical table, whose other endpoints would give the patients away."""
    return replace(cohort, outcome=outcome, endpoint=endpoint, clinical=cohort.clinical[[]])


def with_unrelated_outcome(cohort, rng, endpoint="another endpoint"):
    size = len(cohort.patients)
    return with_outcome(cohort, Outcome.of(rng.uniform(1, 120, size), rng.random(size) < 0.5), endpoint)


def with_repeats(cohort, rows, change, rng):
    """`rows` run again and added at the end, under unrelated ids."""
    size = len(cohort.patients)
    both = deposit(cohort, [*range(size), *rows], "S", cohort.role)
    again = (np.arange(len(both.patients)) >= size)[:, None]
    return with_values(
        both, lambda values: np.where(again, CHANGES[change](values, rng), values).astype(np.float32)
    )


def with_genes(cohort, count, rng):
    layers = {}
    for name, layer in cohort.layers.items():
        at = np.sort(rng.permutation(len(layer.genes))[:count])
        features, genes = (tuple(names[i] for i in at) for names in (layer.features, layer.genes))
        layers[name] = replace(layer, features=features, genes=genes, values=layer.values[:, at])
    return replace(cohort, layers=layers)


def only(cohort, layer):
    return replace(cohort, layers={layer: cohort.layers[layer]})


def every_real_cohort(pattern="*"):
    """Each real cohort under each of its endpoints, before any check of identity."""
    cohorts = []
    for folder in sorted((SHARED / "data" / "cohorts").glob(pattern)):
        clinical, sources = folder / "clinical.tsv", None
        layers = {path.name.split(".")[0]: path for path in sorted(folder.glob("*.tsv.gz"))}
        for time in [
            name for name in clinical.read_text().split("\n")[0].split() if name.endswith("_months")
        ]:
            event = time.replace("_months", "_event")
            settings = CohortSettings(
                name=folder.name, clinical=clinical, time=time, event=event, layers=layers
            )
            sources = sources or read_cohort_files(settings)
            cohorts.append(build_cohort(sources, settings))
    return cohorts
