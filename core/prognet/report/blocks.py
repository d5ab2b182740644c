"""The parts of a report as plain data. The template never reads their text as markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prognet.figures.formatting import cell_text
from prognet.figures.glossary import heading as column_heading

Block = dict[str, Any]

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


def frame_table(caption: str, frame: pd.DataFrame, *, narrow: bool = False) -> Block:
    """Any table, with its leading columns of text aligned left."""
    names = [str(name) for name in frame.columns]
    rows = (
        [cell_text(*cell) for cell in zip(names, row, strict=True)] for row in frame.itertuples(index=False)
    )
    texts = [not pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    left = max([*texts, False].index(False), 1)
    longest = [
        frame.iloc[:, place].astype(str).str.len().max() if text else 0 for place, text in enumerate(texts)
    ]
    shares = [1 if length > 20 else 0 for length in longest]
    return table(
        caption,
        [*map(column_heading, names)],
        rows,
        left=left,
        shares=shares if any(shares) else (1,),
        narrow=narrow,
    )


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
