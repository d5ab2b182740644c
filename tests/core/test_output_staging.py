import hashlib
import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from prognet.errors import InputError
from prognet.runtime.staging import MANIFEST, check_output_folder, staged

FIRST = {"summary.json": "1", "report.pdf": "1", "tables/a.tsv": "1", "figures/a.svg": "1"}
SECOND = {"summary.json": "2", "tables/a.tsv": "2", "tables/b.tsv": "2"}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, files):
    with staged(folder) as stage:
        put(stage, files)


def found(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_a_new_run_leaves_nothing_of_the_earlier_one_and_all_of_the_users(tmp_path):
    mine = {"notes.txt": "mine", "tables/mine.tsv": "mine", "drafts/report.pdf": "mine"}
    publish(tmp_path, FIRST)
    put(tmp_path, mine)
    publish(tmp_path, SECOND)
    assert found(tmp_path) == SECOND | mine
    assert not (tmp_path / "figures").exists()


def test_outputs_may_lie_in_any_subfolder(tmp_path):
    publish(tmp_path, {"manuscript/text.md": "1", "manuscript/panels/a.svg": "1"})
    put(tmp_path, {"manuscript/text.md": "edited"})
    assert found(tmp_path) == {"manuscript/text.md": "edited", "manuscript/panels/a.svg": "1"}
    publish(tmp_path, SECOND)
    assert found(tmp_path) == SECOND | {"manuscript/text (edited).md": "edited"}
    assert not (tmp_path / "manuscript/panels").exists()


def test_outputs_that_the_user_edited_are_kept_under_another_name(tmp_path):
    publish(tmp_path, FIRST)
    put(tmp_path, {"tables/a.tsv": "edited", "figures/a.svg": "edited"})
    for _ in range(2):
        publish(tmp_path, SECOND)
        assert found(tmp_path) == SECOND | {
            "tables/a (edited).tsv": "edited",
            "figures/a (edited).svg": "edited",
        }


def test_an_output_makes_way_for_the_users_file_of_its_name(tmp_path):
    put(tmp_path, {"tables/b.tsv": "mine"})
    for _ in range(2):
        publish(tmp_path, SECOND)
        assert found(tmp_path) == SECOND | {"tables/b.tsv": "mine", "tables/b (Prognet).tsv": "2"}


@pytest.mark.parametrize("name", ["out/report.pdf", "out/tables/features.tsv", "out/figures", "out"])
def test_a_folder_that_cannot_take_the_outputs_is_refused_before_the_run(tmp_path, name):
    put(tmp_path, {name: "mine"})
    with pytest.raises(InputError, match=Path(name).name):
        check_output_folder(tmp_path / "out")
    assert found(tmp_path) == {name: "mine"}


def test_checking_a_new_folder_does_not_create_it(tmp_path):
    check_output_folder(tmp_path / "new" / "out")
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_open_elsewhere_undoes_the_whole_move(tmp_path, monkeypatch):
    publish(tmp_path, FIRST)
    put(tmp_path, {"tables/a.tsv": "edited"})
    move = Path.replace

    def locked(source, target):
        if source.name == "b.tsv":
            raise PermissionError(13, "Permission denied")
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        with pytest.raises(InputError, match="open in another program"):
            publish(tmp_path, SECOND)
    assert found(tmp_path) == FIRST | {"tables/a.tsv": "edited"}
    publish(tmp_path, SECOND)
    assert found(tmp_path) == SECOND | {"tables/a (edited).tsv": "edited"}


@pytest.mark.parametrize("moves", range(8))
def test_the_next_run_repairs_one_that_was_killed_among_the_moves(tmp_path, monkeypatch, moves):
    folder, killed = tmp_path / "out", tmp_path / "killed"
    publish(folder, FIRST)
    move, made = Path.replace, count()

    def copy_before_moving(source, target):
        if next(made) == moves:
            shutil.copytree(folder, killed, ignore=shutil.ignore_patterns(".prognet-staging-*", "*.part"))
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_before_moving)
        publish(folder, SECOND)
    assert killed.exists()
    publish(killed, FIRST)
    assert found(killed) == FIRST


def test_a_process_that_dies_while_writing_leaves_the_earlier_outputs(tmp_path):
    publish(tmp_path, FIRST)
    script = (
        "import os, pathlib, sys\nfrom prognet.runtime.staging import staged\n"
        "with staged(pathlib.Path(sys.argv[1])) as stage:\n"
        "    (stage / 'summary.json').write_text('half')\n    os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert FIRST.items() <= found(tmp_path).items()


def test_a_manifest_cannot_lead_out_of_its_folder(tmp_path):
    digests = [hashlib.sha256(b"mine").hexdigest()]
    manifest = json.dumps({"../mine.txt": digests, str(tmp_path / "mine.txt"): digests})
    put(tmp_path, {"mine.txt": "mine", f"out/{MANIFEST}": manifest})
    publish(tmp_path / "out", SECOND)
    assert (tmp_path / "mine.txt").read_text() == "mine"
