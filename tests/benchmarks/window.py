"""How quickly the window answers: python -m tests.benchmarks.window ../shared/studies/brca.toml

Both targets are 100 ms. CPU time is beside wall time, as it changes less when the computer is busy.
"""

import os
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest

from prognet_app.launch import create_application
from prognet_app.recovery import Recovery
from prognet_app.running import AnalysisRunner
from prognet_app.shell.main_window import MainWindow
from prognet_app.shell.preloading import preload
from tests.benchmarks.tables import print_table

TARGET_MILLISECONDS = 100
CLICKS = 20


class Heartbeat(QObject):
    """Records the wall time, and the GUI thread's CPU time, between the ticks of a fast timer."""

    def __init__(self):
        super().__init__()
        self.ticks = []
        self.startTimer(2, Qt.TimerType.PreciseTimer)

    def timerEvent(self, _):
        self.ticks.append((time.perf_counter(), time.thread_time()))

    def during(self, window, name, action):
        self.ticks = [(time.perf_counter(), time.thread_time())]
        action()
        settle(window)
        self.timerEvent(None)
        wall, cpu = (1000 * max(b - a for a, b in pairwise(clock)) for clock in zip(*self.ticks, strict=True))
        return {
            "While": name,
            "Longest block (ms)": round(wall),
            "Of CPU (ms)": round(cpu),
            "Target met": "yes" if wall <= TARGET_MILLISECONDS else "no",
        }


def settle(window):
    """Run the event loop until no job is left and all that is pending has been painted."""
    loop, jobs = QEventLoop(), window.context.jobs
    jobs.ended.connect(loop.quit)
    quiet_turns = 0
    while quiet_turns < 3:
        if jobs.idle:
            QTimer.singleShot(0, loop.quit)
        quiet_turns = quiet_turns + 1 if jobs.idle else 0
        loop.exec()
    jobs.ended.disconnect(loop.quit)


def click(view, point):
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)


def click_row(table, row):
    cell = table.model.index(row % table.model.rowCount(), 0)
    table.view.scrollTo(cell)
    click(table.view, table.view.visualRect(cell).center())


def timed(window, name, act):
    spent = []
    for number in range(1, CLICKS + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        act(number)
        settle(window)
        spent.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = ([1000 * seconds for seconds in clock] for clock in zip(*spent, strict=True))
    return {
        "Selection": name,
        "Median (ms)": round(median(wall)),
        "Slowest (ms)": round(max(wall)),
        "Median CPU (ms)": round(median(cpu)),
        "Slowest CPU (ms)": round(max(cpu)),
        "Target met": "yes" if max(wall) <= TARGET_MILLISECONDS else "no",
    }


def selections(window):
    window.context.go("subnetworks")
    page = window.page("subnetworks")
    tabs, network, curves = page.details.tabs, page.network.canvas, page.curves.canvas
    for tab in range(4):
        tabs.setCurrentIndex(tab)
        click_row(page.table, 0)
        settle(window)
        yield timed(window, f"Subnetwork, over {tabs.tabText(tab)}", partial(click_row, page.table))
    tabs.setCurrentWidget(page.details.heat_map)
    click_row(page.table, 0)
    settle(window)
    yield timed(window, "Risk group", lambda n: click(curves, curves.table_row(n % 2).center().toPoint()))
    places = [network.centre_of(node.gene).toPoint() for node in network.chart.nodes]
    yield timed(window, "Gene in the network", lambda n: click(network, places[n % len(places)]))
    window.context.go("genes")
    settle(window)
    yield timed(window, "Gene among all", partial(click_row, window.page("genes").table))


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["PROGNET_HOME"] = home
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        create_application()
        window, heartbeat = MainWindow(), Heartbeat()
        window.resize(1366, 700)
        window.show()
        context = window.context
        context.jobs.crashed.connect(sys.exit)
        context.jobs.refused.connect(sys.exit)
        settle(window)

        def load():
            window.take_files([Path(sys.argv[1]).resolve()])
            preload(context.jobs)

        blocks = [heartbeat.during(window, "Loading", load)]
        blocks.append(heartbeat.during(window, "Running", context.shared(AnalysisRunner).start))
        assert context.state.result.finished
        for key in ("overview", "genes", "patients", "further", "validate", "report"):
            blocks.append(heartbeat.during(window, f"Opening {key}", partial(context.go, key)))
        blocks.append(heartbeat.during(window, "Keeping a recovery copy", context.shared(Recovery).copy_now))
        print_table(blocks)
        print_table(list(selections(window)))
        window.shut_down()


if __name__ == "__main__":
    main()
