from prognet.cohort.loading import load_cohorts
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.loader import attempt
from tests.core.cohort_files import Files


def test_the_window_counts_each_patient_once_as_the_command_line_does(tmp_path):
    first, second = Files(tmp_path / "a", 1, 40), Files(tmp_path / "b", 2, 40)
    first.values[3], first.columns["os_months"][3] = first.values[0], first.months[0]
    second.values[:5] = first.values[10:15]
    second.values = (second.values - second.values.mean(axis=0)).round(2)
    settings = first.settings(name="A"), second.settings(name="B", role="validation")
    draft = Draft(settings, AnalysisSettings())

    loaded = attempt(draft, (), {}, Progress())
    again = attempt(draft, loaded.readings, {}, Progress())
    for cohorts in (loaded.cohorts, again.cohorts, load_cohorts(settings)):
        left_out = [cohort.patient_flow[-1].left_out for cohort in cohorts]
        assert left_out == [("P04",), tuple(second.patients[:5])]
