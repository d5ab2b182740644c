"""Typst, with the fonts that the figures are drawn in."""

from functools import cache
from pathlib import Path

import matplotlib as mpl
import typst

_ONE_IMAGE = (
    b'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg")'
)


@cache
def fonts() -> typst.Fonts:
    """Those of Typst and matplotlib. The computer's own fill in for scripts that these lack."""
    return typst.Fonts(font_paths=[str(Path(mpl.get_data_path(), "fonts", "ttf"))])


def svg_to_pdf(svg: bytes) -> bytes:
    """Text stays text. matplotlib's own PDF takes ten times as long, most of it in subsetting fonts."""
    return typst.compile(_ONE_IMAGE, sys_inputs={"svg": svg.decode()}, font_paths=fonts())
