"""Users' text in a figure: whole, never read as mathematics, and in a font that has its letters."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from graphshift.aliases import Array

FONT = "DejaVu Sans"  # It comes with Matplotlib.
LINE = 40  # Letters; a longer label wraps, between its words if it can.
LEADING = 1.25  # The height of a line, in units of the font's size.
POINTS = 72  # In an inch.
_MISSING = "No installed font has the letters that are written as U+ and a code."


class Lettering:
    """For some texts. A letter that no installed font has is written as its code point."""

    def __init__(self, texts: Iterable[str]) -> None:
        families = [FONT]
        letters = {*_printable("".join(texts))}
        self.missing = {c for c in letters if not _font(FONT).get_char_index(ord(c))}
        for path in _system_fonts() if self.missing else ():
            with suppress(OSError, RuntimeError):  # A damaged font, or one of bitmaps.
                font = FT2Font(path)
                if held := {c for c in self.missing if font.get_char_index(ord(c))}:
                    families.append(_registered(path))
                    self.missing -= held
            if not self.missing:
                break
        self.style: dict[str, Any] = {"family": [*families, "sans-serif"], "parse_math": False}
        self.remarks = [_MISSING] if self.missing else []

    def __call__(self, text: str, line: int = LINE) -> str:
        drawn = "".join(f"[U+{ord(c):04X}]" if c in self.missing else c for c in _printable(text))
        lines = re.findall(rf".{{1,{line}}}(?:$|(?<=[ _/-]))|.{{{line}}}", drawn)
        return "\n".join(lines)

    def extents(self, texts: Iterable[str], size: float) -> Array:
        """The width and the height of each text that this has made, in points."""
        font = font_manager.FontProperties(family=self.style["family"], size=size)

        def width(line: str) -> float:
            return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]

        lines = (text.split("\n") for text in texts)
        return np.array([(max(map(width, own)), LEADING * size * len(own)) for own in lines])


def _printable(text: str) -> str:
    """Without what XML forbids."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cn", "Cs") else c for c in text)


def _font(family: str) -> FT2Font:
    return FT2Font(font_manager.findfont(family))


@cache
def _system_fonts() -> list[str]:
    """Matplotlib's own list lacks the fonts that were installed after its first run."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path))


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name
