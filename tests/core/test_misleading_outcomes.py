"""Statuses, times and codes that do not mean what they seem to."""

import datetime

import numpy as np
import pytest

from prognet.cohort.loading import load_cohorts
from prognet.errors import InputError
from tests.core.cohort_files import Files, left_out, noted


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path, size=30)


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [
        ("CNSR", 1, 0),
        ("PFS_CNSR", 2, 0),
        ("Relapse-free?", "Y", "N"),
        ("progressionFree", "TRUE", "FALSE"),
        ("Free of disease at last visit", "yes", "no"),
        ("In remission", "yes", "no"),
        ("No recurrence", "yes", "no"),
        ("status", "1:Alive", "0:Dead"),
        ("Disease Free Status", "1:DiseaseFree", "0:Recurred/Progressed"),
        ("Disease free survival event", "no", "yes"),
        ("progression_free_survival", 0, 1),
        ("Relapse", "no", "yes"),
    ],
)
def test_a_status_is_read_with_its_name_and_words(files, name, censored, event):
    files.set_outcome(months=files.months, **{name: files.coded(censored, event)})
    files.assert_clean(files.load(time="months", event=name))


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [
        ("Disease free", 1, 0),
        ("Disease-free status", "Yes", "No"),
        ("oscens", 1, 0),
        ("Survival", "yes", "no"),
        ("status", "1:Alive", "0:Passed on"),
    ],
)
def test_a_status_that_may_be_reversed_is_asked(files, name, censored, event):
    files.set_outcome(months=files.months, **{name: files.coded(censored, event)})
    keys = {"time": "months", "event": name}
    answer = next(each for each in files.question(**keys).answers if each.label == str(event))
    assert answer.counts == "10 events, 20 censored"
    files.assert_clean(files.load(**keys, **answer.changes))


@pytest.mark.parametrize(
    ("name", "alive", "dead"),
    [
        ("Outcome", "NED", "DOD"),
        ("died", "no", "yes"),
        ("x", "0:LIVING", "1:DECEASED"),
        ("Date of death", "", 0),
    ],
)
def test_a_flag_that_another_column_contradicts_is_asked(files, name, alive, dead):
    dates = [f"2010-01-{day + 1:02}" if happened else "" for day, happened in enumerate(files.event)]
    files.columns[name] = files.coded(alive, dead) if dead else dates
    keys = {"time": "os_months", "event": "flag"}
    del files.columns["os_event"]
    files.columns["flag"] = files.coded(0, 1)
    files.assert_clean(files.load(**keys))
    files.columns["flag"] = files.coded(1, 0)
    asked = files.question(**keys)
    assert name in asked.text
    files.assert_clean(files.load(**keys, **asked.answers[0].changes))


@pytest.mark.parametrize("unknown", ["9:Unknown", "Not recorded", "99", "-9"])
def test_an_unknown_status_is_no_censoring(files, unknown):
    files.columns["os_event"][1] = unknown
    assert left_out(files.load(event_values=["1"])) == {"No status": ("P02",)}


@pytest.mark.parametrize(("states", "code"), [((0, 1), 9), ((1, 2), 8), ((0, 1), -1), (("Alive", "Dead"), 9)])
def test_a_status_that_may_be_a_code_is_asked(files, states, code):
    files.columns["os_event"] = files.coded(*states)
    files.columns["os_event"][1] = code
    keys = {"event_values": [states[1]]}
    missing, real = files.question(**keys).answers
    assert left_out(files.load(**keys, **missing.changes)) == {"No status": ("P02",)}
    files.assert_clean(files.load(**keys, **real.changes))
    assert files.load(event_values=[states[1], code]).outcome.events == 11


@pytest.mark.parametrize(
    ("column", "code"), [("os_months", 9999), ("os_months", 888), ("age", -9), ("age", -1), ("age", "999.0")]
)
def test_a_number_that_can_only_be_a_code_is_missing(files, column, code):
    files.columns[column][:2] = [code, code]
    cohort = files.load(covariates=["age"])
    assert cohort.patients == tuple(files.patients[2:])
    assert noted(cohort, column, "counts as missing")


def test_a_code_among_like_numbers_is_asked_only_if_it_repeats(files):
    days = [round(months * 30) for months in files.months]
    files.set_outcome(os_days=[999, *days[1:]], os_event=files.coded(0, 1))
    assert len(files.load().patients) == 30
    files.columns["os_days"][:4] = [999] * 4
    missing, real = files.question().answers
    assert [len(files.load(**each.changes).patients) for each in (missing, real)] == [26, 30]


def test_the_tables_own_codes(files):
    files.patients[0] = files.columns["patient"][0] = files.samples[0] = "55"
    files.columns["os_months"][1] = "55.0"
    files.columns["site"][2] = "n.r."
    files.columns["age"] = [999, 55, *range(60, 88)]
    cohort = files.load(missing=[55, "N.R."], missing_in={"Age": []}, covariates=["site", "age"])
    assert left_out(cohort) == {"No follow-up time": ("P02",), "No value for site": ("P03",)}
    assert cohort.clinical.loc["55", "age"] == 999
    assert noted(cohort, '"n.r." counts as missing')


def test_ordinary_numbers_are_no_codes(files):
    files.columns |= {"gleason": [6, 7, 9, 7, 6] * 6, "call": [-1, 0, 1] * 10, "change": np.arange(-9, 21)}
    files.columns["age"] = [*range(60, 89), 99]
    files.assert_clean(files.load(covariates=["gleason", "change", "age"], between={"call": (-1, 1)}))


@pytest.mark.parametrize(("cell", "age"), [(">89", 90), ("90+", 90), ("≥ 85", 85), ("90 or older", 90)])
def test_a_capped_age_is_an_age(files, cell, age):
    files.columns["age"][:5] = [cell] * 5
    cohort = files.load(covariates=["age"])
    assert cohort.clinical["age"].tolist() == [age] * 5 + files.columns["age"][5:]
    assert noted(cohort, f'"{cell}" is read as {age}')


def test_compact_dates_are_dates_and_other_calendar_numbers_are_refused(files):
    start = datetime.date(2004, 5, 6)
    ends = [start + datetime.timedelta(round(months * 30)) for months in files.months]
    files.months = [(end - start).days / 30.4375 for end in ends]
    keys = {"time": "seen", "event": "dead"}
    files.set_outcome(surgery=[20040506] * 30, seen=[f"{end:%Y%m%d}" for end in ends], dead=files.coded(0, 1))
    files.assert_clean(files.load(**keys))
    del files.columns["surgery"]
    for form in ("%Y%m%d", "%d%m%Y", "%Y%m", "%Y"):
        files.columns["seen"] = [end.strftime(form) for end in ends]
        with pytest.raises(InputError, match=r'"seen".*dates'):
            files.load(**keys, time_unit="days")


def test_entry_and_exit_are_not_event_and_last_follow_up(files):
    files.set_outcome(t0_months=np.divide(files.months, 3), t1_months=files.months, dead=files.coded(0, 1))
    asked = files.question(time=["t0_months", "t1_months"], event="dead")
    files.assert_clean(files.load(event="dead", **asked.answers[1].changes))


@pytest.mark.parametrize("first", ["survival_months", "months_to_death"])
def test_the_censored_may_repeat_their_last_follow_up_as_the_first_time(files, first):
    times = [
        months if event or at % 2 else ""
        for at, (months, event) in enumerate(zip(files.months, files.event, strict=True))
    ]
    files.set_outcome(**{first: times}, seen_months=files.months, dead=files.coded(0, 1))
    files.assert_clean(files.load(time=[first, "seen_months"], event="dead"))


def test_one_endpoints_time_with_anothers_status_is_asked(files):
    earlier = [months / (1 + at % 4) for at, months in enumerate(files.months)]
    files.columns |= {"RFS (months)": earlier, "dss_status": files.coded(0, 1)}
    overall, as_given = files.question(time="RFS (months)", event="os_event").answers
    files.assert_clean(files.load(**overall.changes))
    mixed = files.load(time="RFS (months)", event="os_event", **as_given.changes)
    np.testing.assert_allclose(mixed.outcome.time, earlier)
    files.columns |= {"ttp_months": earlier, "ttp_event": files.coded(1, 0)}
    assert len(files.question(time="os_months", event="ttp_event").answers) == 3
    files.columns["relapse"] = files.coded(0, 1)
    assert len(files.question(time="os_months", event="relapse").answers) == 3
    files.assert_clean(files.load(time="os_months", event="dss_status"))


@pytest.mark.parametrize("keys", [{}, {"time": "os_months", "event": "os_event"}])
def test_an_endpoint_is_not_analysed_under_anothers_name(files, keys):
    (answer,) = files.question(endpoint="PFS", **keys).answers
    assert files.load(**{"endpoint": "PFS"} | answer.changes).endpoint == "overall survival"
    files.set_outcome(months=files.months, status=files.coded(0, 1))
    assert files.load(endpoint="PFS").endpoint == "progression-free survival"


@pytest.mark.parametrize("months", [0, 12])
def test_equal_times_are_refused(files, months):
    files.columns["os_months"] = [months] * 30
    with pytest.raises(InputError, match=f"every patient of Cohort has a follow-up time of {months} months"):
        files.load(time="os_months", event="os_event")


def test_a_slip_in_one_of_the_event_values_is_refused(tmp_path):
    files = Files(tmp_path)
    files.columns["os_event"] = ["Alive", "Dead", "Relapsed"] * 4
    with pytest.raises(InputError, match=r'no patient has "relapsd" .* "Relapsed"'):
        files.load(event_values=["Dead", "Relapsd"])
    assert files.load(event_values=["Dead", "Relapsed", "Progressed"]).outcome.events == 8


def test_a_covariate_that_could_be_two_columns_is_refused_if_they_differ(tmp_path):
    files = Files(tmp_path)
    files.columns |= {"SIZE": list(range(20, 32)), "Size": list(range(20, 32))}
    assert load_cohorts([files.settings()], covariates=["size"])[0].clinical["size"].iloc[0] == 20
    files.columns["Size"].reverse()
    with pytest.raises(InputError, match=r"could be .*SIZE.*Size"):
        load_cohorts([files.settings()], covariates=["size"])


def test_files_of_one_name_each_keep_their_hash(tmp_path):
    settings = Files(tmp_path).settings()
    layers = {name: tmp_path / name / "data" / "values.tsv" for name in ("mrna", "protein")}
    for path in layers.values():
        path.parent.mkdir(parents=True)
        path.write_bytes(settings.layers["mrna"].read_bytes())
    (cohort,) = load_cohorts([settings.updated(layers=layers)])
    assert {"mrna/data/values.tsv", "protein/data/values.tsv"} < set(cohort.input_hashes)
