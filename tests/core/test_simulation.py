import networkx as nx
import numpy as np
import pytest
from lifelines import CoxPHFitter

from prognet.datasets.simulation import simulate_cohorts
from prognet.network.graph import load_network
from prognet.readers.gene_ids import chromosome_bands


@pytest.fixture(scope="module")
def simulation():
    return simulate_cohorts(patients=(400, 200, 50), genes=1000, seed=3)


def outcome_z(cohort, layer):
    """Each feature's correlation with the event, as a standard normal score under noise."""
    values = cohort.layers[layer].values
    event = cohort.outcome.event - cohort.outcome.event.mean()
    return event @ (values - values.mean(axis=0)) / values.std(axis=0) / np.linalg.norm(event)


def test_cohorts_follow_the_model(simulation):
    assert [cohort.role for cohort in simulation.cohorts] == ["training", "validation", "validation"]
    assert len({cohort.name for cohort in simulation.cohorts}) == 3
    assert simulation.cohorts[0].outcome.events == 160
    for cohort in simulation.cohorts:
        assert "Simulated" in cohort.name
        assert tuple(cohort.clinical.index) == cohort.patients
        assert (cohort.clinical["pfs_months"] <= cohort.outcome.time).all()
        for layer in cohort.layers.values():
            assert layer.values.shape == (len(cohort.patients), 1000)
            assert layer.values.dtype == np.float32
            assert layer.values.flags.c_contiguous


def test_layers_are_on_their_scales_and_correlated_as_in_tumours(simulation):
    layers = simulation.cohorts[0].layers
    mrna, cna, beta = (layers[name].values for name in ("mrna", "cna", "methylation"))
    assert set(np.unique(cna)) == {-2, -1, 0, 1, 2}
    assert 0 < beta.min() < beta.max() < 1
    assert np.corrcoef(mrna.T, cna.T).diagonal(1000).mean() > 0.1
    assert np.corrcoef(mrna.T, beta.T).diagonal(1000).mean() < -0.1
    planted = set().union(*simulation.planted)
    genes = layers["cna"].genes
    bands = chromosome_bands(genes)
    band = [i for i, gene in enumerate(genes) if bands[i] == "19p13.3" and gene not in planted]
    assert len(band) > 2
    assert (cna[:, band] == cna[:, band[:1]]).all()


@pytest.mark.parametrize("name", ["string", "intact"])
def test_planted_subnetworks_are_connected_and_apart(name):
    network = load_network(name)
    planted = simulate_cohorts(patients=(20,), genes=100, network=name, seed=5).planted
    edges = network.edges_among(network.positions(gene for genes in planted for gene in genes))
    components = nx.connected_components(nx.Graph(network.named_edges(edges)))
    assert sorted(tuple(sorted(genes)) for genes in components) == sorted(planted)
    assert [len(genes) for genes in planted] == [8, 8, 8]


def test_planted_genes_stand_out(simulation):
    cohort = simulation.cohorts[0]
    strongest = np.argsort(-abs(outcome_z(cohort, "mrna")))[:24]
    found = {cohort.layers["mrna"].genes[position] for position in strongest}
    assert len(found & set().union(*simulation.planted)) >= 20


def test_a_hazard_ratio_of_one_leaves_noise_in_every_layer():
    cohorts = [
        simulate_cohorts(patients=(150,), genes=60, hazard_ratio=1, seed=seed).cohorts[0]
        for seed in range(40)
    ]
    for layer in cohorts[0].layers:
        z = np.concatenate([outcome_z(cohort, layer) for cohort in cohorts])
        assert z.std() == pytest.approx(1, abs=0.1)


def test_confounded_omics_mirror_stage_and_add_nothing_to_it():
    simulation = simulate_cohorts(patients=(3000,), genes=200, hazard_ratio=1, confounding=0.9)
    cohort = simulation.cohorts[0]
    z = outcome_z(cohort, "mrna")
    assert abs(z).max() > 4
    table = cohort.clinical[["os_months", "os_event", "age"]].assign(
        stage=cohort.clinical["stage"].cat.codes, gene=cohort.layers["mrna"].values[:, abs(z).argmax()]
    )
    fit = CoxPHFitter().fit(table, "os_months", "os_event").summary
    assert fit.loc["stage", "coef"] == pytest.approx(0.45, abs=0.12)
    assert abs(fit.loc["gene", "z"]) < 3


def test_the_seed_alone_decides_the_training_data(simulation):
    def mrna(simulated):
        return simulated.cohorts[0].layers["mrna"].values

    again = simulate_cohorts(patients=(400,), genes=1000, layers=("mrna",), seed=3)
    assert np.array_equal(mrna(again), mrna(simulation))
    assert simulate_cohorts(patients=(20,), genes=100, seed=4).planted != simulation.planted
