"""Whole jobs, each in a process of its own, from its start to its end."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass

from tests.studies import SHARED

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
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1e6)


def prognet(*arguments, **environment):
    return measure("-m", "prognet_app", *arguments, **environment)


def run_row(job, study, out, *options, **environment):
    cost = prognet("run", study, "--out", out, *options, **environment)
    seconds = json.loads((out / "summary.json").read_text())["seconds"]
    stages = list(seconds)
    last_test = max(
        stages.index(stage) for stage in ("cross_validation", "verdict", "added_value") if stage in stages
    )
    marks = {
        "First subnetworks (s)": stages[: stages.index("discovery") + 1],
        "Verdict (s)": stages[: last_test + 1],
    }
    return cost.row(
        job, **{mark: f"{sum(seconds[stage] for stage in done):.1f}" for mark, done in marks.items()}
    )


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
    launch = measure("-c", _SHOW_WINDOW, QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=str(folder))
    return [launch.row("Launch to the first page", **dict.fromkeys(list(rows[0])[3:], "")), *rows]
