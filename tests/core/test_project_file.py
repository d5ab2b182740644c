import dataclasses
import errno
import io
import json
import subprocess
import sys
from contextlib import contextmanager
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import CancelledError, InputError
from prognet.project import archive
from prognet.project.file import open_project, save_project
from prognet.project.model import Project, Run
from prognet.project.parquet import table_bytes
from prognet.runtime.atomic import atomic_write
from prognet.runtime.progress import Progress


def assert_same(actual, expected, where="project"):
    if dataclasses.is_dataclass(expected):
        assert type(actual) is type(expected), where
        for field in dataclasses.fields(expected):
            assert_same(getattr(actual, field.name), getattr(expected, field.name), f"{where}.{field.name}")
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, err_msg=where, strict=True)
    elif isinstance(expected, pd.DataFrame):
        has_columns = bool(expected.shape[1])
        pd.testing.assert_frame_equal(
            actual, expected, check_exact=True, check_column_type=has_columns, obj=where
        )
    elif isinstance(expected, dict):
        assert_same(tuple(actual.items()), tuple(expected.items()), where)
    elif isinstance(expected, tuple) and not all(isinstance(item, str) for item in expected):
        assert isinstance(actual, tuple), where
        for place, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{place}]")
    else:
        assert actual == expected or (actual != actual and expected != expected), where


@pytest.fixture(scope="module")
def project():
    return Project(cohorts=simulate_cohorts(patients=(20,), genes=30).cohorts)


@pytest.fixture
def saved(project, tmp_path):
    path = tmp_path / "study.prognet"
    save_project(project, path)
    return path


def with_member(path, name, content):
    with ZipFile(path) as source:
        members = {member: source.read(member) for member in source.namelist()}
    with ZipFile(path, "w", ZIP_DEFLATED) as target:
        for member, data in (members | {name: content}).items():
            target.writestr(member, data)
    return path


def test_runs_reopen_with_the_same_numbers(planted_result, empty_result, tmp_path):
    layouts = {"=1+1": {"TP53": (0.1, -2.0)}}
    runs = (Run("../x", planted_result, planted_result.subnetworks[:1], layouts), Run("Empty", empty_result))
    project = Project(planted_result.settings, planted_result.cohorts, runs)
    save_project(project, tmp_path / "study.prognet")
    reopened = open_project(tmp_path / "study.prognet")
    assert_same(reopened, project)
    assert reopened.cohorts[0] is reopened.runs[0].result.cohorts[0]


def test_a_project_holds_only_open_formats_and_needs_no_other_file(project, saved):
    with ZipFile(saved) as members:
        assert {name.rsplit(".")[-1] for name in members.namelist()} == {"json", "jsonl", "npy", "parquet"}
    reopened = open_project(saved)
    assert_same(reopened, project)
    assert reopened.cohorts[0].layers["mrna"].values.flags.writeable


def test_an_empty_project_reopens(saved):
    save_project(Project(), saved)
    assert_same(open_project(saved), Project())


SAVE_AND_STALL = """
import sys
from pathlib import Path
from prognet.project.file import save_project
from prognet.project.model import Project
from prognet.runtime.progress import Progress
from prognet.datasets.simulation import simulate_cohorts

def stall(update):
    if update.done > update.total / 2:
        print("midway", flush=True)
        sys.stdin.read()

cohorts = simulate_cohorts(patients=(600,), genes=2000).cohorts
save_project(Project(cohorts=cohorts), Path(sys.argv[1]), Progress(stall))
"""


def test_a_save_killed_midway_loses_nothing(project, saved):
    command = [sys.executable, "-c", SAVE_AND_STALL, saved]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as saving:
        assert saving.stdout.readline() == "midway\n"
        saving.kill()
    assert max(path.stat().st_size for path in saved.parent.iterdir()) > 1e6
    assert_same(open_project(saved), project)


@pytest.mark.parametrize("room", [0, 500, 6000, -30])
def test_a_full_disk_leaves_the_earlier_file(project, saved, monkeypatch, room):
    before = saved.read_bytes()

    @contextmanager
    def small_disk(path):
        with atomic_write(path) as file:

            class Limited(io.FileIO):
                def write(self, data):
                    if self.tell() + len(data) > room % len(before):
                        raise OSError(errno.ENOSPC, "No space left on device")
                    return super().write(data)

            with Limited(file.fileno(), "w", closefd=False) as limited:
                yield limited

    monkeypatch.setattr("prognet.project.file.atomic_write", small_disk)
    with pytest.raises(InputError, match=r"study\.prognet was not saved: the disk is full"):
        save_project(project, saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_cancelling_or_a_value_that_would_not_reopen_leaves_the_earlier_file(project, saved):
    before = saved.read_bytes()
    progress = Progress(lambda update: progress.cancel())
    with pytest.raises(CancelledError):
        save_project(project, saved, progress)
    with pytest.raises(CancelledError):
        open_project(saved, progress)
    with pytest.raises(ValueError, match=r"Cohort\.role"):
        save_project(Project(cohorts=(dataclasses.replace(project.cohorts[0], role="other"),)), saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_paths_that_cannot_be_used(project, saved):
    with pytest.raises(InputError, match="cannot be opened: no such file"):
        open_project(saved.with_name("absent.prognet"))
    with pytest.raises(InputError, match="was not saved"):
        save_project(project, saved / "below a file.prognet")


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_file_is_called_damaged(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(InputError, match=r"study\.prognet is damaged"):
        open_project(saved)


def test_a_flipped_bit_never_changes_a_number(project, saved):
    sound = saved.read_bytes()
    refused = 0
    for place in np.linspace(0, len(sound) - 1, 200).astype(int):
        damaged = bytearray(sound)
        damaged[place] ^= 1 << place % 8
        saved.write_bytes(damaged)
        try:
            assert_same(open_project(saved), project)
        except InputError:
            refused += 1
    assert refused > 150


def test_a_newer_format_and_another_zip_are_named(saved):
    header = {"format_version": archive.FORMAT_VERSION + 1, "written_by": "9.1.0"}
    with pytest.raises(InputError, match=r"newer Prognet \(9\.1\.0\).*Update"):
        open_project(with_member(saved, "format.json", json.dumps(header)))
    with ZipFile(saved, "w") as other:
        other.writestr("notes.txt", "")
    with pytest.raises(InputError, match="a zip archive, but not a Prognet project"):
        open_project(saved)


def test_a_pickled_array_is_refused(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object), allow_pickle=True)
    with pytest.raises(InputError, match="damaged") as refusal:
        open_project(with_member(saved, "arrays/0.npy", pickled.getvalue()))
    assert "allow_pickle" in str(refusal.value.__cause__)


@pytest.mark.parametrize("name", ["records.jsonl", "tables/0.parquet"])
def test_an_archive_that_expands_past_the_limit_is_refused(saved, monkeypatch, name):
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 10**6)
    zeros = np.zeros(10**6, dtype=np.int64)
    content = zeros.tobytes() if name == "records.jsonl" else table_bytes(pd.DataFrame({"x": zeros}, zeros))
    with pytest.raises(InputError, match="would expand to more than"):
        open_project(with_member(saved, name, content))
