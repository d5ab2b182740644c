import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from prognet_app.widgets.table import DataTable

FRAME = pd.DataFrame(
    {"gene": ["TP53", "akt1", "=1+1", None], "p": [0.5, np.nan, -1e-9, 0.01]}, index=[9, 8, 7, 6]
)


@pytest.fixture
def table(qtbot):
    table = DataTable("Genes", multiple=True)
    qtbot.addWidget(table)
    table.set_frame(FRAME)
    table.show()
    return table


def click_header(qtbot, table, section):
    header = table.view.horizontalHeader()
    spot = QPoint(header.sectionViewportPosition(section) + 20, 8)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=spot)


def test_headers_sort_with_missing_values_last_and_then_restore_the_order(qtbot, table):
    orders = []
    for section in (1, 1, 1, 0):
        click_header(qtbot, table, section)
        orders.append(table.model.rows.tolist())
    assert orders == [[2, 3, 0, 1], [0, 3, 2, 1], [0, 1, 2, 3], [2, 1, 0, 3]]


def test_rows_are_positions_in_the_frame_whatever_the_search(qtbot, table):
    chosen = []
    table.row_chosen.connect(chosen.append)
    qtbot.keyClicks(table.search, "AKT")
    qtbot.keyClick(table.search, Qt.Key.Key_Return)
    table.search.clear()
    click_header(qtbot, table, 1)
    assert table.selected_rows() == [1]
    table.select_rows([0])
    assert chosen == [1]


def test_a_copy_is_text_for_a_spreadsheet(table):
    table.select_rows([1, 2])
    table.view.actions()[0].trigger()
    assert QApplication.clipboard().text() == "gene\tp\nakt1\t\n'=1+1\t-1e-09\n"


def test_a_table_of_450000_rows_is_sorted_and_searched(qtbot, table):
    p_values = np.random.default_rng(0).random(450_000)
    table.set_frame(pd.DataFrame({"probe": [f"cg{number:06}" for number in range(450_000)], "p": p_values}))
    click_header(qtbot, table, 1)
    table.search.setText("CG4499")
    assert table.model.rows.tolist() == (449_900 + np.argsort(p_values[449_900:])).tolist()
