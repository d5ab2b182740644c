"""Counts, lists and names within sentences."""

import itertools
import re
from collections.abc import Iterable, Sequence

from prognet_resources.catalogue import GENE_SETS, NETWORKS

_LONGEST_SLUG = 32


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    """Such as "age, stage and grade"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def source_title(name: str) -> str:
    """A built-in network or collection as its makers spell it."""
    source = NETWORKS.get(name) or GENE_SETS.get(name)
    return source.title if source else name


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def slug(name: str) -> str:
    """Part of a file name that is safe on any system. Different names may give the same one."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:_LONGEST_SLUG].strip("_") or "unnamed"


def distinct(names: Iterable[str], *, pattern: str = "{}_{}") -> list[str]:
    """The names, with a number added to each repeat, whatever its case."""
    seen: set[str] = set()
    unique = []
    for name in names:
        numbered = itertools.chain([name], (pattern.format(name, number) for number in itertools.count(2)))
        unique.append(next(choice for choice in numbered if choice.lower() not in seen))
        seen.add(unique[-1].lower())
    return unique
