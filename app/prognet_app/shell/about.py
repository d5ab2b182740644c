"""The About box: version, terms of use and credits."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from prognet import __version__
from prognet_app.shell.disclaimers import NO_NETWORK, RESEARCH_USE
from prognet_app.widgets.controls import button
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.layout import Card, column, row, scrolling
from prognet_app.widgets.text import label
from prognet_resources.catalogue import ALL_SOURCES, ICON

_METHODS = (
    "Diffusion subnetworks follow Zhang et al., Oncotarget (2016), and HotNet2: Leiserson et al., "
    "Nature Genetics (2015).",
    "Pathway modules follow SIMMS: Haider et al., Nature Communications (2018).",
)
_SOFTWARE = (
    "Prognet is free software under the GNU General Public License, version 3 or later, with no warranty.",
    "It is built on Qt and PySide6 (LGPL), pyqtgraph, NumPy, SciPy, pandas, Arrow, Numba, scikit-learn, "
    "NetworkX, matplotlib, pydantic and Typst.",
    "The icons are Material Design Icons (Apache 2.0), through QtAwesome.",
)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "About Prognet")
        data = tuple(
            f"{source.title} ({source.version}; {source.licence}). {source.credit}. From {source.package}."
            for source in ALL_SOURCES
        )
        names = column(label("Prognet", "title"), label(f"Version {__version__}", "muted"), spacing=0)
        credits = (_credits("Methods", _METHODS), _credits("Software", _SOFTWARE), _credits("Data", data))
        layout = column(
            row(QLabel(pixmap=QIcon(str(ICON)).pixmap(52, 52)), names, None, spacing=14),
            label(RESEARCH_USE, wrap=True),
            label(NO_NETWORK, wrap=True),
            scrolling(column(*credits)),
            row(None, button("Close", self.accept, role="primary")),
            spacing=10,
        )
        self.fill(layout, 660, 580)


def _credits(title: str, lines: tuple[str, ...]) -> Card:
    card = Card(title)
    for line in lines:
        words = label(line, "muted", wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        card.body.addWidget(words)
    return card
