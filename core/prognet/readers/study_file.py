"""Reading a study file."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from prognet.errors import InputError
from prognet.readers.files import read_text
from prognet.settings.base import explain
from prognet.settings.study_file import StudySettings


def read_study(path: Path | str) -> StudySettings:
    """The settings in a TOML study file, with every path made absolute."""
    path = Path(path)
    try:
        settings = StudySettings.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: this is not valid TOML: {error}. Put text in straight quotes, and write paths with /."
        ) from error
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from error
    return settings.relocated(lambda file: (path.parent / file.expanduser()).resolve())
