"""The settings that one of the further analyses reads."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from prognet.figures.formatting import count_text
from prognet.settings.further import FurtherSettings
from prognet.study.further.columns import column_choices
from prognet.study.result import StudyResult
from prognet_app.inputs.settings_form import SettingsForm
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import label, literal

_PROJECTS = "other_projects"
_BUTTON_WIDTH = 170


class FurtherForm(QWidget):
    """`edits` holds what the user has changed. Lists of columns and of files are ticked in a menu."""

    def __init__(self, keys: Sequence[str], on_edit: Callable[[], object]) -> None:
        super().__init__()
        self.edits: dict[str, object] = {}
        self.lists: dict[str, QPushButton] = {}
        self._on_edit = on_edit
        self._result: StudyResult | None = None
        listed = [key for key in keys if key.endswith("_columns") or key == _PROJECTS]
        self._single_columns = [key for key in keys if key.endswith("_column")]
        without = [key for key in FurtherSettings.model_fields if key not in keys or key in listed]
        self.form = SettingsForm(FurtherSettings, self._edit, without=without, choices=self._single_columns)
        self.setLayout(column(self.form, *map(self._list_row, listed), spacing=10))
        self.setContentsMargins(0, 10, 0, 6)

    def settings_for(self, result: StudyResult) -> FurtherSettings:
        return FurtherSettings.model_validate(result.settings.analysis.further.model_dump() | self.edits)

    def show_result(self, result: StudyResult) -> None:
        self._result, settings = result, self.settings_for(result)
        options = {
            key: {"Automatic": None} | {name: name for name in column_choices(result, key)}
            for key in self._single_columns
        }
        self.form.show_settings(settings, options)
        for key, control in self.lists.items():
            noun, nothing = ("project", "None") if key == _PROJECTS else ("column", "Automatic")
            chosen = getattr(settings, key)
            control.setText(count_text(len(chosen), noun) if chosen else nothing)

    def _list_row(self, key: str) -> QHBoxLayout:
        field = FurtherSettings.model_fields[key]
        control = self.lists[key] = button("", tip=field.description or "")
        control.setAccessibleName(field.title or key)
        control.setFixedWidth(_BUTTON_WIDTH)
        menu = QMenu(control)
        menu.aboutToShow.connect(partial(self._fill, menu, key))
        control.setMenu(menu)
        words = column(
            label(field.title or key), label(field.description or "", "muted", wrap=True), spacing=0
        )
        return row(words, control, spacing=16)

    def _fill(self, menu: QMenu, key: str) -> None:
        assert self._result is not None
        chosen = getattr(self.settings_for(self._result), key)
        menu.clear()
        for name in dict.fromkeys(
            [*(() if key == _PROJECTS else column_choices(self._result, key)), *chosen]
        ):
            toggled = tuple(each for each in chosen if each != name) if name in chosen else (*chosen, name)
            action = menu.addAction(literal(Path(name).name if key == _PROJECTS else name))
            action.setCheckable(True)
            action.setChecked(name in chosen)
            action.triggered.connect(lambda _=False, toggled=toggled: self._edit(**{key: toggled}))
        if key == _PROJECTS:
            menu.addAction("Add projects…", partial(self._add_projects, chosen))

    def _add_projects(self, chosen: tuple[str, ...]) -> None:
        paths = dialogs.open_files(self, "Choose other studies", "Projects (*.prognet)", purpose="projects")
        self._edit(**{_PROJECTS: tuple(dict.fromkeys([*chosen, *(path.as_posix() for path in paths)]))})

    def _edit(self, **values: object) -> None:
        self.edits |= values
        self._on_edit()
