"""A figure that is listed at once, and built when it is wanted."""

from collections.abc import Callable
from dataclasses import dataclass

from prognet.figures.charts import Chart


@dataclass(frozen=True)
class Entry:
    """`key` is a safe file stem. `subject` names the subnetwork or cohort, where it is about one.

    `table` names the study's table that holds its numbers already, if there is one.
    """

    key: str
    section: str
    title: str
    build: Callable[[], Chart]
    subject: str = ""
    table: str | None = None
