"""The parts of a report as plain data. The template never reads their text as markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prognet.figures.formatting import cell_text, estimate_text
from prognet.figures.glossary import heading as column_heading
from prognet.survival.estimate import Estimate

Block = dict[str, Any]
_WIDEST_CELL = 28

PAGE_BREAK: Block = {"kind": "page_break"}


@dataclass(frozen=True)
class Picture:
    """A drawn figure. `subject` is as in the catalogue, and a `narrow` one takes half the page's width."""

    key: str
    section: str
    subject: str
    caption: str
    narrow: bool
    svg: bytes

    def block(self) -> Block:
        return {"kind": "figure", "file": f"{self.key}.svg", "caption": self.caption, "narrow": self.narrow}


def heading(text: str, level: int = 1) -> Block:
    return {"kind": "heading", "text": text, "level": level}


def paragraph(text: str, *, lead: str = "", small: bool = False, attached: bool = False) -> Block:
    """`lead` is set in bold before the text. An `attached` paragraph stays on the page of what follows."""
    return {"kind": "paragraph", "lead": lead, "text": text, "small": small, "attached": attached}


def table(
    caption: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    left: int = 1,
    shares: Sequence[int] = (1,),
    narrow: bool = False,
) -> Block:
    """The first `left` columns are aligned left. Columns with `shares` divide the width that others leave."""
    return {
        "kind": "table",
        "caption": caption,
        "header": list(header),
        "rows": [list(row) for row in rows],
        "left": left,
        "shares": [*shares, *[0] * len(header)][: len(header)],
        "narrow": narrow,
    }


def frame_table(caption: str, frame: pd.DataFrame) -> Block:
    """Any table. Each estimate shares a cell with its interval, and columns are as wide as their text."""
    cells = {str(name): [cell_text(str(name), value) for value in values] for name, values in frame.items()}
    for name in list(cells):
        stems = (f"{name}_", name.removesuffix("hazard_ratio"))
        stem = next((stem for stem in stems if {f"{stem}lower", f"{stem}upper"} <= cells.keys()), None)
        if stem is not None:
            bounds = frame[[name, f"{stem}lower", f"{stem}upper"]].to_numpy(float)
            cells[name] = [estimate_text(Estimate(*row)) for row in bounds]
            del cells[f"{stem}lower"], cells[f"{stem}upper"]
    header = [column_heading(name) for name in cells]
    shares = [
        max(*map(len, f"{title} –".split()), min(max(map(len, texts)), _WIDEST_CELL)) + 3
        for title, texts in zip(header, cells.values(), strict=True)
    ]
    numeric = [pd.api.types.is_numeric_dtype(frame[name]) for name in cells]
    left = max([*numeric, True].index(True), 1)
    return table(caption, header, zip(*cells.values(), strict=True), left=left, shares=shares)


def side_by_side(blocks: Iterable[Block]) -> list[Block]:
    """The blocks in order, with neighbouring narrow ones in pairs."""
    packed: list[Block] = []
    for block in blocks:
        if not block.get("narrow"):
            packed.append(block)
        elif packed and packed[-1]["kind"] == "columns" and not packed[-1]["right"]:
            packed[-1]["right"].append(block)
        else:
            packed.append(columns([block], []))
    return packed


def one_page(parts: Iterable[Block]) -> Block:
    """A page of their own, on which they shrink a little if that makes them fit."""
    return {"kind": "page", "parts": list(parts)}


def columns(left: list[Block], right: list[Block]) -> Block:
    return {"kind": "columns", "left": left, "right": right}


def figures_of(pictures: Iterable[Picture], section: str, subject: str | None = None) -> list[Block]:
    return [p.block() for p in pictures if p.section == section and subject in (None, p.subject)]
