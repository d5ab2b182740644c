"""The report's pages, as they will be printed."""

from io import BytesIO

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from prognet.project.model import Run
from prognet.report.pdf import preview_pages
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.widgets.layout import clear, column, scrolling
from prognet_app.widgets.text import label

_JOB = "report preview"
_PIXELS_PER_INCH = 88


def _decoded(png: bytes) -> QImage:
    """Not by Qt's readers: on a worker they take a Qt lock while holding the GIL, and can deadlock."""
    page = Image.open(BytesIO(png)).convert("RGBA")
    pixels = page.tobytes()
    image = QImage(pixels, page.width, page.height, QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class ReportPreview(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.pages: list[QLabel] = []
        self.notice = label(role="muted", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(12)
        self._jobs = context.jobs
        self._wanted: tuple[Run, tuple[str, ...]] | None = None
        self._column = column(spacing=14)
        self._column.setContentsMargins(0, 8, 0, 8)
        area = scrolling(self._column)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        area.setAccessibleName("Pages of the report")
        self.setLayout(column(self.notice, area, spacing=0))

    def show_report(self, run: Run, figures: tuple[str, ...]) -> None:
        if (run, figures) == self._wanted:
            return
        self.say("Laying out the pages…")
        self._wanted, ratio = (run, figures), self.devicePixelRatioF()

        def work(progress: Progress) -> list[QImage]:
            pages = preview_pages(
                run, figures=figures, ppi=round(_PIXELS_PER_INCH * ratio), progress=progress
            )
            return [_decoded(page) for page in pages]

        self._jobs.start(_JOB, work, done=self._show_pages, failed=self.notice.setText)

    def say(self, text: str) -> None:
        self._jobs.cancel(_JOB)
        self._wanted, self.pages = None, []
        clear(self._column)
        self.notice.setText(text)
        self.notice.show()

    def _show_pages(self, images: list[QImage]) -> None:
        self.notice.hide()
        for number, image in enumerate(images, 1):
            image.setDevicePixelRatio(self.devicePixelRatioF())
            page = QLabel(pixmap=QPixmap.fromImage(image))
            page.setFrameShape(QFrame.Shape.StyledPanel)
            page.setAccessibleName(f"Page {number} of {len(images)}")
            self.pages.append(page)
            self._column.addWidget(page, alignment=Qt.AlignmentFlag.AlignHCenter)
