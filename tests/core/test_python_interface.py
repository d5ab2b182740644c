import json
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import prognet
from prognet.datasets.example import write_example
from prognet.datasets.simulation import simulate_cohorts
from prognet.project.model import Run
from prognet.study.score import score_files

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
DOCUMENTED = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
KEYS = {"time": "os_months", "event": "os_event"}
QUICK = {
    "permutations": 0,
    "repeats": 1,
    "modules": [],
    "further": {"analyses": [], "gene_sets": ["hallmark"]},
}


def frames(cohort, name="mrna"):
    layer = cohort.layers[name]
    return cohort.clinical, pd.DataFrame(layer.values, list(cohort.patients), list(layer.genes))


@pytest.fixture(scope="module")
def cohorts():
    return simulate_cohorts(patients=(200, 100), genes=600, hazard_ratio=2.5, seed=3).cohorts


@pytest.fixture(scope="module")
def result(cohorts):
    (clinical, mrna), (other, other_mrna) = map(frames, cohorts)
    validation = {"name": "<b>Other</b>", "clinical": other, "layers": {"mrna": other_mrna}, **KEYS}
    return prognet.analyse(
        clinical, {"mrna": mrna}, covariates=["age"], validation=validation, **KEYS, **QUICK
    )


@pytest.fixture(scope="module")
def data(cohorts):
    return frames(cohorts[0])[1], Surv.from_arrays(cohorts[0].outcome.event, cohorts[0].outcome.time)


def test_importing_it_loads_no_library():
    code = "import sys, prognet; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "pydantic", "numba"} & set(loaded.split())
    assert all(getattr(prognet, name).__name__ == name for name in dir(prognet))
    assert not hasattr(prognet, "analyze")


@pytest.mark.parametrize("form", ["paths", "AnnData", "genes in rows"])
def test_every_form_of_the_same_data_gives_the_same_result(cohorts, result, form, tmp_path):
    clinical, mrna = frames(cohorts[0])
    if form == "paths":
        clinical.to_csv(clinical := str(tmp_path / "clinical.csv"))
        mrna.T.to_csv(mrna := tmp_path / "mrna.csv")
    elif form == "AnnData":
        clinical = mrna = anndata.AnnData(mrna, obs=clinical)
    else:
        clinical, mrna = clinical.reset_index(), mrna.T
    again = prognet.analyse(clinical, {"mrna": mrna}, covariates=["age"], **KEYS, **QUICK)
    assert again.summary["held_out"] == result.summary["held_out"]
    pd.testing.assert_frame_equal(again.tables["features"], result.tables["features"])


def test_row_numbers_never_join_patients(cohorts, result):
    clinical, mrna = (table.reset_index(drop=True) for table in frames(cohorts[0]))
    numbered, annotated = clinical.assign(patient=range(1, 201)), anndata.AnnData(mrna.rename(index=str))
    for layer in (mrna, mrna.T):
        with pytest.raises(prognet.InputError, match="mrna has only row or column numbers"):
            prognet.analyse(numbered, {"mrna": layer}, **KEYS)
    for table, layer in (
        (numbered, annotated),
        (numbered, mrna[mrna.index % 5 > 0]),
        (clinical.iloc[::-1].reset_index(drop=True), mrna[mrna.index % 5 > 0]),
    ):
        with pytest.raises(prognet.InputError, match="no patient in common"):
            prognet.analyse(table, {"mrna": layer}, **KEYS, **QUICK)
    annotated.obs = clinical.rename(index=str)
    together = prognet.analyse(annotated, {"mrna": annotated}, covariates=["age"], **KEYS, **QUICK)
    np.testing.assert_allclose(together.tables["features"]["z"], result.tables["features"]["z"], atol=1e-4)


def test_it_has_the_outputs_of_a_run_and_opens_again(result, tmp_path):
    result.export(tmp_path, report=False)
    assert json.loads((tmp_path / "summary.json").read_text()) == result.summary
    assert {path.stem for path in (tmp_path / "tables").iterdir()} == set(result.tables)
    assert result.summary["validation"][0]["c_index"] > 0.6
    result.save(str(tmp_path / "saved.prognet"))
    opened = prognet.open_project(str(tmp_path / "saved.prognet"))
    assert opened.summary == result.summary
    with pytest.raises(prognet.InputError, match="Its runs are: Run 1"):
        prognet.open_project(tmp_path / "saved.prognet", "Run 2")


def test_changing_a_table_does_not_change_the_result(result):
    other = prognet.Result(result.run, result.project)
    other.tables["genes"]["heat"] = 0.0
    assert result.details.genes["heat"].any()


def test_a_notebook_shows_the_answers_with_text_as_text_and_no_patient(result, cohorts, empty_result):
    page = result._repr_html_()
    assert "&lt;b&gt;Other&lt;/b&gt;" in page
    assert "<b>" not in page
    assert result.details.subnetworks[0].subnetwork.name in page
    assert "data:image/svg+xml" in page
    assert result.details.verdict.sentence in repr(result)
    assert not any(patient in page + repr(result) for patient in cohorts[0].patients)
    assert "left nothing" in replace(result, run=Run("Empty", empty_result))._repr_html_()
    assert "<svg" in result.figure("hottest_genes")._repr_svg_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariate": ["age"]}, 'nearest known key is "covariates"'),
        ({"time_units": "days"}, 'nearest known key is "time_unit"'),
        ({"folds": 1}, "folds: this must be greater"),
        ({"layers": pd.DataFrame({"a": [1]})}, "give a dict of names and tables"),
        ({"layers": {"mrna": np.zeros((3, 3))}}, "mrna.*DataFrame"),
        ({"validation": {"clinical": "c.tsv"}}, "validation: give each cohort as"),
        ({"validation": pd.DataFrame({"a": [1]})}, "validation: give each cohort as"),
        ({"networks": Path("absent.tsv"), "covariates": "age"}, "absent.tsv"),
        ({"event": "os_evnt"}, "clinical.*os_event"),
    ],
)
def test_bad_input_names_its_cause(cohorts, change, message):
    clinical, mrna = frames(cohorts[0])
    with pytest.raises(prognet.InputError, match=message):
        prognet.analyse(clinical, **{"layers": {"mrna": mrna}} | KEYS | change)


def test_the_estimator_learns_what_a_run_learns(data, result):
    X, y = data
    model = prognet.SignatureEstimator(modules=[]).fit(X, y)
    clinical = pd.DataFrame({"os_months": y["time"], "os_event": y["event"]}, X.index)
    run = prognet.analyse(clinical, {"mrna": X}, **KEYS, **QUICK).details
    np.testing.assert_allclose(model.predict(X), run.scores["Training"].values, atol=1e-5)
    assert {one.name for one in model.subnetworks_} == {item.subnetwork.name for item in run.subnetworks}
    assert model.signature_.subnetworks == run.signature.subnetworks
    expected = concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    assert model.score(X, y) == pytest.approx(expected)


def test_a_prediction_depends_on_its_own_row_alone(data):
    X, y = data
    model = prognet.SignatureEstimator(modules=[]).fit(X, Surv.from_arrays(y["event"], y["time"] * 30.4))
    rows = [7, 3, 3, 150]
    np.testing.assert_allclose(model.predict(X.iloc[rows, ::-1]), model.predict(X)[rows], atol=1e-9)
    np.testing.assert_allclose(model.predict(X.iloc[[7]]), model.predict(X)[[7]], atol=1e-9)


def test_the_signature_needs_its_reference_genes_and_scores_frames_with_cautions(data):
    X, y = data
    model = prognet.SignatureEstimator(modules=[]).fit(X, y)
    references = list(model.signature_.reference_table()["gene"])
    with pytest.raises(prognet.InputError, match="reference_table"):
        model.predict(X.drop(columns=references))
    needed = {*references, *model.signature_.formula_table()["gene"]}
    np.testing.assert_allclose(model.predict(X[sorted(needed)]), model.predict(X), atol=1e-9)
    scored = score_files(model.signature_, {"mrna": X})
    np.testing.assert_allclose(scored.table["score"], model.predict(X), atol=1e-9)
    assert "may mean nothing" in scored.cautions[0]


def test_it_works_in_pipelines_and_cross_validation(data):
    X, y = data
    pipeline = make_pipeline(StandardScaler(), prognet.SignatureEstimator(modules=[])).set_output(
        transform="pandas"
    )
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, X, y, cv=folds).mean() > 0.62
    shuffled = np.random.default_rng(0).permutation(y)
    assert abs(cross_val_score(pipeline[-1], X, shuffled, cv=folds).mean() - 0.5) < 0.08
    search = GridSearchCV(pipeline[-1], {"learner": ["ridge", "lasso"]}, cv=2).fit(X, y)
    assert search.best_estimator_.signature_.formula.learner == search.best_params_["learner"]


def test_the_estimator_takes_several_layers(cohorts, data):
    X = pd.concat({name: frames(cohorts[0], name)[1] for name in ("mrna", "cna")}, axis=1)
    model = prognet.SignatureEstimator(modules=[]).fit(X, data[1])
    assert [layer.name for layer in model.signature_.layers] == ["mrna", "cna"]
    assert model.score(X, data[1]) > 0.7


def test_the_estimator_refuses_what_it_cannot_use(data):
    X, y = data
    model = prognet.SignatureEstimator(modules=[], learner="ridge", settings={"min_genes": 20})
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(prognet.InputError, match="set_output"):
        model.fit(X.to_numpy(), y)
    with pytest.raises(prognet.InputError, match="one outcome for each row"):
        model.fit(X[1:], y)
    with pytest.raises(prognet.InputError, match="Surv"):
        model.fit(X, y["time"])
    assert clone(model).fit(X.iloc[:, :40], y).score(X.iloc[:, :40], y) == 0.5


def test_the_example_of_the_first_release_runs_unchanged(tmp_path, monkeypatch, capsys):
    example = (Path(__file__).parent / "data" / "version-1" / "released" / "example.txt").read_text("utf-8")
    assert example == DOCUMENTED[-1]
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "held-out C-index" in capsys.readouterr().out
    assert prognet.open_project("results/study.prognet").run.own_subnetworks[0].subnetwork.name == "Mitosis"
    assert not Path("results/report.pdf").exists()


def test_the_manuals_other_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_example(Path("example"))
    monkeypatch.setattr(prognet, "analyse", partial(prognet.analyse, **QUICK), raising=False)
    exec("".join(DOCUMENTED[:-1]), names := {})
    assert prognet.open_project("study.prognet").summary["cohorts"][0]["patients"] == len(names["X"])
    assert names["model"].score(names["X"], names["y"]) > 0.7
