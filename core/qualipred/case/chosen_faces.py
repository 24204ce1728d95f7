"""Which faces go into an export or a report, and their pictures."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qualipred.case.entries import HandedFace
from qualipred.case.footage import Hasher
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.media.frame import Frame, Pixels
from qualipred.media.frames import FrameReader
from qualipred.progress import Progress
from qualipred.ranking import RankedFaces

_CROP_MARGIN = 0.4
_CHOSEN_BY = ("source_id", "frame", "track", "person", "selected", "damaged", "repeated")


@dataclass(frozen=True)
class Choice:
    faces: pd.DataFrame
    """Rows of the ranking, best first."""
    basis: str
    """Who or what chose them, in words."""
    automatic: bool


def choose_faces(
    ranking: RankedFaces,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | None = None,
) -> Choice:
    """The given faces, or each track's ``best`` few, or the selected ones, or else each track's best."""
    faces, of = ranking.table(slice(ranking.face_count), _CHOSEN_BY), ""
    if person:
        names = sorted(set(faces["person"].unique()) - {""})
        faces, of = faces[faces["person"] == person.strip()], f", among the tracks named {person}"
        if faces.empty:
            raise InputError(f"No track is named '{person}'. The case has: {', '.join(names) or 'no names'}.")
    if face_ids is not None:
        wanted = set(face_ids)
        if unknown := wanted - set(faces.index[faces.index.isin(wanted)]):
            raise InputError(f"The ranking has no face {min(unknown)}.")
        return Choice(ranking.rows_of(list(wanted)), f"picked by the examiner{of}", False)
    if best is None and faces["selected"].any():
        return Choice(ranking.rows_of(faces.index[faces["selected"]]), f"selected by the examiner{of}", False)
    count = "best face" if (best or 1) == 1 else f"best {best} faces, spread in time"
    return Choice(
        ranking.rows_of(spread_best(faces, best or 1).index),
        f"chosen by the software as each track's {count}{of}",
        True,
    )


def spread_best(faces: pd.DataFrame, count: int) -> pd.DataFrame:
    """Neighbouring frames look alike, so a track's faces are kept apart by 1 / (2 × count) of its length.

    Repeats are left out. Frames with concealed errors come last, since their pixels may be another frame's.
    """
    faces = faces[~faces["repeated"]]
    frame, source, damaged = (faces[name].to_numpy(int) for name in ("frame", "source_id", "damaged"))
    chosen = []
    for rows in faces.groupby("track").indices.values():
        rows = rows[np.argsort(damaged[rows], kind="stable")]
        apart = len(rows) / (2 * count)
        free = np.ones(len(rows), bool)
        for _ in range(min(count, len(rows))):
            pick = free.argmax()
            chosen.append(row := rows[pick])
            free &= (np.abs(frame[rows] - frame[row]) >= apart) | (source[rows] != source[row])
            rows, free = np.delete(rows, pick), np.delete(free, pick)
    return faces.iloc[sorted(chosen)]


def chosen_frames(
    case: Case, faces: pd.DataFrame, problems: list[str], progress: Progress
) -> Iterator[tuple[Any, Frame]]:
    """Each face's row with the frame that was scored, once its source's hash has been checked afresh."""
    sizes = {
        case.source(number).footage.path: case.source(number).footage.size
        for number in set(faces["source_id"])
    }
    hasher, done = Hasher(sum(sizes.values()), progress), 0
    for (source_id, *_), rows in faces.groupby(["source_id", "rotation", faces["pixel_aspect"].fillna(0)]):
        try:
            source = case.locate(source_id, hasher)
            with FrameReader(source, case.face(rows.index[0]).unit.record.correction) as reader:
                for row in rows.sort_values("frame").itertuples():
                    progress("Reading frames", done, len(faces))
                    done += 1
                    yield row, reader.frame(row.frame)
        except InputError as error:
            problems.append(str(error))


def crop_bounds(row: Any, frame: Frame) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the whole head, in whole pixels within the frame."""
    margin = _CROP_MARGIN * max(row.w, row.h)
    left, top = np.clip([row.x - margin, row.y - margin], 0, [frame.width - 1, frame.height - 1]).astype(int)
    ends = np.ceil([row.x + row.w + margin, row.y + row.h + margin])
    right, bottom = np.clip(ends, [left + 1, top + 1], [frame.width, frame.height]).astype(int)
    return int(left), int(top), int(right), int(bottom)


def pixels_sha256(bgr: Pixels) -> str:
    """Of the RGB bytes row by row, so that it does not depend on how a file was compressed."""
    return hashlib.sha256(bgr[..., ::-1].tobytes()).hexdigest()


def frame_evidence(case: Case, row: Any, frame: Frame) -> HandedFace:
    correction = case.face(row.Index).unit.record.correction
    rates = {
        name: float(value)
        for name in ("fnmr", "fnmr_low", "fnmr_high")
        if np.isfinite(value := getattr(row, name))
    }
    return HandedFace(
        id=int(row.Index),
        source_id=int(row.source_id),
        frame=int(row.frame),
        pixel_aspect=correction.pixel_aspect,
        rotation=correction.rotation,
        pixels=pixels_sha256(frame.bgr()),
        **rates,
    )
