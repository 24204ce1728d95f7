"""A lab's name, logo and paper size: set once, and used on every report that the user writes."""

import io
from pathlib import Path
from typing import Literal

from PIL import ImageOps
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from qualipred.errors import InputError
from qualipred.media.images import opened_image
from qualipred.output import atomic_output
from qualipred.user_folders import data_folder, make_private

Paper = Literal["a4", "letter"]
PAPERS: dict[Paper, str] = {"a4": "A4", "letter": "US Letter"}
MAX_NAME_CHARACTERS = 120
_LOGO_PX = 800


class Letterhead(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    name: str = ""
    paper: Paper = "a4"
    logo: bytes = Field(default=b"", repr=False)
    """A PNG file, as ``read_logo`` gives."""


def read_logo(path: Path) -> bytes:
    """A reduced copy, so that the letterhead does not depend on the file staying where it is."""
    with opened_image(path) as image:
        logo = ImageOps.exif_transpose(image).convert("RGBA")
    logo.thumbnail((_LOGO_PX, _LOGO_PX))
    logo.save(file := io.BytesIO(), "png")
    return file.getvalue()


def _file(folder: Path | None) -> Path:
    return (folder or data_folder()) / "letterhead.json"


def load_letterhead(folder: Path | None = None) -> Letterhead:
    """The one kept in ``folder``, which by default is the user's own, or else a blank one."""
    path = _file(folder)
    try:
        return Letterhead.model_validate_json(path.read_bytes()) if path.exists() else Letterhead()
    except (OSError, ValidationError) as error:
        raise InputError(f"Cannot read the lab's letterhead. Delete {path}, and set it again.") from error


def save_letterhead(letterhead: Letterhead, folder: Path | None = None) -> None:
    if len(letterhead.name) > MAX_NAME_CHARACTERS:
        raise InputError(f"A lab's name holds at most {MAX_NAME_CHARACTERS} characters.")
    make_private(_file(folder).parent)
    with atomic_output(_file(folder)) as temporary:
        temporary.write_text(letterhead.model_dump_json(), "utf-8")
