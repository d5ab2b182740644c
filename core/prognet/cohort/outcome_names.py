"""The names of endpoints, and what a column's name says of an outcome."""

import re

from prognet.cohort.levels import name_words

OVERALL = "overall survival"
UNNAMED = "survival"
DEATHS = (OVERALL, "disease-specific survival")

_NAMES = {
    OVERALL: r"os|overall( survival)?|death|dead|died|deceased|vital|alive|mortality",
    "disease-specific survival": r"dss|css|bcss|(disease|cancer|breast cancer) specific( survival)?",
    "progression-free survival": r"pfs|progression( free( survival)?)?|progressed",
    "progression-free interval": r"pfi|progression free interval",
    "disease-free survival": r"dfs|disease free( survival)?",
    "disease-free interval": r"dfi|disease free interval",
    "relapse-free survival": r"rfs|(tumor )?(relapse|recurrence)( free( survival)?)?|relapsed|recurred",
    "distant metastasis-free survival": r"dmfs|drfs|mfs|(distant )?metastasis( free( survival)?)?"
    r"|distant (relapse|recurrence)( free( survival)?)?",
    "event-free survival": r"efs|event free( survival)?",
}
TIME_WORDS = r"time|futime|t|days?|weeks?|months?|mos?|mths|years?|yrs?|duration|aval"
STATUS_WORDS = r"status|fustat|stat|event|e|ind|indicator|cens|censor|censored|censoring|cnsr|outcome"
_FILLERS = rf"\b({TIME_WORDS}|{STATUS_WORDS}|to|in|diagnoses|demographic|cdr|patient|s|[012].*)\b(?! free)"
GENERAL = re.compile(r"|surv|survival|follow ?up|fu|(at )?last follow ?up")
LAST_SEEN = re.compile(r"(last )?(follow ?up|fu)|last (contact|seen|visit)")
EVENT_TIME = re.compile(r"death|(tumor )?(relapse|recurrence|progression)|(distant )?metastasis")


def name_stem(name: str) -> str:
    """A column's name without the words for time and status: `OS_MONTHS` is "os"."""
    words = re.sub(r"^(os|dss|pfs|dfs|rfs|surv)(?=time|stat|event|months|days)", r"\1 ", name_words(name))
    return " ".join(re.sub(_FILLERS, "", re.sub(r"\bdate( of)?\b", "", words)).split())


def endpoint_kind(name: str) -> str | None:
    stem = name_stem(name)
    readings = (stem, stem.removeprefix("survival "), stem.rpartition("survival ")[2])
    return next((kind for kind, p in _NAMES.items() if any(re.fullmatch(p, text) for text in readings)), None)


def names_event_time(name: str) -> bool:
    """Whether a time is named for its event, as `days_to_death` is and `survival_time` is not."""
    return EVENT_TIME.fullmatch(name_stem(name)) is not None


def names_outcome(name: str) -> bool:
    return bool(name_words(name)) and bool(endpoint_kind(name) or GENERAL.fullmatch(name_stem(name)))


def standard_name(name: str) -> str:
    """One spelling for each endpoint: `OS` and `Overall Survival` are both "overall survival"."""
    return endpoint_kind(name) or " ".join(name.casefold().split())
