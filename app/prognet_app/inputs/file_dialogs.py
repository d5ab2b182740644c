"""Choosing data files with a dialog, for those who would rather not drop them."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from prognet_app.context import Context
from prognet_app.inputs.importer import Importer
from prognet_app.widgets import dialogs


def pick_files(parent: QWidget) -> list[Path]:
    return dialogs.open_files(parent, "Choose the survival table and the omics files", "", purpose="data")


def pick_folder(parent: QWidget) -> list[Path]:
    folder = dialogs.open_folder(parent, "Choose a downloaded study's folder", purpose="data")
    return [folder] if folder else []


def choose_data_files(context: Context) -> None:
    _add(context, pick_files(context.window))


def choose_study_folder(context: Context) -> None:
    _add(context, pick_folder(context.window))


def _add(context: Context, paths: list[Path]) -> None:
    if paths:
        context.shared(Importer).add_files(paths)
        context.go("data")
