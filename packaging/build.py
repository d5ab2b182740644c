"""Build the desktop bundle for this operating system: python packaging/build.py"""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PYINSTALLER = "pyinstaller>=6.22,<7"
SYSTEM = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]

# Only these have symbols worth removing; strip can corrupt libraries that a wheel has relinked.
_TO_STRIP = ("libpython*", "*/lib-dynload/*.so", "llvmlite/binding/*.so", "typst/*.so")


def build(work: Path, out: Path) -> Path:
    python = _environment(work / "environment")
    folders = [f"--workpath={work / 'analysis'}", f"--distpath={work / 'frozen'}"]
    freeze = [python, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *folders]
    subprocess.run([*freeze, HERE / "prognet.spec"], check=True)
    bundle = _assemble(work)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    out.mkdir(parents=True, exist_ok=True)
    return _archive(bundle, out / f"prognet-{version}-{SYSTEM}-{platform.machine().lower()}")


def _environment(folder: Path) -> Path:
    """An environment without the test tools, since libraries import whichever of them they find."""
    python = folder / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=SYSTEM != "windows")
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    subprocess.run([*install, ROOT, PYINSTALLER], check=True)
    return python


def _assemble(work: Path) -> Path:
    bundle = work / "Prognet"
    shutil.rmtree(bundle, ignore_errors=True)
    if SYSTEM == "macos":
        bundle.mkdir()
        (work / "frozen/Prognet.app").rename(bundle / "Prognet.app")
    else:
        (work / "frozen/prognet").rename(bundle)
        shutil.copytree(HERE / SYSTEM, bundle, dirs_exist_ok=True)
    if SYSTEM == "linux":
        libraries = [file for pattern in _TO_STRIP for file in (bundle / "_internal").glob(pattern)]
        subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)
    (work / "analysis/prognet/licences").rename(bundle / "licences")
    shutil.copy(ROOT / "LICENSE", bundle / "LICENSE.txt")
    shutil.copy(ROOT / "docs/installing.md", bundle / "README.txt")
    return bundle


def _archive(bundle: Path, stem: Path) -> Path:
    if SYSTEM == "windows":
        return Path(shutil.make_archive(str(stem), "zip", bundle.parent, bundle.name))
    path = Path(f"{stem}.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(bundle, bundle.name, filter=_without_owner)
    return path


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder for the archive")
    parser.add_argument("--work", type=Path, help="a folder that keeps the environment for the next build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        archive = build((options.work or Path(temporary)).resolve(), options.out)
    print(f"{archive} ({archive.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
