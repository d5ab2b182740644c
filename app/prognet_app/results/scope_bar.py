"""The choices of cohort, endpoint, risk groups and time axis above a page's curves."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from prognet.results.populations import populations
from prognet.wording import distinct, sentence_case, shortened
from prognet_app.context import Context
from prognet_app.results.loading import Loader
from prognet_app.results.selection import Scope, Selection
from prognet_app.widgets.controls import Choice
from prognet_app.widgets.layout import row
from prognet_app.widgets.text import tooltip

_GROUPINGS = {"2 risk groups": 2, "3 risk groups": 3, "4 risk groups": 4}
_YEARS = (2, 3, 5, 10, 15)
_LONGEST_NAME = 26


class ScopeBar(QWidget):
    def __init__(self, context: Context, *, cohort: bool = True) -> None:
        super().__init__()
        self._selection, self._loader = context.shared(Selection), Loader(context.jobs)
        pick = self._selection.pick
        self.cohort = Choice("Cohort", on_change=lambda name: pick(population=name))
        self.endpoint = Choice("Endpoint", on_change=lambda name: pick(endpoint=name))
        self.groups = Choice("Risk groups", _GROUPINGS, lambda count: pick(group_count=count, group=None))
        self.months = Choice("Time axis", on_change=lambda months: pick(months=months))
        tips = {
            self.cohort: "The patients who are shown.",
            self.endpoint: "The outcome that the curves show. The scores stay the same.",
            self.groups: "Patients are divided at the median, the tertiles or the quartiles.",
            self.months: "How much of the time axis is shown. The statistics always use all follow-up.",
        }
        for choice, tip in tips.items():
            choice.setToolTip(tooltip(tip))
            choice.setMinimumWidth(100)
        self.setLayout(row(*tips, spacing=6))
        self.cohort.setVisible(cohort)

    def offer(self, *, groups: bool, curves: bool) -> None:
        """Hide the choices that would change nothing in view."""
        self.groups.setVisible(groups)
        self.endpoint.setVisible(curves)
        self.months.setVisible(curves)

    def show_scope(self, scope: Scope) -> None:
        cohorts = [population.name for population in populations(scope.result)]
        self.cohort.set_options(short_options(cohorts), scope.population.name)
        self.groups.set_value(scope.group_count)
        population, months = scope.population, self._selection.picks.months

        def find() -> tuple[tuple[str, ...], float]:
            return population.endpoints, population.follow_up(scope.endpoint)[1].time.max(initial=months or 0)

        def show(found: tuple[tuple[str, ...], float]) -> None:
            names = short_options(list(found[0]))
            self.endpoint.set_options(
                {sentence_case(text): name for text, name in names.items()}, scope.endpoint
            )
            spans = {f"First {years} years": 12.0 * years for years in _YEARS if 12 * years <= found[1]}
            self.months.set_options({"All follow-up": None} | spans, months)

        self._loader.load((population, scope.endpoint, months), find, show)


def short_options(names: Sequence[str]) -> dict[str, str]:
    """Options for a `Choice` that a long name cannot make wider than the page."""
    texts = distinct((shortened(name, _LONGEST_NAME) for name in names), pattern="{} ({})")
    return dict(zip(texts, names, strict=True))
