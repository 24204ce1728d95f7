"""People in a case: group its tracks, confirm or split a suggestion, and look for one person."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from qualipred.case import entries
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.grouping import Grouping, suggest_groups
from qualipred.people.persons import Person, unused_name
from qualipred.people.references import Reference, head_pixels
from qualipred.people.search import Match, Search, search_tracks
from qualipred.people.templates import Templates, open_as_scanned
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.recognizers.recognizer import Recognizer


def case_templates(case: Case, recognizer: Recognizer) -> Templates:
    return Templates(recognizer, lambda row: open_as_scanned(case.locate(row.source_id), row))


def group_tracks(
    case: Case, ranking: RankedFaces, templates: Templates, progress: Progress = silent
) -> Grouping:
    """Suggest groups in place of any earlier ones, and log it. The case's next ranking has them."""
    case.check_writable()
    found = suggest_groups(ranking, templates, case.group_splits(), progress)
    if found.unread and not found.compared:
        raise InputError(" ".join(["No face could be read to compare.", *found.problems[:3]]))
    case.keep_track_numbers()
    case.log(
        entries.TracksGrouped(
            recognizer=templates.recognizer.identity,
            threshold=found.threshold,
            compared=found.compared,
            too_poor=found.too_poor,
            unread=found.unread,
            groups=tuple(map(tuple, found.groups)),
        )
    )
    return found


def confirm_group(case: Case, ranking: RankedFaces, person: Person, name: str = "") -> str:
    """Name a suggested group's tracks: by default as the person whom they resemble. Returns the name."""
    if not person.suggested:
        raise InputError(f"{person.label} is not a suggested group, so there is nothing to confirm.")
    name = name.strip() or person.resembles or unused_name(case.names())
    case.name_person(ranking.ids[person.track_positions], name, confirmation_basis(case, [person]))
    return name


def confirmation_basis(case: Case, groups: Sequence[Person]) -> str:
    """What the audit trail says of a name that is given to suggested groups."""
    assert case.grouping
    numbers = " and ".join(f"group {each.group}" for each in groups)
    return f"confirmed {numbers}, which {case.grouping.event.recognizer_name} suggested"


def split_group(case: Case, ranking: RankedFaces, person: Person, tracks: Iterable[int] = ()) -> None:
    """Take some tracks out of a suggested group, together, or else leave each of its tracks alone.

    Tracks that are taken out of a named person lose the name.
    """
    if not (leaving := set(tracks) or set(person.tracks if person.suggested else ())):
        raise InputError(f"{person.label} is not a suggested group. Say which tracks to take out.")
    if others := leaving - set(person.tracks):
        raise InputError(
            f"{person.label} has no track {min(others)}. It has {', '.join(map(str, person.tracks))}."
        )
    if person.name:
        faces = zip(person.tracks, ranking.ids[person.track_positions].tolist(), strict=True)
        return case.name_person([face for track, face in faces if track in leaving], "")
    members = ranking.table(ranking.track_bests, ["track", "group"]).query("group == @person.group")
    going, staying = (members.index[members["track"].isin(leaving) == way].tolist() for way in (True, False))
    parts = [[face] for face in going] if leaving == set(person.tracks) else [going]
    case.split_group(int(members["group"].iloc[0]), [*parts, staying] if staying else parts)


def seek_person(
    case: Case,
    ranking: RankedFaces,
    templates: Templates,
    sought: Reference | Person,
    progress: Progress = silent,
) -> Search:
    """Compare a reference photo, or a person's best face, with every other track. The search is logged."""
    case.check_writable()
    recognizer = templates.recognizer
    known: tuple[int, ...]
    if isinstance(sought, Reference):
        crop = recognizer.crop(head_pixels(case.reference_picture(sought)), sought.points)
        template, features, known = recognizer.embed(crop[None])[0], sought.features, ()
        words = f"reference photo {sought.id} (labelled {sought.name})"
    else:
        found, problems = templates.of(ranking, sought.track_positions[:1])
        if not found:
            raise InputError(" ".join([f"The best face of {sought.label} cannot be read.", *problems]))
        (template,), features, known = found.values(), ranking.row(sought.best), sought.tracks
        features = {name: features[name] for name in ranking.faces.features}
        words = f"the best face of track {sought.tracks[0]}" + (f" ({sought.name})" if sought.name else "")
    search = search_tracks(ranking, templates, template, features, known, progress)
    case.keep_track_numbers()
    case.log(
        entries.PersonSought(
            recognizer=recognizer.identity,
            sought=words,
            reference=sought.id if isinstance(sought, Reference) else None,
            threshold=search.threshold.score,
            threshold_origin=search.threshold.origin,
            rates=search.rates,
            compared=int(search.tracks["score"].count()),
            candidates=tuple(map(_candidate, search.of(Match.CANDIDATE).itertuples())),
            too_poor=tuple(search.of(Match.TOO_POOR)["track"].tolist()),
            unread=tuple(search.of(Match.UNREAD)["track"].tolist()),
        )
    )
    return search


def _candidate(row: Any) -> entries.Candidate:
    fnmr, fmr = (None if np.isnan(rate) else float(rate) for rate in (row.fnmr, row.fmr))
    return entries.Candidate(
        face=int(row.Index), track=int(row.track), score=float(row.score), fnmr=fnmr, fmr=fmr
    )


def confirm_candidates(case: Case, face_ids: Sequence[int], name: str = "", own: Sequence[int] = ()) -> str:
    """Name the tracks of some faces from the latest search, with the sought person's ``own``.

    No name is ever overwritten: a name that one of the tracks has goes to them all. Returns the name.
    """
    if not (search := case.latest(entries.PersonSought)):
        raise InputError("Nobody has been sought in this case, so there is no candidate to confirm.")
    names = set(case.faces().rows["person"].reindex([*own, *face_ids]).dropna()) - {""}
    if len(wanted := names | ({name.strip()} - {""})) > 1:
        raise InputError(
            f"These tracks cannot be both {' and '.join(sorted(wanted)[:2])}. If that is one person, give "
            "the tracks one name first."
        )
    name = wanted.pop() if wanted else unused_name(case.names())
    basis = (
        f"confirmed this person after {search.event.recognizer_name} made the search of entry {search.seq}"
    )
    case.name_person([*own, *face_ids], name, basis)
    return name
