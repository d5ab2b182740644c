"""Starting, the real X11 window, help, themes and errors."""

import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QPalette, QTextDocument
from PySide6.QtWidgets import QApplication, QDialog

from prognet_app import system_libraries
from prognet_app.shell.main_window import MainWindow
from prognet_app.shell.manual import Manual, manual_pages
from prognet_app.theme import DARK, LIGHT, theme
from prognet_resources.catalogue import ALL_SOURCES

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="concerns X11")

OPEN_WINDOW = "import sys; from prognet_app.launch import open_window; sys.exit(open_window())"
# The app as it is launched, but saying where its buttons are, so that xdotool can click them.
NARRATED = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton
from prognet_app import launch

def narrate(application, said=set()):
    for button in application.allWidgets():
        if isinstance(button, QPushButton) and button.isVisible() and button.isEnabled():
            name = button.accessibleName() or button.text()
            centre = button.mapToGlobal(button.rect().center())
            if name not in said and button.window().windowHandle().isExposed():
                said.add(name)
                print(application.platformName(), centre.x(), centre.y(), name, flush=True)

def create(create=launch.create_application):
    application = create()
    timer = QTimer(application, interval=200)
    timer.timeout.connect(lambda: narrate(application))
    timer.start()
    return application

launch.create_application = create
sys.exit(launch.open_window())
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


def test_nothing_heavy_is_imported_before_the_window_shows():
    done = python(
        "import sys; from prognet_app.launch import create_application; application = create_application();"
        "from prognet_app.shell.main_window import MainWindow; window = MainWindow(); window.show();"
        "application.processEvents(); print(*sys.modules)"
    )
    assert "prognet_app.pages.start" in done.stdout.split(), done.stderr
    assert not {"numpy", "pandas", "numba", "scipy", "matplotlib", "pyqtgraph"} & set(done.stdout.split())


@linux_only
def test_with_no_display_it_explains_and_does_not_abort():
    done = python(OPEN_WINDOW, QT_QPA_PLATFORM="xcb", DISPLAY="", WAYLAND_DISPLAY="")
    assert done.returncode == 2
    assert "Prognet cannot open its window" in done.stderr


@linux_only
def test_a_missing_library_is_named_with_its_package(monkeypatch):
    monkeypatch.setitem(system_libraries.PACKAGES, "libabsent.so.0", "libabsent0")
    assert "sudo apt install libabsent0" in system_libraries.explain_no_window("")


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@linux_only
def test_the_example_runs_in_a_real_x11_window(display, tmp_path):
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    command = ["timeout", "300", sys.executable, "-c", NARRATED]
    errors = tmp_path / "errors.txt"

    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=environment, check=True)

    def click(wanted):
        for line in app.stdout:
            platform, x, y, name = line.rstrip("\n").split(" ", 3)
            assert platform == "xcb"
            assert name != "Copy details", errors.read_text()
            if name == wanted:
                return xdotool("mousemove", x, y, "click", "1")
        pytest.fail(f"{wanted} never appeared: {errors.read_text()}")

    with (
        errors.open("w") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as app,
    ):
        try:
            for name in ("Open the example", "Run", "Subnetworks"):
                click(name)
            xdotool("key", "ctrl+q")
            click("Don't save")
            assert app.wait(120) == 0
        finally:
            app.terminate()
    assert "Traceback" not in errors.read_text()


def test_the_research_notice_is_shown_until_it_is_understood(launch, user):
    launch()
    assert user.sees("not a medical device")
    user.press("Understood")
    launch()
    assert not user.sees("not a medical device")


def test_appearance_and_geometry_are_remembered(launch, user):
    first = launch()
    assert QApplication.palette().color(QPalette.ColorRole.Window).name() == LIGHT.window
    user.use_menu("Dark")
    first.resize(700, 640)
    first.close()

    theme().set_mode("light")
    second = MainWindow()
    user.qtbot.addWidget(second)
    assert QApplication.palette().color(QPalette.ColorRole.Window).name() == DARK.window
    assert second.size() == first.size()


def test_help_shows_and_searches_the_manual(window, user):
    user.shortcut("F1")
    manual = window.findChild(Manual)
    assert manual.contents.count() == len(manual_pages()) > 1
    user.qtbot.keyClicks(manual.search, "recovery copy")
    assert manual.browser.textCursor().selectedText() == "recovery copy"


def test_the_pictures_of_the_help_fit_its_width(window, user):
    user.shortcut("F1")
    manual = window.findChild(Manual)
    manual.contents.setCurrentRow([page.name for page in manual_pages()].index("tutorial.md"))
    user.settle()
    browser = manual.browser
    picture = browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/cohort.png"))
    assert 0.8 * browser.viewport().width() < picture.width() < browser.viewport().width()
    assert browser.horizontalScrollBar().maximum() == 0


def test_about_credits_every_source(window, user):
    user.use_menu("About Prognet")
    about = window.findChild(QDialog)
    assert all(user.sees(source.credit, within=about) for source in ALL_SOURCES)
    assert user.sees("no network connection", within=about)


def test_an_unexpected_error_gives_details_to_copy(window, user):
    window.context.jobs.start("bug", lambda _: 1 / 0)
    user.settle()
    user.press("Copy details")
    user.press("Carry on")

    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert isinstance(user.crashes.pop(), ZeroDivisionError)
    assert window.isVisible()
