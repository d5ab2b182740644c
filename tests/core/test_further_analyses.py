from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from prognet.analyses.analysis import analyses
from prognet.analyses.catalogue import further_figures, further_tables, study_methods, study_tables
from prognet.analyses.further.common.variables import column_choices, variable
from prognet.analyses.running import chosen_analyses, left_out_notes, run_further, with_options
from prognet.citations import References
from prognet.cohort.model import subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import CancelledError, InputError
from prognet.figures.drawing.render import draw
from prognet.project.file import open_other_studies, open_project, save_project
from prognet.project.model import Project, Run
from prognet.readers.study_file import read_study
from prognet.results.gene_lookup import standardised_values
from prognet.results.populations import Population
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.base import explain
from prognet.settings.further import FurtherSettings, Holds
from prognet.study.run import run_study
from prognet.survival.concordance import harrell_c
from prognet.survival.cox import fit_cox, hazard_ratios
from prognet.survival.estimate import out_of_fold
from tests.core.test_project_file import assert_same
from tests.repeats import renamed
from tests.studies import run_cohorts, settings_for

QUICK = {"splits": 6, "split_permutations": 0, "subtype_runs": 5, "subgroup_columns": ("stage",)}


def run_with(cohorts, analyses, further=None, **analysis):
    further = QUICK | {"analyses": analyses} | (further or {})
    return run_cohorts(cohorts, permutations=0, repeats=1, further=further, **analysis)


@pytest.fixture(scope="module")
def simulation():
    """The validation cohort has mRNA and copy number, but no methylation."""
    made = simulate_cohorts(patients=(200, 200), genes=700, planted=2, hazard_ratio=2.5, seed=5)
    training, validation = made.cohorts
    layers = {name: validation.layers[name] for name in ("mrna", "cna")}
    return replace(made, cohorts=(training, replace(validation, layers=layers)))


@pytest.fixture(scope="module")
def modules(simulation, tmp_path_factory):
    """The planted subnetworks and 40 chains of other genes, in SIMMS' format."""
    rest = sorted(set(simulation.cohorts[0].layers["mrna"].genes).difference(*simulation.planted))
    named = {f"planted {number}": genes for number, genes in enumerate(simulation.planted)}
    named |= {f"other {number}": rest[6 * number : 6 * number + 6] for number in range(40)}
    lines = []
    for number, (name, genes) in enumerate(named.items()):
        lines.append(f"#ID={number}\tNAME={name}")
        lines += [f"ID={number}\t{genes[i - 1]}\t{genes[i]}" for i in range(1, len(genes))]
    path = tmp_path_factory.mktemp("modules") / "modules.txt"
    path.write_text("\n".join(lines))
    return (str(path),)


@pytest.fixture(scope="module")
def everything(simulation, modules):
    markers = {"marker_genes": (simulation.planted[0][0],), "score_columns": ("age", "subtype")}
    return run_with(simulation.cohorts, tuple(analyses()), markers, modules=modules, top_modules=10)


@pytest.fixture(scope="module")
def noise():
    """Omics that say nothing of the outcome, in a small cohort with no validation."""
    made = simulate_cohorts(
        patients=(100,), genes=2500, hazard_ratio=1, layers=("mrna",), event_share=0.3, seed=6
    )
    names = ("risk_scores", "genome_wide", "scoring_methods", "layers", "subtypes")
    return run_with(made.cohorts, names, {"splits": 10, "split_permutations": 19})


def test_options_are_checked_and_kept_only_if_they_differ_from_their_defaults():
    assert FurtherSettings(splits=100, marker_genes=["MKI67"]) == FurtherSettings(marker_genes=("MKI67",))
    with pytest.raises(ValidationError, match='nearest known key is "splits"'):
        FurtherSettings(split=10)
    with pytest.raises(ValidationError) as refused:
        AnalysisSettings(further={"splits": 1})
    assert explain(refused.value).startswith("further, splits: this must be greater")


def test_a_result_keeps_every_option_that_each_analysis_ran_with(noise):
    assert noise.further_options["monte_carlo"] == {"splits": 10, "split_permutations": 19}
    assert noise.further_options["risk_scores"] == {"cox_columns": []}
    assert noise.further_options.keys() == noise.further.keys()


def test_each_protocol_has_its_own_analyses():
    assert chosen_analyses(AnalysisSettings()) == ("subtypes", "subgroups")
    assert chosen_analyses(AnalysisSettings(protocol="published")) == tuple(analyses())
    zhang = chosen_analyses(AnalysisSettings(protocol="published", modules=()))
    assert zhang == ("monte_carlo", "risk_scores", "genome_wide", "subtypes", "subgroups")
    assert "monte_carlo" not in chosen_analyses(AnalysisSettings(protocol="published", networks=()))
    assert "associations" in chosen_analyses(AnalysisSettings(further={"marker_genes": ["MKI67"]}))
    assert chosen_analyses(AnalysisSettings(further={"analyses": []})) == ()


def test_an_unknown_analysis_is_refused_with_the_nearest_name():
    with pytest.raises(ValidationError, match='nearest known analysis is "monte_carlo"'):
        FurtherSettings(analyses=("Monte Carlo",))


@pytest.mark.parametrize(
    ("further", "message"),
    [
        ({"subgroup_columns": ["stge"]}, '"stge" is not in .* nearest one is "stage"'),
        ({"cox_columns": ["os_event"]}, "is the outcome again"),
        ({"subtype_column": "code"}, "has 200 categories"),
        ({"score_columns": ["site"]}, "does not vary"),
        ({"marker_genes": ["NOSUCHGENE"]}, '"NOSUCHGENE" was not measured'),
    ],
)
def test_a_bad_column_or_gene_is_refused_before_the_run(simulation, further, message):
    cohort = simulation.cohorts[0]
    cohorts = (replace(cohort, clinical=cohort.clinical.assign(code=cohort.patients, site="A")),)
    progress = Progress()
    with pytest.raises(InputError, match=message):
        run_study(settings_for(cohorts, further=further), cohorts=cohorts, progress=progress)
    assert not progress.seconds


def test_the_offered_columns_leave_out_the_outcome(everything):
    offered = set(column_choices(everything, Holds.COLUMNS))
    assert {"age", "stage", "subtype"} <= offered
    assert not {"os_event", "os_months"} & offered


def test_a_column_has_the_same_levels_in_every_cohort(simulation):
    first, second = (subset(cohort, np.arange(4)) for cohort in simulation.cohorts)
    first = replace(first, clinical=first.clinical.assign(er=["Positive", "negative", None, "Positive"]))
    second = replace(second, clinical=second.clinical.assign(er="positive ", age=np.nan))
    found = variable([first, second], "er")
    assert found.codes(Population.of("", [first, second])).tolist() == [1, 0, -1, 1, 1, 1, 1, 1]
    age = variable(simulation.cohorts, "age")
    everyone = Population.of("", simulation.cohorts)
    np.testing.assert_array_equal(
        age.in_groups().codes(everyone), age.of(everyone) > np.median(age.of(everyone))
    )


def test_every_analysis_gives_tables_charts_and_methods(everything):
    assert everything.finished
    assert not everything.left_out
    for name in analyses():
        assert further_tables(everything, name), name
        assert further_figures(everything, name), name
    tables = [table.name for table in study_tables(everything)]
    assert len(set(tables)) == len(tables)
    for entry in further_figures(everything):
        chart = entry.build()
        assert chart.caption
        assert len(chart.table())
        assert entry.table in tables if entry.table else entry.key not in tables
        assert draw(chart).axes
    cite = References()
    methods = study_methods(everything, cite)["Further analyses"]
    assert methods == " ".join(
        one.methods(everything.further[name], cite) for name, one in analyses().items()
    )


def test_nothing_apparent_has_an_ordinary_p(everything):
    seen = 0
    for table in further_tables(everything):
        frame = table.frame
        if "basis" in frame:
            frame = frame[frame["basis"] == "apparent"]
            frame = frame[frame["term"].str.startswith("snRS")] if "term" in frame else frame
            p_values = frame.filter(regex="(_p|[pq]_value)$").filter(regex="^(?!apparent_|proportional_)")
            assert p_values.isna().all(axis=None), table.name
            seen += p_values.size
    assert seen
    curves = (*everything.further["subtypes"].survival, *everything.further["risk_scores"].curves)
    assert {one.basis for one in curves if one.comparison.log_rank_p is not None} == {"validation", None}


def test_the_results_survive_a_project_file(everything, tmp_path):
    save_project(Project(runs=(Run("Run 1", everything),)), tmp_path / "study.prognet")
    assert_same(open_project(tmp_path / "study.prognet").runs[0].result.further, everything.further)


def test_monte_carlo_leads_with_a_planted_subnetwork(simulation, everything):
    found = everything.further["monte_carlo"]
    best = found.subnetworks.iloc[0]
    genes = found.features.loc[found.features["subnetwork"] == best["subnetwork"], "gene"]
    assert max(len(set(genes) & set(planted)) for planted in simulation.planted) >= 4
    np.testing.assert_allclose(found.subnetworks["apparent_c_index"], np.median(found.c_indices, axis=1))
    assert found.subnetworks["apparent_c_index"].is_monotonic_decreasing


def test_on_noise_only_the_apparent_results_look_good(noise):
    best = noise.further["monte_carlo"].subnetworks.iloc[0]
    assert best["apparent_c_index"] > 0.65
    assert best["apparent_permutation_p"] <= 0.05
    models = noise.further["genome_wide"].models.set_index("basis")["median_c_index"]
    assert models["held out"] < models["apparent"] == best["apparent_c_index"]
    methods = noise.further["scoring_methods"]
    assert methods.sample.basis == "held out"
    assert (methods.summary["validated"] <= 0.1 * methods.summary["modules_scored"]).all()


def test_the_risk_score_is_a_cox_model_refitted_on_the_shared_features(everything):
    found, (training, validation) = everything.further["risk_scores"], everything.cohorts
    name = found.performance["subnetwork"][0]
    terms = found.coefficients[found.coefficients["subnetwork"] == name]
    design = np.nan_to_num(standardised_values([training], terms))
    np.testing.assert_allclose(terms["weight"], fit_cox(design, training.outcome).coefficients, atol=1e-6)

    shared = (terms["layer"] != "methylation").to_numpy()
    assert 0 < shared.sum() < len(terms)
    weights = fit_cox(design[:, shared], training.outcome).coefficients
    score = np.nan_to_num(standardised_values([validation], terms[shared])) @ weights
    row = found.performance.set_index(["subnetwork", "basis"]).loc[name, "validation"]
    assert row["features"] == shared.sum()
    # Standardising within the validation cohort differs slightly from the training scaling.
    assert row["c_index"] == pytest.approx(harrell_c(score, validation.outcome), abs=0.01)
    assert row["log_rank_p"] < 0.001


def test_subtypes_cover_every_patient_and_endpoint(everything):
    found, training = everything.further["subtypes"], everything.training[0]
    counts = found.cross_table.set_index("subtype")
    assert counts.sum().tolist() == training.clinical["subtype"].value_counts(sort=False).tolist()
    assert counts.sum(axis=1).tolist() == np.bincount(found.clustering.clusters).tolist()
    assert len({one.endpoint for one in found.survival if one.basis == "apparent"}) == 2
    trained, validated = (
        next(one.comparison for one in found.survival if one.basis == basis)
        for basis in ("apparent", "validation")
    )
    assert validated.log_rank_p < 0.05
    assert (validated.hazard_ratios[1].value > 1) == (trained.hazard_ratios[1].value > 1)
    three = run_further(with_options(everything, {"subtype_count": 3}), "subtypes")
    assert three.further["subtypes"].clustering.rank == 3


def test_a_cohort_that_lacks_a_layer_does_not_become_a_subtype(simulation, modules):
    first, second = simulation.cohorts
    cohorts = [first, replace(second, role="training", layers={"mrna": second.layers["mrna"]})]
    found = run_with(cohorts, ("subtypes",), networks=(), modules=modules).further["subtypes"]
    assert set(found.features["layer"]) == {"mrna"}
    in_second = np.bincount(found.clustering.clusters[200:]) / np.bincount(found.clustering.clusters)
    assert in_second == pytest.approx(0.5, abs=0.15)


def test_planted_modules_validate_by_their_genes_and_not_by_their_edges(everything):
    for found in (everything.further["module_models"], everything.further["scoring_methods"]):
        planted = found.modules["module"].str.startswith("planted")
        validated = found.modules[planted].groupby("method")["validated"].sum()
        assert (validated.drop(["Edges", "Mean"], errors="ignore") == 2).all()
        assert found.modules.loc[~planted, "validated"].mean() < 0.1
    signatures = everything.further["module_models"].summary.set_index("method")["signature_c_index"]
    assert signatures["Edges"] < 0.6 < 0.7 < signatures["Nodes"]


def test_comparators_find_the_planted_signal_too(everything):
    table = everything.further["comparators"]
    assert (table["c_index"] > 0.6).all()
    for _, rows in table.groupby("basis"):
        np.testing.assert_allclose(rows["lead"].iloc[1:], rows["c_index"].iloc[0] - rows["c_index"].iloc[1:])


def test_all_layers_together_are_the_subnetworks_own_score(everything):
    table = everything.further["layers"]
    assert set(table.loc[table["basis"] == "validation", "layer"]) == {"mrna", "cna", "All layers"}
    c_indices = table[table["layer"] == "All layers"].set_index(["subnetwork", "basis"])["c_index"]
    for item in everything.subnetworks:
        assert c_indices[item.subnetwork.name, "apparent"] == pytest.approx(item.apparent_c_index)
        assert c_indices[item.subnetwork.name, "validation"] == pytest.approx(
            item.validation[0].c_index.value
        )


def test_scores_go_with_a_planted_marker(everything):
    table = (
        everything.further["associations"]
        .table.query("basis == 'validation'")
        .set_index(["variable", "score"])
    )
    marker = everything.further["associations"].plots[0].variable
    assert abs(table.loc[(marker, "planted 0"), "estimate"]) > 0.4
    assert abs(table.loc[("age", "planted 0"), "estimate"]) < 0.2
    clusters = everything.further["score_clusters"][-1]
    row = clusters.correlation[-1, clusters.names.index("planted 0")]
    assert row == pytest.approx(table.loc[(marker, "planted 0"), "estimate"])


def test_subgroups_use_held_out_scores_and_show_where_the_signal_is(simulation):
    def half_shuffled(cohort):
        """In stage II the outcomes are dealt out anew, so the omics say nothing there."""
        rows = np.arange(len(cohort.patients))
        members = (cohort.clinical["stage"] == "II").to_numpy()
        rows[members] = np.random.default_rng(1).permutation(rows[members])
        return replace(cohort, outcome=cohort.outcome.take(rows))

    cohorts = [half_shuffled(cohort) for cohort in simulation.cohorts]
    result = run_with(cohorts, ("subgroups", "subgroup_models"), modules=(), learner="ridge")
    table = result.further["subgroups"].set_index(["basis", "subgroup"])
    held_out = result.held_out.scores[cohorts[0].name].values
    assert table.loc[("held out", "All patients"), "c_index"] == pytest.approx(
        harrell_c(held_out, cohorts[0].outcome)
    )
    (plain,) = hazard_ratios((held_out / held_out.std(ddof=1))[:, None], cohorts[0].outcome)
    assert table.loc[("held out", "All patients"), "hazard_ratio_lower"] == pytest.approx(
        out_of_fold(plain).lower
    )
    assert table.loc[("validation", "II"), "interaction_p"] < 0.05
    assert table.loc["held out", "hazard_ratio_p_value"].isna().all()
    for found in (result.further["subgroups"], result.further["subgroup_models"]):
        c_indices = found.pivot_table("c_index", "basis", "subgroup")
        assert (c_indices["II"] < 0.62).all()
        assert c_indices.loc["validation", "III"] > 0.65


def test_other_saved_studies_are_compared(everything, tmp_path):
    other = simulate_cohorts(patients=(10, 10, 500), genes=700, planted=2, hazard_ratio=2.5, seed=5).cohorts[
        2
    ]
    other = run_with([replace(other, role="training")], (), modules=())
    again = replace(everything, cohorts=tuple(renamed(cohort, cohort.role) for cohort in everything.cohorts))
    for name, result in (("lung", other), ("again", again)):
        save_project(Project(runs=(Run("Run 1", result),)), tmp_path / f"{name}.prognet")
    settings = FurtherSettings(
        other_projects=(str(tmp_path / "lung.prognet"), str(tmp_path / "again.prognet"))
    )
    result = run_further(
        with_options(everything, dict(settings)), "across_studies", others=open_other_studies(settings)
    )
    table, overlap = result.further["across_studies"].subnetworks, result.further["across_studies"].overlap

    assert table[(table["study"] == "lung") & table["subnetwork"].str.startswith("planted")][
        "validated"
    ].all()
    diffused = {item.subnetwork.name for item in result.subnetworks if item.subnetwork.source == "diffusion"}
    apparent = table[table["basis"] == "apparent"]
    assert (set(apparent["study"]), set(apparent["subnetwork"])) == ({"Simulated training"}, diffused)
    p_values = overlap.set_index("studies")["p_value"]
    assert p_values["Simulated validation + lung"] < 0.05
    assert np.isnan(p_values["Simulated validation + again"])


def test_a_project_without_a_run_is_refused(tmp_path):
    save_project(Project(), tmp_path / "new.prognet")
    with pytest.raises(InputError, match=r"new\.prognet has no run"):
        open_other_studies(FurtherSettings(other_projects=(str(tmp_path / "new.prognet"),)))


def test_training_cohorts_that_weight_each_other_get_no_overlap_p(simulation, modules):
    cohorts = [simulation.cohorts[0], replace(simulation.cohorts[1], role="training")]
    result = run_with(cohorts, tuple(analyses())[3:], networks=(), modules=modules, protocol="published")
    (overlap,) = result.further["across_studies"].overlap.to_dict("records")
    assert overlap["validated_in_all"] >= 2
    assert np.isnan(overlap["p_value"])
    assert not result.left_out


def test_an_analysis_that_cannot_apply_leaves_a_note(noise):
    assert noise.finished
    assert "layers" not in noise.further
    assert noise.left_out == {"layers": analyses()["layers"].obstacle(noise)}
    assert any("Single layers against all" in note and "two layers" in note for note in left_out_notes(noise))


def test_a_run_without_subnetworks_gives_a_result_or_a_reason(empty_result):
    result = with_options(empty_result, QUICK)
    possible = [name for name in analyses() if not analyses()[name].obstacle(result)]
    assert possible == ["genome_wide", "subgroup_models"]
    for name in possible:
        assert all(entry.build().title for entry in further_figures(run_further(result, name), name))
    with pytest.raises(InputError, match="found no subnetwork"):
        run_further(result, "subtypes")


def test_redoing_monte_carlo_drops_the_scores_built_on_it_whatever_the_threads(noise):
    with using_threads(3):
        again = run_further(noise, "monte_carlo")
    assert_same(again.further["monte_carlo"], noise.further["monte_carlo"])
    assert "risk_scores" not in again.further


@pytest.mark.parametrize("name", tuple(analyses()))
def test_every_analysis_can_be_cancelled(everything, name):
    progress = Progress(lambda update: progress.cancel())
    with pytest.raises(CancelledError):
        run_further(everything, name, progress)


@pytest.mark.shared
def test_haiders_design_runs_to_the_end(shared):
    study = read_study(shared / "studies" / "breast-simms-published.toml")
    analysis = study.analysis.model_copy(update={"permutations": 0, "repeats": 1})
    result = run_study(study.model_copy(update={"analysis": analysis}))
    further = result.further
    assert set(result.left_out) == {"layers"}
    validated = further["module_models"].summary.set_index("method")["validated"]
    assert validated["Nodes"] > validated["Nodes and edges"] > validated["Edges"]
    assert "Aurora" in further["across_studies"].subnetworks["subnetwork"][0]
