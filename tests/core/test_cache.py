import ast
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import prognet
from prognet.runtime.cache import cache_folder, source_hash, trim
from prognet.runtime.compiled import KERNEL_FILES

PACKAGE = Path(prognet.__file__).parent
FILES = {
    "callee.py": """
from prognet.runtime.compiled import kernel

OFFSET = 1

@kernel
def inner(x):
    return x + OFFSET
""",
    "caller.py": """
from prognet.runtime.compiled import kernel
from prognet.callee import inner

@kernel
def outer(x):
    return inner(x) * 2

print(outer(1), "compiled" if outer.stats.cache_misses else "loaded")
""",
}


class Program:
    """A copy of the package that may be edited, with kernels in two more files."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PROGNET_CACHE": str(folder / "cache"),
            "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def run(self, code="import prognet.caller"):
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True).strip()

    def edit(self, name, old, new):
        path = self.folder / "prognet" / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    shutil.copytree(PACKAGE, folder / "prognet", ignore=lambda *_: ["__pycache__"])
    for name, text in FILES.items():
        (folder / "prognet" / name).write_text(text)
    assert Program(folder).run() == "4 compiled"
    return folder


@pytest.fixture
def program(first_run, tmp_path):
    return Program(shutil.copytree(first_run, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [
        ("callee.py", "x +", "100 * x +", "202 compiled"),
        ("callee.py", "OFFSET = 1", "OFFSET = 2", "6 compiled"),
        ("runtime/compiled.py", '"reassoc", ', "", "4 compiled"),
        ("runtime/lanes.py", "ir.IRBuilder.fadd", "ir.IRBuilder.fsub", "4 compiled"),
    ],
)
def test_an_edit_to_what_a_kernel_uses_takes_effect(program, name, old, new, result):
    program.edit(name, old, new)
    assert program.run() == result


def sources_of(path, names, seen):
    """The package's files that define these names of this file, or anything that those name in turn."""
    statements = ast.parse(path.read_bytes()).body
    for name in names:
        if (path, name) in seen:
            continue
        seen.add((path, name))
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for alias in statement.names:
                    parts = [*getattr(statement, "module", "").split("."), *alias.name.split(".")]
                    if "prognet" in parts and name == (alias.asname or alias.name.split(".")[0]):
                        assert parts[0] == "prognet", f"{path} must import {name} with `from prognet`."
                        imported = PACKAGE.joinpath(*parts[1:])
                        if imported.with_suffix(".py").exists():
                            yield from sources_of_module(imported.with_suffix(".py"), seen)
                        elif name not in ("kernel", "kernel_part"):
                            yield from sources_of(imported.parent.with_suffix(".py"), [alias.name], seen)
            elif name in defined_by(statement):
                yield path
                yield from sources_of(path, names_in(statement, ast.Load), seen)


def sources_of_module(path, seen):
    names = [name for statement in ast.parse(path.read_bytes()).body for name in defined_by(statement)]
    return sources_of(path, names, seen)


def defined_by(statement):
    return [statement.name] if hasattr(statement, "name") else names_in(statement, ast.Store)


def names_in(tree, use):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def test_the_hash_covers_every_kernel_and_all_that_it_names():
    used, seen = set(), set()
    for path in PACKAGE.rglob("*.py"):
        if b"kernel" in (source := path.read_bytes()):
            for statement in ast.parse(source).body:
                if "kernel" in names_in(statement, ast.Load):
                    used |= set(sources_of(path, defined_by(statement), seen))
    annotations = {PACKAGE / "arrays.py"}
    compiler = {PACKAGE / "runtime/cache.py", PACKAGE / "runtime/compiled.py"}
    assert (used - annotations) | compiler == set(KERNEL_FILES)


def test_edits_to_other_files_compile_nothing(program):
    program.edit("cohort/model.py", '"other"', '"another"')
    assert program.run() == "4 loaded"


UPDATE = """
import pathlib, {loaded_before}
path = pathlib.Path("prognet/callee.py")
path.write_text(path.read_text().replace("OFFSET = 1", "OFFSET = 7"))
import prognet.caller
"""


def test_a_file_replaced_under_a_running_program_does_not_get_its_old_code(program):
    shutil.rmtree(program.folder / "cache")
    assert program.run(UPDATE.format(loaded_before="prognet.callee")) == "4 compiled"
    assert program.run() == "16 compiled"


def test_a_file_replaced_just_before_its_import_neither_uses_nor_spoils_the_old_code(program):
    assert program.run(UPDATE.format(loaded_before="prognet.runtime.compiled")) == "16 compiled"
    program.edit("callee.py", "OFFSET = 7", "OFFSET = 1")
    assert program.run() == "4 loaded"


def test_damaged_kernels_are_compiled_again(program):
    (inner,), (outer,) = (program.folder.rglob(f"{name}-*.nbc") for name in ("inner", "outer"))
    inner.write_bytes(inner.read_bytes()[:2000])
    garbled = bytearray(outer.read_bytes())
    garbled[300] ^= 1  # within the machine code, where unpickling notices nothing
    outer.write_bytes(garbled)
    assert [program.run(), program.run()] == ["4 compiled", "4 loaded"]


def test_kernels_run_without_a_cache_to_write_to(program):
    program.environment["PROGNET_CACHE"] = str(program.folder / "prognet" / "callee.py")
    assert program.run() == "4 compiled"


def test_solved_networks_are_filed_by_the_solvers_code(program):
    code = """
import importlib, pathlib, types
from prognet.network import columns
from prognet.runtime import compiled
for edited in ("connectors", "modules", "columns", "graph", "_kernels/relaxation"):
    with open(f"prognet/network/{edited}.py", "a") as file:
        file.write("EDITED = True")
    importlib.reload(compiled)
    print(importlib.reload(columns).stored_at(types.SimpleNamespace(fingerprint="wiring"), 0.5))
"""
    first, again, *edited = program.run(code).splitlines()
    assert first == again
    assert len({first, *edited}) == 4


def test_each_signature_has_its_own_code(program):
    code = """
import numpy as np
from prognet.callee import inner
print(*(inner(np.ones(1, kind)).dtype for kind in ("f8", "i8")), len(inner.stats.cache_misses))
"""
    assert program.run(code) == "float64 int64 2"


def test_a_bundle_needs_no_source_files(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    found = []
    for build in ("one", "another"):
        (tmp_path / build).write_text(build)
        monkeypatch.setattr(sys, "executable", str(tmp_path / build))
        found.append(source_hash([tmp_path / "absent.py"]))
    assert found[0] != found[1]


def test_what_has_long_been_unused_is_removed(monkeypatch, tmp_path):
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path))
    days_unused = {
        cache_folder("kernels") / "recent.nbc": 20,
        cache_folder("kernels") / "superseded.nbc": 40,
        tmp_path / "somebody else's.txt": 400,
    }
    for path, days in days_unused.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (time.time() - days * 86_400,) * 2)
    trim("kernels", 1000)
    left = {path.name for path in days_unused if path.exists()}
    assert left == {"recent.nbc", "somebody else's.txt"}
