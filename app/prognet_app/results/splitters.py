"""Splitters and tabs for a page's panels, and enlarging one of them."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSplitter, QTabWidget, QWidget

from prognet_app.theme import set_icon
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column


def small_button(icon: str, tip: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    made = button("", on_click, role="quiet", icon=icon, tip=tip)
    made.setFixedSize(26, 24)
    return made


def enlarge_button(panel: QWidget) -> QPushButton:
    """Gives `panel` the whole page, by hiding what shares a splitter with it, and brings the rest back."""
    made = small_button("mdi6.arrow-expand", "Enlarge, or go back")
    made.setCheckable(True)
    hidden: list[QWidget] = []

    def toggle(enlarged: bool) -> None:
        inner: QWidget | None = panel if enlarged else None
        while inner is not None:
            if isinstance(outer := inner.parentWidget(), QSplitter):
                others = (outer.widget(index) for index in range(outer.count()))
                hidden.extend(other for other in others if other and other is not inner and other.isVisible())
            inner = outer
        for other in hidden:
            other.setVisible(not enlarged)
        if not enlarged:
            hidden.clear()
        set_icon(made, "mdi6.arrow-collapse" if enlarged else "mdi6.arrow-expand", "accent", size=16)

    made.toggled.connect(toggle)
    return made


def split(*parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Widgets, each with its share of the room, with handles between them."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    for widget, _ in parts:
        splitter.addWidget(widget)
    # Sizes far above any minimum are taken as proportions.
    splitter.setSizes([10_000 * share // sum(each for _, each in parts) for _, share in parts])
    return splitter


def tabbed(name: str, pages: Mapping[str, QWidget], *, enlargeable: bool = True) -> tuple[QFrame, QTabWidget]:
    """A card, and the tabs that fill it."""
    card, tabs = QFrame(), QTabWidget()
    card.setProperty("role", "card")
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    if enlargeable:
        tabs.setCornerWidget(enlarge_button(card))
    layout = column(tabs)
    layout.setContentsMargins(10, 2, 8, 8)
    card.setLayout(layout)
    return card, tabs
