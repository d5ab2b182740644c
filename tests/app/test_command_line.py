import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from prognet_app.cli import main

REFERENCE = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")


def prognet(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", REFERENCE, re.DOTALL)[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the commands in the manual have been run."""
    folder = tmp_path_factory.mktemp("commands")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in documented("sh").splitlines():
            assert prognet(*shlex.split(line)[1:]) == 0
    return folder


def test_run_writes_the_summary(folder):
    summary = json.loads((folder / "results/summary.json").read_text())
    assert [(c["name"], c["patients"], c["events"]) for c in summary["cohorts"]] == [
        ("UNC", 117, 28),
        ("Duke", 158, 50),
    ]
    assert {found["source"] for found in summary["subnetworks"]} == {"diffusion", "pathway"}
    assert summary["validation"][0]["c_index"] > 0.6
    assert (summary["verdict"] == "prognostic") == (summary["held_out"]["p_value"] <= 0.05)
    assert summary["added_value"] == "not tested"
    assert {"kernels", "screen", "verdict"} <= set(summary["seconds"])


def test_a_run_without_a_report_imports_no_slow_library(folder, tmp_path):
    study = next(folder.glob("*/study.toml"))
    quick = study.with_name("quick.toml")
    quick.write_text(study.read_text("utf-8") + "\n[analysis]\npermutations = 0\n", "utf-8")
    command = ["-X", "importtime", "-m", "prognet_app", "run", quick, "--out", tmp_path, "--no-report"]
    printed = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "prognet.survival.cox_table" in loaded
    slow = ("scipy.stats", "sklearn", "matplotlib", "networkx", "clevercsv", "PySide6")
    assert not [name for name in loaded if name.startswith(slow)]


def test_report_gives_the_same_numbers_again(folder):
    tables = sorted(
        path.relative_to(folder / "results") for path in (folder / "results").glob("tables/*.tsv")
    )
    assert Path("tables/features.tsv") in tables
    for name in (*tables, "summary.json", "signature.json"):
        assert (folder / "results-again" / name).read_bytes() == (folder / "results" / name).read_bytes()


def test_score_says_that_another_platform_is_relative(folder):
    scores = pd.read_csv(folder / "scores.tsv", sep="\t")
    assert list(scores)[:3] == ["patient", "score", "group"]
    assert scores.group.value_counts().to_dict() == {
        "bottom half of this file": 79,
        "top half of this file": 79,
    }
    assert set(scores.group_relative_to) == {"these patients"}


def test_check_prints_json_alone_and_reads_the_documented_study(folder, capsys):
    (folder / "example/documented.toml").write_text(documented("toml"))
    assert prognet("check", folder / "example/documented.toml", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert [cohort["role"] for cohort in found["cohorts"]] == ["training", "validation"]
    assert found["patient_flow"]["UNC"][-1]["remaining"] == found["cohorts"][0]["patients"]


def test_diffuse_finds_the_hot_neighbours(tmp_path):
    (tmp_path / "net.tsv").write_text("".join(f"g{i}\tg{i + 1}\n" for i in range(30)))
    (tmp_path / "heat.tsv").write_text("g3\t9\ng4\t9\ng5\t9\ng20\t9\n")
    files = ["--network", tmp_path / "net.tsv", "--heat", tmp_path / "heat.tsv", "--out", tmp_path / "out"]
    assert prognet("diffuse", *files, "--delta", 0.5, "--beta", 0.4, "--keep-ids") == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [found["genes"] for found in summary["subnetworks"]] == [["g3", "g4", "g5"]]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run nowhere.toml --out x", "nowhere.toml"),
        ("check results/report.pdf", "report.pdf"),
        ("rnu", "neither a file nor a command"),
        ("report scores.tsv --out x", "scores.tsv"),
        ("report results/study.prognet --out x --run Other", "Its runs are: Run 1"),
        ("score results/signature.json --layer example/duke_mrna.tsv.gz --out x", "NAME=FILE"),
        ("score results/signature.json --layer rna=example/duke_mrna.tsv.gz --out x", "uses the layers mrna"),
        ("score results/signature.json --layer mrna=scores.tsv --out scores.tsv", "one of the input files"),
        ("score results/summary.json --layer mrna=scores.tsv --out x", "not a Prognet signature"),
        ("diffuse --network string --heat scores.tsv --out x --beta half", "--beta"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(folder, monkeypatch, capsys, command, cause):
    monkeypatch.chdir(folder)
    assert prognet(*command.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not (folder / "x").exists()


@pytest.mark.shared
def test_the_triple_negative_study_runs(shared, tmp_path):
    assert prognet("run", shared / "studies/tnbc.toml", "--out", tmp_path, "--no-report") == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["cohorts"][0]["patients"], summary["cohorts"][0]["events"]) == (115, 22)
    assert sum(found["source"] == "diffusion" for found in summary["subnetworks"]) > 5
    assert summary["verdict"] == "no evidence"
