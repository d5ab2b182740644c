"""Try a built bundle as its user would: python packaging/check_bundle.py ARCHIVE

It needs a display (on a Linux server, start it with xvfb-run), and only the standard library.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_COMMAND, _WINDOW = {
    "linux": ("prognet", "prognet"),
    "win32": ("prognet.exe", "prognet-window.exe"),
    "darwin": ("Prognet.app/Contents/MacOS/prognet",) * 2,
}[sys.platform]
# How each kind of output begins.
_OUTPUTS = {
    "report.pdf": b"%PDF",
    "figures/*.pdf": b"%PDF",
    "figures/*.png": b"\x89PNG",
    "figures/*.svg": b"<?xml",
    "tables/features.tsv": b"gene\t",
    "tables.xlsx": b"PK",
    "study.prognet": b"PK",
    "signature.json": b"{",
    "summary.json": b"{",
}
_SECONDS_FOR_WINDOW = 300


class Bundle:
    """An unpacked bundle, with a cache and preferences of its own and nothing on the path."""

    def __init__(self, archive: Path, scratch: Path) -> None:
        # A Linux or macOS archive holds links and executables, which only the system's tar is sure to keep.
        if archive.suffix == ".zip":
            shutil.unpack_archive(archive, scratch)
        else:
            subprocess.run(["tar", "-xf", archive, "-C", scratch], check=True)
        self.folder = scratch / "Prognet"
        self.cache = scratch / "cache"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "LD_"))},
            "PATH": str(scratch / "nothing"),
            "PROGNET_CACHE": str(self.cache),
            "PROGNET_HOME": str(scratch / "home"),
        }

    def run(self, folder: Path, *arguments: str | Path) -> None:
        folder.mkdir(exist_ok=True)
        print("prognet", arguments[0], flush=True)
        subprocess.check_output([self.folder / _COMMAND, *arguments], cwd=folder, env=self.environment)

    def kernels(self) -> dict[Path, int]:
        """Each compiled kernel's file, with a number that changes if the file is written again."""
        return {path: path.stat().st_ino for path in self.cache.rglob("*.nbc")}


def check_licences(bundle: Bundle) -> None:
    for terms in ("rustpy-xlsxwriter-*/LICENSE", "scikit-survival-*/COPYING"):
        _require(any(bundle.folder.glob(f"licences/{terms}")), f"there is no licences/{terms}")


def check_window(bundle: Bundle) -> None:
    """The window shows, imports every page and only then compiles, so a first kernel proves the rest."""
    print("prognet", flush=True)
    deadline = time.monotonic() + _SECONDS_FOR_WINDOW
    with subprocess.Popen(
        [bundle.folder / _WINDOW], env=bundle.environment, stdout=subprocess.DEVNULL
    ) as window:
        while window.poll() is None and not bundle.kernels() and time.monotonic() < deadline:
            time.sleep(0.5)
        still_open = window.poll() is None
        window.kill()
    _require(still_open, "the window did not stay open")
    _require(bool(bundle.kernels()), "the window did not load its pages")


def check_example(bundle: Bundle, first: Path, second: Path) -> None:
    bundle.run(first, "example", "example")
    bundle.run(first, "run", "example/study.toml", "--out", "results")
    for pattern, start in _OUTPUTS.items():
        files = list((first / "results").glob(pattern))
        _require(bool(files), f"there is no {pattern}")
        _require(all(file.read_bytes().startswith(start) for file in files), f"{pattern} is malformed")

    compiled = bundle.kernels()
    bundle.run(second, "run", first / "example/study.toml", "--out", "results", "--no-report")
    _require(bundle.kernels() == compiled, "the second run compiled kernels again")
    leading = [
        json.loads((folder / "results/summary.json").read_bytes())["subnetworks"]
        for folder in (first, second)
    ]
    _require(bool(leading[0]) and leading[0] == leading[1], "the two runs found different subnetworks")


def check_other_commands(bundle: Bundle, folder: Path) -> None:
    layer = "mrna=example/duke_mrna.tsv.gz"
    bundle.run(folder, "score", "results/signature.json", "--layer", layer, "--out", "scores.tsv")
    bundle.run(folder, "report", "results/study.prognet", "--out", "reopened")
    genes = ("TP53", "MDM2", "ATM", "CHEK2", "BRCA1", "CDK2")
    nodes = "".join(f'<node id="{gene}"/>' for gene in genes)
    edges = "".join(f'<edge source="{gene}" target="{genes[n - 1]}"/>' for n, gene in enumerate(genes))
    graph = f'<graph edgedefault="undirected">{nodes}{edges}</graph>'
    (folder / "ring.graphml").write_text(
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{graph}</graphml>'
    )
    (folder / "heat.tsv").write_text("".join(f"{gene}\t{n + 1}\n" for n, gene in enumerate(genes)))
    options = ("--network", "ring.graphml", "--heat", "heat.tsv", "--delta", "0.1")
    bundle.run(folder, "diffuse", *options, "--out", "diffused")


def _require(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(f"The bundle fails: {failure}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive
    with tempfile.TemporaryDirectory(prefix="Prognet à l'essai ") as temporary:
        scratch = Path(temporary)
        bundle = Bundle(archive, scratch)
        check_licences(bundle)
        check_window(bundle)
        check_example(bundle, scratch / "first", scratch / "second")
        check_other_commands(bundle, scratch / "first")
    print("The bundle works.")


if __name__ == "__main__":
    main()
