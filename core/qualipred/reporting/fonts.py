"""The report's fonts, and users' text made safe to set in them."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
import typst
from matplotlib.ft2font import FT2Font

OWN_FONTS = tuple(
    Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{name}.ttf")
    for name in ("Sans", "Sans-Bold", "SansMono")
)
"""The typesetter takes any other script from the computer's fonts."""
_JOINERS_AND_MARKS = "\n\u200c\u200d\u200e\u200f"
"""Invisible, but part of how Persian, Hebrew and Indic scripts are written."""


def visible(text: str) -> str:
    """The text with each character that is invisible, or could disguise the rest, spelled as in [U+202E]."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\t", " ")
    if text.isprintable():
        return text
    return "".join(
        char
        if char.isprintable() or char in _JOINERS_AND_MARKS or unicodedata.category(char) == "Zs"
        else _code(char)
        for char in text
    )


def is_right_to_left(text: str) -> bool:
    """Whether the first letter is of a script that runs from the right."""
    directions = (unicodedata.bidirectional(char) for char in text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


def without_a_font(text: str) -> set[str]:
    """The characters that no font on this computer can draw."""
    missing = {char for char in set(text) - _characters_of(str(OWN_FONTS[0])) if char.isprintable()}
    for font in typst.Fonts(include_embedded_fonts=False).fonts() if missing else ():
        if missing and font.path:
            missing -= _characters_of(font.path)
    return missing


def with_codes(text: str, missing: set[str]) -> str:
    """Follow each run of the ``missing`` characters, which print as boxes, with their codes."""
    if not missing:
        return text
    return re.sub(f"[{''.join(missing)}]+", lambda run: run[0] + "".join(map(_code, run[0])), text)


def _code(char: str) -> str:
    return f"[U+{ord(char):04X}]"


@cache
def _characters_of(path: str) -> frozenset[str]:
    with suppress(RuntimeError, OSError):
        return frozenset(map(chr, FT2Font(path).get_charmap()))
    return frozenset()
