"""File dialogs that remember a folder for each purpose, and short questions."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QLayout, QMessageBox, QWidget

from prognet_app.preferences import preferences


class Dialog(QDialog):
    """A dialog that is destroyed when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.finished.connect(self.deleteLater)

    def fill(self, layout: QLayout, width: int, height: int) -> None:
        layout.setContentsMargins(20, 16, 20, 16)
        self.setLayout(layout)
        self.resize(QSize(width, height).boundedTo(self.screen().availableSize() * 0.9))


def open_file(parent: QWidget, title: str, filters: str, *, purpose: str) -> Path | None:
    """`filters` is as in Qt: "Tables (*.tsv *.csv);;All files (*)"."""
    return next(iter(_pick(_file_dialog(parent, title, filters, "ExistingFile"), purpose)), None)


def open_files(parent: QWidget, title: str, filters: str, *, purpose: str) -> list[Path]:
    return _pick(_file_dialog(parent, title, filters, "ExistingFiles"), purpose)


def open_folder(parent: QWidget, title: str, *, purpose: str) -> Path | None:
    dialog = _file_dialog(parent, title, "", "Directory")
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_pick(dialog, purpose)), None)


def save_file(parent: QWidget, title: str, name: str, filters: str, *, purpose: str) -> Path | None:
    """`name` is only a proposal, and may be users' text. A name with no suffix gets the chosen filter's."""
    dialog = _file_dialog(parent, title, filters, "AnyFile")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def use_suffix(chosen: str) -> None:
        suffix = re.search(r"\*\.(\w+)", chosen)
        dialog.setDefaultSuffix(suffix[1] if suffix else "")

    use_suffix(filters)
    dialog.filterSelected.connect(use_suffix)
    proposal = re.sub(r"[^\w .()+-]+", "_", name).strip(". ")[:120]
    return next(iter(_pick(dialog, purpose, proposal)), None)


def ask(parent: QWidget, title: str, text: str, answers: Sequence[str]) -> str | None:
    """One of the answers, of which the first is the default, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    buttons[0].setProperty("role", "primary")
    box.setDefaultButton(buttons[0])
    _run_modal(box)
    return dict(zip(buttons, answers, strict=True)).get(box.clickedButton())  # type: ignore[call-overload]


def ask_text(parent: QWidget, title: str, prompt: str, text: str = "") -> str | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    return (dialog.textValue().strip() or None) if _run_modal(dialog) else None


def _run_modal(dialog: QDialog) -> bool:
    """Whether the dialog was accepted. It lasts until control is back in the event loop."""
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return accepted


def _file_dialog(parent: QWidget, title: str, filters: str, mode: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, filter=filters)
    dialog.setFileMode(QFileDialog.FileMode[mode])
    return dialog


def _pick(dialog: QFileDialog, purpose: str, proposal: str = "") -> list[Path]:
    remembered = preferences()
    latest = remembered.value("folders/latest", str(Path.home()))
    dialog.setDirectory(str(remembered.value(f"folders/{purpose}", latest)))
    dialog.selectFile(proposal)
    paths = [Path(name) for name in dialog.selectedFiles()] if _run_modal(dialog) else []
    for key in ("latest", purpose) if paths else ():
        remembered.setValue(f"folders/{key}", str(paths[0].parent))
    return paths
