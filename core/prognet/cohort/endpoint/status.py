"""Who had the event, from a column in any coding."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import combinations
from typing import Literal

import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.levels import NO, YES, has_level, is_numeric, level_counts, level_key, name_words
from prognet.cohort.outcome_names import names_event_time
from prognet.cohort.questions import Answer, asking
from prognet.errors import InputError
from prognet.readers.cells import some

State = Literal["censored", "death", "relapse", "event"]

MAX_STATES = 6

_CENSORED = re.compile(
    r"(alive|living)(?! with\b).*|(censor(ed)?|lost|ned)\b.*"
    r"|(no|not|non) (event|recur|relaps|progress|metasta|evidence).*"
    r"|(disease|progression|relapse|recurrence|event|tumou?r) ?free|norecurrence"
)
_DEATH = re.compile(r"(dead|deceased|died|death|expired|dod)( (of|from|with) (disease|cancer|tumou?r))?")
_RELAPSE = re.compile(r"event|(recur|relaps|progress|metasta)\w*( (recur|relaps|progress)\w*)?")
_CODED = re.compile(r"(-?\d+) ?: ?(\D.*)")
_BY_CODE: dict[str, State] = {"0": "censored", "1": "event"}
_UNKNOWN = re.compile(
    r"(\d+ )?((vital )?status )?(unknown|missing|unk|n d|nd|no (data|information)|undetermined|unspecified"
    r"|not (known|recorded|stated|specified|documented|available|assessed))( (vital )?status)?"
)
# CDISC's censoring flag: 0 is an event, and any other number a reason for censoring.
_CDISC_FLAG = re.compile(r"cnsr\b")
# "Yes" answers these with good news.
_GOOD_NEWS = re.compile(
    r"(is |currently )?(\w+ ?free|free (of|from) \w+|ned|(in )?remission|(no|without) (evidence of )?\w+)"
    r"( (at|y|yes) .*)?"
)
# In a column called "censored" or "alive", a 1 may well mean that there was no event.
_REVERSED_NAME = re.compile(
    r"(\b|os|fs|ss)cens|\b(cen|csr|alive|living|survived|survivor|surviving|ongoing)\b|^lost\b"
)
# Under these, 1 is an event by custom, but "yes" may mean either.
_GOOD_NEWS_TOO = re.compile(r"free\b|\bsurvival$")
_DEATH_FLAG = re.compile(r"(is |patient )?(death|dead|died|deceased)( (event|status|flag))?|os event")
_CHANCE = 0.01


def _word_meaning(text: str) -> State | None:
    words = name_words(text)
    patterns: dict[State, re.Pattern[str]] = {"censored": _CENSORED, "death": _DEATH, "relapse": _RELAPSE}
    return next((meaning for meaning, pattern in patterns.items() if pattern.fullmatch(words)), None)


def _flag_meaning(key: str, name: str) -> State | None:
    """Of a number, a yes or a no, which say nothing without the column's name."""
    words = name_words(name)
    if _CDISC_FLAG.search(words) and key.isdigit():
        return "event" if key == "0" else "censored"
    if key not in YES + NO or _REVERSED_NAME.search(words) or _CDISC_FLAG.search(words):
        return None
    if _GOOD_NEWS.fullmatch(words):
        return None if key.isdigit() else "censored" if key in YES else "event"
    if _GOOD_NEWS_TOO.search(words) and not key.isdigit() and not re.search(r"\bevent\b(?! free)", words):
        return None
    return "event" if key in YES else "censored"


def _coded_meanings(levels: list[str]) -> dict[str, State | None]:
    """Of values such as `1:DECEASED`. If the words contradict the codes, they decide where all are clear."""
    coded = {level: found for level in levels if (found := _CODED.fullmatch(level_key(level)))}
    by_code = {level: _BY_CODE.get(found[1]) for level, found in coded.items()}
    by_word = {level: _word_meaning(found[2]) for level, found in coded.items()}
    both = [level for level in coded if by_code[level] and by_word[level]]
    against = [level for level in both if (by_code[level] == "censored") != (by_word[level] == "censored")]
    if not against:
        return by_code
    return by_word if len(against) == len(coded) else dict.fromkeys(coded)


def without_unknown(column: pd.Series) -> pd.Series:
    """The column with such states as `9:Unknown` and `Not recorded` missing, as they are not censorings."""
    if is_numeric(column):
        return column
    unknown = [state for state in column.dropna().unique() if _UNKNOWN.fullmatch(name_words(state))]
    return column.mask(column.isin(unknown))


def _is_flag(column: pd.Series) -> bool:
    return all(level_key(level) in YES + NO for level in column.dropna().unique())


def states_in_words(column: pd.Series) -> dict[str, State | None]:
    """What each value means by its words alone."""
    levels = column.dropna().unique()
    return {level: _word_meaning(re.sub(r"^\d+ ?:", "", str(level))) for level in levels}


def records_death(column: pd.Series) -> bool:
    return any(_DEATH.search(name_words(level)) for level in column.dropna().unique())


def event_levels(column: pd.Series, chosen: tuple[str, ...], source: str) -> tuple[str, ...]:
    """The values of `column` that mean an event: those `chosen`, or those that can mean nothing else."""
    name, counts = str(column.name), level_counts(without_unknown(column))
    if chosen:
        wanted = set(map(level_key, chosen))
        levels = tuple(level for level in counts if wanted & {level_key(level), *level_key(level).split(":")})
        if not levels:
            raise InputError(
                f'{source}: no patient has {some(chosen)} in "{name}", so there are no events. '
                f"Set event_values to some of {some(list(counts), MAX_STATES)}."
            )
        # A word that nobody has is harmless, unless it is a slip for one that would then count as censored.
        others = {level_key(level): level for level in counts if level not in levels}
        for word in filter(str.isalpha, sorted(wanted - set(map(level_key, levels)))):
            if near := get_close_matches(word, others, n=1, cutoff=0.85):
                raise InputError(
                    f'{source}: no patient has "{word}" in "{name}", but some have "{others[near[0]]}". '
                    "Correct it in event_values, or remove it."
                )
        return levels
    if len(counts) > MAX_STATES:
        raise InputError(
            f'{source}: "{name}" has {len(counts)} different values, such as {some(list(counts))}, so it is '
            "not a status. Choose the column that says who had the event."
        )
    # None where the table does not tell.
    meanings = {level: _word_meaning(level) or _flag_meaning(level_key(level), name) for level in counts}
    meanings |= _coded_meanings(list(counts))
    uncensored = [level for level in counts if meanings[level] != "censored"]
    if None in meanings.values() or {"death", "relapse"} <= set(meanings.values()):
        raise _question(column, uncensored, source)
    return tuple(uncensored)


def _question(column: pd.Series, open_levels: list[str], source: str, doubt: str = "") -> InputError:
    name, counts = str(column.name), level_counts(without_unknown(column))
    sizes = range(1, max(2, min(len(open_levels) + 1, len(counts))))
    answers = []
    for levels in (levels for size in sizes for levels in combinations(open_levels, size)):
        events = sum(counts[level] for level in levels)
        tally = f"{events:,} events, {sum(counts.values()) - events:,} censored"
        answers.append(Answer(" or ".join(levels), tally, {"event_values": levels}))
    held = some(list(counts), MAX_STATES)
    return asking(f'{source}: "{name}" holds {held}{doubt}. Which of them mean an event?', answers)


def ask_if_reversed(table: pd.DataFrame, column: str, event: BoolArray, source: str) -> None:
    """Raises a question if those who died or relapsed are censored, while many of the others are not."""
    status = table[column]
    if not _is_flag(status):
        return
    known = status.notna().to_numpy()
    for name, worse, better in _witnesses(table, column):
        ill, well = event[known & worse], event[known & better]
        if len(ill) and len(well) and ill.mean() <= 0.1 and (1 - well.mean()) ** len(ill) < _CHANCE:
            doubt = (
                f', and seems to be reversed: of the {len(ill):,} patients who died or relapsed by "{name}", '
                f"{(~ill).sum():,} would be censored"
            )
            raise _question(status, list(level_counts(status)), source, doubt)


def _witnesses(table: pd.DataFrame, status: str) -> Iterator[tuple[str, BoolArray, BoolArray]]:
    """Each other column that tells of death or relapse, with those who had it and those who did not."""
    for key, column in table.items():
        name = str(key)
        if name == status:
            continue
        if _DEATH_FLAG.fullmatch(name_words(name)) and _is_flag(column):
            died = has_level(column, YES)
            yield name, died, column.notna().to_numpy() & ~died
        elif not is_numeric(column) and column.nunique() <= MAX_STATES:
            states = states_in_words(column)
            if "censored" in states.values():
                worse = [level for level, state in states.items() if state in ("death", "relapse")]
                better = [level for level, state in states.items() if state == "censored"]
                yield name, column.isin(worse).to_numpy(), column.isin(better).to_numpy()
        elif "death" in name.casefold() and names_event_time(name) and column.nunique() > 2:
            yield name, column.notna().to_numpy(), column.isna().to_numpy()
