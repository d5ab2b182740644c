"""The terms of everything that a bundle holds: libraries, Python and data."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import Distribution, distribution, packages_distributions
from pathlib import Path

from trimming import Entry

from prognet_resources.catalogue import ALL_SOURCES, FILES

_TERMS = re.compile(r"licen[cs]e|copying|notice|\.dist-info/(METADATA$|sboms/.*(cdx|cyclonedx)\.json$)", re.I)
_INTRODUCTION = """\
Prognet is free software under the GNU General Public License, version 3 or later: see ../LICENSE.txt.
It comes with the software below, whose terms are in the folder of the same name, and with the data that
data.txt credits. Qt, PySide6 and Shiboken are used under version 3 of the same licence; their source code
is at https://download.qt.io/official_releases/.
"""


def write_licences(folder: Path, collected: list[Entry]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    parts = dict([_python(), *map(_package, _packages(collected)), *_system_packages(collected)])
    for name, files in parts.items():
        (folder / name).mkdir(parents=True)
        for label, file in files.items():
            shutil.copyfile(file, folder / name / label)
    (folder / "README.txt").write_text("\n".join([_INTRODUCTION, *parts, ""]), encoding="utf-8")
    (folder / "data.txt").write_text(_data_credits(), encoding="utf-8")


def _python() -> tuple[str, dict[str, Path]]:
    home = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return f"Python-{platform.python_version()}", {"LICENSE.txt": Path(home, "LICENSE.txt")}


def _packages(collected: list[Entry]) -> list[Distribution]:
    owners = packages_distributions()
    top_level = {re.split(r"[./\\]", path)[0] for path, _, _ in collected}
    names = {name for module in top_level for name in owners.get(module, ())}
    # Every executable starts with PyInstaller's loader.
    return [distribution(name) for name in sorted((names | {"pyinstaller"}) - {"prognet"}, key=str.lower)]


def _package(package: Distribution) -> tuple[str, dict[str, Path]]:
    terms = [
        file
        for file in package.files or ()
        if _TERMS.search(file.as_posix()) and file.suffix not in (".py", ".pyc", ".pyi")
    ]
    files = {"-".join(file.parts[1:]).removeprefix("licenses-"): Path(file.locate()) for file in terms}
    return f"{package.name}-{package.version}", files


def _system_packages(collected: list[Entry]) -> list[tuple[str, dict[str, Path]]]:
    """The Debian or Ubuntu packages that libraries were copied from."""
    if sys.platform != "linux":
        return []
    libraries = [
        f"*/{Path(source).parent.name}/{Path(source).name}"
        for _, source, kind in collected
        if kind == "BINARY" and source.startswith(("/lib/", "/usr/lib/"))
    ]
    found = subprocess.run(
        ["dpkg-query", "--search", *libraries], stdout=subprocess.PIPE, text=True, check=True
    )
    names = sorted({line.partition(":")[0] for line in found.stdout.splitlines()})
    # Their copyright files refer to the common licences instead of quoting them.
    common = {file.name: file for file in Path("/usr/share/common-licenses").iterdir()}
    packages = [(name, {"copyright": Path("/usr/share/doc", name, "copyright")}) for name in names]
    return [*packages, ("common-licenses", common)]


def _data_credits() -> str:
    credits = [
        f"{source.title} ({source.version}), under {source.licence}\n"
        f"  {source.credit}\n  From {source.package}\n"
        for source in ALL_SOURCES
    ]
    notice = (FILES / "NOTICE.txt").read_text(encoding="utf-8")
    return "\n".join([*credits, "The notice that accompanies them, in prognet_resources/files:\n", notice])
