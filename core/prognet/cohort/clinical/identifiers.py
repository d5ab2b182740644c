"""Patient and sample ids as different files spell them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# Samples rank by their TCGA type code. These stand in where a table gives the type in words.
PRIMARY, METASTATIC, NORMAL = 1, 6, 10

_BARCODE = re.compile(
    r"(TCGA[-._ ]\w\w[-._ ][^\W_]{4}|TARGET[-._ ]\d\d[-._ ][^\W_]{6})(?:[-._ ](\d\d)(?!\d).*)?", re.IGNORECASE
)
# Most gene symbols, of which a whole matrix is tried against the ids.
_PLAIN_WORD = re.compile(r"[A-WYZa-wyz][A-Za-z0-9]*")


class Specimen(NamedTuple):
    patient: int
    rank: int = PRIMARY


def is_barcode(name: str) -> bool:
    return _BARCODE.fullmatch(name) is not None


def patient_part(name: str) -> str:
    """A TCGA or TARGET barcode cut to the patient; any other id as it is."""
    found = _BARCODE.fullmatch(name)
    return found[1] if found else name


def barcode_rank(name: str) -> int | None:
    """Solid and blood primaries (01, 03, 09) come first, and codes from 10 are not tumours, but for 40."""
    found = _BARCODE.fullmatch(name)
    if not found or not found[2]:
        return None
    return {"03": PRIMARY, "09": PRIMARY, "40": METASTATIC}.get(found[2], int(found[2]))


def loose_key(name: str) -> str:
    """Equal whatever the letter case, punctuation, leading zeros, or the X that R puts before a digit."""
    if _PLAIN_WORD.fullmatch(name):
        return name.upper()
    key = re.sub(r"^X(?=\d)", "", unicodedata.normalize("NFC", patient_part(name)).upper())
    if re.fullmatch(r"\d+(\.0)?", key):
        return key.removesuffix(".0").lstrip("0") or "0"
    return re.sub(r"[\W_]+", "-", key).strip("-") or key


def sort_key(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), loose_key(name)), name


class IdLookup:
    """Finds an id as typed, or else loosely. An id that would fit two patients fits none."""

    def __init__(self, entries: Iterable[tuple[str, Specimen]]) -> None:
        self._exact: dict[str, Specimen | None] = {}
        self._loose: dict[str, Specimen | None] = {}
        for name, sample in entries:
            for known, key in ((self._exact, name), (self._loose, loose_key(name))):
                other = known.get(key, sample)
                known[key] = min(other, sample) if other and other.patient == sample.patient else None

    def find(self, name: str) -> Specimen | None:
        sample = self._exact.get(name) or self._loose.get(loose_key(name))
        if sample and is_barcode(name):
            return Specimen(sample.patient, barcode_rank(name) or PRIMARY)
        return sample

    def count(self, names: list[str]) -> int:
        """How many of `names` are found; judged from a sample where they are over 5,000."""
        step = len(names) // 5000 + 1
        return step * sum(self.find(name) is not None for name in names[::step])


class PatientNumbers:
    """Numbers patients in the order that they are met. A patient's barcodes all have one number."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def of(self, name: str) -> int:
        key = loose_key(name) if is_barcode(name) else name
        if key not in self._numbers:
            self._numbers[key] = len(self.names)
            self.names.append(patient_part(name))
        return self._numbers[key]
