"""The reference cases: each gives a result that it accepts, or is refused."""

import json

import pytest

from prognet.errors import InputError
from prognet.readers.study_file import read_study
from prognet.runtime.progress import Progress
from prognet.study.check import check_study


def is_misread(case):
    accepted = json.loads((case / "expected.json").read_text(encoding="utf-8"))["accept"]
    try:
        cohort = check_study(read_study(case / "study.toml"), Progress())["cohorts"][0]
    except InputError:
        return False
    return bool(accepted) and not any(
        all(cohort.get(key) == value for key, value in result.items()) for result in accepted
    )


@pytest.mark.shared
def test_no_case_is_silently_misread(shared):
    cases = [path.parent for path in sorted(shared.glob("cases/*/expected.json"))]
    assert cases
    assert [case.name for case in cases if is_misread(case)] == []
