"""The documented place of `StudyResult`."""

from prognet.results.model import StudyResult

__all__ = ["StudyResult"]
