import pytest

from prognet.errors import InputError
from prognet.readers.study_file import read_study
from prognet.settings.study_file import write_study

COHORT = (
    '[[cohort]]\nname = "A"\nclinical = "c.tsv"\ntime = "t"\nevent = "e"\nlayers = { mrna = "data/m.tsv" }\n'
)


def study(folder, text):
    (folder / "study.toml").write_text(text)
    return read_study(folder / "study.toml")


def test_paths_are_relative_to_the_file_and_survive_saving_elsewhere(tmp_path):
    settings = study(
        tmp_path, COHORT + '[analysis]\nnetworks = ["string", "n.tsv"]\nbeta = [0.4, "balanced"]'
    )
    assert settings.cohort[0].layers == {"mrna": tmp_path / "data/m.tsv"}
    assert settings.analysis.networks == ("string", (tmp_path / "n.tsv").as_posix())
    write_study(settings, tmp_path / "other/copy.toml")
    assert "../data/m.tsv" in (tmp_path / "other/copy.toml").read_text()
    assert read_study(tmp_path / "other/copy.toml") == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            COHORT + "[analysis]\npermutation = 5",
            'analysis: unknown key "permutation"; the nearest known key is "permutations"',
        ),
        (COHORT.replace("event", "evnt"), 'cohort 1: unknown key "evnt"; the nearest known key is "event"'),
        (COHORT + "[analysis]\nbeta = [0.4, 0.5]", "beta has 2 values for 1 networks"),
        (COHORT + "[analysis]\nnetworks = []\nmodules = []", "both empty"),
        (COHORT + '[analysis]\nprotocol = "x"', "protocol: this must be 'standard' or 'published', not 'x'"),
        (COHORT + '[analysis]\ncovariates = "age"', "covariates: this must be a list"),
        (COHORT + 'role = "validation"', "no cohort has role"),
        (COHORT * 2, 'two cohorts are named "A"'),
        ("[analysis]", "cohort: this key is missing"),
        ("name = “A”", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"study\.toml") as error:
        study(tmp_path, text)
    assert message in str(error.value)
