"""Which samples are normal tissue, and which tumours are not the primary, from ids and descriptions."""

import re
from collections.abc import Sequence

import pandas as pd

from prognet.cohort.clinical.columns import names_samples
from prognet.cohort.clinical.identifiers import METASTATIC, NORMAL, PRIMARY, barcode_rank
from prognet.cohort.levels import NO, YES, name_words
from prognet.readers.cells import is_missing

_NORMAL = re.compile(
    r"(?<![a-z])(?<!cytogenetically )(normal(?! ?(like|karyo|cytogen))|adjacent|healthy)(?![a-z])"
    r"|\b(non|not|para|peri|juxta) ?(tumou?r|cancer|carcinoma|malignan|neoplas)|\b(uninvolved|surrounding)\b"
    r"|(?<![a-z])(adj|nat)\d?$"
)
# These may also name an arm of a trial or a hospital, so they count only in a column about the tissue.
_NORMAL_AMONG_TISSUES = re.compile(r"\b(adj|control|ctrl|benign|germline|tumou?r free)\b|^(n|nt|norm)$")
_NORMAL_BESIDE_TUMOURS = re.compile(r"\b(blood|pbmcs?|buffy|saliva|mucosa|matched)\b")
_TUMOUR = re.compile(r"tumou?r|cancer|carcinoma|sarcoma|malignan|neoplas|[a-z]{3}oma\b|leuka?emia")
_NOT_PRIMARY = re.compile(r"(?<!non )(metasta|recurr|relapse)")
_ABOUT_TISSUE = re.compile(
    r"(samples |type of )?(sample|tissue|specimen|biopsy)"
    r"( (type|class|group|source|origin|status|category|kind|description))?( samples| ch1)?"
    r"|source name( ch1)?|(samples )?tumou?r ((or |vs )?normal|descriptor)|t n"
)
_TYPE_OF_SAMPLE = re.compile(r"(sample |tissue )?(type|class|group|condition)")
_MEANS_NORMAL = {"is tumor": NO, "is tumour": NO, "is normal": YES}
_LETTER_AT_END = re.compile(r"(.*[\d\W_])([TN])\d?", re.IGNORECASE)
_LETTER_AT_START = re.compile(r"()([TN])[\d\W_].*", re.IGNORECASE)
_MOST_DESCRIPTIONS = 12


def sample_ranks(
    frame: pd.DataFrame, ids: list[str], chosen: str | None, *, repeated: bool
) -> tuple[list[int], list[str]]:
    """Each row's rank, and the columns that mark normal tissue in words. Barcodes overrule those."""
    for column in ids:
        barcodes = [barcode_rank(name) for name in frame[column]]
        if any(barcodes):
            return [rank or PRIMARY for rank in barcodes], []
    ranks = described_ranks(frame, chosen)
    for column in ids if chosen is None else ():
        if column == ids[0] or names_samples(column) or name_words(column) in ("id", "title"):
            own = id_ranks(list(frame[column]), of_known_patients=repeated)
            ranks[column] = list(map(max, own, ranks.get(column, own)))
    telling = [column for column in ranks if NORMAL in ranks[column]]
    return list(map(max, zip([PRIMARY] * len(frame), *ranks.values(), strict=True))), telling


def id_ranks(names: Sequence[str], *, of_known_patients: bool = False) -> list[int]:
    """From a barcode, a word such as `normal`, or an N where other ids have a T or nothing.

    A leading N may be a hospital's letter, so it counts only where the ids are samples `of_known_patients`.
    """
    ranks = [
        barcode_rank(name) or (NORMAL if _NORMAL.search(name_words(name)) else PRIMARY) for name in names
    ]
    every = set(names)
    for at, found in enumerate(map(_LETTER_AT_END.fullmatch, names)):
        if found and found[2] in "Nn" and found[1].rstrip("-_. ") in every:
            ranks[at] = NORMAL
    for pattern in (_LETTER_AT_END, _LETTER_AT_START)[: 1 + of_known_patients]:
        letters = [found[2].upper() if (found := pattern.fullmatch(name)) else "" for name in names]
        marked = len(letters) - letters.count("")
        # Ids that end in any letter, such as a check letter, have some of each by chance.
        if "T" in letters and 2 * marked > len(letters):
            ranks = [NORMAL if letter == "N" else rank for letter, rank in zip(letters, ranks, strict=True)]
    return ranks


def described_ranks(frame: pd.DataFrame, chosen: str | None = None) -> dict[str, list[int]]:
    """Each row's rank by every column that tells tissues apart, or by the `chosen` one alone."""
    ranks = {}
    for name in frame.columns if chosen is None else frame.columns.intersection([chosen]):
        # NAT is normal adjacent tissue, and NaT a missing time.
        cells = [cell for cell in frame[name].unique() if cell == "NAT" or not is_missing(cell)]
        rank_of = _rank_of_each(name_words(name), cells, chosen=chosen is not None)
        if set(rank_of.values()) - {PRIMARY}:
            ranks[name] = [rank_of.get(cell, PRIMARY) for cell in frame[name]]
    return ranks


def _rank_of_each(column: str, cells: list[str], *, chosen: bool) -> dict[str, int]:
    about_tissue = chosen or _ABOUT_TISSUE.fullmatch(column) is not None
    few = len(cells) <= _MOST_DESCRIPTIONS
    if not few and not about_tissue:
        return {}
    words = {cell: name_words(cell) for cell in cells}
    if column in _MEANS_NORMAL:
        return {cell: NORMAL for cell, text in words.items() if text in _MEANS_NORMAL[column]}
    if _TYPE_OF_SAMPLE.fullmatch(column) and {"t", "tumor", "tumour", "cancer"} & set(words.values()):
        about_tissue = True
    normal = [
        cell
        for cell, text in words.items()
        if _NORMAL.search(text) or (about_tissue and few and _NORMAL_AMONG_TISSUES.search(text))
    ]
    if about_tissue:
        later = [cell for cell, text in words.items() if _NOT_PRIMARY.search(text)]
        if few and any(_TUMOUR.search(text) for cell, text in words.items() if cell not in normal):
            # Beside samples that are called tumours the others come second, and some are surely normal.
            others = [c for c, text in words.items() if not (_TUMOUR.search(text) or "primary" in text)]
            normal += [c for c in others if c not in later and _NORMAL_BESIDE_TUMOURS.search(words[c])]
            later += others
        return dict.fromkeys(later, METASTATIC) | dict.fromkeys(normal, NORMAL)
    # "Normal" is also a subtype, a karyotype and a test result: here the other values must name tumours.
    others = [text for cell, text in words.items() if cell not in normal]
    tumours = sum(_TUMOUR.search(text) is not None for text in others)
    return dict.fromkeys(normal, NORMAL) if 2 * tumours > len(others) else {}
