import gc
import os
import threading

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QMenu

from prognet_app.context import Context
from prognet_app.theme import theme
from tests.app.user import PATIENCE_MILLISECONDS, User


@pytest.fixture(autouse=True)
def _isolated_and_tidy(qapp, tmp_path_factory, monkeypatch):
    """Each test has preferences of its own, and must leave no thread running and no window behind."""
    monkeypatch.setenv("PROGNET_HOME", str(tmp_path_factory.mktemp("home")))
    theme().set_mode("light")
    threads, windows = set(threading.enumerate()), set(QApplication.topLevelWidgets())
    gc.disable()  # as in the app: a worker thread must not collect widgets
    yield
    gc.enable()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    leaked = [thread for thread in threading.enumerate() if thread not in threads]
    for thread in leaked:
        thread.join(1)
    assert not [thread.name for thread in leaked if thread.is_alive()], "these threads are still running"
    if set(QApplication.topLevelWidgets()) - windows:
        gc.collect()
    # pyqtgraph keeps some menus of its own for the life of the program.
    left = [each for each in set(QApplication.topLevelWidgets()) - windows if not isinstance(each, QMenu)]
    assert not left, "these widgets have no parent, and were never destroyed"


@pytest.fixture
def user(qtbot):
    user = User(qtbot)
    yield user
    user.leave()
    if user.crashes:
        raise user.crashes[0]
    assert not user.surprises, "these dialogs were not expected"


def _end_jobs(context):
    context.jobs.close()
    assert context.jobs.wait(PATIENCE_MILLISECONDS / 1000)


@pytest.fixture
def context(user):
    """The state and the job runner, for a page that is tested without the main window."""
    user.context = context = Context()
    context.jobs.crashed.connect(user.crashes.append)
    yield context
    _end_jobs(context)
    context.deleteLater()


@pytest.fixture
def launch(user):
    """Opens a main window, which `user` then looks at."""
    from prognet_app.shell.main_window import MainWindow

    opened = []

    def open_one():
        window = user.window = MainWindow()
        user.context = window.context
        window.context.jobs.crashed.connect(user.crashes.append)
        opened.append(window)
        window.resize(1366, 700)
        window.show()
        return window

    yield open_one
    for window in opened:
        window.hide()
        window.deleteLater()
        _end_jobs(window.context)


@pytest.fixture
def window(launch):
    return launch()
