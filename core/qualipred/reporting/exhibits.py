"""A report's account of each source: what it is, and how much of it was searched."""

import numpy as np

from qualipred.case.store import Case, CaseSource
from qualipred.faces.status import Status
from qualipred.people.references import reference_quality
from qualipred.performance.wording import counted
from qualipred.ranking import RankedFaces
from qualipred.reporting.pages import Cell, Pages, PictureFile, Styled, sha256
from qualipred.reporting.person_pages import grade_mark

_MOST_IN_FULL = 20
_MOST_LISTED = 500


def extent(source: CaseSource) -> str:
    """What kind of source it is and how long, in a few words."""
    about = source.description
    if about is None:
        return "not read"
    length = "one picture" if about.frames == 1 else counted(about.frames, "frame")
    length += f" in {about.duration_s:,.1f} s" if about.duration_s and about.frames > 1 else ""
    return f"{source.camera}; {length}" if source.camera else length


def add_sources(pages: Pages, case: Case, ranking: RankedFaces, pictured: set[int]) -> None:
    pages.heading("Sources in detail")
    sources, rows = case.sources(), ranking.faces.rows
    source_ids, size = rows["source_id"].to_numpy(), max((source.id for source in sources), default=0) + 1
    within, outside = (
        np.bincount(source_ids[(rows["status"] == status).to_numpy()], minlength=size)
        for status in (Status.OK, Status.OUTSIDE_RANGE)
    )
    pages.text("A face counts once in each frame that shows it. Frames count from 0.", sticky=True)
    in_full = {source.id for source in sources} if len(sources) <= _MOST_IN_FULL else pictured
    for source in (source for source in sources if source.id in in_full):
        coverage, unlike = case.coverage(source.id), outside[source.id]
        found = f"{within[source.id] + unlike:,}"
        found += f", of which {unlike:,} with no validated estimate" if unlike else ""
        with pages.together():
            pages.heading(f"Source {source.id + 1}: {source.footage.name}", 3)
            pages.facts(
                [
                    ("Path", source.footage.path),
                    ("SHA-256", sha256(source.footage.sha256) or "None: the file could not be read."),
                    *source.facts(),
                    ("Faces found", found if coverage.examined or coverage.in_regions else ""),
                    ("Coverage", list(coverage.describe())),
                ]
            )
    if others := [source for source in sources if source.id not in in_full]:
        pages.heading("Sources with no picture in this report", 3)
        pages.table(
            (24, 0, 16),
            (
                [
                    Styled(f"Source {each.id + 1}", "label"),
                    [f"{each.footage.name} ({extent(each)})", sha256(each.footage.sha256)],
                    f"{within[each.id] + outside[each.id]:,}",
                ]
                for each in others[:_MOST_LISTED]
            ),
            ("", "File and SHA-256", "Faces"),
        )
        if rest := others[_MOST_LISTED:]:
            pages.text(
                f"And {len(rest):,} more. The command 'qualipred case sources' lists all, with hashes."
            )
    _add_references(pages, case, ranking)
    for camera, timeline in case.timelines().items():
        pages.heading(f"Timeline of {camera}", 3)
        pages.facts([stretch.describe() for stretch in timeline])


def _add_references(pages: Pages, case: Case, ranking: RankedFaces) -> None:
    rows: list[list[Cell]] = []
    for photo in case.references():
        quality = reference_quality(photo.features, ranking.profile, ranking.fmr, ranking.policy)
        used = ranking.profile.reference is not None and photo == case.reference
        about: Cell = [
            Styled(f"Reference photo {photo.id}, labelled {photo.name}", "strong"),
            photo.path,
            sha256(photo.sha256),
            grade_mark(quality.grade),
            f"Against a good photo: {quality.verdict[0].lower()}{quality.verdict[1:]}.",
            "The grades and rates in this report are against a photo of its quality." * used,
        ]
        rows.append([PictureFile.of_file(case.reference_picture(photo), 30, 30), about])
    if rows:
        pages.heading("Reference photos", 2)
        pages.text("These are not footage, and are not among the findings.", sticky=True)
        pages.table((36, 0), rows)
