"""Opening the window. It shows first, and the statistics load behind it."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from prognet import __version__
from prognet_app.libraries import use_one_blas_thread
from prognet_app.system_libraries import explain_no_window

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_CANNOT_START = 2


def open_window(path: Path | None = None) -> int:
    """Run the app until its window closes, and return the exit status."""
    try:
        application = create_application()
    except ImportError as error:
        print(explain_no_window(str(error)), file=sys.stderr)
        return _CANNOT_START
    from prognet_app.shell.main_window import MainWindow
    from prognet_app.shell.preloading import preload

    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.show_unexpected(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.processEvents()
    if path:
        window.take_files([path.resolve()])
    preload(window.context.jobs)
    status = application.exec()
    window.shut_down()
    if not window.context.jobs.wait(0):
        os._exit(status)  # a compilation cannot be interrupted, and would crash an orderly exit
    return status


def create_application() -> "QApplication":
    use_one_blas_thread()
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from prognet_app.jobs import collect_garbage_on_gui_thread
    from prognet_app.theme import theme
    from prognet_resources.catalogue import ICON

    def explain_before_abort(kind: QtMsgType, _place: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(explain_no_window(message), file=sys.stderr, flush=True)
            os._exit(_CANNOT_START)

    qInstallMessageHandler(explain_before_abort)
    application = QApplication(["prognet"])
    qInstallMessageHandler(None)
    application.setApplicationName("Prognet")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("prognet")
    application.setWindowIcon(QIcon(str(ICON)))
    theme()
    collect_garbage_on_gui_thread(application)
    # Painting enters Python many times, and each time would wait out a busy worker's whole turn.
    sys.setswitchinterval(0.0002)
    return application
