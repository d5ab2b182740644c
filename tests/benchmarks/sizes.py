"""Each feature on a usual simulated study, and on studies some ten times larger."""

import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from prognet.analyses.main.enrichment import enrich
from prognet.analyses.running import run_further
from prognet.datasets.simulation import simulate_cohorts
from prognet.project.file import open_project, save_project
from tests.benchmarks.jobs import prognet

# Patients, genes, and probes for each gene.
SIZES = {
    "300 × 12,000": (300, 12_000, 1),
    "5,000 × 12,000": (5000, 12_000, 1),
    "1,000 × 456,000": (1000, 12_000, 38),
}


def write_study(folder, patients, genes, probes):
    cohort = simulate_cohorts(patients=(patients,), genes=genes, layers=("mrna",), seed=11).cohorts[0]
    layer, rng = cohort.layers["mrna"], np.random.default_rng(0)
    folder.mkdir()
    cohort.clinical.to_csv(folder / "clinical.tsv", sep="\t", index_label="patient")
    options = csv.WriteOptions(delimiter="\t", quoting_style="none", include_header=False)
    names = [[f"cg{copy:02}{number:06}" for number in range(len(layer.genes))] for copy in range(probes)]
    with (folder / "mrna.tsv").open("wb") as file:
        file.write(("\t".join(["id", *cohort.patients]) + "\n").encode())
        for ids in names:
            values = layer.values + (probes > 1) * rng.standard_normal(layer.values.shape, dtype=np.float32)
            columns = [ids if probes > 1 else list(layer.genes), *values.round(3)]
            csv.write_csv(pa.table(columns, names=["id", *cohort.patients]), file, options)
    table = pd.DataFrame({"probe": np.concatenate(names), "gene": layer.genes * probes})
    table.to_csv(folder / "probes.tsv", sep="\t", index=False)
    lines = ["[[cohort]]", 'clinical = "clinical.tsv"', 'layers = { mrna = "mrna.tsv" }']
    lines += [
        'time = "os_months"',
        'event = "os_event"',
        'probes = { mrna = "probes.tsv" }' * (probes > 1),
        "",
    ]
    return "\n".join(lines)


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), f"{time.perf_counter() - started:.2f} s"


def features(folder, patients, genes, probes):
    cohort, out, costs = write_study(folder, patients, genes, probes), folder / "out", {}

    def command(name, *arguments):
        cost = prognet(*arguments)
        costs[name] = f"{cost.seconds:.1f} s, {cost.gigabytes:.1f} GB"
        print(patients, "×", genes * probes, name, costs[name], file=sys.stderr)

    def run(name, analysis):
        (folder / "study.toml").write_text(f"{cohort}[analysis]\n{analysis}\nfurther = {{ analyses = [] }}")
        command(name, "run", folder / "study.toml", "--out", out, "--no-report")

    quick = "permutations = 0\nrepeats = 1"
    run("`run`, one repeat, backward selection", f'{quick}\nlearner = "backward"')
    run("`run`, one repeat, forest", f'{quick}\nlearner = "forest"')
    run("`run`, one repeat, BioGRID", f'{quick}\nnetworks = ["biogrid"]')
    run("`run`, to the verdict", "")
    command("`check`", "check", folder / "study.toml")
    tables = ("--probes", f"mrna={folder / 'probes.tsv'}") * (probes > 1)
    command(
        "`score`",
        "score",
        out / "signature.json",
        "--layer",
        f"mrna={folder / 'mrna.tsv'}",
        *tables,
        "--out",
        folder / "scores.tsv",
    )
    command("`report`", "report", out / "study.prognet", "--out", folder / "report")

    project, costs["Open a project"] = timed(open_project, out / "study.prognet")
    _, costs["Save a project"] = timed(save_project, project, folder / "copy.prognet")
    result = project.runs[0].result
    _, costs["Enrichment, first use"] = timed(enrich, result, result.subnetworks[0].subnetwork.genes)
    _, costs["NMF subtypes"] = timed(run_further, result, "subtypes")
    return costs


def by_size(folder):
    columns = {
        name: features(folder / str(number), *size) for number, (name, size) in enumerate(SIZES.items())
    }
    return pd.DataFrame(columns).rename_axis("Patients × features").reset_index().to_dict("records")
