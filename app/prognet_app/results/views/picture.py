"""Any chart, as matplotlib draws it. The drawing happens in a job, so the window never waits for it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy

from prognet.figures.charts import Chart, FlowChart, ForestChart, HeatMap, PlotChart
from prognet_app.jobs import JobRunner
from prognet_app.results.exporting import chart_image
from prognet_app.results.loading import Loader
from prognet_app.theme import theme
from prognet_app.widgets.layout import column, holder
from prognet_app.widgets.text import label, tooltip

_MILLISECONDS_AFTER_RESIZE = 80
_SCROLL_BAR = 14
_PIXELS_PER_CATEGORY, _AXIS_PIXELS = 13, 90
_SMALLEST = (280, 150)


class PictureView(QScrollArea):
    """A chart fills the view, but one made of rows takes the height it needs, above its caption."""

    kind = Chart
    usage = ""

    def __init__(self, jobs: JobRunner, name: str = "Figure") -> None:
        super().__init__(widgetResizable=True)
        self.chart: Chart | None = None
        self.picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.caption = label(role="muted", wrap=True)
        self.caption.setContentsMargins(8, 0, 8, 0)
        content = holder(column(None, self.picture, self.caption, None, spacing=0))
        content.setProperty("role", "content")
        self.picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._loader = Loader(jobs)
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_RESIZE)
        self._pause.timeout.connect(self._draw)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(content)
        theme().changed.connect(self._draw)

    def set_chart(self, chart: Chart) -> None:
        if self.chart and (chart.title, chart.subtitle) != (self.chart.title, self.chart.subtitle):
            self.picture.clear()
        self.chart = chart
        self.caption.setText(chart.caption)
        self.caption.setVisible(self._height_for(chart) is None)
        self.picture.setToolTip(tooltip(chart.caption))
        self.setAccessibleDescription(chart.caption)
        self._draw()

    def on_screen(self) -> Chart:
        assert self.chart is not None
        return self.chart

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._pause.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def _draw(self) -> None:
        if (chart := self.chart) is None or not self.isVisible():
            return
        width, height = max(self.width() - _SCROLL_BAR, _SMALLEST[0]), self._height_for(chart)
        ratio, dark = self.devicePixelRatioF(), theme().dark
        draw = partial(chart_image, chart, width, height, pixel_ratio=ratio, dark=dark, titled=False)
        self._loader.load((chart, width, height, ratio, dark), draw, self._show)

    def _height_for(self, chart: Chart) -> int | None:
        if isinstance(chart, ForestChart | FlowChart):
            return None
        rows = len(chart.y.categories) if isinstance(chart, PlotChart) else 0
        rows = len(chart.row_labels) if isinstance(chart, HeatMap) else rows
        return max(self.height() - 2, rows * _PIXELS_PER_CATEGORY + _AXIS_PIXELS, _SMALLEST[1])

    def _show(self, image: QImage) -> None:
        self.picture.setPixmap(QPixmap.fromImage(image))
