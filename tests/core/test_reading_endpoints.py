"""Status, time, endpoint names and covariates."""

import datetime

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.covariates.coding import code_covariates
from prognet.cohort.covariates.suitability import covariate_problems, main_stages, usual_covariates
from prognet.cohort.endpoint.follow_up import endpoints
from prognet.cohort.outcome_names import standard_name
from prognet.errors import InputError
from tests.core.cohort_files import Files, left_out, noted

DAYS = 365.25 / 12


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.mark.parametrize(
    "words",
    [
        ("0.0", "1.0"),
        ("FALSE", "true"),
        ("Alive", "DEAD"),
        ("0:LIVING", "1:DECEASED"),
        ("DiseaseFree", "Recurred/Progressed"),
        ("no", "Yes"),
        ("censored", "event"),
    ],
)
def test_status_codings(files, words):
    files.columns["os_event"] = files.coded(*words)
    files.columns["os_event"][1] = words[0].swapcase()
    files.assert_clean(files.load())


def test_one_and_two_are_asked_with_counts(files):
    files.columns["os_event"] = files.coded(1, 2)
    answers = files.question().answers
    assert [(a.label, a.counts) for a in answers] == [
        ("1", "8 events, 4 censored"),
        ("2", "4 events, 8 censored"),
    ]
    files.assert_clean(files.load(**answers[1].changes))
    files.assert_clean(files.load(event_values=[2]))
    with pytest.raises(InputError, match=r'event_values = \["2"\]  \(4 events'):
        files.load()


@pytest.mark.parametrize("states", [(0, 1, 2), ("Living", "Died of Disease", "Died of Other Causes")])
def test_a_third_state_is_asked(files, states):
    files.columns["os_event"] = files.coded(*states[:2])
    files.columns["os_event"][1] = states[2]
    events = [files.load(**answer.changes).outcome.events for answer in files.question().answers]
    assert events == [4, 1, 5]


def test_a_column_called_censored_is_asked(files):
    files.set_outcome(months=files.months, censored=files.coded(1, 0))
    files.assert_clean(files.load(**files.question().answers[0].changes))


def test_no_events_are_refused(files):
    files.columns["os_event"] = [0] * 12
    with pytest.raises(InputError, match=r"clinical\.tsv: there are no events among the 12"):
        files.load()


@pytest.mark.parametrize(
    ("name", "per_month"),
    [("OS (days)", DAYS), ("os_weeks", DAYS / 7), ("Overall survival, years", 1 / 12), ("OS.time", DAYS)],
)
def test_time_units(files, name, per_month):
    files.set_outcome(**{name: np.multiply(files.months, per_month), "OS": files.coded(0, 1)})
    files.assert_clean(files.load())


def test_an_untold_or_impossible_unit_is_asked(files):
    files.set_outcome(time=files.months, status=files.coded(0, 1))
    answers = files.question().answers
    assert f"longest {max(files.months) / 12:.1f} years" in answers[2].counts
    files.assert_clean(files.load(**answers[2].changes))
    files.set_outcome(os_months=np.multiply(files.months, DAYS), status=files.coded(0, 1))
    files.assert_clean(files.load(**files.question().answers[0].changes))


@pytest.mark.parametrize(
    "time", [(), "days_to_death", "days_to_last_follow_up", ("days_to_last_follow_up", "days_to_death")]
)
def test_time_in_two_columns(files, time):
    days = np.multiply(files.months, DAYS).tolist()
    files.set_outcome(
        vital_status=files.coded("Alive", "Dead"),
        days_to_death=[
            day if dead else "[Not Applicable]" for day, dead in zip(days, files.event, strict=True)
        ],
        days_to_last_follow_up=[5 if dead else day for day, dead in zip(days, files.event, strict=True)],
    )
    files.assert_clean(files.load(time=time, event="vital_status"))
    files.columns["days_to_death"][1] = 100
    cohort = files.load(time=time, event="vital_status")
    assert left_out(cohort) == {"Censored, yet with a time of the event": ("P02",)}
    assert noted(cohort, "P02")


def test_times_for_the_dead_alone_are_refused(files):
    files.columns["os_months"] = files.coded("", 12.5)
    with pytest.raises(InputError, match="only patients with the event have a time"):
        files.load(time="os_months", event="os_event")


def with_dates(files, write, *, first_day=1):
    starts = [datetime.date(2001, 1 + n, first_day) for n in range(12)]
    ends = [datetime.date(2004 + n, 3, 2) for n in range(12)]
    files.months = [(end - start).days / DAYS for start, end in zip(starts, ends, strict=True)]
    dates = {"Date of diagnosis": list(map(write, starts)), "Last follow-up": list(map(write, ends))}
    files.set_outcome(**dates, Status=files.coded("alive", "dead"))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "serial"])
def test_dates(files, form):
    def write(day):
        return (day - datetime.date(1899, 12, 30)).days if form == "serial" else day.strftime(form)

    with_dates(files, write, first_day=25)
    files.assert_clean(files.load())


def test_ambiguous_day_and_month_are_asked_and_a_bad_date_is_named(files):
    with_dates(files, lambda day: f"{day:%d/%m/%Y}")
    day_first, month_first = files.question().answers
    files.assert_clean(files.load(**day_first.changes))
    assert not np.allclose(files.load(**month_first.changes).outcome.time, files.months)
    files.columns["Last follow-up"][2] = "31/31/2009"
    with pytest.raises(InputError, match=r'"31/31/2009".*P03'):
        files.load()


def test_a_date_of_death_serves_as_the_status(files):
    with_dates(files, datetime.date.isoformat)
    ends = files.columns["Last follow-up"]
    files.columns["Date of death"] = [
        end if dead else "" for end, dead in zip(ends, files.event, strict=True)
    ]
    del files.columns["Status"]
    files.assert_clean(files.load())


def test_follow_up_limit_censors_later_events(files):
    outcome = files.load(follow_up_limit=60).outcome
    np.testing.assert_allclose(outcome.time, np.minimum(files.months, 60))
    assert outcome.event.tolist() == [e and m <= 60 for e, m in zip(files.event, files.months, strict=True)]


def test_several_endpoints_are_asked_named_and_listed(files):
    files.columns |= {"RFS_MONTHS": ["", *np.arange(1.0, 12)], "RFS_STATUS": [1, 0] * 6}
    overall, relapse = files.question().answers
    assert (overall.counts, relapse.counts) == ("12 patients, 4 events", "11 patients, 5 events")
    assert files.load(endpoint="RFS").endpoint == "relapse-free survival"
    found = endpoints(files.load(**overall.changes))
    assert list(found) == ["overall survival", "relapse-free survival"]
    rows, outcome = found["relapse-free survival"]
    assert rows.tolist() == outcome.time.tolist() == list(range(1, 12))


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Overall Survival", "overall survival"),
        ("Recurrence-free survival", "relapse-free survival"),
        ("DRFS", "distant metastasis-free survival"),
        ("event-free survival", "event-free survival"),
        ("Time to  Castration", "time to castration"),
    ],
)
def test_endpoint_names(given, name):
    assert standard_name(given) == standard_name(name) == name


def test_categories_have_a_reference_and_can_be_merged(tmp_path):
    files = Files(tmp_path, size=24)
    files.columns["Stage"] = ["Stage IIB", "Stage IV", "stage iib", "Stage IA", "Stage I", "Stage X"] * 4
    cohort = files.load()
    assert usual_covariates(cohort.clinical) == ("age", "Stage")
    merge = {"Stage": main_stages(cohort.clinical["Stage"])}
    merged = files.load(merge=merge, covariates=["age", "stage"])
    assert len(left_out(merged)["No value for stage"]) == 4
    assert len(files.load(role="validation", covariates=["stage", "absent"]).patients) == 24
    coding = code_covariates([merged.clinical], ["age", "stage"])
    assert coding.terms == ("age", "stage: II vs I", "stage: IV vs I")
    elsewhere = pd.DataFrame({"stage": pd.Categorical(["Stage II", "i", "III", None])})
    nan = np.nan
    np.testing.assert_array_equal(coding.design(elsewhere), [[nan, 1, 0], [nan, 0, 0], [nan] * 3, [nan] * 3])


def test_a_rare_category_is_not_the_reference():
    table = pd.DataFrame({"er": pd.Categorical(["Indeterminate", *["positive", "Positive", "Negative"] * 5])})
    assert code_covariates([table], ["er"]).levels == {"er": ("Negative", "Indeterminate", "Positive")}


def test_unusable_covariates_are_named_before_the_run(files):
    files.columns |= {
        "sex": ["F"] * 12,
        "race": ["a"] * 11 + ["b"],
        "vital": files.coded("with us", "gone"),
        "weeks": np.multiply(files.months, 4.35).round(),
    }
    keys = {"time": "os_months", "event": "os_event"}
    problems = covariate_problems(files.load(**keys), ["age", "site", "sex", "race", "vital", "weeks"])
    causes = [
        '"sex" is the same',
        '"race" has only one patient in "b"',
        '"vital" is the outcome',
        '"weeks" is the',
    ]
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))
    assert noted(files.load(covariates=["sex"], **keys), '"sex" is the same')
    with pytest.raises(InputError, match='"vital" is the outcome again'):
        files.load(covariates=["vital"], **keys)
