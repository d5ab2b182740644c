"""The categories of a clinical column: how they are spelled, compared and ordered."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from prognet.arrays import BoolArray

_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_SHORT_FORMS = {
    **dict.fromkeys(("pos", "pos.", "+ve"), "positive"),
    **dict.fromkeys(("neg", "neg.", "-ve"), "negative"),
}
YES, NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")


def level_label(value: object) -> str:
    """A cell as users would type it: 2.0 is "2"."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def level_key(value: object) -> str:
    """Equal for spellings of one category: `pos` and `Positive`, `Stage II` and `II`, 2 and `2.0`."""
    words = unicodedata.normalize("NFKC", level_label(value)).casefold().split()
    key = " ".join(words).removeprefix("stage ").replace("−", "-")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", _SHORT_FORMS.get(key, key))


def in_natural_order(levels: Iterable[str]) -> list[str]:
    """Alphabetical, but with numbers and stages by their value."""

    def rank(level: str) -> tuple[str, str]:
        key = re.sub(r"^(iv|i{1,3})(?=[a-c]?\d?$)", lambda found: _ROMAN[found[1]], level_key(level))
        return re.sub(r"\d+", lambda found: found[0].zfill(12), key), level

    return sorted(levels, key=rank)


def level_keys(column: pd.Series) -> pd.Series:
    """Each cell's key, and NaN where it is missing."""
    return column.astype(object).map({value: level_key(value) for value in column.dropna().unique()})


def has_level(column: pd.Series, levels: Iterable[str]) -> BoolArray:
    """Which cells are one of these categories, in whatever spelling."""
    return level_keys(column).isin(list(map(level_key, levels))).to_numpy()


def as_categories(column: pd.Series) -> pd.Series:
    """The column with each category in its most common spelling, but in full rather than cut short."""
    counts = column.astype(object).value_counts()
    spelling: dict[str, str] = {}
    commonest = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))
    for value, _ in sorted(commonest, key=lambda item: str(item[0]).casefold() in _SHORT_FORMS):
        spelling.setdefault(level_key(value), level_label(value))
    labels = level_keys(column).map(spelling)
    return labels.astype(pd.CategoricalDtype(in_natural_order(spelling.values())))


def level_counts(column: pd.Series) -> dict[str, int]:
    """How many patients have each category, in natural order."""
    return {str(level): int(n) for level, n in as_categories(column).value_counts(sort=False).items()}


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def name_words(name: object) -> str:
    """A column's name as lower-case words: `OS.time`, `osTime` and `OS (time)` are all "os time"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
