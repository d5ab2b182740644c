"""A form for a settings model, made from its fields' types, titles and descriptions."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from prognet.settings.base import Settings
from prognet_app.widgets.controls import Choice, tick_box
from prognet_app.widgets.layout import column, grid, holder
from prognet_app.widgets.numbers import NumberBox
from prognet_app.widgets.text import label, tooltip

Report = Callable[[Any], object]
Control = tuple[QWidget, Callable[[Any], object]]

_AUTOMATIC = "Automatic"
_LARGEST = 999_999_999
_CONTROL_WIDTH = 170


class SettingsForm(QWidget):
    """`edit(key=value)` is called for each change. The fields in `choices` get their options later."""

    def __init__(
        self,
        model: type[Settings],
        edit: Callable[..., object],
        *,
        without: Collection[str] = (),
        choices: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.controls: dict[str, QWidget] = {}
        self._setters: dict[str, Callable[[Any], object]] = {}
        lines = grid(16, 10)
        self.setLayout(lines)
        lines.setColumnStretch(0, 1)
        for key, schema in model.model_json_schema()["properties"].items():
            if key in without:
                continue
            title, description = schema["title"], schema.get("description", "")
            report = partial(_report, edit, key)
            widget, self._setters[key] = (
                _listed(title, {}, report) if key in choices else _control(schema, report)
            )
            widget.setAccessibleName(title)
            widget.setAccessibleDescription(description)
            widget.setToolTip(tooltip(description))
            widget.setFixedWidth(_CONTROL_WIDTH)
            self.controls[key] = widget
            words = holder(column(label(title), label(description, "muted", wrap=True), spacing=0))
            lines.addWidget(words, len(self.controls), 0)
            lines.addWidget(widget, len(self.controls), 1)

    def show_settings(
        self, settings: Settings, options: Mapping[str, Mapping[str, Any]] | None = None
    ) -> None:
        for key, show in self._setters.items():
            control = self.controls[key]
            if options and key in options and isinstance(control, Choice):
                control.set_options(options[key])
            show(getattr(settings, key))


def _report(edit: Callable[..., object], key: str, value: object) -> None:
    edit(**{key: value})


def _control(schema: dict[str, Any], report: Report) -> Control:
    """Of a union such as "a number or None", the first branch gives the control and the other its blank."""
    title, (main, *others) = schema["title"], schema.get("anyOf", [schema])
    blank = others[0].get("const") if others else None
    if "enum" in main:
        options = {str(value).capitalize(): value for value in main["enum"]}
        return _listed(title, ({_AUTOMATIC: blank} if others else {}) | options, report)
    if main.get("type") == "boolean":
        box = tick_box("", False, report)
        return box, box.setChecked
    if main.get("type") in ("integer", "number"):
        decimals = 0 if main["type"] == "integer" else 3
        number = NumberBox(
            title,
            lambda value: report(blank if value is None else value),
            lowest=main.get("minimum", main.get("exclusiveMinimum", -_LARGEST) + 10**-decimals),
            highest=main.get("maximum", main.get("exclusiveMaximum", _LARGEST) - 10**-decimals),
            decimals=decimals,
            blank=_AUTOMATIC if others else "",
        )
        return number, lambda value: number.show_number(None if value == blank else value)
    return _typed(report, several=main.get("type") == "array", optional=bool(others))


def _listed(title: str, options: Mapping[str, Any], report: Report) -> Control:
    choice = Choice(title, options, report)
    return choice, choice.set_value


def _typed(report: Report, *, several: bool, optional: bool) -> Control:
    box = QLineEdit(placeholderText=_AUTOMATIC)

    def finished() -> None:
        if box.isModified():
            box.setModified(False)
            text = box.text().strip()
            value = [part.strip() for part in text.split(",") if part.strip()] if several else text
            report(value if value or not optional else None)

    def show(value: Any) -> None:
        if not box.isModified():
            box.setText(", ".join(map(str, value or ())) if several else value or "")

    box.editingFinished.connect(finished)
    return box, show
