"""What the command line shows: a progress bar, and plain accounts of a check and a result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prognet.runtime.progress import Progress, Update


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal; it is gone when the block ends."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(*columns, console=screen, transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def show(update: Update) -> None:
            if update.done == 0:
                bar.reset(task)
                bar.tasks[0].total = update.total or None
            left = f", about {update.seconds_left:.0f} s left" if update.seconds_left else ""
            bar.update(task, description=update.label + left, completed=update.done)

        yield Progress(show)


def describe_check(found: dict[str, Any]) -> str:
    lines = []
    for cohort in found["cohorts"]:
        genes = ", ".join(f"{count:,} in {layer}" for layer, count in cohort["genes"].items())
        lines += [
            f"{cohort['name']} ({cohort['role']}): {cohort['patients']:,} patients, "
            f"{cohort['events']:,} event{'s' * (cohort['events'] != 1)} of {cohort['endpoint']}; genes: "
            f"{genes}",
            *(f"  {step['remaining']:>6,}  {_step(step)}" for step in found["patient_flow"][cohort["name"]]),
            *(f"  {note}" for note in found["import_summary"][cohort["name"]]),
            "",
        ]
    lines += found["sources"]
    lines += [f"Warning: {warning}" for warning in found["warnings"]]
    lines += [f"A run would stop: {problem}" for problem in found["problems"]] or ["Ready to run."]
    return "\n".join(lines)


def _step(step: dict[str, Any]) -> str:
    return f"{step['reason']} (-{len(step['left_out']):,})" if step["left_out"] else step["reason"]
