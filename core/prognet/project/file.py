"""Saving and opening `.prognet` files, which hold the data too and so open on any computer."""

import errno
from pathlib import Path

from prognet.analyses.further.across_studies import OtherProjects, OtherStudy
from prognet.errors import CancelledError, InputError
from prognet.project.archive import UnreadableError, read_archive, write_archive
from prognet.project.codec import decode, encode, link
from prognet.project.migrations import MIGRATIONS
from prognet.project.model import Project
from prognet.runtime.atomic import atomic_write
from prognet.runtime.progress import Progress
from prognet.settings.further import FurtherSettings


def save_project(project: Project, path: Path, progress: Progress | None = None) -> None:
    """Save all or nothing: after an error, a cancellation or a kill, `path` is as it was."""
    progress = progress or Progress()
    encoded = encode(project, progress)
    # A value that does not fit its type hint must fail now, and not replace a file that still opens.
    decode(link(encoded), Project, progress)
    try:
        with atomic_write(path) as file:
            write_archive(encoded, file, progress)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause, fix = "the disk is full", "Free some space, or save to another disk"
        else:
            cause, fix = _reason(error), "Save it somewhere else"
        raise InputError(
            f"{path} was not saved: {cause}. Any earlier version is unchanged. {fix}."
        ) from error


def open_project(path: Path, progress: Progress | None = None) -> Project:
    """Open a project of this format version or an earlier one. No source file is read."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {_reason(error)}. Check the path.") from error
    try:
        with file:
            encoded, version = read_archive(file, progress or Progress())
        records = link(encoded)
        for migrate in MIGRATIONS[version - 1 :]:
            migrate(records)
        return decode(records, Project, progress)
    except CancelledError:
        raise
    except UnreadableError as error:
        raise InputError(f"{path} {error}") from error
    except MemoryError as error:
        raise InputError(
            f"{path} needs more memory than is free. Close other programs, or use a larger computer."
        ) from error
    except Exception as error:
        # Damage surfaces as almost any exception of zipfile, zlib, JSON, NumPy or Arrow.
        raise InputError(
            f"{path} is damaged, incomplete or not a Prognet project. Copy it again, or open a backup."
        ) from error


def open_other_studies(settings: FurtherSettings, progress: Progress | None = None) -> tuple[OtherStudy, ...]:
    """The latest run of each, named after its file."""
    studies = []
    for path in map(Path, OtherProjects.of(settings).other_projects):
        runs = open_project(path, progress).runs
        if not runs:
            raise InputError(f"{path} has no run to compare with. Open it, press Run and save it.")
        result = runs[-1].result
        studies.append(OtherStudy(path.stem, result.cohorts, result.settings.analysis.covariates))
    return tuple(studies)


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
