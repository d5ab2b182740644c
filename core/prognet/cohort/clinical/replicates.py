"""Samples of one patient that the clinical table lists as patients of their own."""

import glob
import math
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.clinical.identifiers import is_barcode
from prognet.cohort.questions import Answer, asking, tally
from prognet.errors import InputError
from prognet.readers.cells import some

# An id as the part that a patient's samples share, and the tag at its end or start that tells them apart.
_TAGGED = {
    "*{}": re.compile(r"(?P<stem>.*[^\W_])(?P<tag>[\W_]+[^\W_]+\W?|(?<=\d)[A-Za-z]+\d?)"),
    "{}*": re.compile(r"(?P<tag>[^\W_]+[\W_]+|[A-Za-z]+(?=\d))(?P<stem>.+)"),
}
# Two ids, each with its tag.
_Pair = tuple[tuple[str, str], tuple[str, str]]
_REPLICATE = re.compile(r"rep|dup|re.?(run|do)|tech", re.IGNORECASE)
_MOST_SAMPLES = 6
_CHANCE = 0.02


def matching(ids: Sequence[str], patterns: Sequence[str]) -> BoolArray:
    return np.array([any(fnmatchcase(name, pattern) for pattern in patterns) for name in ids], bool)


def ask_about_replicates(ids: list[str], months: FloatArray, event: BoolArray, source: str) -> None:
    """Raises a question if ids that differ only by a tag share their outcome more often than by chance."""
    outcome = dict(zip(ids, zip(months.tolist(), event.tolist(), strict=True), strict=True))
    tied = sum(math.comb(count, 2) for count in Counter(outcome.values()).values())
    for form, pattern in _TAGGED.items() if tied else ():
        pairs = _pairs(ids, pattern)
        alike = [(a, b) for a, b in pairs if outcome[a[0]] == outcome[b[0]]]
        expected = len(pairs) * tied / math.comb(len(ids), 2)
        # Neighbours in a numbered list share an outcome now and then; a patient's samples do so as a rule.
        as_a_rule = len(alike) > max(len(pairs) / 2, 2 * expected)
        if not as_a_rule or _log_chance(len(alike), expected) > math.log(_CHANCE):
            alike = [pair for pair in alike if any(_REPLICATE.search(tag) for _, tag in pair)]
        if alike:
            raise _question(ids, event, alike, form, source)


def _log_chance(count: int, expected: float) -> float:
    """A bound on the chance of so many rare coincidences."""
    return count * math.log(expected) - math.lgamma(count + 1)


def _pairs(ids: list[str], pattern: re.Pattern[str]) -> list[_Pair]:
    groups = {name: [(name, "")] for name in ids}
    for found in filter(None, (pattern.fullmatch(name) for name in ids if not is_barcode(name))):
        groups.setdefault(found["stem"], []).append((found[0], found["tag"]))
    small = [group for group in groups.values() if len(group) <= _MOST_SAMPLES]
    return [pair for group in small for pair in combinations(group, 2)]


def _question(ids: list[str], event: BoolArray, alike: list[_Pair], form: str, source: str) -> InputError:
    tags = sorted({tag for pair in alike for _, tag in pair})
    further = tuple(dict.fromkeys(glob.escape(name) for _, (name, _) in alike))
    choices = {"One patient: use the first of each": further}
    if len(tags) <= _MOST_SAMPLES and "" not in tags:
        others = {used: tuple(form.format(glob.escape(tag)) for tag in tags if tag != used) for used in tags}
        choices = {f'One patient: use "{form.format(used)}"': others[used] for used in tags}
    answers = [
        Answer(label, tally(event[~matching(ids, patterns)]), {"further_samples": patterns})
        for label, patterns in (choices | {"Different patients": ()}).items()
    ]
    text = (
        f"{source}: ids such as {some([name for name, _ in alike[0]])} have the same time and status (pairs "
        f"like this: {len(alike):,}). Are they replicates or other samples of one patient?"
    )
    return asking(text, answers)
