"""Jobs that add to a finished run. Each starts from the run's result, so only one runs at a time."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from prognet.results.model import StudyResult, SubnetworkResult
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.jobs import IMPORTING

_JOB = "extend the run"


class Extender(QObject):
    """`task` names what is being done, or is empty."""

    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.task = ""
        self._state, self._jobs = context.state, context.jobs
        self._jobs.ended.connect(self._end)

    @property
    def obstacle(self) -> str:
        """Why nothing can be added now, or "" if something can."""
        if self._state.running:
            return "This can be done once the run has finished."
        if self._state.result is None or not self._state.result.finished:
            return "This run was stopped before its end. Run the analysis again first."
        return f"Waiting for another task: {self.task}." if self.task else ""

    def start(
        self,
        task: str,
        extend: Callable[[StudyResult, Progress], StudyResult],
        *,
        failed: Callable[[str], object],
    ) -> None:
        run, run_key = self._state.run, self._state.run_key
        if run is None or self.obstacle:
            failed(self.obstacle)
            return

        def work(progress: Progress) -> tuple[StudyResult, dict[SubnetworkResult, SubnetworkResult]]:
            with IMPORTING:
                from prognet.analyses.own_subnetwork import own_subnetwork
            result = extend(run.result, progress)
            outdated = run.own_subnetworks if result.cohorts != run.result.cohorts else ()
            return result, {
                item: own_subnetwork(result, item.subnetwork.name, item.subnetwork.genes, progress)
                for item in outdated
            }

        def land(done: tuple[StudyResult, dict[SubnetworkResult, SubnetworkResult]]) -> None:
            result, rescored = done
            if later := self._state.runs_by_key.get(run_key):
                own = tuple(rescored.get(item, item) for item in later.own_subnetworks)
                self._state.update_run(run_key, result=result, own_subnetworks=own)

        self.task = task
        self._jobs.start(_JOB, work, done=land, failed=failed, label=task)
        self.changed.emit()

    def _end(self, key: str) -> None:
        if key == _JOB:
            self.task = ""
            self.changed.emit()
