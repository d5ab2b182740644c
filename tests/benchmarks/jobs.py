"""Whole jobs, each in a process of its own, from its start to its end."""

import json
import os
import subprocess
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from tests.studies import SHARED

FIRST_RELEASE, _PACKAGES = "370c9cd", ("core", "app", "resources")

# A process starts with its parent's peak memory, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_SHOW_WINDOW = """
import os
from prognet_app import cli
from prognet_app.shell import preloading
preloading.preload = lambda jobs: os._exit(0)  # called once the first page has been painted
cli.main([])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def row(self, job, **more):
        return {"Job": job, "Time (s)": f"{self.seconds:.1f}", "Memory (GB)": f"{self.gigabytes:.2f}", **more}


def measure(*arguments, **environment):
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, kilobytes = subprocess.check_output(command, env=os.environ | environment).split()
    return Cost(float(seconds), int(kilobytes) / 1e6)


def prognet(*arguments, **environment):
    return measure("-m", "prognet_app", *arguments, **environment)


def run_row(job, study, out, *options, **environment):
    cost = prognet("run", study, "--out", out, *options, **environment)
    seconds = json.loads((out / "summary.json").read_text())["seconds"]
    stages = list(seconds)
    marks = {
        "First subnetworks (s)": stages[: stages.index("discovery") + 1],
        "Verdict (s)": stages[: stages.index("verdict") + 1],
    }
    return cost.row(
        job, **{mark: f"{sum(seconds[stage] for stage in done):.1f}" for mark, done in marks.items()}
    )


def beside_first_release(folder):
    """Medians of runs in turn, after one of each that fills the caches. The release comes from git."""
    released = folder / "released"
    released.mkdir()
    archive = subprocess.check_output(
        ["git", "archive", FIRST_RELEASE, *_PACKAGES], cwd=Path(__file__).parents[2]
    )
    subprocess.run(["tar", "x"], input=archive, cwd=released, check=True)
    paths = os.pathsep.join(str(released / package) for package in _PACKAGES)
    shared = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    sides = {
        "0.1.0": shared | {"PYTHONPATH": paths, "PROGNET_CACHE": str(folder / "released cache")},
        "Now": shared | {"PROGNET_CACHE": str(folder / "cache")},
    }
    prognet("example", folder / "example")
    example = folder / "example/study.toml"

    def in_turn(study):
        return [prognet("run", study, "--out", folder / side, "--no-report", **sides[side]) for side in sides]

    in_turn(example)
    rows = []
    for job, study, runs in (("Example", example, 7), ("`brca.toml`", SHARED / "studies/brca.toml", 1)):
        then, now = np.median([[astuple(cost) for cost in in_turn(study)] for _ in range(runs)], axis=0)
        costs = {
            side: f"{seconds:.1f} s, {size:.2f} GB"
            for side, (seconds, size) in zip(sides, (then, now), strict=True)
        }
        rows.append({"Job": job, "Runs": runs} | costs | {"Ratio": f"{then[0] / now[0]:.2f} ×"})
    return rows


def whole_jobs(folder):
    """The marks count from the reading of the files; the time also has Python's start and the outputs."""
    prognet("example", folder / "example")
    example, out, cache = folder / "example/study.toml", folder / "out", str(folder / "cache")
    rows = [
        run_row("Example, very first run", example, out, "--no-report", PROGNET_CACHE=cache),
        run_row("Example", example, out, "--no-report", PROGNET_CACHE=cache),
        run_row("Example, with figures and report", example, out, PROGNET_CACHE=cache),
    ]
    for name, options in (
        ("tnbc", ()),
        ("brca", ()),
        ("brca", ("--threads", "1")),
        ("breast-simms-published", ()),
        ("tnbc-published", ()),
    ):
        job = f"`{name}.toml`" + (", one thread" if options else "")
        rows.append(
            run_row(job, SHARED / f"studies/{name}.toml", out, "--no-report", *options, PROGNET_CACHE=cache)
        )
    launch = measure("-c", _SHOW_WINDOW, QT_QPA_PLATFORM="offscreen", PROGNET_HOME=str(folder))
    return [launch.row("Launch to the first page", **dict.fromkeys(list(rows[0])[3:], "")), *rows]
