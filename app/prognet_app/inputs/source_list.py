"""Ticks for built-in networks or gene sets, and for the user's own files of them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button, tick_box
from prognet_app.widgets.layout import Card, clear, grid
from prognet_app.widgets.text import ElidedLabel, label
from prognet_resources.catalogue import Source

_LONGEST_NAME = 32
_NAME_WIDTH = 150
_IN_PLAIN_WORDS = {
    "string": "Confident physical and functional links; a good first choice",
    "intact": "Interactions that were shown in experiments",
    "biogrid": "Interactions gathered from the literature",
    "pid": "Signalling pathways, chosen with cancer in mind",
    "hallmark": "Fifty broad biological programmes",
    "wikipathways": "Pathways kept by the research community",
    "reactome": "A large, detailed collection of pathways",
    "go": "Genes grouped by what they do",
}


class SourceList(Card):
    """A file stays listed after it is unticked, so that it can be ticked again."""

    def __init__(
        self, title: str, text: str, built_in: Mapping[str, Source], edit: Callable[[tuple[str, ...]], object]
    ) -> None:
        super().__init__(title)
        self._built_in, self._edit = built_in, edit
        self._chosen: tuple[str, ...] = ()
        self._boxes: dict[str, QCheckBox] = {}
        add = button("Add a file…", self._add_files, role="quiet", icon="mdi6.plus")
        add.setAccessibleName(f"{title}: add a file")
        self.header.addWidget(add)
        self._grid = grid(12, 8)
        self._grid.setColumnMinimumWidth(0, _NAME_WIDTH)
        self._grid.setColumnStretch(1, 1)
        self.body.addWidget(label(text, "muted", wrap=True))
        self.body.addLayout(self._grid)

    def show_chosen(self, chosen: tuple[str, ...]) -> None:
        self._chosen = chosen
        for source in (*self._built_in, *chosen):
            if source not in self._boxes:
                box = self._box(source)
                words = _IN_PLAIN_WORDS.get(source, f"Your file, in {Path(source).parent}")
                self._grid.addWidget(box, len(self._boxes), 0)
                self._grid.addWidget(ElidedLabel(words, "muted"), len(self._boxes), 1)
                self._boxes[source] = box
        for source, box in self._boxes.items():
            box.setChecked(source in chosen)

    def forget_files(self) -> None:
        clear(self._grid)
        self._boxes = {}

    def _box(self, source: str) -> QCheckBox:
        known = self._built_in.get(source)
        name = known.title if known else Path(source).name
        tip = f"{known.title} {known.version}. {known.credit}." if known else source
        short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        return tick_box(short, False, partial(self._use, source), tip=tip)

    def _use(self, source: str, used: bool) -> None:
        self._edit(tuple(each for each in self._chosen if each != source) + (source,) * used)

    def _add_files(self) -> None:
        if paths := dialogs.open_files(self, f"{self.heading.text()}: choose files", "", purpose="networks"):
            self._edit(tuple(dict.fromkeys([*self._chosen, *(path.as_posix() for path in paths)])))
