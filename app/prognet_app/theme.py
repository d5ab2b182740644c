"""Light and dark colours, the one style sheet, and icons that follow them."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Literal, cast

import qtawesome
from PySide6.QtCore import QDir, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

Mode = Literal["system", "light", "dark"]
STYLE_FOLDER = Path(__file__).parent / "style"


@dataclass(frozen=True)
class Colours:
    """`accent` is for text and lines, and `accent_fill` for areas that carry `on_accent` text."""

    window: str
    surface: str
    raised: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_fill: str
    accent_hover: str
    on_accent: str
    accent_soft: str
    selection: str
    good: str
    good_soft: str
    warning: str
    warning_soft: str
    error: str
    error_soft: str


LIGHT = Colours(
    window="#f5f7fa",
    surface="#ffffff",
    raised="#eef1f6",
    border="#e0e5ec",
    outline="#c6ceda",
    text="#1b2430",
    muted="#5a6678",
    faint="#98a2b3",
    accent="#1a5fc8",
    accent_fill="#1f66d1",
    accent_hover="#1855b0",
    on_accent="#ffffff",
    accent_soft="#e8f0fd",
    selection="#d5e4fb",
    good="#157a4a",
    good_soft="#e3f5ea",
    warning="#96590a",
    warning_soft="#fdf2da",
    error="#bf2a2a",
    error_soft="#fde9e7",
)
DARK = Colours(
    window="#14181f",
    surface="#1d222b",
    raised="#282f3a",
    border="#2e3541",
    outline="#434c5c",
    text="#e6eaf0",
    muted="#9ea9ba",
    faint="#687385",
    accent="#7db1ff",
    accent_fill="#2f6fd6",
    accent_hover="#3f7fe6",
    on_accent="#ffffff",
    accent_soft="#1f2f49",
    selection="#29426a",
    good="#5bd096",
    good_soft="#183529",
    warning="#f0b955",
    warning_soft="#3b301a",
    error="#ff8c85",
    error_soft="#422325",
)


class Theme(QObject):
    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self.mode: Mode = "system"
        self.dark = False
        self._application = application
        QDir.addSearchPath("style", str(STYLE_FOLDER))
        application.setStyle("Fusion")
        font = application.font()
        font.setPointSizeF(max(font.pointSizeF(), 9.5))
        application.setFont(font)
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    @property
    def colours(self) -> Colours:
        return DARK if self.dark else LIGHT

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        # The title bar and the system's own dialogs follow this hint.
        self._application.styleHints().setColorScheme(schemes.get(mode, Qt.ColorScheme.Unknown))
        self._apply()

    def _apply(self) -> None:
        system_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_dark if self.mode == "system" else self.mode == "dark"
        if dark == self.dark and self._application.styleSheet():
            return
        self.dark = dark
        self._application.setPalette(_palette(self.colours))
        sheet = Template((STYLE_FOLDER / "widgets.qss").read_text(encoding="utf-8"))
        self._application.setStyleSheet(sheet.substitute(asdict(self.colours)))
        for widget in self._application.allWidgets():
            for target in (widget, *widget.actions()):
                if target.property("themed_icon"):
                    _paint_icon(target, self.colours)
        self.changed.emit()


@cache
def theme() -> Theme:
    """The application's one theme, which is applied when it is first asked for."""
    return Theme(cast(QApplication, QApplication.instance()))


def set_icon(
    target: QAbstractButton | QAction | QLabel, name: str, colour: str = "text", *, size: int = 18
) -> None:
    """Give `target` a Material Design icon, such as "mdi6.export", in the theme's colour of that name."""
    target.setProperty("themed_icon", [name, colour, size])
    _paint_icon(target, theme().colours)


def themed_icon(name: str, colour: str = "text") -> QIcon:
    """An icon in today's colours, for something that is rebuilt when the theme changes."""
    return _icon(name, colour, theme().colours)


def _icon(name: str, colour: str, colours: Colours) -> QIcon:
    return qtawesome.icon(name, color=getattr(colours, colour), color_disabled=colours.faint)


def _paint_icon(target: QObject, colours: Colours) -> None:
    name, colour, size = target.property("themed_icon")
    icon = _icon(name, colour, colours)
    if isinstance(target, QLabel):
        target.setPixmap(icon.pixmap(QSize(size, size), target.devicePixelRatioF()))
    elif isinstance(target, QAbstractButton | QAction):
        target.setIcon(icon)
    if isinstance(target, QAbstractButton):
        target.setIconSize(QSize(size, size))


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.window),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Accent), colours.accent_fill),
        ((role.HighlightedText,), colours.on_accent),
        ((role.Link, role.LinkVisited), colours.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette
