"""The two examples, written as ordinary files: real breast tumours, and a simulation with a known answer."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from prognet.cohort.model import Cohort, Layer
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import InputError
from prognet.runtime.atomic import atomic_write
from prognet_resources.catalogue import EXAMPLE_COHORTS, EXAMPLE_FILES

_STUDY_FILE = "study.toml"

_REAL_STUDY = """\
# Real breast tumours, with mRNA only. The two cohorts record different endpoints.

# {unc.version}, without its seven samples that are not untreated primary tumours. Licence: {unc.licence}.
# {unc.credit}.
# Taken from {unc.package}.
[[cohort]]
name = "UNC"
role = "training"
clinical = "unc_clinical.tsv"
time = "rfs_months"
event = "rfs_event"
endpoint = "relapse-free survival"
layers = {{ mrna = "unc_mrna.tsv.gz" }}

# {duke.version}. Licence: {duke.licence}.
# {duke.credit}.
# Taken from {duke.package}.
[[cohort]]
name = "Duke"
role = "validation"
clinical = "duke_clinical.tsv"
time = "os_months"
event = "os_event"
endpoint = "overall survival"
layers = {{ mrna = "duke_mrna.tsv.gz" }}
"""

_SIMULATED_STUDY = """\
# SIMULATED data. No patient is real, and the results say nothing about the genes that they name.
# These subnetworks were planted, so a run should find them:
{planted}
{cohorts}
[analysis]
covariates = ["age", "stage"]
"""

_SIMULATED_COHORT = """
[[cohort]]
name = "{cohort.name}"
role = "{cohort.role}"
clinical = "{prefix}_clinical.tsv"
time = "os_months"
event = "os_event"
endpoint = "{cohort.endpoint}"

[cohort.layers]
"""


def write_example(folder: Path, *, simulated: bool = False) -> Path:
    """Write an example into `folder`, and return its study file.

    Writing it again is harmless. If a file of the same name holds anything else, nothing is written.
    """
    files = _simulated_files() if simulated else _real_files()
    try:
        missing = [name for name, content in files.items() if not _already_holds(folder / name, content)]
        for name in missing:
            with atomic_write(folder / name) as file:
                file.write(files[name])
    except OSError as error:
        raise InputError(
            f"The example cannot be written to {folder}: {error.strerror}. Choose another folder."
        ) from error
    return folder / _STUDY_FILE


def _already_holds(path: Path, content: bytes) -> bool:
    if not path.exists():
        return False
    if path.stat().st_size == len(content) and path.read_bytes() == content:
        return True
    raise InputError(
        f"{path} exists and differs from the example's file, so nothing was written. "
        "Move it, or choose another folder."
    )


def _real_files() -> dict[str, bytes]:
    study = _REAL_STUDY.format(unc=EXAMPLE_COHORTS["gse1992"], duke=EXAMPLE_COHORTS["gse3143"])
    files = {path.name: path.read_bytes() for path in sorted(EXAMPLE_FILES.glob("*.tsv*"))}
    return files | {_STUDY_FILE: study.encode()}


def _simulated_files() -> dict[str, bytes]:
    simulation = simulate_cohorts(patients=(300, 150), genes=2000)
    files, tables = {}, ""
    for cohort in simulation.cohorts:
        prefix = f"simulated_{cohort.role}"
        clinical = cohort.clinical.to_csv(sep="\t", float_format="%g", lineterminator="\n")
        files[f"{prefix}_clinical.tsv"] = clinical.encode()
        tables += _SIMULATED_COHORT.format(cohort=cohort, prefix=prefix)
        for name, layer in cohort.layers.items():
            files[f"{prefix}_{name}.tsv"] = _matrix_text(cohort, layer)
            tables += f'{name} = "{prefix}_{name}.tsv"\n'
    planted = "\n".join(f"#   {', '.join(genes)}" for genes in simulation.planted)
    return files | {_STUDY_FILE: _SIMULATED_STUDY.format(planted=planted, cohorts=tables).encode()}


def _matrix_text(cohort: Cohort, layer: Layer) -> bytes:
    """Genes by patients. Arrow formats numbers many times faster than pandas."""
    text = pa.BufferOutputStream()
    text.write("\t".join(["gene", *cohort.patients]).encode() + b"\n")
    table = pa.table([pa.array(layer.features), *layer.values.round(3)], names=["gene", *cohort.patients])
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, text, options)
    return text.getvalue().to_pybytes()
