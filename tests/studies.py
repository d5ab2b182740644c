"""Studies of cohorts that are already in memory, for tests and benchmarks."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from prognet.cohort.loading import load_cohorts
from prognet.discovery.training_pool import pool_cohorts
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet.study.networks import load_networks, search_space
from prognet.study.run import run_study

SHARED = Path(__file__).parents[2] / "shared"

# Each real cohort's folder, endpoint, layers and filter.
REAL_COHORTS = {
    "NKI": ("nki295", "os", ["mrna"], {}),
    "Duke": ("gse3143_duke", "os", ["mrna"], {}),
    "UNC": ("gse1992_unc", "rfs", ["mrna"], {}),
    "GSE25066": ("gse25066_gse16446", "drfs", ["mrna"], {}),
    "TNBC": ("tcga_brca", "os", ["mrna", "cna", "methylation"], {"tnbc": ["yes"]}),
    "TCGA breast": ("tcga_brca", "os", ["mrna", "cna", "methylation"], {}),
    "TCGA glioblastoma": ("tcga_gbm", "os", ["mrna", "cna"], {}),
}

DISEASES = {
    "breast": ("nki295", "gse3143_duke", "gse1992_unc", "gse25066_gse16446"),
    "ovarian": ("ovarian_gse51088", "ovarian_emtab386"),
    "glioma": ("glioma_freije", "glioma_phillips", "glioma_nutt", "glioma_joo"),
    "melanoma": ("melanoma_liu", "melanoma_riaz", "melanoma_gide"),
    "lymphoma": ("dlbcl_chop", "dlbcl_rchop"),
    "colorectal": ("colorectal_gse17536", "colorectal_gse24549", "colorectal_gse33113"),
}


def disease_cohort(name, covariates=()):
    """The mRNA of a folder of real patients, with its first endpoint."""
    folder = SHARED / "data" / "cohorts" / name
    files = {"clinical": folder / "clinical.tsv", "layers": {"mrna": folder / "mrna.tsv.gz"}}
    time, event = pd.read_csv(files["clinical"], sep="\t", nrows=0).columns[1:3]
    return load_cohorts([CohortSettings(name=name, time=time, event=event, **files)], covariates=covariates)[
        0
    ]


def real_cohort(name, covariates=()):
    folder, endpoint, layers, keep = REAL_COHORTS[name]
    folder = SHARED / "data" / "cohorts" / folder
    settings = CohortSettings(
        name=name,
        clinical=folder / "clinical.tsv",
        time=f"{endpoint}_months",
        event=f"{endpoint}_event",
        keep=keep,
        layers={layer: folder / f"{layer}.tsv.gz" for layer in layers},
    )
    return load_cohorts([settings], covariates=covariates)[0]


def settings_for(cohorts, **analysis):
    """Settings that name files which do not exist, as in a project opened on another computer."""
    tables = [
        CohortSettings(
            name=cohort.name,
            role=cohort.role,
            clinical=Path("clinical.tsv"),
            layers={name: Path(f"{name}.tsv") for name in cohort.layers},
        )
        for cohort in cohorts
    ]
    return StudySettings(cohort=tables, analysis=AnalysisSettings(**analysis))


def run_cohorts(cohorts, threads=None, **analysis):
    return run_study(settings_for(cohorts, **analysis), cohorts=tuple(cohorts), threads=threads)


def space_for(cohorts, **analysis):
    settings, progress = AnalysisSettings(**analysis), Progress()
    pool = pool_cohorts(cohorts, settings.covariates)
    return search_space(pool, settings, load_networks(pool, settings, progress), progress)


def with_values(cohort, change):
    """The cohort with `change` applied to each layer's matrix."""
    layers = {name: replace(layer, values=change(layer.values)) for name, layer in cohort.layers.items()}
    return replace(cohort, layers=layers)


def write_layers(cohort, folder, rows=slice(None), change=lambda values: values):
    paths = {name: folder / f"{name}.tsv" for name in cohort.layers}
    for name, layer in cohort.layers.items():
        table = pd.DataFrame(change(layer.values), index=cohort.patients, columns=layer.features)
        table.iloc[rows].T.to_csv(paths[name], sep="\t", index_label="gene")
    return paths
