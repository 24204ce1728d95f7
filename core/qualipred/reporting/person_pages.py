"""Each person of a report in turn: when they were in view, and their pictures, graded and traced."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pandas as pd

from qualipred.case.chosen_faces import crop_bounds
from qualipred.case.clock import clock_text
from qualipred.case.entries import PersonNamed
from qualipred.case.store import Case, CaseSource
from qualipred.faces.status import Status
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.frame import Frame, Pixels, resized
from qualipred.people.persons import Person
from qualipred.people.visits import Visit
from qualipred.performance.limits import limiting_factors
from qualipred.performance.wording import counted, rate_text
from qualipred.ranking import RankedFaces
from qualipred.reporting.findings import Findings, PersonFinding
from qualipred.reporting.pages import Cell, Facts, Pages, PictureFile, Styled, sha256
from qualipred.screening.grades import Grade, grade_reasons

_LONGEST_SIDE_PX = 580
"""300 dots to the inch as printed. The typesetter holds every picture's pixels at once."""
_CROP_PX = 300
_MOST_VISITS = 40
_MOST_OTHERS = 200
_PICTURE_TYPES = {
    "I": "I (coded whole)",
    "P": "P (predicted from earlier frames)",
    "B": "B (predicted from other frames)",
}


@dataclass(frozen=True)
class FacePictures:
    head: PictureFile
    frame: PictureFile
    """The whole frame, with the head marked."""
    pixels_sha256: str


def face_pictures(row: Any, frame: Frame, pixels_sha256: str) -> FacePictures:
    left, top, right, bottom = crop_bounds(row, frame)
    crop = frame.bgr()[top:bottom, left:right]
    # Whole pixels are repeated, so that no reader's smoothing suggests detail that is not there.
    times = max(1, _CROP_PX // max(crop.shape[:2]))
    crop = _reduced(crop.repeat(times, 0).repeat(times, 1))
    overview = _reduced(frame.bgr()).copy()
    corners = np.array([[left, top], [right, bottom]]) * overview.shape[1] // frame.width
    line = max(1, max(overview.shape) // 250)
    for colour, thickness in (((0, 0, 0), 2 * line + 1), ((0, 230, 255), line)):
        cv2.rectangle(overview, *corners.tolist(), colour, thickness)
    return FacePictures(
        PictureFile.of_pixels(crop, ".png", 34, 36),
        PictureFile.of_pixels(overview, ".jpg", 49, 36),
        pixels_sha256,
    )


def grade_mark(grade: Grade, short: bool = False) -> Styled:
    return Styled(f"{grade.symbol}\u00a0{grade.label}", f"small-{grade}" if short else grade.value)


def standing_of(person: Person) -> str:
    """Say on whose word the tracks are one person."""
    tracks = counted(len(person.tracks), "track")
    if person.name:
        return f"{tracks}, named by the examiner."
    if not person.suggested:
        return "One track, with no name."
    claim = f"to be {person.resembles}" if person.resembles else "to be one person"
    return f"{tracks} that a recognizer suggested {claim}. The examiner has not confirmed this."


def _confirmations(case: Case, ranking: RankedFaces) -> list[tuple[str, int, set[int]]]:
    """Each confirmed suggestion with its audit entry and its tracks, whatever their name is by now."""
    confirming = [entry for entry in case.standing(PersonNamed) if entry.event.basis]
    track_of = tracks_of(ranking, [face for entry in confirming for face in entry.event.face_ids])
    return [
        (entry.event.basis, entry.seq, {track_of[face] for face in entry.event.face_ids if face in track_of})
        for entry in confirming
    ]


def tracks_of(ranking: RankedFaces, face_ids: list[int]) -> dict[int, int]:
    """By the id of each of the faces that the ranking has."""
    tracks = ranking.faces.rows["track"]
    return tracks[tracks.index.isin(face_ids)].to_dict()


def _confirmed(person: Person, confirmations: list[tuple[str, int, set[int]]]) -> list[str]:
    by_basis: dict[str, list[str]] = {}
    for basis, seq, tracks in confirmations if person.name else ():
        if own := sorted(tracks.intersection(person.tracks)):
            listed = f"track{'s' * (len(own) > 1)} {numbers_text(own)}"
            by_basis.setdefault(basis, []).append(f"audit entry {seq}, for {listed}")
    return [f"The examiner {basis} ({'; '.join(entries)})." for basis, entries in by_basis.items()]


def numbers_text(numbers: Iterable[int]) -> str:
    """In order, with runs shortened, as in '1–4, 7, 8'. A list too long to read is cut off."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    words = [f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return ", ".join(words[:_MOST_OTHERS]) + ", …" * bool(words[_MOST_OTHERS:])


def place_in_time(row: Any, source: CaseSource) -> str:
    name = f"Source {source.id + 1}" + (f" ({row.camera})" if row.camera else "")
    return ", ".join([name, *_moment(source, row.frame, row.time_s)])


def add_people(
    pages: Pages, case: Case, ranking: RankedFaces, findings: Findings, pictures: Mapping[int, FacePictures]
) -> None:
    if findings.shown:
        pages.new_page()
        pages.heading("Each person in turn")
        pages.text(
            "A name is the examiner's label, and not a finding of the software. Two headings may be one "
            "person, and a track may pass from one person to another. The times are those at which the "
            "software found the face; the person may have been there at others. Each picture shows the head, "
            "with no enhancement, and the whole frame, reduced, with the head marked. The grades and rates "
            "are predictions: see “How to read the grades and rates”."
        )
    confirmations = _confirmations(case, ranking)
    for finding in findings.shown:
        person, rows = finding.person, list(finding.pictures.itertuples())
        with pages.together():
            pages.heading(person.label, 2)
            if person.name or person.suggested:
                pages.text(" ".join([standing_of(person), *_confirmed(person, confirmations)]))
            _add_visits(pages, case, finding)
            _add_picture(pages, case, ranking, rows[0], pictures.get(rows[0].Index), best=True)
        for row in rows[1:]:
            with pages.together():
                _add_picture(pages, case, ranking, row, pictures.get(row.Index), best=False)
    _add_others(pages, case, ranking, findings)


def _add_visits(pages: Pages, case: Case, finding: PersonFinding) -> None:
    def cells(seen: Visit) -> list[Cell]:
        source = case.source(seen.source_id)
        return [
            [source.camera, f"Source {source.id + 1}: {source.footage.name}"],
            [*_moment(source, seen.first_frame, seen.in_s)],
            [*_moment(source, seen.last_frame, seen.out_s)],
            ", ".join(map(str, seen.tracks)),
        ]

    by_camera = sorted(finding.visits, key=lambda seen: case.source(seen.source_id).camera)
    header = ("Camera and source", "First found", "Last found", "Tracks")
    pages.table((0, 46, 46, 18), map(cells, by_camera[:_MOST_VISITS]), header)
    if rest := by_camera[_MOST_VISITS:]:
        pages.text(f"And {len(rest):,} more, which the ranking's table gives.", "caption")


def _add_picture(
    pages: Pages, case: Case, ranking: RankedFaces, row: Any, shown: FacePictures | None, best: bool
) -> None:
    pages.heading(f"Picture {row.picture}: chosen by the {row.chose}" + ", and the best found" * best, 3)
    absent = ("No picture is shown, because the footage was away or had changed.", "")
    figures: Cell = [
        grade_mark(Grade(row.grade)),
        *_rates(row),
        *_geometry(ranking.faces.rows.iloc[ranking.order[row.rank - 1]]),
    ]
    pages.table((36, 52, 0), [[*((shown.head, shown.frame) if shown else absent), figures]], ruled=False)
    pages.facts(
        [
            ("Why this grade", " ".join(grade_reasons(row._asdict(), ranking.policy))),
            ("What limits it", _limits(row, ranking)),
            *_origin(case, row),
            ("SHA-256 of pixels", sha256(shown.pixels_sha256 if shown else "")),
        ]
    )


def _rates(row: Any) -> list[str]:
    if row.status != Status.OK:
        return ["No validated estimate of either error rate"]
    return [
        f"Risk of a missed match {_interval(row.fnmr, row.fnmr_low, row.fnmr_high)}",
        f"False match rate {_interval(row.fmr, row.fmr_low, row.fmr_high)}",
    ]


def _geometry(face: pd.Series) -> list[str]:
    """From the measured values, since another tool's angles may have other signs."""
    lines = [f"Eye distance {face['eye_distance_px']:.0f} px"] if "eye_distance_px" in face else []
    if {"yaw", "pitch", "roll"} <= set(face.index):
        lines += [
            "Estimated pose, as seen:",
            f"turn {_angle(face['yaw'], 'left', 'right')}, nod {_angle(face['pitch'], 'down', 'up')}, "
            f"tilt {_angle(face['roll'], 'anticlockwise', 'clockwise')}",
        ]
    return lines


def _limits(row: Any, ranking: RankedFaces) -> Cell:
    if row.status != Status.OK:
        return ""
    quality = [ranking.column(name, [row.rank - 1])[0] for name in ranking.profile.feature_names]
    limits = [
        f"{limit.feature.label or limit.feature.name} is {_amount(limit.value, limit.feature.unit)}; at "
        f"{_amount(limit.mended_value, limit.feature.unit)} the predicted risk would be "
        f"{rate_text(limit.fnmr)}."
        for limit in limiting_factors(ranking.profile, quality, ranking.fmr)[:3]
    ]
    return [*limits] or "No one measurement stands out."


def _origin(case: Case, row: Any) -> Facts:
    source = case.source(row.source_id)
    footage = source.footage
    where = place_in_time(row, source)
    where += f"; file {list(footage.members)[row.frame]}" if footage.members else ""
    where += (
        f"; picture type {_PICTURE_TYPES[row.picture_type]}" if row.picture_type in _PICTURE_TYPES else ""
    )
    correction = Correction.of_columns(row.rotation, row.pixel_aspect, row.one_field)
    cautions = {
        "The decoder concealed errors in or before this frame: some pixels may not be its own.": row.damaged,
        "The footage is interlaced: alternate lines show two moments.": source.interlaced
        and not row.one_field,
        "This face repeats an earlier frame.": row.repeated,
        "The examiner placed or corrected this face by hand.": row.manual,
        f"The picture is {correction}.": correction != AS_DECLARED,
        "Sizes are in pixels as shown, and not as the file stores them.": correction.pixel_aspect,
    }
    return [
        ("From", where),
        (
            "Place",
            f"{row.w:.0f} × {row.h:.0f} px, {row.x:z.0f} from the left, {row.y:z.0f} from the top. "
            f"Track {row.track}; face {row.face}.",
        ),
        ("Caution", " ".join(text for text, applies in cautions.items() if applies)),
        ("Examiner's note", row.note),
    ]


def _add_others(pages: Pages, case: Case, ranking: RankedFaces, findings: Findings) -> None:
    if not len(others := findings.others):
        return
    pages.heading("Not pictured", 2)
    pages.text("These are in the case too. Each has the grade and the place of its best face.", sticky=True)
    listed = findings.everyone.at(others[:_MOST_OTHERS])
    bests = ranking.table([each.best for each in listed]).itertuples()
    rows: list[list[Cell]] = [
        [each.label, grade_mark(Grade(best.grade)), place_in_time(best, case.source(best.source_id))]
        for each, best in zip(listed, bests, strict=True)
    ]
    pages.table((40, 30, 0), rows)
    if rest := len(others[_MOST_OTHERS:]):
        pages.text(f"And {rest:,} more with no better grade, which the ranking's table gives.")


def _moment(source: CaseSource, frame: int, time_s: float) -> list[str]:
    """The frame and its time in the file, after the clock's time if that is known."""
    clock = clock_text(source.clock.at(frame, time_s))
    if source.footage.kind == "image" and source.description and source.description.frames == 1:
        return [clock or "a still picture"]
    in_file = f"frame {frame}" + ("" if pd.isna(time_s) else f" at {time_s:.3f} s")
    return [clock, in_file] if clock else [in_file]


def _reduced(pixels: Pixels) -> Pixels:
    scale = min(1, _LONGEST_SIDE_PX / max(pixels.shape[:2]))
    return resized(pixels, (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))))


def _interval(*rates: float) -> str:
    return "{} ({} to {})".format(*map(rate_text, rates))


def _angle(degrees: float, below: str, above: str) -> str:
    return f"{abs(degrees):.0f}° {above if degrees > 0 else below}" if round(degrees) else "0°"


def _amount(value: float, unit: str) -> str:
    return f"{round(value, 0 if unit else 2) + 0:g}".replace("-", "−") + (
        unit if unit in ("", "°") else f" {unit}"
    )
