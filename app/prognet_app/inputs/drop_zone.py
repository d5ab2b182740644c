"""The invitation to drop files."""

from collections.abc import Callable

from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import EmptyState

_WHAT_TO_DROP = (
    "Drop a table of survival times and one or more omics files, and a network if you have your own.\n"
    "Excel sheets, text tables and downloads from cBioPortal, GEO, GDC or Xena are read as they are."
)


def drop_zone(
    title: str, choose_files: Callable[[], object], choose_folder: Callable[[], object]
) -> EmptyState:
    zone = EmptyState(
        "mdi6.tray-arrow-down",
        title,
        _WHAT_TO_DROP,
        button("Choose files…", choose_files, role="primary"),
        button("Choose a folder…", choose_folder),
    )
    zone.setProperty("role", "drop")
    return zone
