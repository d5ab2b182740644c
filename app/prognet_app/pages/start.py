"""The first page: the examples, one's own files, and recent projects."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from prognet_app.context import Context
from prognet_app.documents import Documents
from prognet_app.inputs.drop_zone import drop_zone
from prognet_app.inputs.file_dialogs import choose_data_files, choose_study_folder
from prognet_app.pages.base import Page
from prognet_app.preferences import preferences, recent_files
from prognet_app.shell.disclaimers import NO_NETWORK, RESEARCH_USE
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import Card, clear, column, holder, row, scrolling
from prognet_app.widgets.text import ElidedLabel, icon_label, label

_RECENT_SHOWN = 5


class StartPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(
            context,
            "Welcome",
            "Find gene subnetworks that predict survival, and learn whether they are real.",
        )
        self._documents = documents = context.shared(Documents)
        real = _tile(
            "mdi6.ribbon",
            "Open the example",
            "Real breast tumours: one cohort to learn from, and a second to check the result in.",
            documents.open_example,
        )
        simulated = _tile(
            "mdi6.flask-outline",
            "Open the simulated example",
            "Made-up patients with three omics layers and planted subnetworks, so the answer is known.",
            partial(documents.open_example, simulated=True),
        )
        zone = drop_zone(
            "Start from your own files",
            partial(choose_data_files, context),
            partial(choose_study_folder, context),
        )
        recent = Card("Recent projects")
        recent.header.addWidget(button("New study", documents.new, role="quiet", icon="mdi6.plus"))
        recent.header.addWidget(
            button("Open…", documents.choose_and_open, role="quiet", icon="mdi6.folder-outline")
        )
        self._recent = column(spacing=0)
        recent.body.addLayout(self._recent)
        sections = column(row(real, simulated, spacing=14), zone, recent, spacing=14)
        sections.setStretch(1, 1)
        self.body.addWidget(scrolling(sections))
        documents.recent_changed.connect(self.request_refresh)
        if not preferences().contains("research_use_read"):
            notice = f"{RESEARCH_USE} {NO_NETWORK}"
            self.messages.post("research use", notice, "info", action=("Understood", self._acknowledge))

    def refresh(self) -> None:
        clear(self._recent)
        paths = recent_files()[:_RECENT_SHOWN]
        for path in paths:
            link = button(
                path.name, partial(self._documents.open, path), role="quiet", icon="mdi6.file-outline"
            )
            self._recent.addLayout(row(link, ElidedLabel(str(path.parent), "muted"), None))
        if not paths:
            self._recent.addWidget(label("The projects that you save will be listed here.", "muted"))

    def _acknowledge(self) -> None:
        preferences().setValue("research_use_read", True)
        self.messages.remove("research use")


def _tile(icon: str, title: str, text: str, on_click: Callable[[], object]) -> QPushButton:
    tile = button("", on_click, role="tile")
    tile.setAccessibleName(title)
    tile.setAccessibleDescription(text)
    words = column(None, label(title, "heading"), label(text, "muted", wrap=True), None, spacing=4)
    inside = row(
        icon_label(icon, "accent", 36), words, icon_label("mdi6.chevron-right", "faint", 22), spacing=16
    )
    inside.setContentsMargins(20, 8, 14, 8)
    face = holder(inside)
    face.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    tile.setLayout(row(face))
    tile.setMinimumHeight(7 * tile.fontMetrics().height())
    return tile
