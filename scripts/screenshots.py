"""Take the manual's pictures from the example: .venv/bin/python -m scripts.screenshots"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QAbstractButton

from prognet_app.launch import create_application
from prognet_app.shell.main_window import MainWindow
from prognet_app.theme import theme

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PAGES = ("cohort", "overview", "subnetworks", "panel", "genes", "validate")


def settle(window: MainWindow) -> None:
    quiet, loop = 0, QEventLoop()
    while quiet < 10:
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        quiet = quiet + 1 if window.context.jobs.idle else 0


def press(window: MainWindow, name: str) -> None:
    buttons = window.findChildren(QAbstractButton)
    next(b for b in buttons if b.isVisible() and name in (b.text(), b.accessibleName())).click()
    settle(window)


def main() -> None:
    create_application()
    theme().set_mode("light")
    window = MainWindow()
    window.context.jobs.crashed.connect(sys.exit)
    window.resize(1366, 768)
    window.show()
    settle(window)
    press(window, "Open the example")
    press(window, "Run")
    IMAGES.mkdir(exist_ok=True)
    for page in PAGES:
        window.context.go(page)
        settle(window)
        window.grab().save(str(IMAGES / f"{page}.png"))
    window.shut_down()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["PROGNET_HOME"] = home
        main()
