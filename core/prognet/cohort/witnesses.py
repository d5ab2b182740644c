"""Checking a status of 0 and 1 against what other columns say of the same patients."""

import re
from collections.abc import Iterator

import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.endpoint_names import EndpointColumns, names_event_time
from prognet.cohort.levels import is_numeric, level_counts, level_keys, name_words
from prognet.cohort.questions import AmbiguousInputError
from prognet.cohort.status import MAX_STATES, YES, is_flag, states_in_words, status_question

_DEATH_FLAG = re.compile(r"(is |patient )?(death|dead|died|deceased)( (event|status|flag))?|os event")
_CHANCE = 0.01


def ask_if_contradicted(table: pd.DataFrame, columns: EndpointColumns, event: BoolArray, source: str) -> None:
    """Raises a question if those who died or relapsed are censored, while many of the others are not."""
    status = table[columns.event]
    if not is_flag(status):
        return
    known = status.notna().to_numpy()
    for name, worse, better in _witnesses(table, columns):
        ill, well = event[known & worse], event[known & better]
        if len(ill) and len(well) and ill.mean() <= 0.1 and (1 - well.mean()) ** len(ill) < _CHANCE:
            doubt = (
                f', and seems to be reversed: of the {len(ill):,} patients who died or relapsed by "{name}", '
                f"{(~ill).sum():,} would be censored"
            )
            raise AmbiguousInputError(status_question(status, list(level_counts(status)), source, doubt))


def _witnesses(table: pd.DataFrame, columns: EndpointColumns) -> Iterator[tuple[str, BoolArray, BoolArray]]:
    """Each other column that tells of death or relapse, with those who had it and those who did not."""
    for key, column in table.items():
        name = str(key)
        if name == columns.event:
            continue
        if _DEATH_FLAG.fullmatch(name_words(name)) and is_flag(column):
            died = level_keys(column).isin(YES).to_numpy()
            yield name, died, column.notna().to_numpy() & ~died
        elif not is_numeric(column) and column.nunique() <= MAX_STATES:
            states = states_in_words(column)
            if "censored" in states.values():
                worse = [level for level, state in states.items() if state in ("death", "relapse")]
                better = [level for level, state in states.items() if state == "censored"]
                yield name, column.isin(worse).to_numpy(), column.isin(better).to_numpy()
        elif "death" in name.casefold() and names_event_time(name) and column.nunique() > 2:
            yield name, column.notna().to_numpy(), column.isna().to_numpy()
