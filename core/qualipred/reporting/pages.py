"""The few kinds of thing that a report's pages are made of. Typst sets them, by resources/report.typ."""

import io
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import typst
from PIL import Image

from qualipred.media.frame import Pixels
from qualipred.reporting.fonts import OWN_FONTS, is_right_to_left, visible, with_codes, without_a_font
from qualipred.reporting.letterhead import Letterhead
from qualipred.shipped import resource

WIDTH_MM = 170
_LABEL_MM = 36
_HEADER_CHARACTERS = 120
_PAGE_LINES, _LINE_CHARACTERS = 52, 60


@dataclass(frozen=True)
class Styled:
    text: str
    style: str
    """body, strong, label, caption, hash, or a grade."""


@dataclass(frozen=True)
class PictureFile:
    file: bytes
    """PNG or JPEG. It keeps its shape within the box."""
    width_mm: float
    height_mm: float

    @staticmethod
    def of_pixels(pixels: Pixels, suffix: str, width_mm: float, height_mm: float) -> PictureFile:
        return PictureFile.of_file(cv2.imencode(suffix, pixels)[1].tobytes(), width_mm, height_mm)

    @staticmethod
    def of_file(file: bytes, width_mm: float, height_mm: float) -> PictureFile:
        """The picture in a file, as large as fits the box."""
        return PictureFile(file, *Image.open(io.BytesIO(file)).size).within(width_mm, height_mm)

    def within(self, width_mm: float, height_mm: float) -> PictureFile:
        scale = min(width_mm / self.width_mm, height_mm / self.height_mm)
        return replace(self, width_mm=scale * self.width_mm, height_mm=scale * self.height_mm)


Part = str | Styled | PictureFile
Cell = Part | list[Part]
"""Several parts stand one above another."""
Facts = Iterable[tuple[str, Cell]]


def sha256(digest: str) -> Part:
    return Styled(digest, "hash") if digest else ""


def _lines(content: Any) -> int:
    """More lines than the text of some blocks can take."""
    if isinstance(content, list):
        return sum(map(_lines, content))
    if not isinstance(content, dict):
        return 0
    text = content.get("text", "")
    return bool(text) + text.count("\n") + len(text) // _LINE_CHARACTERS + _lines(list(content.values()))


class Pages:
    """All text that is given here is plain: none of it is read as markup."""

    def __init__(self, heading: str, case: str, footer: str, letterhead: Letterhead) -> None:
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[bytes, str] = {}
        short = case if len(case) <= _HEADER_CHARACTERS else case[:_HEADER_CHARACTERS] + "…"
        self._frame = {
            "title": visible(f"{heading}: {short}"),
            "heading": heading,
            "lab": visible(letterhead.name),
            "logo": self._part(PictureFile.of_file(letterhead.logo, 55, 15)) if letterhead.logo else None,
            "paper": {"a4": "a4", "letter": "us-letter"}[letterhead.paper],
            "case": visible(short).replace("\n", " "),
            "footer": footer,
        }

    def text(self, text: str, style: str = "body", sticky: bool = False) -> None:
        """A paragraph for each line of the text. A ``sticky`` one stays on the page of what follows it."""
        for line in filter(str.strip, text.splitlines()):
            self._blocks.append({"kind": "text", "part": self._part(Styled(line, style)), "sticky": sticky})

    def heading(self, text: str, level: int = 1) -> None:
        self._blocks.append({"kind": "heading", "text": visible(text), "level": level})

    def new_page(self) -> None:
        self._blocks.append({"kind": "page"})

    @contextmanager
    def together(self) -> Iterator[None]:
        """What is added in the block stays on one page, unless it may be too long for one."""
        start = len(self._blocks)
        yield
        blocks = self._blocks[start:]
        self._blocks[start:] = [{"kind": "together", "blocks": blocks, "long": _lines(blocks) > _PAGE_LINES}]

    def table(
        self,
        widths_mm: Sequence[float],
        rows: Iterable[Sequence[Cell]],
        header: Sequence[str] = (),
        ruled: bool = True,
    ) -> None:
        """Columns of width 0 share what the others leave."""
        cells = [
            [self._part(part) for part in (cell if isinstance(cell, list) else [cell]) if part]
            for row in rows
            for cell in row
        ]
        if cells:
            self._blocks.append(
                {"kind": "table", "widths": widths_mm, "header": header, "cells": cells, "ruled": ruled}
            )

    def facts(self, rows: Facts) -> None:
        """Labelled values. Those that are empty are left out."""
        self.table((_LABEL_MM, 0), ((Styled(label, "label"), value) for label, value in rows if value))

    def pictures(self, pictures: Sequence[PictureFile]) -> None:
        """Side by side, on the page of what follows."""
        self._blocks.append({"kind": "pictures", "parts": [self._part(picture) for picture in pictures]})

    def signatures(self, signers: dict[str, str]) -> None:
        """A block to sign for each role, with the signer's name if it is known."""
        named = [(role, visible(name)) for role, name in signers.items()]
        self._blocks.append({"kind": "signatures", "signers": named})

    def explain_codes(self) -> None:
        """Say why some of the text so far prints as boxes, if any does."""
        if without_a_font(self._content()):
            self.text(
                "Boxes stand for characters that this computer had no font for. Their Unicode numbers follow "
                "them in brackets.",
                "caption",
            )

    def pdf(self, draft: bool = False) -> bytes:
        return self._typeset(draft, format="pdf", pdf_tags=False)

    def page_pictures(self, dots_per_inch: float) -> list[bytes]:
        """Each page as a PNG file."""
        pages = self._typeset(False, format="png", ppi=dots_per_inch)
        return pages if isinstance(pages, list) else [pages]

    def _part(self, part: Part) -> dict[str, Any]:
        if isinstance(part, PictureFile):
            name = self._files.setdefault(part.file, f"picture-{len(self._files)}")
            return {"file": name, "width_mm": part.width_mm, "height_mm": part.height_mm}
        text, style = (part, "body") if isinstance(part, str) else (part.text, part.style)
        return {"text": visible(text), "style": style, "right_to_left": is_right_to_left(text)}

    def _content(self, draft: bool = False) -> str:
        return json.dumps({**self._frame, "draft": draft, "blocks": self._blocks}, ensure_ascii=False)

    def _typeset(self, draft: bool, **options: Any) -> Any:
        content = self._content(draft)
        # The typesetter takes pictures only from files. The folder is private to the user.
        with TemporaryDirectory(prefix="qualipred-report-") as name:
            folder = Path(name)
            (folder / "report.json").write_text(with_codes(content, without_a_font(content)), "utf-8")
            for file, picture_name in self._files.items():
                (folder / picture_name).write_bytes(file)
            for own in (*OWN_FONTS, resource("report.typ")):
                shutil.copyfile(own, folder / own.name)
            fonts = typst.Fonts(include_embedded_fonts=False, font_paths=[name])
            return typst.compile(str(folder / "report.typ"), font_paths=fonts, **options)
