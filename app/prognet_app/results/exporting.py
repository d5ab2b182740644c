"""Copying and saving figures and tables. matplotlib draws whatever leaves the window."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication, QImage

from prognet.figures.charts import Chart, NetworkChart
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.jobs import IMPORTING
from prognet_app.widgets import dialogs

_FIGURE_FORMATS = "PDF (*.pdf);;SVG, for editing (*.svg);;PNG (*.png)"
_TABLE_FORMATS = "Excel workbook (*.xlsx);;Tab-separated text (*.tsv);;Comma-separated text (*.csv)"
_SMALLEST_COPY = QSize(520, 380)
_COPY_PIXEL_RATIO = 3.0


def chart_image(
    chart: Chart,
    width: int,
    height: int | None,
    *,
    pixel_ratio: float,
    dark: bool = False,
    titled: bool = True,
) -> QImage:
    """Slow, so call it from a job. Sizes are in logical pixels; with no height the chart takes its own."""
    with IMPORTING:
        from prognet.figures.drawing.render import render_image
    pixels = render_image(chart, width, height, pixel_ratio=pixel_ratio, dark=dark, titled=titled)
    image = QImage(pixels.tobytes(), pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888)
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    return image


def copy_chart(context: Context, chart: Chart, size: QSize) -> None:
    def paste_board(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        context.notify("The figure is on the clipboard.")

    width = size.expandedTo(_SMALLEST_COPY).width()
    context.jobs.start(
        "copy figure",
        lambda _: chart_image(chart, width, None, pixel_ratio=_COPY_PIXEL_RATIO),
        done=paste_board,
        label="Copying the figure",
    )


def save_as(
    context: Context, title: str, name: str, formats: str, write: Callable[[Path, Progress], object]
) -> None:
    """Ask where, and write there in a job."""
    if path := dialogs.save_file(context.window, title, name, formats, purpose="exports"):
        context.jobs.start(
            f"save {path}",
            lambda progress: write(path, progress),
            done=lambda _: context.notify(f"Saved {path}"),
            label=f"Saving {path.name}",
        )


def save_chart(context: Context, chart: Chart, millimetres: float) -> None:
    def write(path: Path, _: Progress) -> None:
        with IMPORTING:
            from prognet.figures.drawing.render import export_chart
        export_chart(chart, path, millimetres)

    save_as(context, "Export figure", chart.title, _FIGURE_FORMATS, write)


def save_table(context: Context, name: str, table: Callable[[], pd.DataFrame]) -> None:
    def write(path: Path, _: Progress) -> None:
        with IMPORTING:
            from prognet.report.workbook import export_table
        export_table(table(), path)

    save_as(context, "Export data", name, _TABLE_FORMATS, write)


def save_network(context: Context, chart: NetworkChart) -> None:
    def write(path: Path, _: Progress) -> None:
        with IMPORTING:
            from prognet.figures.graphml import export_graphml
        export_graphml(chart, path)

    save_as(context, "Export for Cytoscape", chart.title, "GraphML (*.graphml)", write)
