"""What a report must disclose: comparisons, corrections, what was set aside or not searched, and exports."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from qualipred.case import entries
from qualipred.case.coverage import spans_text
from qualipred.case.store import Case, CaseSource
from qualipred.faces.table import corrected_rows
from qualipred.media.correction import CORRECTION_COLUMNS, Correction
from qualipred.performance.wording import NO_ESTIMATE, counted, rate_text
from qualipred.ranking import RankedFaces
from qualipred.reporting.pages import Cell, Pages, Styled, sha256
from qualipred.reporting.person_pages import grade_mark, numbers_text, place_in_time, tracks_of
from qualipred.screening.grades import Grade

_MOST_ROWS = 200
_MOST_JUMPS = 5
_SLOW_FRAMES_PER_S = 5
Row = Sequence[Cell]


class Disclosures:
    def __init__(self, case: Case, ranking: RankedFaces, unseen: list[str]) -> None:
        """``unseen`` says why any picture cannot be shown."""
        self._case, self._ranking, self._unseen = case, ranking, unseen
        self._comparisons = case.entries(entries.Comparison)
        self._corrections = {
            "Pictures were turned, stretched or deinterlaced.": _corrected_pictures(case, ranking),
            "A clock was set or corrected.": _corrected_clocks(case),
            "The examiner marked faces by hand.": _placed_by_hand(case, ranking),
        }
        self._gaps = _gaps(case)

    def in_brief(self) -> list[str]:
        """Sentences for the first page, so that a reader who stops there is not misled."""
        uses = len(self._comparisons)
        photo = ", including with a reference photo" * any(
            each.event.with_photo for each in self._comparisons
        )
        compared = f"A recognizer compared faces on {counted(uses, 'occasion')}{photo}."
        sentences = [
            compared if uses else "No recognizer was run on this case.",
            *(sentence for sentence, rows in self._corrections.items() if rows),
            "The coverage has gaps." * bool(self._gaps),
            "Some pictures could not be shown." * bool(self._unseen),
        ]
        return [*filter(None, sentences), "See “Disclosures”."]

    def add_to(self, pages: Pages) -> None:
        pages.heading("Disclosures")
        self._add_comparisons(pages)
        pages.heading("Corrections", 2)
        corrections = [row for rows in self._corrections.values() for row in rows]
        pages.text(
            "These change how pictures are shown, measured or timed. The software altered no source file."
            if corrections
            else "No picture was turned or stretched beyond what its file declares, no clock was set or "
            "corrected, and no face was placed by hand.",
            sticky=bool(corrections),
        )
        _add_rows(pages, (45, 0), corrections)
        self._add_gaps(pages)
        if self._unseen:
            pages.heading("Pictures that could not be shown", 2)
            _add_rows(pages, (0,), [[cause] for cause in self._unseen])
        _add_dismissed(pages, self._case, self._ranking)
        _add_exports(pages, self._case)

    def _add_comparisons(self, pages: Pages) -> None:
        pages.heading("Use of face recognition", 2)
        if not self._comparisons:
            pages.text(
                "None. No recognizer compared a face in this case with another face or with a photograph. "
                "Tracks come from following faces through nearby frames, which needs no recognizer."
            )
            return
        pages.text(
            "A recognizer compared faces as listed here. Its results are suggestions, which the examiner may "
            "have seen before naming or choosing anyone. They are not identifications, and no picture's "
            "grade or rate is computed from them.",
            sticky=True,
        )
        pages.table(
            ENTRY_WIDTHS_MM, [entry_row(self._case, each) for each in self._comparisons], ENTRY_HEADER
        )
        for entry in self._case.entries(entries.PersonSought):
            _add_candidates(pages, self._case, self._ranking, entry)

    def _add_gaps(self, pages: Pages) -> None:
        pages.heading("Gaps in coverage", 2)
        coverages = [
            self._case.coverage(each.id) for each in self._case.sources() if each.footage.kind != "image"
        ]
        at_intervals = any(each.exhaustive != each.examined for each in coverages)
        pages.text(
            ("" if self._gaps else "No part of a source was left out, or found to be lost or damaged. ")
            + "In video that is not listed as searched exhaustively, new faces were sought at intervals and "
            "where the picture changed, which need not be in every frame, and were then followed from frame "
            "to frame. "
            * at_intervals
            + "That no face was found does not show that nobody was there: faces that are small, dark, "
            "turned away, covered or seen only briefly may be missed.",
            sticky=bool(self._gaps),
        )
        _add_rows(pages, (45, 0), self._gaps)


ENTRY_WIDTHS_MM = (10, 33, 18, 0)
ENTRY_HEADER = ("Entry", "Time (UTC)", "User", "What was done")


def entry_row(case: Case, entry: entries.Entry) -> Row:
    return [str(entry.seq), entry.time[:19].replace("T", " "), entry.user, case.describe(entry)]


def _add_rows(
    pages: Pages, widths_mm: Sequence[float], rows: Sequence[Row], header: Sequence[str] = ()
) -> None:
    pages.table(widths_mm, rows[:_MOST_ROWS], header)
    if rest := rows[_MOST_ROWS:]:
        pages.text(f"And {len(rest):,} more, which the case file holds.")


def _name(source: CaseSource) -> Styled:
    return Styled(f"Source {source.id + 1}: {source.footage.name}", "label")


def _corrected_pictures(case: Case, ranking: RankedFaces) -> list[Row]:
    rows: list[Row] = [[_name(each), each.correction_note] for each in case.sources() if each.correction_note]
    faces = ranking.faces.rows
    corrected = ranking.faces.is_face & corrected_rows(faces)
    kinds = faces.loc[corrected, ["source_id", *CORRECTION_COLUMNS]].drop_duplicates()
    for source_id, *columns in kinds.itertuples(index=False):
        source, correction = case.source(source_id), Correction.of_columns(*columns)
        if str(correction) != str(source.correction):
            rows.append(
                [_name(source), f"Some faces are from an earlier search, with the picture {correction}."]
            )
    return rows


def _corrected_clocks(case: Case) -> list[Row]:
    changed = {number for entry in case.standing(entries.ClockSet) for number in entry.event.source_ids}
    return [[_name(each), each.clock.describe()] for each in case.sources() if each.id in changed]


def _placed_by_hand(case: Case, ranking: RankedFaces) -> list[Row]:
    rows = ranking.faces.rows
    return [
        [
            Styled(f"Track {face.track}", "label"),
            f"{place_in_time(face, case.source(face.source_id))}: the examiner placed or corrected the face "
            f"at {face.x:z.0f}, {face.y:z.0f} by hand.",
        ]
        for face in rows[rows["manual"]].itertuples()
    ]


def _gaps(case: Case) -> list[Row]:
    rows: list[Row] = []
    stopped = {source.id for source in case.unfinished()}
    for source in case.sources():
        coverage, about = case.coverage(source.id), source.description
        lines = ["The search had not reached its end."] * (source.id in stopped)
        lines += [] if coverage.complete else coverage.describe()
        if about and about.jumps:
            more = ", and elsewhere" if about.jumps[_MOST_JUMPS:] else ""
            lines.append(f"The timestamps jump at {spans_text(about.jumps[:_MOST_JUMPS])}{more}.")
        if about and about.duration_s and 1 < about.frames < _SLOW_FRAMES_PER_S * about.duration_s:
            lines.append(
                f"It holds only one frame in every {about.duration_s / about.frames:.2g} s, on average."
            )
        if lines:
            rows.append([_name(source), " ".join(lines)])
    for camera, timeline in case.timelines().items():
        gaps = (stretch.describe()[1] for stretch in timeline if stretch.source_id is None)
        rows += [[Styled(camera, "label"), f"The case has no footage from {gap}."] for gap in gaps]
    rows += [
        [Styled(footage.name, "label"), ["The examiner removed it from the case.", sha256(footage.sha256)]]
        for footage in case.removed_footage()
    ]
    return rows


def _add_candidates(
    pages: Pages, case: Case, ranking: RankedFaces, entry: entries.Entry[entries.PersonSought]
) -> None:
    search = entry.event
    pages.heading(f"The search of entry {entry.seq}", 3)
    too_poor = numbers_text(search.too_poor)
    pages.text(
        f"The threshold of {search.threshold:.3g} is that {search.threshold_origin}. A score is not a "
        "probability. "
        + (f"{search.rates} " if search.candidates else "No track reached the threshold. ")
        + f"These tracks scored lower, but were too poor to rule out: {too_poor}." * bool(too_poor),
        sticky=bool(search.candidates),
    )
    faces = ranking.table(np.isin(ranking.ids, [each.face for each in search.candidates[:_MOST_ROWS]]))
    now = {
        face.Index: [place_in_time(face, case.source(face.source_id)), _decision(face)]
        for face in faces.itertuples()
    }
    rows = [
        [
            str(each.track),
            *now.get(each.face, ["No longer in the ranking", ""]),
            f"{each.score:.3f}",
            *(NO_ESTIMATE if rate is None else rate_text(rate) for rate in (each.fnmr, each.fmr)),
        ]
        for each in search.candidates
    ]
    header = "Track", "The candidate face", "The examiner's decision", "Score", "Missed match", "False match"
    _add_rows(pages, (11, 0, 38, 13, 23, 21), rows, header)


def _decision(face: Any) -> str:
    if face.review == "dismissed":
        return "Dismissed"
    return f"Named {face.person}" if face.person else "None"


def _add_dismissed(pages: Pages, case: Case, ranking: RankedFaces) -> None:
    bests = ranking.track_bests
    bests = bests[ranking.column("review", bests) == "dismissed"]
    if not len(bests):
        return
    given = [
        (face_id, entry.event.reason)
        for entry in case.standing(entries.TracksReviewed)
        for face_id in entry.event.face_ids
    ]
    track_of = tracks_of(ranking, [face_id for face_id, _ in given])
    reasons = {track_of.get(face_id): reason for face_id, reason in given}
    dismissed = ranking.table(bests, ("track", "grade", "source_id", "camera", "frame", "time_s"))
    grades = Counter(dismissed["grade"])
    pages.heading("Tracks that the examiner dismissed", 2)
    pages.text(
        f"The findings leave out {counted(len(bests), 'track')}. "
        f"With a frame fit to submit: {grades[Grade.SUBMIT] or 'none'}.",
        sticky=True,
    )
    rows: list[Row] = [
        [
            str(face.track),
            grade_mark(Grade(face.grade)),
            place_in_time(face, case.source(face.source_id)),
            reasons.get(face.track) or "None was given.",
        ]
        for face in dismissed.itertuples()
    ]
    _add_rows(pages, (14, 30, 0, 50), rows, ("Track", "Grade", "Its best face", "Reason"))


def _add_exports(pages: Pages, case: Case) -> None:
    pages.heading("Exported files", 2)
    exports = case.entries(entries.FacesExported)
    if not exports:
        pages.text("No frames had been exported when this report was written.")
    for entry in exports:
        files = entry.event.files
        pages.text(
            f"{case.describe(entry)} That was on {entry.time[:10]} (audit entry {entry.seq}). The faces were "
            f"{entry.event.basis}. Each file's SHA-256 follows its name.",
            sticky=True,
        )
        # The list of checksums comes first, since its own hash vouches for any that there is no room for.
        names = sorted(files, key=lambda name: (name.endswith(".png"), name))
        _add_rows(pages, (0,), [[[name, sha256(files[name])]] for name in names])
