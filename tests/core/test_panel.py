from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from prognet.analyses.catalogue import study_methods, study_tables
from prognet.analyses.main.verdict import caveats
from prognet.citations import References
from prognet.cohort.model import Layer, Outcome
from prognet.datasets.simulation import simulate_cohorts
from prognet.discovery.search_space import SearchSpace, index_modules
from prognet.discovery.training_pool import pool_cohorts
from prognet.errors import InputError
from prognet.evidence.unseen_patients import Fitted, apply_model
from prognet.project.file import open_project, save_project
from prognet.project.model import Project, Run
from prognet.report.pdf import write_report
from prognet.results.summary import run_summary
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.learning import learn
from prognet.signature.panel import _copies_last, _ridge
from prognet.signature.panel_prior import Shortlist
from prognet.study.panel_size import with_panel_size
from prognet.survival.concordance import harrell_c
from prognet.survival.cox import deviance_residuals
from tests.studies import run_cohorts, with_values


@pytest.fixture(scope="module")
def simulated():
    return simulate_cohorts(patients=(400, 400), genes=600, layers=("mrna",), planted=2, seed=8)


def fit(cohort, **analysis):
    settings = AnalysisSettings(**analysis)
    pool = pool_cohorts([cohort], settings.covariates)
    space = SearchSpace(pool, settings, index_modules(pool, ()))
    discovery, model = learn(space, pool.patients, Progress())
    return Fitted(space, discovery.weighing, (), model)


def genes_of(fitted, model=None):
    return [gene for _, gene, _ in fitted.space.pool.named((model or fitted.model).features)]


def c_index(fitted, cohort):
    return harrell_c(apply_model(fitted.space, fitted.model, cohort).score.values, cohort.outcome)


def test_the_panel_leads_with_the_planted_genes_and_their_directions(simulated):
    training, validation = simulated.cohorts
    fitted = fit(training, panel_genes=10)
    assert len(set(genes_of(fitted)) & {gene for genes in simulated.planted for gene in genes}) >= 9
    values = validation.layers["mrna"].values[:, fitted.model.features]
    elsewhere = [harrell_c(column.astype(float), validation.outcome) - 0.5 for column in values.T]
    assert (np.sign(elsewhere) == np.sign(fitted.model.formula.term_weights())).sum() >= 9
    assert c_index(fitted, validation) > 0.66


def test_a_smaller_panel_is_the_start_of_a_larger_one(simulated):
    five, fifty, every = (genes_of(fit(simulated.cohorts[0], panel_genes=size)) for size in (5, 50, "all"))
    assert (five, fifty, len(every)) == (every[:5], every[:50], 600)


def test_missing_genes_leave_the_others_in_the_panel_and_are_replaced(simulated):
    fitted = fit(simulated.cohorts[0], panel_genes=20)
    measured = np.ones(600, dtype=bool)
    measured[fitted.model.features[::2]] = False
    refitted = fitted.refitted(measured, Progress())
    assert len(refitted.features) == 20
    assert measured[refitted.scoring.features].all()
    assert set(fitted.model.features[1::2]) <= set(refitted.features)


@pytest.mark.parametrize("features", [40, 400, 3000])
def test_a_layer_of_noise_costs_little_whatever_its_size(simulated, features):
    rng, names = np.random.default_rng(features), tuple(f"NOISE{number}" for number in range(features))

    def with_noise(cohort):
        values = (rng.random((len(cohort.patients), features)) < 0.15).astype(np.float32)
        return replace(
            cohort, layers=cohort.layers | {"mutation": Layer("mutation", names, names, values, "mutation")}
        )

    training, validation = simulated.cohorts
    assert (
        c_index(fit(with_noise(training)), with_noise(validation))
        > c_index(fit(training), validation) - 0.015
    )


def test_one_wild_value_does_not_take_over_the_panel(simulated):
    training, validation = simulated.cohorts

    def with_typing_errors(values):
        wild = values.copy()
        wild[np.argmin(np.where(training.outcome.event, training.outcome.time, np.inf)), 7] = 1e4
        return wild

    assert (
        c_index(fit(with_values(training, with_typing_errors)), validation)
        > c_index(fit(training), validation) - 0.015
    )


def test_copies_of_a_gene_do_not_fill_the_panel(simulated):
    training = simulated.cohorts[0]
    layer, best = training.layers["mrna"], fit(training).model.features[0]
    names = (*layer.genes, *(f"COPY{number}" for number in range(200)))
    values = np.hstack([layer.values, np.repeat(layer.values[:, [best]], 200, axis=1)])
    fitted = fit(replace(training, layers={"mrna": Layer("mrna", names, names, values, "expression")}))
    assert sum(gene.startswith("COPY") or gene == layer.genes[best] for gene in genes_of(fitted)) <= 1


def test_the_result_describes_its_panel(planted, planted_result):
    panel, summary = planted_result.panel, run_summary(planted_result)
    formula = planted_result.signature.formula_table()
    assert summary["panel"] == formula[["gene", "layer"]].assign(weight=formula.weight_in_score).to_dict(
        "records"
    )
    assert len(panel.genes) == 50
    assert sum(len(layer.features) for layer in planted_result.signature.layers) <= 50 + 30
    assert [one.size for one in panel.sizes] == [5, 10, 20, 50, 100, "all"]
    assert panel.sizes[3].c_index.value == pytest.approx(planted_result.held_out.c_index.value)
    assert sum(panel.layer_shares.values()) == pytest.approx(1)
    assert list(panel.layer_alone) == ["mrna", "cna", "methylation"]
    assert planted_result.held_out.c_index.value > max(c.value for c in panel.layer_alone.values()) - 0.02
    assert panel.genes[0].in_folds == 1 > panel.genes[-1].in_folds


def test_a_stand_in_follows_its_gene_and_is_outside_the_panel(simulated):
    result = run_cohorts(simulated.cohorts[:1], panel_genes=3, permutations=0, repeats=1, folds=3)
    layer = simulated.cohorts[0].layers["mrna"]
    values = pd.DataFrame(layer.values, columns=layer.genes)
    pairs = [(one.gene, *other) for one in result.panel.genes for other in one.stand_ins]
    assert pairs
    for gene, other, correlation in pairs:
        assert other not in result.signature.subnetworks["panel"]
        assert any({gene, other} <= set(genes) for genes in simulated.planted)
        assert values[gene].corr(values[other]) == pytest.approx(correlation, abs=0.05)


def test_another_size_equals_a_run_of_that_size_and_is_recorded(planted, planted_result, tmp_path):
    resized = with_panel_size(planted_result, 10)
    fresh = run_cohorts(
        planted.cohorts, covariates=("age", "stage"), permutations=19, repeats=2, panel_genes=10
    )
    ours, theirs = ({table.name: table.frame for table in study_tables(one)} for one in (resized, fresh))
    assert list(ours) == list(theirs)
    for name in ours.keys() - {"provenance"}:
        pd.testing.assert_frame_equal(ours[name], theirs[name], obj=name)
    assert (resized.verdict.sentence, resized.signature.verdict) == (
        fresh.verdict.sentence,
        fresh.signature.verdict,
    )
    assert resized.signature.risk.slope == pytest.approx(fresh.signature.risk.slope)

    save_project(Project(runs=(Run("Run 1", resized),)), tmp_path / "study.prognet")
    opened = open_project(tmp_path / "study.prognet").runs[0].result
    assert opened.panel.genes == resized.panel.genes
    for text in (" ".join(caveats(opened)), study_methods(opened, References())["Signature"]):
        assert "10 genes, was chosen after the held-out and validation results" in text
        assert "planned 50 genes" in text
    assert not caveats(fresh)


def test_a_size_that_was_not_compared_is_refused(planted_result):
    with pytest.raises(InputError, match="5, 10, 20, 50, 100, all"):
        with_panel_size(planted_result, 7)
    with pytest.raises(InputError, match="no panel"):
        with_panel_size(replace(planted_result, panel=None), 5)


def test_deviance_residuals_match_r():
    # survival 3.5-3: residuals(coxph(Surv(time, event) ~ x + strata(s)), "deviance")
    outcome = Outcome.of(
        [3, 1, 4, 1.5, 5, 9, 2, 6, 5.5, 3.5], [1, 1, 0, 1, 1, 0, 1, 1, 0, 1], [0] * 6 + [1] * 4
    )
    covariate = np.array([[0.5], [2], [1], [-1], [0], [-0.5], [1], [0.2], [0.4], [-2]])
    expected = [0.4074, 1.20992, -1.18822, 1.01418, -0.10923, -1.42734, 1.00815, -0.52989, -1.1402, 0.75025]
    np.testing.assert_allclose(deviance_residuals(covariate, outcome), expected, atol=1e-5)


@given(st.integers(0, 1000), st.integers(5, 40), st.integers(1, 60))
def test_the_ridge_equals_its_closed_form(seed, patients, features):
    rng = np.random.default_rng(seed)
    design, residuals = rng.normal(size=(patients, features)), rng.normal(size=patients)
    design /= np.linalg.norm(design, axis=0)
    listed = Shortlist(np.arange(features), *rng.uniform(0.2, 3, (2, features)))
    prior = listed.layer_share * (listed.variability * (design.T @ residuals)) ** 2
    expected = np.linalg.solve(design.T @ design + np.diag(0.1 * prior.sum() / prior), design.T @ residuals)
    np.testing.assert_allclose(_ridge(design, residuals, listed), expected, atol=1e-4)


@given(st.integers(0, 1000), st.integers(1, 200))
def test_the_leading_features_are_the_first_of_their_kind(seed, needed):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(250, size=500)
    design = rng.normal(size=(30, 250))[:, kinds] * rng.choice([-1, 1], 500)
    order = _copies_last(design / np.linalg.norm(design, axis=0), np.arange(500), needed)
    firsts = np.sort(np.unique(kinds, return_index=True)[1])[:needed]
    np.testing.assert_array_equal(order[: len(firsts)], firsts)
    assert sorted(order) == list(range(500))


def test_a_run_without_subnetworks_still_has_its_panel_and_report(simulated, tmp_path):
    result = run_cohorts(simulated.cohorts, modules=(), min_genes=20, permutations=19, repeats=1, folds=3)
    assert not result.subnetworks
    assert (len(result.panel.genes), result.verdict.replication) == (50, "replicates")
    run = Run("Run 1", result)
    write_report(run, tmp_path / "report.pdf", figures=["panel_sizes"])
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    assert all(part in text for part in ("The gene panel", "The full formula", "Validation (Simulated"))


def test_genes_that_fill_a_panels_gaps_are_named(simulated):
    training, validation = simulated.cohorts
    lacking = genes_of(fit(training))[:4]
    layer = validation.layers["mrna"]
    kept = ~np.isin(layer.genes, lacking)
    genes = tuple(np.array(layer.genes)[kept].tolist())
    narrow = replace(
        validation, layers={"mrna": replace(layer, genes=genes, features=genes, values=layer.values[:, kept])}
    )
    result = run_cohorts([training, narrow], permutations=0, repeats=1, folds=3)
    (found,) = result.validation
    assert len(found.replacements) == 4
    assert not set(found.replacements) & set(result.signature.subnetworks["panel"])
    assert all(gene in " ".join(found.notes) for gene in found.replacements)


def test_a_panel_that_was_mostly_replaced_is_not_called_replicated_as_it_stands(planted):
    training, validation = planted.cohorts
    other_layer = replace(validation, layers={"methylation": validation.layers["methylation"]})
    result = run_cohorts([training, other_layer], permutations=99, repeats=1, folds=3)
    assert (result.verdict.replication, result.verdict.standing) == ("replicates", "replicates when refitted")
    assert "mostly a refitted signature" in result.verdict.sentences[0]
