import numpy as np
import pandas as pd
import pytest

from prognet.cohort.loading import load_cohorts
from prognet.datasets.example import write_example
from prognet.errors import InputError
from prognet.readers.study_file import read_study
from prognet.runtime.progress import Progress


def loaded(study):
    return load_cohorts(read_study(study).cohort, progress=Progress())


def test_the_real_example_loads_with_both_endpoints_and_its_credit(tmp_path):
    study = write_example(tmp_path / "new folder")
    assert [(c.role, c.endpoint, len(c.patients), c.outcome.events) for c in loaded(study)] == [
        ("training", "relapse-free survival", 117, 28),
        ("validation", "overall survival", 158, 50),
    ]
    assert all(credit in study.read_text() for credit in ("Hu et al.", "Bild et al.", "SurvSet"))


def test_the_simulated_example_says_so_everywhere(tmp_path):
    study = write_example(tmp_path, simulated=True)
    assert study.read_text().startswith("# SIMULATED")
    assert all("simulated" in path.name for path in tmp_path.iterdir() if path != study)
    for cohort in loaded(study):
        assert cohort.name.startswith("Simulated")
        assert [(layer.kind, layer.transform, len(layer.genes)) for layer in cohort.layers.values()] == [
            ("expression", "none", 2000),
            ("copy number", "none", 2000),
            ("methylation", "none", 2000),
        ]


@pytest.mark.parametrize("simulated", [False, True])
def test_writing_again_restores_only_what_is_missing(tmp_path, simulated):
    study = write_example(tmp_path, simulated=simulated)
    study.unlink()
    before = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert write_example(tmp_path, simulated=simulated).exists()
    assert {path: path.stat().st_ino for path in before} == before


def test_a_file_of_the_users_stops_all_writing(tmp_path):
    mine = tmp_path / "study.toml"
    mine.write_text("mine")
    with pytest.raises(InputError, match=r"study\.toml exists and differs"):
        write_example(tmp_path)
    with pytest.raises(InputError, match="cannot be written"):
        write_example(mine)
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "mine"


@pytest.mark.shared
@pytest.mark.parametrize(("name", "folder"), [("unc", "gse1992_unc"), ("duke", "gse3143_duke")])
def test_clinical_values_agree_with_an_independent_copy(tmp_path, shared, name, folder):
    write_example(tmp_path)
    ours = pd.read_csv(tmp_path / f"{name}_clinical.tsv", sep="\t", index_col=0)
    theirs = pd.read_csv(shared / "data/cohorts" / folder / "clinical.tsv", sep="\t", index_col=0)
    if "specimen" in theirs:
        theirs = theirs[theirs["specimen"] == "primary"]
    assert list(ours.index) == list(theirs.index)
    numbers = ours.select_dtypes("number").columns
    np.testing.assert_allclose(ours[numbers], theirs[numbers], rtol=5e-5)  # theirs has five digits
    assert ours["er"].equals(theirs["er"].str.lower())
