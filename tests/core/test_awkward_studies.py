"""Legitimate studies whose cohorts are tiny, sparse or measured differently."""

from dataclasses import replace

import numpy as np
import pytest

from prognet.cohort.model import Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.training_pool import pool_cohorts
from prognet.errors import InputError
from prognet.evidence.at_horizon import usual_horizon
from prognet.evidence.validation import c_estimate
from prognet.results.summary import run_summary
from prognet.signature.applying import apply_saved
from prognet.signature.model import LayerScaling
from prognet.signature.scale_check import fitting_patients
from prognet.study.score import score_files
from tests.studies import real_cohort, run_cohorts, with_values

QUICK = {"permutations": 0, "repeats": 1, "folds": 3, "further": {"analyses": ("subgroups",)}}


@pytest.fixture(scope="module")
def cohorts():
    """Two training cohorts and a validation cohort, on one scale."""
    first, second, validation = simulate_cohorts(
        patients=(90, 70, 60), genes=300, planted=2, hazard_ratio=2.5, layers=("mrna", "cna"), seed=4
    ).cohorts
    return first, replace(second, role="training"), validation


def with_layers(cohort, change):
    return replace(cohort, layers={name: change(layer) for name, layer in cohort.layers.items()})


def every_other_gene(cohort, start):
    kept = slice(start, None, 2)
    return with_layers(
        cohort,
        lambda layer: replace(
            layer, features=layer.features[kept], genes=layer.genes[kept], values=layer.values[:, kept].copy()
        ),
    )


def test_one_validation_patient_gets_a_score_and_no_c_index(cohorts):
    result = run_cohorts([cohorts[0], subset(cohorts[2], [0])], **QUICK)
    assert np.isfinite(result.scores[cohorts[2].name].values).tolist() == [True]
    assert run_summary(result)["validation"][0]["c_index"] is None
    assert "no C-index" in result.validation[0].notes[0]
    assert set(result.further["subgroups"]["basis"]) == {"held out"}


def test_a_c_index_without_information_has_no_interval():
    time = np.arange(1.0, 9)
    assert np.isnan(c_estimate(time, Outcome.of(time, time > 7)).value)
    constant = c_estimate(np.zeros(8), Outcome.of(time, time > 2))
    assert constant.value == 0.5
    assert np.isnan([constant.lower, constant.upper]).all()


def test_a_validation_cohort_with_no_shared_gene_is_refused(cohorts):
    with pytest.raises(InputError, match="none of its genes"):
        run_cohorts([every_other_gene(cohorts[0], 0), every_other_gene(cohorts[2], 1)], **QUICK)


@pytest.mark.parametrize(("offset", "relative"), [(0, False), (5, True)])
def test_the_genes_of_every_training_cohort_count_in_validation(cohorts, offset, relative):
    second = with_values(every_other_gene(cohorts[1], 1), lambda values: values + offset)
    (validation,) = run_cohorts([every_other_gene(cohorts[0], 0), second, cohorts[2]], **QUICK).validation
    assert validation.coverage == pytest.approx(1)
    assert validation.relative == relative


def test_a_gene_pools_its_probe_in_one_cohort_with_its_symbol_in_another(cohorts):
    probes = with_layers(cohorts[0], lambda one: replace(one, features=tuple(f"{g}_at" for g in one.genes)))
    mixed, plain = (pool_cohorts([first, cohorts[1]]).layers[0] for first in (probes, cohorts[0]))
    np.testing.assert_array_equal(mixed.values, np.tile(plain.values, 2))


def test_categorical_copy_number_takes_calls_only(cohorts):
    ratios = with_values(cohorts[2], lambda values: values * 0.3 + 0.01)
    with pytest.raises(InputError, match="GISTIC calls"):
        run_cohorts([replace(ratios, role="training")], categorical_copy_number=True, **QUICK)
    signature = run_cohorts(cohorts[:1], categorical_copy_number=True, **QUICK).signature
    with pytest.raises(InputError, match="GISTIC calls"):
        apply_saved(signature, {"cna": ratios.layers["cna"]}, name="")


@pytest.mark.parametrize("followed", [0, 2])
def test_the_horizon_is_never_zero(followed):
    assert usual_horizon(Outcome.of([0] * 20 + [8] * followed, np.ones(20 + followed))) > 0


def test_median_scaling_keeps_a_rare_mutation():
    mutated = np.array([[0.0]] * 9 + [[1.0]])
    np.testing.assert_allclose(centre_and_spread(mutated, median=True), [[0], [mutated.std(ddof=1)]])


def scaling_of(values):
    centre, spread = centre_and_spread(values)
    names = tuple(map(str, range(values.shape[1])))
    return LayerScaling("", "none", "mean", names, names, centre[None], spread[None], (-0.5, 0.5), (0.7, 1.5))


@pytest.mark.parametrize(
    ("kind", "value"), [("mutation", 0), ("mutation", 1), ("copy number", 0)], ids=["none", "all", "diploid"]
)
def test_a_patient_with_no_alteration_or_with_many_is_on_the_training_scale(kind, value):
    rng = np.random.default_rng(0)
    scaling = scaling_of((rng.random((200, 60)) < rng.uniform(0.05, 0.2, 60)).astype(float))
    assert fitting_patients(scaling, 0, np.full((1, 60), float(value)), kind)[0]


def test_one_patients_list_of_mutations_scores_as_their_row_of_a_matrix(cohorts, tmp_path):
    mrna = cohorts[0].layers["mrna"]
    mutated = mrna.values > np.quantile(mrna.values, 0.85, axis=0)
    layer = replace(mrna, name="mutation", kind="mutation", min_detected=0, values=mutated.astype(np.float32))
    result = run_cohorts([replace(cohorts[0], layers={"mutation": layer})], **QUICK)
    rows = [f"{gene}\tP1\tMissense_Mutation\n" for gene in np.array(layer.genes)[mutated[0]]]
    path = tmp_path / "one.maf"
    path.write_text("Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\n" + "".join(rows))
    table = score_files(result.signature, {"mutation": path}).table
    assert table.coverage[0] == 1
    assert table.score[0] == pytest.approx(result.scores[cohorts[0].name].values[0])


def test_one_centred_patient_is_told_from_a_scale_with_levels():
    rng = np.random.default_rng(0)
    training = rng.normal(size=200) + rng.normal(size=(100, 200))
    scaling = scaling_of(training)
    assert fitting_patients(scaling, 0, training[:1], "expression")[0]
    assert not fitting_patients(scaling, 0, 0.4 * rng.normal(size=(1, 200)), "expression")[0]


@pytest.mark.shared
def test_real_patients_are_scored_singly_unless_from_another_platform():
    unc, nki = real_cohort("UNC"), real_cohort("NKI")
    signature = run_cohorts([subset(unc, np.arange(0, len(unc.patients), 2))], **QUICK).signature

    def one(cohort, row):
        return with_values(cohort, lambda values: values[[row]]).layers

    for row in range(1, 40, 2):
        assert not apply_saved(signature, one(unc, row), name="").relative
        with pytest.raises(InputError, match="can only rank"):
            apply_saved(signature, one(nki, row), name="")
