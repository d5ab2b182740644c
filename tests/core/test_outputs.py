import io
import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

from prognet.analyses.catalogue import study_figures, study_methods
from prognet.analyses.main.held_out import FIRST_PAGE_FIGURES
from prognet.analyses.main.subnetworks import leading_subnetworks
from prognet.analyses.own_subnetwork import own_subnetwork
from prognet.citations import References
from prognet.errors import CancelledError, InputError
from prognet.figures.formatting import estimate_text
from prognet.project.file import open_project
from prognet.report import workbook
from prognet.report.blocks import frame_table
from prognet.report.first_page import first_page
from prognet.report.formula import score_constant, score_terms
from prognet.report.outputs import write_outputs
from prognet.report.pdf import preview_pages, write_report
from prognet.runtime.progress import Progress
from tests.core.exports import (
    AWKWARD,
    as_project,
    awkwardly_named,
    pdf_pages,
    read_sheets,
    read_table,
    squeezed,
    svg_texts,
)
from tests.studies import run_cohorts


def write(result, folder, *, report=True, **options):
    run, project = as_project(result)
    write_outputs(run, folder, report=report, project=project, **options)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def outputs(planted_result, tmp_path_factory):
    return write(planted_result, tmp_path_factory.mktemp("outputs"))


@pytest.fixture(scope="module")
def pages(outputs):
    return pdf_pages((outputs / "report.pdf").read_bytes())


def test_the_summary_has_the_results_numbers(planted_result, outputs):
    result, summary = planted_result, json.loads((outputs / "summary.json").read_text())
    training = result.cohorts[0]
    assert list(summary) == [
        "cohorts",
        "subnetworks",
        "findings",
        "panel",
        "held_out",
        "verdict",
        "added_value",
        "replication",
        "borderline",
        "standing",
        "validation",
        "seconds",
    ]
    counts = {"name": training.name, "role": "training", "patients": 240, "events": training.outcome.events}
    assert counts.items() <= summary["cohorts"][0].items()
    assert summary["cohorts"][0]["genes"]["mrna"] == len(training.layers["mrna"].genes)
    assert [tuple(found["genes"]) for found in summary["subnetworks"]] == [
        s.subnetwork.genes for s in result.subnetworks
    ]
    p_value = result.verdict.test.p_value
    assert summary["held_out"] == {"c_index": result.held_out.c_index.value, "p_value": p_value}
    assert (summary["verdict"], summary["added_value"]) == ("prognostic", result.verdict.added_value)
    assert summary["validation"] == [{"name": v.name, "c_index": v.c_index.value} for v in result.validation]
    assert summary["seconds"]["screen"] > 0


def test_every_table_is_in_a_text_file_and_in_the_workbook(planted_result, outputs):
    sheets = read_sheets(outputs / "tables.xlsx")
    assert sheets.pop("contents")["sheet"].tolist() == list(sheets)
    assert len(sheets) == len(list((outputs / "tables").glob("*.tsv")))
    for name in ("features", "subnetworks", "held_out", "validation_cox", "figure_held_out_curves"):
        text = read_table(outputs / "tables" / f"{name}.tsv")
        pd.testing.assert_frame_equal(sheets[name], text, check_dtype=False, rtol=1e-12)
    columns = ["hazard_ratio", "p_value"]
    written, found = (
        t.set_index(["layer", "feature"]).sort_index() for t in (sheets["features"], planted_result.features)
    )
    np.testing.assert_allclose(written[columns], found[columns], rtol=1e-12)
    training = planted_result.cohorts[0]
    patients = sheets["patient_scores"].set_index("patient").loc[list(training.patients)]
    np.testing.assert_allclose(
        patients["held_out_score"], planted_result.held_out.scores[training.name].values
    )
    assert np.isnan(sheets["held_out_cox"].loc[0, "multivariable_p"])


def test_every_figure_has_three_files_and_its_numbers(planted_result, outputs):
    entries = study_figures(planted_result)
    expected = {f"{entry.key}.{suffix}" for entry in entries for suffix in ("svg", "pdf", "png")}
    assert {path.name for path in (outputs / "figures").iterdir()} == expected
    for entry in entries:
        assert len(read_table(outputs / "tables" / f"{entry.table or f'figure_{entry.key}'}.tsv"))
    texts = svg_texts((outputs / "figures" / "held_out_models.svg").read_bytes())
    assert all(estimate_text(model.harrell_c) in texts for model in planted_result.held_out.models)


def test_a_clinician_can_stop_at_the_first_page(planted_result, pages):
    result = planted_result
    for text in (
        *result.verdict.sentences,
        f"240 patients, {result.cohorts[0].outcome.events} events",
        "Number at risk",
        *(estimate_text(model.harrell_c) for model in result.held_out.models),
        estimate_text(result.validation[0].c_index),
        *(item.subnetwork.name for item in result.subnetworks[:5]),
    ):
        assert squeezed(text) in squeezed(pages[0])


def test_the_first_page_says_when_validation_had_only_part_of_the_signature(planted_result):
    partial = replace(planted_result, validation=(replace(planted_result.validation[0], coverage=0.07),))
    assert any("7% of the signature’s weight" in block.get("text", "") for block in first_page(partial, ()))


def test_the_report_has_every_part(planted_result, pages):
    result, whole = planted_result, squeezed("".join(pages))
    for item in leading_subnetworks(result):
        title = squeezed(f"Subnetwork {result.subnetworks.index(item) + 1}: {item.subnetwork.name}")
        (page,) = [squeezed(page) for page in pages if title in squeezed(page)]
        assert all(
            text in page for text in (*item.subnetwork.genes, "ApparentHR", "Log-rankP", "Enrichedgenesets")
        )
    for text in (
        "Patient flow",
        "Hottest genes",
        "REMARK checklist",
        "adjusted for age and stage",
        "with 2 repeats",
        f"the same in {planted_result.verdict.test.draws:,} permutations",
        "Random seed 1",
        *result.input_hashes.values(),
        *result.validation[0].cox_table["term"],
        *score_terms(result.signature)["term"],
    ):
        assert squeezed(text) in whole


def test_the_report_figures_and_signature_name_no_patient(planted_result, outputs, pages):
    shared = [*outputs.glob("figures/*.svg"), *outputs.glob("tables/figure_*"), *outputs.glob("s*.json")]
    text = "".join([*pages, *(path.read_text(encoding="utf-8") for path in shared)])
    assert not [
        patient for cohort in planted_result.cohorts for patient in cohort.patients if patient in text
    ]


def test_the_printed_formula_gives_the_patients_scores(planted_result):
    cohort, signature = planted_result.cohorts[0], planted_result.signature
    score = np.full(len(cohort.patients), score_constant(signature))
    levels = dict.fromkeys(cohort.layers, 0.0)
    for scaling in (scaling for scaling in signature.layers if scaling.reference):
        layer, at = cohort.layers[scaling.name], list(scaling.reference)
        values = layer.values[:, [layer.features.index(scaling.features[one]) for one in at]]
        levels[scaling.name] = np.median(values - scaling.centre[0, at], axis=1)
    for term in score_terms(signature).itertuples():
        layer = cohort.layers[term.layer]
        values = layer.values[:, layer.features.index(term.term)].astype(float)
        score += np.nan_to_num(term.weight * (values - levels[term.layer] - term.centre) / term.spread)
    assert score == pytest.approx(planted_result.scores[cohort.name].values, abs=1e-9)


def test_a_reopened_project_gives_the_same_outputs(outputs, pages, tmp_path):
    project = open_project(outputs / "study.prognet")
    write_outputs(project.runs[0], tmp_path, report=False, project=project)
    again = contents(tmp_path)
    assert {"summary.json", "signature.json", "features.tsv"} <= {name.name for name in again}
    for name, content in again.items():
        if name.suffix == ".tsv" or name.name in ("summary.json", "signature.json"):
            assert content == (outputs / name).read_bytes()
    write_report(project.runs[0], tmp_path / "again.pdf", figures=FIRST_PAGE_FIGURES)
    (first,) = pdf_pages((tmp_path / "again.pdf").read_bytes(), 1)
    assert first.partition("For research use")[0] == pages[0].partition("For research use")[0]


def test_the_user_picks_the_figures_and_their_own_subnetwork_gets_a_page(planted, planted_result, tmp_path):
    own = own_subnetwork(planted_result, "../#mine", planted.planted[0])
    run, _ = as_project(planted_result, own_subnetworks=(own,))
    keys = [entry.key for entry in study_figures(planted_result, own=(own,)) if entry.subject == "../#mine"]
    write_report(run, tmp_path / "report.pdf", figures=keys)
    pages = pdf_pages((tmp_path / "report.pdf").read_bytes())
    whole = squeezed("".join(pages))
    assert "Ownsubnetwork:../#mine" in whole
    assert ("Figure3." in whole, "Figure4." in whole) == (True, False)
    previews = preview_pages(run, figures=keys, ppi=10)
    assert [Image.open(io.BytesIO(page)).format for page in previews] == ["PNG"] * len(pages)


def test_the_methods_follow_the_settings(planted_result):
    def methods(result, **changes):
        analysis = result.settings.analysis.model_copy(update=changes)
        result = replace(result, settings=result.settings.model_copy(update={"analysis": analysis}))
        cite = References()
        return " ".join([*study_methods(result, cite).values(), *cite.cited])

    usual = methods(planted_result)
    other = methods(
        replace(planted_result, networks=(), panel=None), learner="forest", risk_groups="tertiles", seed=7
    )
    for text in ("a panel of 50 genes", "Leiserson", "training median", "seed 1"):
        assert (text in usual, text in other) == (True, False)
    for text in ("survival forest", "Ishwaran", "training tertiles", "seed 7"):
        assert (text in usual, text in other) == (False, True)


def test_a_printed_table_joins_estimates_with_their_intervals():
    columns = {"model": "A", "median_c_index": 0.7, "median_c_index_lower": 0.6, "median_c_index_upper": 0.8}
    block = frame_table(
        "", pd.DataFrame([columns | {"hazard_ratio": 2.0, "lower": 1.0, "upper": 4.0, "q_value": 0.0}])
    )
    assert block["header"] == ["Model", "Median C-index", "HR", "q"]
    assert block["rows"] == [["A", "0.70 (0.60 to 0.80)", "2.00 (1.00 to 4.00)", "< 0.001"]]


def test_a_run_without_subnetworks_has_whole_outputs(empty_result, tmp_path):
    summary = json.loads((write(empty_result, tmp_path) / "summary.json").read_text())
    assert (summary["subnetworks"], summary["held_out"]["c_index"], summary["verdict"]) == (
        [],
        0.5,
        "no evidence",
    )
    assert squeezed(empty_result.empty_reason) in squeezed(
        pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    )


def test_users_text_stays_text_and_steers_no_path(planted, tmp_path):
    cohorts = [
        awkwardly_named(cohort, name)
        for cohort, name in zip(planted.cohorts, ("=1+1", "../../x"), strict=True)
    ]
    result = run_cohorts(cohorts, covariates=("<b>x</b>",), permutations=0, repeats=1, modules=())
    keys = [entry.key for entry in study_figures(result) if not entry.key.startswith("subnetwork")]
    folder = write(result, tmp_path / "deep" / "out", figures=keys)
    assert {path.parent for path in tmp_path.rglob("*.*")} == {folder, folder / "tables", folder / "figures"}
    whole = squeezed("".join(pdf_pages((folder / "report.pdf").read_bytes())))
    for text in ("=1+1", "../../x", "../$x_1$", "<b>x</b>: =SUM(", "#let *a* = 1"):
        assert squeezed(text) in whole
    table = read_sheets(folder / "tables.xlsx")["characteristics"]
    assert table.columns[2:].tolist() == ["=1+1", "../../x"]
    with zipfile.ZipFile(folder / "tables.xlsx") as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())
    assert json.loads((folder / "summary.json").read_text())["held_out"]["p_value"] is None


@pytest.mark.parametrize("stage", ["Drawing", "Typesetting", "Writing the tables"])
def test_cancelling_leaves_the_earlier_outputs_whole(planted_result, empty_result, tmp_path, stage):
    before = contents(write(empty_result, tmp_path, report=False))
    progress = Progress(lambda update: update.label.startswith(stage) and progress.cancel())
    with pytest.raises(CancelledError):
        write(planted_result, tmp_path, progress=progress, figures=["held_out_curves"])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".xlsx"])
def test_an_exported_table_reads_back_the_same(suffix, tmp_path):
    texts = [*AWKWARD, "a\tb,c", "SEPT2", "é"]
    frame = pd.DataFrame({"=A1": texts, "number": [np.nan, 1e-300, *range(len(texts) - 2)]})
    workbook.export_table(frame, path := tmp_path / f"[a] table{suffix}")
    readers = {
        ".tsv": read_table,
        ".csv": pd.read_csv,
        ".xlsx": lambda file: read_sheets(file)["a_table"],
    }
    pd.testing.assert_frame_equal(readers[suffix](path), frame)
    with pytest.raises(InputError, match=r"\.tsv"):
        workbook.export_table(frame, tmp_path / "table.doc")


def sheet_of(frame, folder):
    workbook.export_table(frame, folder / "cells.xlsx")
    with CalamineWorkbook.from_path(folder / "cells.xlsx") as book:
        return book.get_sheet_by_name("cells", load_merged_cells=False).to_python()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["007", "=1+1", "2020-01-02", "1e5"], ["007", "=1+1", "2020-01-02", "1e5"]),
        (["2", pd.NA, "", (1, 2), "end"], ["2", "", "", "(1, 2)", "end"]),
        ([True, False], [True, False]),
        (np.array([None, 0.5], dtype=object), ["", 0.5]),
        ([np.nan, np.inf, -np.inf, 1 / 3], ["", "inf", "-inf", 1 / 3]),
        (pd.Categorical(["b", None, "a"]), ["b", "", "a"]),
        (pd.array([None, 2], dtype="Int64"), ["", 2.0]),
        (["x" * 40_000], ["x" * 32_767]),
        ([], []),
    ],
)
def test_a_cell_keeps_its_kind(column, expected, tmp_path):
    frame = pd.DataFrame({7: column}, index=[f"row {row}" for row in range(len(column))])
    found = [cell for (cell,) in sheet_of(frame, tmp_path)]
    assert [(type(cell), cell) for cell in found] == [(type(cell), cell) for cell in ["7", *expected]]


def test_columns_of_one_name_are_both_kept(tmp_path):
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])
    assert sheet_of(frame, tmp_path) == [["a", "a_2", "b"], [1, 2, 3]]


def test_a_workbook_can_be_cancelled(tmp_path):
    (progress := Progress()).cancel()
    with pytest.raises(CancelledError):
        workbook.export_table(pd.DataFrame({"n": range(9)}), tmp_path / "long.xlsx", progress)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows finds its temporary folder differently")
def test_a_workbook_with_no_place_for_its_draft_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"Cannot write .*long\.xlsx"):
        workbook.export_table(pd.DataFrame({"n": range(9)}), tmp_path / "long.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_sheet_that_is_cut_short_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    workbook.export_table(pd.DataFrame({"n": range(9)}), tmp_path / "long.xlsx")
    sheets = read_sheets(tmp_path / "long.xlsx")
    assert len(sheets["long"]) == 5
    assert "Only the first 5 rows" in sheets["contents"].loc[0, "note"]
