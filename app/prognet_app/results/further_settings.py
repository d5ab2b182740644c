"""The settings that one of the further analyses reads."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from prognet.analyses.analysis import Analysis
from prognet.analyses.further.common.variables import column_choices
from prognet.results.model import StudyResult
from prognet.settings.further import Holds, Options
from prognet.wording import count_text
from prognet_app.inputs.settings_form import SettingsForm
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import label, literal

_BUTTON_WIDTH = 170


class FurtherForm(QWidget):
    """`edits` holds what the user has changed. Lists of columns and of files are ticked in a menu."""

    def __init__(self, analysis: Analysis, on_edit: Callable[[], object]) -> None:
        super().__init__()
        self.edits: dict[str, object] = {}
        self.lists: dict[str, QPushButton] = {}
        self._analysis, self._on_edit = analysis, on_edit
        self._result: StudyResult | None = None
        self._holds = {
            key: holds for key, holds in analysis.options.marked().items() if holds is not Holds.GENES
        }
        listed = [key for key in self._holds if analysis.options.model_fields[key].default == ()]
        self._single_columns = [key for key in self._holds if key not in listed]
        self.form = SettingsForm(analysis.options, self._edit, without=listed, choices=self._single_columns)
        self.setLayout(column(self.form, *map(self._list_row, listed), spacing=10))
        self.setContentsMargins(0, 10, 0, 6)

    def options_for(self, result: StudyResult) -> Options:
        """The edits, over what the analysis ran with or else the study's options."""
        used = result.further_options.get(self._analysis.name) or dict(result.settings.analysis.further)
        return self._analysis.options.among(used | self.edits)

    def show_result(self, result: StudyResult) -> None:
        self._result, settings = result, self.options_for(result)
        options = {
            key: {"Automatic": None} | {name: name for name in column_choices(result, self._holds[key])}
            for key in self._single_columns
        }
        self.form.show_settings(settings, options)
        for key, control in self.lists.items():
            noun, nothing = (
                ("project", "None") if self._holds[key] is Holds.PROJECTS else ("column", "Automatic")
            )
            chosen = getattr(settings, key)
            control.setText(count_text(len(chosen), noun) if chosen else nothing)

    def _list_row(self, key: str) -> QHBoxLayout:
        field = self._analysis.options.model_fields[key]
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
        chosen = getattr(self.options_for(self._result), key)
        menu.clear()
        for name in dict.fromkeys(
            [
                *(
                    ()
                    if self._holds[key] is Holds.PROJECTS
                    else column_choices(self._result, self._holds[key])
                ),
                *chosen,
            ]
        ):
            toggled = tuple(each for each in chosen if each != name) if name in chosen else (*chosen, name)
            action = menu.addAction(literal(Path(name).name if self._holds[key] is Holds.PROJECTS else name))
            action.setCheckable(True)
            action.setChecked(name in chosen)
            action.triggered.connect(lambda _=False, toggled=toggled: self._edit(**{key: toggled}))
        if self._holds[key] is Holds.PROJECTS:
            menu.addAction("Add projects…", partial(self._add_projects, key, chosen))

    def _add_projects(self, key: str, chosen: tuple[str, ...]) -> None:
        paths = dialogs.open_files(self, "Choose other studies", "Projects (*.prognet)", purpose="projects")
        self._edit(**{key: tuple(dict.fromkeys([*chosen, *(path.as_posix() for path in paths)]))})

    def _edit(self, **values: object) -> None:
        self.edits |= values
        self._on_edit()
