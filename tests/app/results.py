"""Opening a result in the window, and using its plots with the mouse."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from prognet.project.model import Project, Run
from tests.app.user import LEFT, NO_KEYS


def open_result(user, result, page):
    user.context.state.open(Project(result.settings, result.cohorts, (Run("Run 1", result),)))
    return user.visit(page)


def click_at(user, view, point, keys=NO_KEYS):
    QTest.mouseClick(view.viewport(), LEFT, keys, QPointF(point).toPoint())
    user.settle()


def drag(user, view, start, end, keys=NO_KEYS):
    QTest.mousePress(view.viewport(), LEFT, keys, start.toPoint())
    for share in (0.5, 1):
        QTest.qWait(12)  # pyqtgraph drops moves that come sooner
        QTest.mouseMove(view.viewport(), (start + (end - start) * share).toPoint())
    QTest.mouseRelease(view.viewport(), LEFT, keys, end.toPoint())
    user.settle()


def press_key(user, widget, key, keys=NO_KEYS):
    QTest.keyClick(widget, key, keys)
    user.settle()


def click_row(user, table, row, keys=NO_KEYS):
    """`row` counts the rows as they are shown."""
    cell = table.model.index(row, 0)
    table.view.scrollTo(cell)
    click_at(user, table.view, table.view.visualRect(cell).center(), keys)


def open_tab(user, tabs, title):
    bar = tabs.tabBar() if hasattr(tabs, "tabBar") else tabs
    index = [bar.tabText(each) for each in range(bar.count())].index(title)
    QTest.mouseClick(bar, LEFT, NO_KEYS, bar.tabRect(index).center())
    user.settle()


def use_context_menu(user, view, *texts):
    """Open the menu of a plot or table, and follow these entries."""
    middle = QPoint(view.width() // 2, view.height() // 2)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, middle, view.mapToGlobal(middle))
    QApplication.sendEvent(view.viewport(), event)
    follow_menu(user, *texts)


def follow_menu(user, *texts):
    for text in texts:
        menu = QApplication.activePopupWidget()
        menu.setActiveAction(next(a for a in menu.actions() if a.isVisible() and a.text().startswith(text)))
        QTest.keyClick(menu, Qt.Key.Key_Return)
    user.settle()


def selected(table, column):
    return table.frame[column].iloc[table.selected_rows()].tolist()
