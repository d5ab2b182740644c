"""Offline help: the pages of the manual, in a window of their own."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextCursor,
    QTextDocument,
    QTextLength,
    QTextTable,
    QTextTableCellFormat,
    QTextTableFormat,
)
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from prognet_app.theme import theme
from prognet_app.widgets.controls import search_box
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.layout import column, row

_FIRST_PAGES = ("tutorial.md", "window.md", "results.md", "input-files.md")
_OPENING_PAGE = "window.md"
_MARGIN = 16


def manual_pages() -> list[Path]:
    """A wheel carries the pages inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    folder = package / "docs" if (package / "docs").is_dir() else package.parents[1] / "docs"
    rank = {name: place for place, name in enumerate(_FIRST_PAGES)}
    return sorted(folder.glob("*.md"), key=lambda page: (rank.get(page.name, len(rank)), page.name))


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Markdown gives a picture no width, and Qt would show it at its full size."""
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource or not found:
            return found
        picture, ratio = QImage.fromData(found), self.devicePixelRatioF()
        room = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 2 * _MARGIN
        width = min(picture.width(), room)
        picture = picture.scaledToWidth(int(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class Manual(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Prognet help")
        self._pages = manual_pages()
        self._texts = [page.read_text(encoding="utf-8") for page in self._pages]
        self.search = search_box("the help", "Search the help")
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        for widget in (self.search, self.contents):
            widget.setMaximumWidth(220)
        self.contents.setAccessibleName("Help pages")
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts])
        self.browser = _Browser(openLinks=False)
        self.browser.setAccessibleName("Help text")
        layout = row(column(self.search, self.contents), self.browser, spacing=12)
        self.fill(layout, 1000, 640)
        self.contents.currentRowChanged.connect(self._show_page)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.browser.anchorClicked.connect(self._follow)
        self.contents.setCurrentRow([page.name for page in self._pages].index(_OPENING_PAGE))

    def _show_page(self, index: int) -> None:
        self.browser.setSource(QUrl.fromLocalFile(self._pages[index]))
        self._space_out()

    def _follow(self, link: QUrl) -> None:
        names = [page.name for page in self._pages]
        if link.fileName() in names:
            self.contents.setCurrentRow(names.index(link.fileName()))

    def _filter(self, query: str) -> None:
        found = [index for index, text in enumerate(self._texts) if query.lower() in text.lower()]
        for index in range(len(self._texts)):
            self.contents.setRowHidden(index, index not in found)
        if found and self.contents.currentRow() not in found:
            self.contents.setCurrentRow(found[0])
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if not self.browser.find(self.search.text()):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.search.text())

    def _space_out(self) -> None:
        """Qt sets Markdown tightly, and ignores style sheets for it."""
        document = self.browser.document()
        document.setDocumentMargin(_MARGIN)
        cursor = QTextCursor(document)
        while cursor.movePosition(QTextCursor.MoveOperation.NextBlock):
            if (style := cursor.blockFormat()).headingLevel():
                style.setTopMargin(20)
                style.setBottomMargin(6)
                cursor.setBlockFormat(style)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule(table)


def _rule(table: QTextTable) -> None:
    style = table.format()
    style.setBorder(0)
    style.setBorderCollapse(True)
    style.setCellPadding(6)
    # Qt shares the width out evenly, which squeezes a column of sentences beside one of names.
    longest = [
        max(table.cellAt(line, place).firstCursorPosition().block().length() for line in range(table.rows()))
        for place in range(table.columns())
    ]
    shares = [(length + 4) ** 0.6 for length in longest]
    percent = QTextLength.Type.PercentageLength
    style.setColumnWidthConstraints([QTextLength(percent, 100 * share / sum(shares)) for share in shares])
    table.setFormat(style)
    line = QTextTableCellFormat()
    line.setBottomBorder(1)
    line.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
    line.setBottomBorderBrush(QColor(theme().colours.border))
    for position in range(table.rows() * table.columns()):
        table.cellAt(*divmod(position, table.columns())).setFormat(line)
