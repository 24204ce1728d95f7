"""Small pictures kept in the case, so that its best and flagged faces still show when the footage is away."""

from collections.abc import Iterable

from PySide6.QtCore import QBuffer, QRectF

from qualipred.case.store import Case
from qualipred.progress import Progress, silent
from qualipred_gui.footage import Box, Decoder, Place
from qualipred_gui.widgets.picture import thumbnail


def keep_previews(case: Case, faces: Iterable[tuple[Place, int, Box]], progress: Progress = silent) -> None:
    wanted = sorted(face for face in faces if case.thumbnail(face[1]) is None)
    pictures = {}
    with Decoder() as decoder:
        for done, (place, face_id, box) in enumerate(wanted):
            progress("Keeping previews", done, len(wanted))
            if not (image := decoder.shot(place).image).isNull():
                jpeg = QBuffer()
                thumbnail(image, QRectF(*box)).save(jpeg, "JPEG", 85)  # type: ignore[call-overload]
                pictures[face_id] = bytes(jpeg.data().data())
    if pictures:
        case.store_thumbnails(pictures)
