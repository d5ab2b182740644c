"""Drives the window as a person does: with the mouse and keys, on what can be seen."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QFileDialog,
    QInputDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from prognet_app.pages.base import Page

PATIENCE_MILLISECONDS = 300_000  # a first run compiles the kernels
LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """`clicks` counts presses, choices and drops. A dialog that no answer was prepared for is a surprise."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.context = None
        self.window = None
        self.clicks = 0
        self.crashes = []
        self.surprises = []
        self.questions = []
        self._answers = []
        self._watch = QTimer(interval=10)
        self._watch.timeout.connect(self._answer_dialog)
        self._watch.start()

    def leave(self):
        self._watch.stop()
        self._watch.timeout.disconnect()

    def wait_until(self, condition):
        """Gives up as soon as a job has crashed, since what is awaited may then never come."""
        known = len(self.crashes)
        self.qtbot.waitUntil(lambda: bool(condition() or self.crashes[known:]), timeout=PATIENCE_MILLISECONDS)
        if self.crashes[known:] and not condition():
            raise self.crashes[known]

    def settle(self):
        """Wait until no job is running, even after the pages have caught up."""
        while True:
            self.wait_until(lambda: self.context.jobs.idle)
            self.qtbot.wait(20)
            if self.context.jobs.idle and not self._refresh_is_due():
                return

    def _refresh_is_due(self):
        pages = [widget for widget in QApplication.allWidgets() if isinstance(widget, Page)]
        return any(page.outdated and page.isVisible() for page in pages)

    def find(self, name, kind=QWidget, within=None):
        """The first visible widget with this accessible name or text."""
        roots = [within or QApplication.activeModalWidget()]
        for root in roots if roots[0] else QApplication.topLevelWidgets():
            for widget in root.findChildren(kind):
                text = widget.text() if isinstance(widget, QAbstractButton) else None
                if widget.isVisible() and name in (widget.accessibleName(), text):
                    return widget
        raise AssertionError(f"nothing named {name!r} can be seen")

    def sees(self, text, within=None):
        labels = (within or self.window).findChildren(QLabel)
        return any(label.isVisible() and text in label.text() for label in labels)

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        for area in widget.window().findChildren(QScrollArea):
            if area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        ticked = isinstance(widget, QCheckBox | QRadioButton)
        self.clicks += 1
        self.qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2) if ticked else QPoint())

    def press(self, name, within=None):
        self.click(self.find(name, QAbstractButton, within))

    def choose(self, combo, text):
        """Open a drop-down list, and take the first entry that starts with `text`."""
        index = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0, f"{text!r} is not among {[combo.itemText(row) for row in range(combo.count())]}"
        self.click(combo)
        combo.view().setCurrentIndex(combo.model().index(index, 0))
        self.clicks += 1
        self.qtbot.keyClick(combo.view(), Qt.Key.Key_Return)

    def type_into(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        self.qtbot.keyClicks(widget, text)
        self.qtbot.keyClick(widget, Qt.Key.Key_Return)

    def shortcut(self, keys):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        self.qtbot.keySequence(self.window, keys)

    def use_menu(self, text):
        actions = self.window.menuBar().findChildren(QAction)
        action = next(each for each in actions if each.text().replace("&", "") == text)
        assert action.isEnabled()
        action.trigger()

    def visit(self, key):
        self.click(self.window.rail.buttons[key])
        self.settle()
        return self.window.page(key)

    def drop(self, *paths, on=None):
        files = QMimeData()
        files.setUrls([QUrl.fromLocalFile(path) for path in paths])
        target, copy = on or self.window, Qt.DropAction.CopyAction
        self.clicks += 1
        QApplication.sendEvent(target, QDragEnterEvent(QPointF(400, 300), copy, files, LEFT, NO_KEYS))
        QApplication.sendEvent(target, QDropEvent(QPointF(400, 300), copy, files, LEFT, NO_KEYS))
        self.qtbot.wait(10)

    def will_pick(self, *paths):
        self._answers.append(paths)

    def will_answer(self, text):
        self._answers.append(text)

    def _answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        if dialog and dialog.windowTitle() == "One question about the files" and self._answers:
            self.press(self._answers.pop(0))
        if not isinstance(dialog, QFileDialog | QInputDialog | QMessageBox):
            return
        self.questions.append(dialog.windowTitle())
        answer = self._answers.pop(0) if self._answers else None
        if answer is None:
            self.surprises.append(dialog.windowTitle())
        elif isinstance(dialog, QMessageBox):
            next(each for each in dialog.buttons() if each.text().replace("&", "") == answer).click()
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(answer)
            dialog.accept()
        elif answer:
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            names = " ".join(f'"{path}"' for path in answer) if len(answer) > 1 else str(answer[0])
            dialog.findChild(QLineEdit, "fileNameEdit").setText(names)
            dialog.accept()
        if dialog.isVisible():
            dialog.reject()
