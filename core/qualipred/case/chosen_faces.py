"""Which faces go into an export or a report, and their pictures."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qualipred.case.entries import HandedFace
from qualipred.case.entries.event import some
from qualipred.case.footage import Hasher
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.media.correction import CORRECTION_COLUMNS
from qualipred.media.frame import Frame, Pixels
from qualipred.media.frames import FrameReader
from qualipred.people.best_frames import best_frames_of_each
from qualipred.people.persons import Persons
from qualipred.progress import Progress
from qualipred.ranking import RankedFaces

_CROP_MARGIN = 0.4
_BEST_OF_A_PERSON = 3


@dataclass(frozen=True)
class ChosenFaces:
    faces: pd.DataFrame
    """Rows of the ranking, person by person, best first. ``chosen_for`` is the person's label, if any."""
    basis: str
    """Who or what chose them, in words."""
    automatic: bool


def choose_faces(
    ranking: RankedFaces,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | Sequence[str] | None = None,
    flagged: Iterable[int] | None = None,
) -> ChosenFaces:
    """The given faces, or each person's ``best`` few, or the flagged ones, or else each person's best.

    ``person`` limits the choice to some people, of whom it then takes three by default. ``flagged`` stands in
    for the ranking's own flags, which may be older.
    """
    everyone, labels = Persons(ranking), [person] if isinstance(person, str) else list(person or ())
    people = everyone.find(filter(None, labels))
    of = f" of {some(each.label for each in people)}" if people else ""
    rows = ranking.faces.rows
    flags = list(rows.index[rows["selected"]] if flagged is None else rows.index.intersection(list(flagged)))
    if automatic := face_ids is None and (best is not None or not flags):
        count = best or (_BEST_OF_A_PERSON if people else 1)
        if count == 1 and not people:
            positions = everyone.bests
        else:
            picks = best_frames_of_each(ranking, [each.positions for each in people or everyone], count)
            positions = np.concatenate([np.empty(0, np.intp), *picks])
        what = "the best face" if count == 1 else f"the best different pictures (up to {count})"
        basis = f"chosen by the software as {what}{of or ' of each ' + _kinds(everyone)}"
    else:
        wanted = flags if face_ids is None else list(face_ids)
        positions = np.flatnonzero(np.isin(ranking.ids[: ranking.face_count], wanted))
        if unknown := set(wanted) - set(ranking.ids[positions].tolist()):
            raise InputError(f"The ranking has no face {min(unknown)}.")
        how = "flagged" if face_ids is None else "picked"
        basis = f"{how} by the examiner" + (f" among those{of}" if of else "")
        if people:
            own = [each.positions[np.isin(each.positions, positions)] for each in people]
            if lacking := [each.label for each, faces in zip(people, own, strict=True) if not len(faces)]:
                raise InputError(f"No face of {some(lacking)} is {how}. Flag some, or ask for the best ones.")
            positions = np.concatenate(own)
    label_of = {track: each.label for each in people or everyone.known for track in each.tracks}
    faces = ranking.table(positions)
    return ChosenFaces(
        faces.assign(chosen_for=[label_of.get(track, "") for track in faces["track"]]), basis, automatic
    )


def _kinds(everyone: Persons) -> str:
    """What the people are, as in 'named person or track'."""
    named, suggested = everyone.named, everyone.suggested
    kinds = {"named person": named, "suggested group": suggested, "track": ~(named | suggested)}
    return " or ".join(kind for kind, are in kinds.items() if are.any()) or "track"


def chosen_frames(
    case: Case, faces: pd.DataFrame, problems: list[str], progress: Progress
) -> Iterator[tuple[Any, Frame]]:
    """Each face's row with the frame that was scored, once its source's hash has been checked afresh."""
    sizes = {
        case.source(number).footage.path: case.source(number).footage.size
        for number in set(faces["source_id"])
    }
    hasher, done = Hasher(sum(sizes.values()), progress), 0
    for (source_id, *_), rows in faces.groupby(["source_id", *CORRECTION_COLUMNS], dropna=False):
        try:
            source = case.locate(source_id, hasher)
            correction = case.face(rows.index[0]).unit.record.correction
            with FrameReader(source, correction, forwards=True) as reader:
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
        one_field=correction.one_field,
        pixels=pixels_sha256(frame.bgr()),
        **rates,
    )
