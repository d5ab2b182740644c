"""A chart with its title, the patients that it rests on, and its menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QStackedWidget, QToolTip

from prognet.figures.charts import WIDTHS, Chart, NetworkChart
from prognet.figures.glossary import explain, heading
from prognet_app.context import Context
from prognet_app.results import exporting
from prognet_app.results.loading import Loader
from prognet_app.results.splitters import enlarge_button, small_button
from prognet_app.results.views.canvas import KEYS_HELP, Canvas
from prognet_app.results.views.picture import PictureView
from prognet_app.widgets.layout import column, holder, row
from prognet_app.widgets.text import ElidedLabel, label, tooltip


class ChartPanel(QFrame):
    """Charts of the `canvas`'s kind are interactive, and any other is shown as a picture.

    A panel that is not `framed` sits in another's card, and keeps its header to one line.
    """

    shown = Signal()

    def __init__(self, context: Context, canvas: Canvas | None = None, *, framed: bool = True) -> None:
        super().__init__()
        self.view: Canvas | PictureView | None = None
        self.loader = Loader(context.jobs)
        self.title, self.subtitle = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.basis, self.notice = label(), label(role="muted", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(16)
        self.tools = row(spacing=4)
        self.menu = QMenu(self)
        self._context, self._canvas = context, canvas
        self._picture: PictureView | None = None
        self._badge = QFrame()
        self._badge.setLayout(row(self.basis))
        self._badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.basis.setContentsMargins(7, 1, 7, 1)
        self._help = small_button("mdi6.help-circle-outline", "About this figure", self._show_help)
        self._more = small_button("mdi6.tray-arrow-down", "Copy or export", self._drop_menu)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.notice)
        if canvas:
            self._stack.addWidget(canvas)
        self._build_menu()
        self._build_layout(framed)
        self.say("")

    @property
    def chart(self) -> Chart:
        """What is on screen, with the user's zoom, selection and positions."""
        assert self.view is not None
        return self.view.on_screen()

    def load(self, inputs: tuple, build: Callable[[], Chart | None], otherwise: str = "") -> None:
        """Show the chart that `build` makes from these inputs or, if it gives none, say `otherwise`."""
        self.loader.load(inputs, build, lambda chart: self.show_chart(chart, otherwise))

    def say(self, text: str, title: str = "") -> None:
        self.loader.forget()
        self.show_chart(None, text)
        self.title.setText(title)

    def show_chart(self, chart: Chart | None, otherwise: str = "") -> None:
        self.view = self._view_for(chart) if chart else None
        self.notice.setText(otherwise)
        self.title.setText(chart.title if chart else "")
        self.subtitle.setText(chart.subtitle if chart else "")
        self._show_basis(chart.basis if chart else None)
        self._stack.setCurrentWidget(self.view or self.notice)
        for each in (self._help, self._more):
            each.setVisible(chart is not None)
        self._copy.setEnabled(chart is not None)
        self._cytoscape.setVisible(isinstance(chart, NetworkChart))
        self._show_all.setVisible(isinstance(self.view, Canvas))
        if chart and self.view:
            self.view.set_chart(chart)
            usage = f"{self.view.usage} {KEYS_HELP}" if self.view.usage else ""
            self._help.setToolTip(tooltip(f"{chart.caption}\n\n{usage}".strip()))
        self.shown.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.view:
            self.menu.popup(event.globalPos())

    def _view_for(self, chart: Chart) -> Canvas | PictureView:
        if self._canvas and isinstance(chart, self._canvas.kind):
            return self._canvas
        if self._picture is None:
            self._picture = PictureView(self._context.jobs)
            self._stack.addWidget(self._picture)
        return self._picture

    def _show_basis(self, basis: str | None) -> None:
        self._badge.setVisible(bool(basis))
        if basis and heading(basis) != self.basis.text():
            self.basis.setText(heading(basis))
            self._badge.setToolTip(tooltip(explain(basis)))
            self._badge.setProperty("level", "warning" if basis == "apparent" else "info")
            self._badge.style().polish(self._badge)
            self._badge.updateGeometry()

    def _build_menu(self) -> None:
        context, menu = self._context, self.menu
        self._copy = menu.addAction("Copy", lambda: exporting.copy_chart(context, self.chart, self.size()))
        self._copy.setShortcut(QKeySequence.StandardKey.Copy)
        self._copy.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.addAction(self._copy)
        export = menu.addMenu("Export")
        for name, width in WIDTHS.items():
            export.addAction(f"{name}, {width} mm…", partial(self._export, width))
        menu.addAction(
            "Export data…", lambda: exporting.save_table(context, self.chart.title, self.chart.table)
        )
        self._cytoscape = menu.addAction("Export for Cytoscape…", self._export_network)
        menu.addSeparator()
        self._show_all = menu.addAction("Show all\tHome")
        if self._canvas:
            self._show_all.triggered.connect(self._canvas.show_all)

    def _build_layout(self, framed: bool) -> None:
        buttons = row(self.tools, self._help, self._more, spacing=0)
        if framed:
            self.setProperty("role", "card")
            buttons.addWidget(enlarge_button(self))
            first, second = row(self.title, buttons), row(self._badge, self.subtitle, spacing=6)
            first.setStretch(0, 1)
            second.setStretch(1, 1)
            self.header = holder(column(first, second, spacing=0))
        else:
            line = row(self.title, self._badge, self.subtitle, buttons)
            line.setStretch(2, 1)
            self.header = holder(line)
        layout = column(self.header, self._stack, spacing=4)
        layout.setStretch(1, 1)
        layout.setContentsMargins(*((10, 6, 8, 8) if framed else (0, 2, 0, 0)))
        self.setLayout(layout)

    def _export(self, millimetres: float) -> None:
        exporting.save_chart(self._context, self.chart, millimetres)

    def _export_network(self) -> None:
        if isinstance(chart := self.chart, NetworkChart):
            exporting.save_network(self._context, chart)

    def _drop_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def _show_help(self) -> None:
        QToolTip.showText(self._help.mapToGlobal(QPoint()), self._help.toolTip(), self._help)
