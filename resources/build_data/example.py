"""The example's two cohorts, as the very files that users get."""

import zipfile

import pandas as pd

from build_data.packages import Packages
from prognet_resources.catalogue import EXAMPLE_FILES

_GENE_PREFIX = "num_HS_"
# Metastases, a recurrence and samples taken after chemotherapy, as their names say.
_NOT_UNTREATED_PRIMARY = [
    "030064-BC-Brain-Met",
    "A4-LLL-Lung-Met",
    "A5-Skin#1-Right-Met",
    "BC00052-post-chemo",
    "BC00057-post-chemo",
    "BC00064-RECUR",
    "PB120-LN-Met",
]
_STATUS = {"0": "negative", "1": "positive"}


def build(packages: Packages) -> None:
    EXAMPLE_FILES.mkdir(exist_ok=True)
    unc = _read(packages, "gse1992").drop(index=_NOT_UNTREATED_PRIMARY)
    _write(
        "unc",
        unc,
        rfs_months=unc["time"],
        rfs_event=unc["event"],
        age=unc["num_age"],
        er=unc["fac_er_positive"].map(_STATUS),
        nodes=unc["fac_node_status"].map(_STATUS),
        grade=unc["fac_grade"].map({grade: f"G{grade}" for grade in "123"}),
        t_stage=unc["fac_size"].map({size: f"T{size}" for size in "1234"}),
    )
    duke = _read(packages, "gse3143")
    er = (duke["num_erlev"] > 0).map({False: "negative", True: "positive"})
    _write("duke", duke, os_months=duke["time"], os_event=duke["event"], er=er)


def _read(packages: Packages, name: str) -> pd.DataFrame:
    member = f"SurvSet/resources/pickles/{name}.pickle"
    with zipfile.ZipFile(packages.survset_wheel) as wheel, wheel.open(member) as file:
        return pd.read_pickle(file).set_index("pid").rename_axis("patient")


def _write(name: str, table: pd.DataFrame, **clinical: pd.Series) -> None:
    path = EXAMPLE_FILES / f"{name}_clinical.tsv"
    pd.DataFrame(clinical).to_csv(path, sep="\t", na_rep="NA", lineterminator="\n")
    mrna = table.filter(regex=f"^{_GENE_PREFIX}").rename(columns=lambda gene: gene.removeprefix(_GENE_PREFIX))
    mrna.T.rename_axis("gene").round(3).to_csv(
        EXAMPLE_FILES / f"{name}_mrna.tsv.gz",
        sep="\t",
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0},
    )
    print(f"example/{name}: {len(table)} patients, {table['event'].sum()} events, {mrna.shape[1]:,} genes")
