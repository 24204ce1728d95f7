"""The few kinds of thing that a report's pages are made of."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
from reportlab import platypus, rl_config
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from qualipred.media.frame import Pixels
from qualipred.reporting.fonts import BOLD, MONO, REGULAR, Lettering

MARGIN = 20 * mm
WIDTH = A4[0] - 2 * MARGIN - 12

_PAGE_COUNT_X = A4[0] - MARGIN - 16
_GREY = colors.Color(0.35, 0.35, 0.35)
_BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=9.5, leading=13.5, spaceAfter=6)
_CELL = ParagraphStyle("cell", _BODY, fontSize=8.5, leading=11.5, spaceAfter=0)
_STYLES = {
    "body": _BODY,
    "cell": _CELL,
    "label": ParagraphStyle("label", _CELL, textColor=_GREY),
    "caption": ParagraphStyle("caption", _CELL, textColor=_GREY, spaceBefore=2, spaceAfter=6),
    "hash": ParagraphStyle("hash", _CELL, fontName=MONO, fontSize=8),
    "title": ParagraphStyle("title", _BODY, fontName=BOLD, fontSize=18, leading=23, spaceAfter=10),
    "section": ParagraphStyle("section", _BODY, fontName=BOLD, fontSize=13, leading=17, spaceBefore=14),
    "heading": ParagraphStyle("heading", _BODY, fontName=BOLD, fontSize=10.5, spaceBefore=15, spaceAfter=4),
}

# Pictures are stored as bytes. Spelling them in ASCII would take most of a report's time.
rl_config.useA85 = 0


Picture = tuple[bytes, float]
"""A picture file, and its width over its height."""


class Hash(str):
    """Text to be set in a fixed width."""


class _CountingCanvas(Canvas):
    """Each page refers to a form, which gets the number of pages once that is known."""

    def save(self) -> None:
        count = self.getPageNumber() - 1
        self.beginForm("count")
        self.setFont(REGULAR, 7)
        self.setFillColor(_GREY)
        self.drawString(_PAGE_COUNT_X, 12 * mm, str(count))
        self.endForm()
        super().save()


class Pages:
    """All text that is given here is plain: none of it is read as markup."""

    def __init__(self) -> None:
        self._lettering = Lettering()
        self._story: list[Any] = []

    def text(self, text: str, style: str = "body") -> None:
        self._story.append(self._paragraph(text, style))

    def heading(self, text: str, style: str = "heading", room_mm: float = 35) -> None:
        """It moves to the next page unless there is this much room for what follows."""
        self._story += [platypus.CondPageBreak(room_mm * mm), self._paragraph(text, style)]

    @contextmanager
    def together(self) -> Iterator[None]:
        """What is added in the block stays on one page, if it fits on one."""
        start = len(self._story)
        yield
        self._story[start:] = [platypus.KeepTogether(self._story[start:])]

    def facts(self, rows: Sequence[tuple[str, str]]) -> None:
        """Labelled values. Those that are empty are left out."""
        cells = [
            [
                self._paragraph(label, "label"),
                self._paragraph(value, "hash" if isinstance(value, Hash) else "cell"),
            ]
            for label, value in rows
            if value
        ]
        style = [
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("LINEBELOW", (0, 0), (-1, -1), 0.25, colors.lightgrey),
            ("LEFTPADDING", (0, 0), (-1, -1), 0),
            ("TOPPADDING", (0, 0), (-1, -1), 2),
            ("BOTTOMPADDING", (0, 0), (-1, -1), 2),
        ]
        widths = [38 * mm, WIDTH - 38 * mm]
        self._story.append(platypus.Table(cells, widths, style=style, splitInRow=1, spaceAfter=6))

    def pictures(self, files: Sequence[Picture], height_mm: float) -> None:
        """Side by side at one height."""
        gap = 3 * mm
        height = min(height_mm * mm, (WIDTH - gap * len(files)) / sum(shape for _, shape in files))
        images = [platypus.Image(io.BytesIO(data), height * shape, height) for data, shape in files]
        widths = [height * shape + gap for _, shape in files]
        style = [("LEFTPADDING", (0, 0), (-1, -1), 0)]
        self._story.append(platypus.Table([images], widths, style=style, hAlign="LEFT"))

    def write(self, path: Path, title: str, footer: str, on_page: Callable[[], None]) -> None:
        def decorate(canvas: Any, document: Any) -> None:
            on_page()
            canvas.setFont(REGULAR, 7)
            canvas.setFillColor(_GREY)
            canvas.drawString(MARGIN + 6, 12 * mm, footer)
            canvas.drawRightString(_PAGE_COUNT_X, 12 * mm, f"Page {document.page} of ")
            canvas.doForm("count")

        margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN)
        with path.open("wb") as file:
            document = platypus.SimpleDocTemplate(
                file, pagesize=A4, title=title, author="", creator="Qualipred", **margins
            )
            document.build(
                self._story, onFirstPage=decorate, onLaterPages=decorate, canvasmaker=_CountingCanvas
            )

    def _paragraph(self, text: str, style: str) -> platypus.Paragraph:
        return platypus.Paragraph(self._lettering.markup(text), _STYLES[style])


def picture_file(pixels: Pixels, suffix: str) -> Picture:
    return cv2.imencode(suffix, pixels)[1].tobytes(), pixels.shape[1] / pixels.shape[0]
