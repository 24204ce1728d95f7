"""A report's first page: the request, the exhibits, the findings and the examiner's conclusion."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from qualipred.case.entries.event import some
from qualipred.case.store import Case
from qualipred.faces.status import Status
from qualipred.performance.wording import counted, missed
from qualipred.ranking import RankedFaces
from qualipred.reporting.exhibits import extent
from qualipred.reporting.findings import Findings, PersonFinding
from qualipred.reporting.pages import Cell, Pages, PictureFile, Styled
from qualipred.reporting.person_pages import FacePictures, grade_mark, place_in_time, standing_of

_MOST_EXHIBITS = 5
_MOST_IN_ROWS = 4
_TILES_ACROSS = 8


def add_summary(
    pages: Pages,
    case: Case,
    ranking: RankedFaces,
    findings: Findings,
    pictures: Mapping[int, FacePictures],
    cautions: list[str],
) -> None:
    details = case.details()
    pages.facts(
        [
            ("Case", ": ".join(filter(None, [details["number"], details["title"]]))),
            ("Examiner", ", ".join(filter(None, [details["examiner"], details["organisation"]]))),
            ("Written", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"),
            ("Remarks", details["remarks"]),
        ]
    )
    pages.heading("Request", 2)
    pages.text(details["request"].strip() or "None was recorded.")
    _add_exhibits(pages, case)
    _add_findings(pages, case, ranking, findings, pictures)
    pages.text(" ".join(cautions))
    pages.heading("The examiner's conclusion", 2)
    pages.text(details["conclusion"].strip() or "None was recorded.")


def _add_exhibits(pages: Pages, case: Case) -> None:
    pages.heading("Exhibits", 2)
    pages.text(case.details()["exhibits"])
    sources = case.sources()
    listed = sources if len(sources) <= _MOST_EXHIBITS else sources[: _MOST_EXHIBITS - 1]
    rows = [(f"Source {source.id + 1}", f"{source.footage.name} ({extent(source)})") for source in listed]
    if rest := len(sources) - len(listed):
        rows.append(("Other sources", f"{rest:,} more"))
    photos = [f"{Path(each.path).name} (labelled {each.name})" for each in case.references()]
    pages.facts([*rows, ("Reference photos", some(photos))])
    pages.text("“Sources in detail” gives their hashes.", "caption")


def _add_findings(
    pages: Pages, case: Case, ranking: RankedFaces, findings: Findings, pictures: Mapping[int, FacePictures]
) -> None:
    pages.heading("Findings", 2)
    pages.text(ranking.sentence, "strong", sticky=True)
    shown = findings.shown
    if not ranking.face_count:
        pages.text("That does not show that nobody was there: the software misses some faces.")
        return
    meaning = (
        f"“Fit to submit” means fit for a machine search with the recognizer {ranking.profile.recognizer}. "
        "It is not evidence of identity, nor of fitness for comparison by eye."
    )
    if ranking.profile.reference is not None and case.reference:
        meaning += (
            f" All grades and rates assume the quality of the reference photo of {case.reference.name}."
        )
    if ranking.profile.reference_is_outside:
        meaning += " That photo is unlike the calibration data, so no rate has a validated estimate."
    if not findings.everyone.named.all():
        meaning += " A track is one face followed through frames, so one person may have several."
    if findings.everyone.suggested.any():
        meaning += (
            " A group, or suggested person, is a recognizer's suggestion that the examiner has not confirmed."
            " One person may be counted more than once."
        )
    pages.text(meaning, sticky=bool(shown))

    def face(finding: PersonFinding, size_mm: float) -> PictureFile | str:
        best = pictures.get(finding.pictures.index[0])
        return best.head.within(size_mm, size_mm) if best else "No picture"

    if len(shown) <= _MOST_IN_ROWS:
        pages.table((20, 0, 0), ([face(each, 17), *_described(case, each)] for each in shown))
    else:
        tiles: list[Cell] = [
            [face(each, 17), each.person.label, grade_mark(each.grade, short=True)] for each in shown
        ]
        pages.table([0] * _TILES_ACROSS, [tiles + [""] * (-len(tiles) % _TILES_ACROSS)], ruled=False)
    if len(findings.others):
        pages.text(f"For {counted(len(findings.others), 'other')} in the case, see “Not pictured”.")


def _described(case: Case, finding: PersonFinding) -> list[Cell]:
    best = next(finding.pictures.itertuples())
    return [
        [Styled(finding.person.label, "strong"), standing_of(finding.person), grade_mark(finding.grade)],
        [
            f"Best: picture {best.picture}",
            place_in_time(best, case.source(best.source_id)),
            missed(best.fnmr, best.fnmr_low, best.fnmr_high, best.status != Status.OK),
        ],
    ]
