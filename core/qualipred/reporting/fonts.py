"""Users' text for a PDF: never markup, and with a font for every character."""

import hashlib
import io
import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import matplotlib
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD, MONO = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"
# Every PDF reader is expected to supply these, so they serve where the computer has no font to embed.
_READERS_FONTS = {"HeiseiKakuGo-W5": "shift_jis", "STSong-Light": "gbk", "HYGothic-Medium": "euc_kr"}


@cache
def _own_characters() -> frozenset[int]:
    folder = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    fonts = [TTFont(name, folder / f"{name}.ttf") for name in (REGULAR, BOLD, MONO)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph) & frozenset(fonts[1].face.charToGlyph)


class Lettering:
    def __init__(self) -> None:
        self._own = _own_characters()
        self._fonts: dict[str, str | None] = {}

    def markup(self, text: str) -> str:
        """A character that cannot be drawn, or could disguise the text, is spelled out as [U+202E]."""
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\t", " ")
        self._find_fonts({char for char in text if ord(char) not in self._own and char.isprintable()})
        parts = []
        for font, chars in groupby(text, self._font_of):
            if font is None:
                parts += ["<br/>" if char == "\n" else f"[U+{ord(char):04X}]" for char in chars]
            else:
                run = escape("".join(chars))
                parts.append(f'<font name="{font}">{run}</font>' if font else run)
        return "".join(parts)

    def _font_of(self, char: str) -> str | None:
        if unicodedata.category(char) == "Zs":
            return "" if ord(char) in self._own else None
        return None if not char.isprintable() else "" if ord(char) in self._own else self._fonts[char]

    def _find_fonts(self, chars: set[str]) -> None:
        by_file: dict[str, set[str]] = {}
        for char in sorted(chars - set(self._fonts)):
            self._fonts[char] = None
            if path := _system_font_with(char):
                by_file.setdefault(path, set()).add(char)
                continue
            for name, encoding in _READERS_FONTS.items():
                if self._fonts[char] is None and char.encode(encoding, "ignore"):
                    pdfmetrics.registerFont(UnicodeCIDFont(name))
                    self._fonts[char] = name
        for path, wanted in by_file.items():
            self._fonts |= dict.fromkeys(wanted, _embeddable(path, "".join(sorted(wanted))))


@cache
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    def plainness(path: str) -> tuple[int, str]:
        name = Path(path).name.lower()
        return sum(
            word in name for word in ("bold", "italic", "oblique", "serif", "light", "thin", "mono")
        ), name

    return sorted((path for path in findSystemFonts() if "lastresort" not in path.lower()), key=plainness)


@cache
def _characters_of(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FaceFlags, FT2Font

    with suppress(RuntimeError, OSError):
        font = FT2Font(path)
        forbids_embedding = dict(font.get_sfnt_table("OS/2") or {}).get("fsType") == 2
        if FaceFlags.SCALABLE in font.face_flags and not forbids_embedding:
            return frozenset(font.get_charmap())
    return frozenset()


def _system_font_with(char: str) -> str | None:
    return next((path for path in _system_fonts() if ord(char) in _characters_of(path)), None)


@cache
def _embeddable(path: str, chars: str) -> str:
    """Redraw these characters as TrueType, the only outlines that ReportLab embeds, and name the font."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.cu2quPen import Cu2QuPen
    from fontTools.pens.recordingPen import DecomposingRecordingPen
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    source = _opened_font(path)
    outlines, mapping = source.getGlyphSet(), source.getBestCmap()
    glyphs, metrics = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (0, 0)}
    for char in chars:
        outline, strokes, pen = (
            outlines[mapping[ord(char)]],
            DecomposingRecordingPen(outlines),
            TTGlyphPen(None),
        )
        outline.draw(strokes)
        strokes.replay(Cu2QuPen(pen, max_err=1))
        glyph = glyphs[f"u{ord(char):X}"] = pen.glyph()
        glyph.recalcBounds(None)
        metrics[f"u{ord(char):X}"] = outline.width, glyph.xMin
    name = f"Fallback{hashlib.sha256(repr((path, chars)).encode()).hexdigest()[:12]}"
    builder = FontBuilder(source["head"].unitsPerEm, isTTF=True)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(char): f"u{ord(char):X}" for char in chars})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=source["hhea"].ascent, descent=source["hhea"].descent)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupPost()
    builder.save(file := io.BytesIO())
    pdfmetrics.registerFont(TTFont(name, io.BytesIO(file.getvalue())))
    return name


@cache
def _opened_font(path: str) -> Any:
    from fontTools import ttLib

    return ttLib.TTFont(io.BytesIO(Path(path).read_bytes()), fontNumber=0)
