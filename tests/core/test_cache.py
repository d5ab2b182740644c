import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numba
import pytest

import prognet
from prognet.runtime import fingerprints
from prognet.runtime.cache import cache_folder, trim

FILES = {
    "limits.py": "OFFSET = 1\nUNUSED = 5\n",
    "callee.py": """
from prognet.runtime.compiled import kernel
import limits

@kernel
def inner(x):
    return x + limits.OFFSET
""",
    "caller.py": """
from prognet.runtime.compiled import kernel
from callee import inner

@kernel
def outer(x):
    return inner(x) * 2

print(outer(1), "compiled" if outer.stats.cache_misses else "loaded")
""",
}


class Program:
    """Kernels in two files and a constant in a third, beside a copy of the package that may be edited."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PROGNET_CACHE": str(folder / "cache"),
            "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def run(self, code="import caller"):
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True).strip()

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    shutil.copytree(Path(prognet.__file__).parent, folder / "prognet", ignore=lambda *_: ["__pycache__"])
    for name, text in FILES.items():
        (folder / name).write_text(text)
    assert Program(folder).run() == "4 compiled"
    return folder


@pytest.fixture
def program(first_run, tmp_path):
    return Program(shutil.copytree(first_run, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [
        ("callee.py", "x +", "100 * x +", "202 compiled"),
        ("limits.py", "OFFSET = 1", "OFFSET = 2", "6 compiled"),
        ("prognet/runtime/compiled.py", '"reassoc", ', "", "4 compiled"),
        ("prognet/survival/_kernels/lanes.py", "ir.IRBuilder.fadd", "ir.IRBuilder.fsub", "4 compiled"),
    ],
)
def test_an_edit_to_what_a_kernel_uses_takes_effect(program, name, old, new, result):
    program.edit(name, old, new)
    assert program.run() == result


def test_every_file_that_imports_numba_is_in_the_fingerprint():
    imports = re.compile(rb"^\s*(import|from) numba", re.MULTILINE)
    files = {
        path for path in Path(prognet.__file__).parent.rglob("*.py") if imports.search(path.read_bytes())
    }
    assert files == set(fingerprints._files_that_extend_numba())


def test_other_edits_compile_nothing(program):
    program.edit("limits.py", "UNUSED = 5", "UNUSED = 6")
    program.edit("callee.py", "@kernel", "# A remark.\n@kernel")
    program.edit("prognet/cohort/model.py", '"other"', '"another"')
    assert program.run() == "4 loaded"


def test_a_file_replaced_under_a_running_program_does_not_get_its_old_code(program):
    update = "import callee, pathlib; pathlib.Path('limits.py').write_text('OFFSET = 7'); import caller"
    shutil.rmtree(program.folder / "cache")
    assert program.run(update) == "4 compiled"
    assert program.run() == "16 compiled"


def test_damaged_kernels_are_compiled_again(program):
    (inner,), (outer,) = (program.folder.rglob(f"{name}-*.nbc") for name in ("inner", "outer"))
    inner.write_bytes(inner.read_bytes()[:2000])
    garbled = bytearray(outer.read_bytes())
    garbled[300] ^= 1  # within the machine code, where unpickling notices nothing
    outer.write_bytes(garbled)
    assert [program.run(), program.run()] == ["4 compiled", "4 loaded"]


def test_kernels_run_without_a_cache_to_write_to(program):
    program.environment["PROGNET_CACHE"] = str(program.folder / "limits.py")
    assert program.run() == "4 compiled"


def test_solved_networks_are_filed_by_the_solvers_code(program):
    code = """
import importlib, pathlib, types
from prognet.network import column_store
solver = pathlib.Path("prognet/network/columns.py")
for tolerance in (b"1e-9", b"1e-9", b"1e-3"):
    solver.write_bytes(solver.read_bytes().replace(b"1e-9", tolerance))
    print(importlib.reload(column_store).stored_at(types.SimpleNamespace(fingerprint="wiring"), 0.5))
"""
    first, again, edited = program.run(code).splitlines()
    assert first == again != edited


def test_the_order_of_an_arguments_fields_counts():
    kinds = [NamedTuple("Pair", [(name, int) for name in order]) for order in ("ab", "ba", "ab")]
    first, swapped, again = (fingerprints.of_loaded(numba.typeof(kind(1, 2))) for kind in kinds)
    assert first == again != swapped


def test_a_bundle_needs_no_source_files(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    found = []
    for build in (b"one", b"another"):
        (tmp_path / "prognet").write_bytes(build)
        monkeypatch.setattr(sys, "executable", str(tmp_path / "prognet"))
        found.append(fingerprints.of_sources([tmp_path / "absent.py"]))
    assert found[0] != found[1]


def test_what_has_long_been_unused_is_removed(monkeypatch, tmp_path):
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path))
    days_unused = {
        cache_folder("kernels") / "recent.nbc": 20,
        cache_folder("kernels") / "superseded.nbc": 40,
        tmp_path / "0.1.0/kernels/survival/index.nbi": 40,
        tmp_path / "0.1.0/diffusion/in use.npz": 1,
        tmp_path / "somebody else's.txt": 400,
    }
    for path, days in days_unused.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (time.time() - days * 86_400,) * 2)
    trim("kernels", 1000)
    left = {path.name for path in days_unused if path.exists()}
    assert left == {"recent.nbc", "in use.npz", "somebody else's.txt"}
