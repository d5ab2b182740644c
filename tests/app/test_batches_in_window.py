"""A batch that the table shows is found, said, and can be overruled; new patients then name theirs."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox

from prognet.settings.analysis import AnalysisSettings
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet.study.run import run_study
from prognet_app.results.scoring import ScoringDialog
from tests.app.own_files import write_own_files


@pytest.fixture
def files(tmp_path):
    """The second centre's patients die sooner, and its arrays read differently."""
    files, second = write_own_files(tmp_path / "study"), np.arange(120) >= 60
    months = files.table.os_months * np.where(second, 0.3, 1)
    files.table.assign(centre=np.where(second, "B", "A"), os_months=months).to_csv(
        files.clinical, index=False
    )
    matrix = pd.read_csv(files.matrix, sep="\t", index_col=0)
    (matrix + np.outer(np.random.default_rng(0).normal(0, 0.5, len(matrix)), second)).to_csv(
        files.matrix, sep="\t"
    )
    return files


def test_the_cohort_page_shows_the_batch_and_takes_another(window, user, files):
    user.drop(*files.paths)
    user.settle()
    user.visit("cohort")
    choice, state = user.find("Batch", QComboBox), window.context.state
    assert choice.currentText() == "Within centre (found in the table)"
    assert not any("os_" in choice.itemText(row) for row in range(choice.count()))
    for text, columns in (("Within each ER", ("ER",)), ("All together", ()), ("Within batches", ("centre",))):
        user.choose(choice, text)
        user.settle()
        assert state.cohorts[0].batch_columns == columns


def test_new_patients_get_a_risk_once_their_batch_is_named(context, user, files):
    cohort = CohortSettings(name="Both", clinical=files.clinical, layers={"mrna": files.matrix})
    analysis = AnalysisSettings(
        networks=(str(files.network),), modules=(), permutations=0, repeats=1, horizon=12
    )
    dialog = ScoringDialog(
        context, None, run_study(StudySettings(cohort=(cohort,), analysis=analysis)).signature
    )
    dialog.show()
    user.drop(files.matrix, on=dialog)
    user.press("Score", dialog)
    user.settle()
    assert "risk_by_12_months" not in dialog.table.frame
    user.choose(dialog.cohort, "Both, centre A")
    user.press("Score", dialog)
    user.settle()
    assert dialog.table.frame["risk_by_12_months_upper"].iloc[:60].between(0, 1).all()
    dialog.reject()
