"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu, QMenuBar

from prognet_app.context import Context
from prognet_app.documents import Documents
from prognet_app.inputs.file_dialogs import choose_data_files, choose_study_folder
from prognet_app.pages.registry import PAGES
from prognet_app.preferences import preferences, recent_files
from prognet_app.running import AnalysisRunner
from prognet_app.shell.about import AboutDialog
from prognet_app.shell.manual import Manual
from prognet_app.theme import Mode, theme
from prognet_app.widgets.text import literal

Key = QKeySequence.StandardKey
_APPEARANCES: dict[Mode, str] = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}


class Menus(QMenuBar):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._state = context, context.state
        self._documents, self._runner = context.shared(Documents), context.shared(AnalysisRunner)
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._fill_file(self._menu("&File"))
        self._fill_view(self._menu("&View"))
        self._fill_analysis(self._menu("&Analysis"))
        self._fill_help(self._menu("&Help"))
        self._state.changed.connect(self._enable)
        self._runner.changed.connect(self._enable)
        self._enable()

    def _menu(self, title: str, within: QMenu | None = None) -> QMenu:
        menu = QMenu(title, self)
        (within or self).addMenu(menu)
        return menu

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        shortcut: str | Key = "",
        *,
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = QAction(text, menu)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: act())
        menu.addAction(action)
        if when:
            self._conditions[action] = when
        return action

    def _enable(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def _fill_file(self, menu: QMenu) -> None:
        documents, state = self._documents, self._state
        self._add(menu, "&New study", documents.new, Key.New)
        self._add(menu, "&Open…", documents.choose_and_open, Key.Open)
        self._recent = self._menu("Open &recent", menu)
        self._recent.aboutToShow.connect(self._fill_recent)
        examples = self._menu("Open an &example", menu)
        self._add(examples, "&Breast cancer", documents.open_example)
        self._add(
            examples, "&Simulated, with a known answer", partial(documents.open_example, simulated=True)
        )
        menu.addSeparator()
        self._add(menu, "Add &files…", partial(choose_data_files, self._context), "Ctrl+I")
        self._add(menu, "Add a study fol&der…", partial(choose_study_folder, self._context))
        menu.addSeparator()
        self._add(menu, "&Save project", documents.save, Key.Save, when=lambda: state.cohorts or state.runs)
        self._add(
            menu,
            "Save project &as…",
            documents.save_as,
            "Ctrl+Shift+S",
            when=lambda: state.cohorts or state.runs,
        )
        self._add(
            menu, "Save settings as a s&tudy file…", documents.save_study_file, when=lambda: state.cohorts
        )
        menu.addSeparator()
        self._add(menu, "&Quit", self._context.window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self) -> None:
        self._recent.clear()
        paths = recent_files()
        for path in paths:
            self._add(self._recent, literal(str(path)), partial(self._documents.open, path))
        self._recent.addSeparator()
        self._add(self._recent, "&Clear this list", self._documents.forget_recent).setEnabled(bool(paths))

    def _fill_view(self, menu: QMenu) -> None:
        for key, entry in PAGES.items():
            go, available = partial(self._context.go, key), partial(entry.available, self._state)
            self._add(menu, entry.title, go, entry.shortcut, when=available)
        menu.addSeparator()
        self._add(menu, "&Find", self._focus_search, Key.Find)
        appearance = self._menu("&Appearance", menu)
        group = QActionGroup(appearance)
        remembered = cast(Mode, preferences().value("appearance", theme().mode))
        for mode, text in _APPEARANCES.items():
            action = group.addAction(self._add(appearance, text, partial(_choose_appearance, mode)))
            action.setCheckable(True)
            action.setChecked(mode == remembered)

    def _fill_analysis(self, menu: QMenu) -> None:
        def run() -> None:
            self._context.go("analysis")
            self._runner.start()

        self._add(menu, "&Run", run, "Ctrl+R", when=lambda: self._state.cohorts and not self._runner.active)
        self._add(menu, "&Cancel the run", self._runner.cancel, "Ctrl+.", when=lambda: self._runner.active)

    def _fill_help(self, menu: QMenu) -> None:
        window = self._context.window
        self._add(menu, "Prognet &help", lambda: (window.findChild(Manual) or Manual(window)).show(), "F1")
        about = self._add(menu, "&About Prognet", lambda: AboutDialog(window).open())
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _focus_search(self) -> None:
        for box in self._context.window.findChildren(QLineEdit, "search"):
            if box.isVisible():
                box.setFocus()
                box.selectAll()
                return


def _choose_appearance(mode: Mode) -> None:
    preferences().setValue("appearance", mode)
    theme().set_mode(mode)
