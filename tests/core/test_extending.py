"""One more analysis, learner, source or format is one module, which no other file has to name."""

import importlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prognet
from prognet.datasets.simulation import simulate_cohorts
from prognet.runtime.registry import defined_in
from prognet.signature.file import read_signature
from prognet.study.score import score_files
from tests.core.exports import pdf_pages, squeezed
from tests.core.test_project_file import assert_same
from tests.core.toys.toy_format import write_toy

HOMES = {
    "toy_analysis": "prognet.analyses.further",
    "toy_learner": "prognet.signature.learners",
    "toy_source": "prognet.discovery.sources",
    "toy_format": "prognet.readers.formats",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The outputs of a run with all four toys, each as if it had been put in its package."""
    folder = tmp_path_factory.mktemp("toys")
    with pytest.MonkeyPatch.context() as patch:
        for toy, home in HOMES.items():
            (folder / toy).mkdir()
            shutil.copy(Path(__file__).parent / "toys" / f"{toy}.py", folder / toy)
            package = importlib.import_module(home)
            patch.setattr(package, "__path__", [*package.__path__, str(folder / toy)])
        defined_in.cache_clear()
        yield folder
    defined_in.cache_clear()


@pytest.fixture(scope="module")
def result(folder):
    (cohort,) = simulate_cohorts(patients=(120,), genes=400, layers=("mrna",), seed=4).cohorts
    layer = cohort.layers["mrna"]
    matrix = pd.DataFrame(layer.values, cohort.patients, layer.genes)
    result = prognet.analyse(
        write_toy(folder / "clinical.toy", clinical=cohort.clinical),
        {"mrna": write_toy(folder / "mrna.toy", matrix=matrix)},
        time="os_months",
        event="os_event",
        learner="hinges",
        further={"analyses": ["toy"], "highest": 4},
        modules=[],
        permutations=19,
        repeats=1,
    )
    result.export(folder / "out")
    return result


def test_they_reach_the_tables(result, folder):
    (scores,) = result.details.scores.values()
    means = pd.read_csv(folder / "out/tables/toy_means.tsv", sep="\t")
    assert means["mean_score"].item() == pytest.approx(np.sort(scores.values)[-4:].mean())
    hottest = result.tables["subnetworks"].set_index("source").loc["hottest"]
    assert set(hottest["genes"].split(", ")) == set(result.tables["genes"]["gene"][:5])
    assert 0 < hottest["selection_adjusted_p"] <= 1
    assert {"Training: clinical.toy", "Training: mrna.toy"} <= set(result.tables["provenance"]["name"])


def test_the_learner_gives_the_scores_here_and_from_its_file(result, folder):
    by_subnetwork = np.column_stack([item.scores["Training"].values for item in result.details.subnetworks])
    hinges = np.maximum(by_subnetwork - np.median(by_subnetwork, axis=0), 0).mean(axis=1)
    expected = (hinges - hinges.mean()) / hinges.std(ddof=1)
    np.testing.assert_allclose(result.details.scores["Training"].values, expected, atol=1e-9)
    scored = score_files(read_signature(folder / "out/signature.json"), {"mrna": folder / "mrna.toy"})
    np.testing.assert_allclose(scored.table["score"], expected, atol=1e-5)


@pytest.mark.usefixtures("result")
def test_they_reach_the_report(folder):
    report = squeezed("".join(pdf_pages((folder / "out/report.pdf").read_bytes())))
    for text in (
        "The 4 highest scores were averaged",
        "A toy reference",
        "A bar for each toy mean",
        "Means of the toy analysis",
        "went into a mean of hinges",
        "The five hottest genes formed a subnetwork",
        "mrna.toy",
    ):
        assert squeezed(text) in report
    assert (folder / "out/figures/toy_bars.svg").exists()


def test_they_reach_the_project(result, folder):
    opened = prognet.open_project(folder / "out/study.prognet")
    assert_same(opened.details, result.details)
    assert opened.details.further_options == {"toy": {"highest": 4}}


@pytest.mark.usefixtures("folder")
def test_their_names_and_options_are_checked_like_any_other():
    for keys, message in (
        ({"learner": "hinge"}, 'nearest known learner is "hinges"'),
        ({"further": {"highets": 2}}, 'nearest known key is "highest"'),
        ({"further": {"highest": 0}}, "further, highest: this must be greater"),
    ):
        with pytest.raises(prognet.InputError, match=message):
            prognet.analyse("clinical.tsv", {"mrna": "mrna.tsv"}, **keys)
