import numpy as np
import pytest

from prognet.cohort.model import Outcome
from prognet.errors import CancelledError
from prognet.runtime.progress import Progress
from prognet.survival.cox import fit_cox
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.stepwise import stepwise
from tests.core.model_data import simulate
from tests.core.references import SIMMS, pathway_cases

both_directions = pytest.mark.parametrize("direction", ["forward", "backward"])
simms_runs = pytest.mark.parametrize("run", ["vignette", "centre_mean"])
simms_models = pytest.mark.parametrize("model", ["N", "E", "NE"])


def simms_classifier(case, run, model, algorithm):
    """The top five modules' scores, the outcome, and the expected coefficients."""
    ranking = case.table(f"{run}/module_scores.tsv").query("p_threshold == 0.5 and model == @model")
    modules = ranking.module[:5].tolist()
    scores = case.table(f"{run}/patient_scores_{case.cohorts[0]}_{model}.tsv")
    betas = case.table(f"{run}/classifier_betas.tsv")
    betas = betas[(betas.model == model) & (betas.algorithm == algorithm)].set_index("module").beta
    return scores[modules], Outcome.of(scores.survtime, scores.survstat), betas.reindex(modules, fill_value=0)


@pathway_cases
@simms_runs
@simms_models
@both_directions
def test_stepwise_matches_simms(case, run, model, direction):
    scores, outcome, betas = simms_classifier(case, run, model, direction)
    fit = stepwise(scores.to_numpy(), outcome, direction=direction)
    np.testing.assert_allclose(fit.coefficients, betas, atol=1e-6)
    steps = case.table(f"{run}/classifier_aic_steps.tsv").query("model == @model and algorithm == @direction")
    if steps.empty:  # SIMMS writes nothing for an empty model
        assert not fit.selected.any()
        return
    # R lists the dropping of an all-zero score as a step that leaves the AIC as it was.
    steps = steps.drop_duplicates("AIC")
    assert [step.aic for step in fit.steps] == pytest.approx(steps.AIC.tolist(), rel=1e-6)
    assert [scores.columns[step.column] for step in fit.steps[1:]] == [name[2:] for name in steps.step[1:]]


@pathway_cases
@simms_runs
@simms_models
def test_lasso_matches_simms(case, run, model):
    scores, outcome, betas = simms_classifier(case, run, model, "glm")
    folds = case.table(f"inputs/glm_foldid_{case.cohorts[0]}.tsv").fold.to_numpy() - 1
    fit = cross_validated_elastic_net(scores.to_numpy(), outcome, folds, alpha=1, standardise=False)
    if (case, run, model) == (SIMMS, "vignette", "E"):
        # Two penalties nearly tie, and cv.glmnet's interpolation tips the choice. This is its own
        # coefficient when it is made to fit every fold at the same penalties.
        betas.iloc[0] = 0.2200353
    np.testing.assert_allclose(fit.coefficients, betas, atol=1e-3)


def exhaustive_steps(design, outcome, forward):
    def aic(columns):
        fit = fit_cox(design[:, columns], outcome)
        return 2 * columns.sum() - 2 * fit.log_likelihood if fit.converged else np.inf

    columns, steps = np.full(design.shape[1], not forward), []
    while True:
        moves = [
            (aic(columns ^ (np.arange(len(columns)) == j)), j) for j in np.flatnonzero(columns != forward)
        ]
        if not moves or min(moves)[0] >= aic(columns):
            return steps
        steps.append(min(moves)[1])
        columns[steps[-1]] = forward


@both_directions
@pytest.mark.parametrize("transform", [np.positive, np.exp, lambda values: 1.0 * (values > 1)])
@pytest.mark.parametrize(("patients", "events"), [(80, 25), (200, 80)])
def test_skipping_hopeless_moves_changes_no_step(direction, transform, patients, events):
    compared = 0
    for seed in range(6):
        design, outcome = simulate(seed, patients, 10, events, correlation=0.5)
        design, outcome = (
            transform(design),
            Outcome.of(outcome.time.round(), outcome.event, np.arange(patients) % 2),
        )
        if direction == "forward" or fit_cox(design, outcome).converged:
            steps = [step.column for step in stepwise(design, outcome, direction=direction).steps[1:]]
            assert steps == exhaustive_steps(design, outcome, direction == "forward")
            compared += 1
    assert compared >= 3


@both_directions
def test_forced_columns_stay_and_their_copies_and_constants_go(direction):
    design, outcome = simulate(0, 300, 7, 150)
    design[:, 3], design[:, 5] = 1.0, design[:, 0]
    fit = stepwise(design, outcome, direction=direction, forced=np.arange(7) >= 5)
    assert fit.selected[[0, 1, 2, 3, 5, 6]].tolist() == [False, True, True, False, True, True]
    np.testing.assert_allclose(
        fit.coefficients[fit.selected], fit_cox(design[:, fit.selected], outcome).coefficients, atol=1e-6
    )
    assert not fit.coefficients[~fit.selected].any()


@both_directions
def test_too_many_columns_for_the_events_still_give_finite_coefficients(direction):
    design, outcome = simulate(0, 40, 30, 10)
    assert not fit_cox(design, outcome).converged
    fit = stepwise(design, outcome, direction=direction)
    assert fit.selected.any()
    assert fit_cox(design[:, fit.selected], outcome).converged


@both_directions
def test_stepwise_without_events_selects_nothing(direction):
    design, outcome = simulate(0, 20, 3, 10)
    assert not stepwise(design, Outcome.of(outcome.time, [0] * 20), direction=direction).selected.any()


def test_stepwise_can_be_cancelled():
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        stepwise(*simulate(0, 50, 5, 20), direction="forward", progress=progress)
