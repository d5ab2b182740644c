"""Who had the event, from a column in any coding."""

import re
from itertools import combinations

import pandas as pd

from prognet.cohort.levels import level_counts, level_key, name_words
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.errors import InputError
from prognet.readers.cells import some

MAX_STATES = 6

_CENSORED = re.compile(
    r"(alive|living)(?! with\b).*|(censor(ed)?|lost|ned)\b.*"
    r"|(no|not|non) (event|recur|relaps|progress|metasta|evidence).*"
    r"|(disease|progression|relapse|recurrence|event|tumou?r) ?free|norecurrence"
)
_DEATH = re.compile(r"(dead|deceased|died|death|expired|dod)( (of|from|with) (disease|cancer|tumou?r))?")
_RELAPSE = re.compile(r"event|(recur|relaps|progress|metasta)\w*( (recur|relaps|progress)\w*)?")
_YES, _NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")
# In a column called "censored" or "alive", a 1 may well mean that there was no event.
_REVERSED_NAME = re.compile(r"\b(cens\w*|alive|living|survived)\b")


def _meaning(level: str, name: str) -> str | None:
    """One of "censored", "death", "relapse" or "event"; None where the word does not tell."""
    key = level_key(level)
    if coded := re.fullmatch(r"([01]) ?: ?\D.*", key):
        return "event" if coded[1] == "1" else "censored"
    if key in _YES + _NO:
        return None if _REVERSED_NAME.search(name_words(name)) else "event" if key in _YES else "censored"
    words = name_words(key)
    patterns = {"censored": _CENSORED, "death": _DEATH, "relapse": _RELAPSE}
    return next((meaning for meaning, pattern in patterns.items() if pattern.fullmatch(words)), None)


def records_death(column: pd.Series) -> bool:
    return any(_DEATH.search(name_words(level)) for level in column.dropna().unique())


def event_levels(column: pd.Series, chosen: tuple[str, ...], source: str) -> tuple[str, ...]:
    """The values of `column` that mean an event: those `chosen`, or those that can mean nothing else."""
    name, counts = str(column.name), level_counts(column)
    if chosen:
        wanted = set(map(level_key, chosen))
        levels = tuple(level for level in counts if wanted & {level_key(level), *level_key(level).split(":")})
        if not levels:
            raise InputError(
                f'{source}: no patient has {some(chosen)} in "{name}", so there are no events. '
                f"Set event_values to some of {some(list(counts), MAX_STATES)}."
            )
        return levels
    if len(counts) > MAX_STATES:
        raise InputError(
            f'{source}: "{name}" has {len(counts)} different values, such as {some(list(counts))}, so it is '
            "not a status. Choose the column that says who had the event."
        )
    meanings = {level: _meaning(level, name) for level in counts}
    if None in meanings.values() or {"death", "relapse"} <= set(meanings.values()):
        raise AmbiguousInputError(_question(source, name, counts, meanings))
    return tuple(level for level in counts if meanings[level] != "censored")


def _question(source: str, name: str, counts: dict[str, int], meanings: dict[str, str | None]) -> Question:
    open_levels = [level for level in counts if meanings[level] != "censored"]
    sizes = range(1, max(2, min(len(open_levels) + 1, len(counts))))
    answers = []
    for levels in (levels for size in sizes for levels in combinations(open_levels, size)):
        events = sum(counts[level] for level in levels)
        tally = f"{events:,} events, {sum(counts.values()) - events:,} censored"
        answers.append(Answer(" or ".join(levels), tally, {"event_values": levels}))
    text = f'{source}: "{name}" holds {some(list(counts), MAX_STATES)}. Which of them mean an event?'
    return Question(text, tuple(answers))
