"""The control probes and spike-ins among a matrix's rows."""

import re

_CONTROL = re.compile(r"(POS|NEG)_[A-H] ?(\([\d.]+\))?|ERCC[-_.]\d{5}.*", re.IGNORECASE)
_CONTROL_CLASS = re.compile(r"positive|negative|spike.?in|ligation|binding|purification", re.IGNORECASE)
_STARTS = ("POS_", "NEG_", "ERCC")


def split_classes(labels: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """The labels without NanoString's column of code classes, and that column; empty if there is none."""
    for cells in labels if len(labels) > 1 else ():
        if any(cell.casefold().startswith("endogenous") for cell in cells[:100]):
            return [other for other in labels if other is not cells], [cell.casefold() for cell in cells]
    return labels, []


def control_rows(ids: list[str], classes: list[str]) -> list[int]:
    named = {row for row, name in enumerate(ids) if name[:4].upper() in _STARTS and _CONTROL.fullmatch(name)}
    return sorted(named.union(row for row, kind in enumerate(classes) if _CONTROL_CLASS.match(kind)))


def reference_rows(ids: list[str], classes: list[str], controls: list[int]) -> dict[int, str]:
    """What to scale by: the housekeeping genes, which follow the amount of RNA, or else positive controls."""
    housekeeping = [row for row, kind in enumerate(classes) if kind.startswith("housekeep")]
    positive = [
        row for row in controls if ids[row].upper().startswith("POS_") or "positive" in classes[row : row + 1]
    ]
    return {row: ids[row] for row in housekeeping or positive}
