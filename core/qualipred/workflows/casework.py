"""Work on a case that needs the profile or the networks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from qualipred.case.entries import ScanBegan
from qualipred.case.footage import file_sha256
from qualipred.case.packing import Measurer
from qualipred.case.recomputation import measure_in_place
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.media.frame import Frame
from qualipred.media.frames import read_frame
from qualipred.people.references import head_pixels
from qualipred.performance.profile import Profile, load_profile, profile_to_json, shipped_profiles
from qualipred.progress import Progress, silent
from qualipred.quality.imported import read_quality
from qualipred.quality.joining import imported_values
from qualipred.ranking import RankedFaces
from qualipred.scanning.networks import load_networks
from qualipred.scanning.placed_faces import measure_face
from qualipred.workflows.rank import plain_table
from qualipred.workflows.scan import list_problems, scan_sources


def case_profile(case: Case) -> tuple[Profile, float | None]:
    """The case's own profile and operating point, or the default ones, against its reference photo."""
    profile, fmr = case.profile() or (
        load_profile(measured_by=case.measurer.identity if case.measurer else ""),
        None,
    )
    return case.against_reference(profile), fmr


def case_settings(case: Case, settings: ScanSettings | None = None) -> ScanSettings:
    """Settings that measure a face as the case's others were measured."""
    settings = settings or ScanSettings()
    return replace(settings, assessor=case.measurer.exact_name) if case.measurer else settings


def case_ranking(case: Case) -> pd.DataFrame:
    """The whole case under its own profile, as one table. Nothing is written."""
    return plain_table(ranked_case(case).table())


def ranked_case(case: Case, earlier: RankedFaces | None = None) -> RankedFaces:
    """The case under its own profile, sharing what still holds of an ``earlier`` one. Nothing is written."""
    profile, fmr = case_profile(case)
    if earlier and profile_to_json(earlier.profile) == profile_to_json(profile):
        profile = earlier.profile
    return RankedFaces(case.faces(), profile, fmr, case.policy(), earlier)


def keep_ranking(case: Case, ranking: RankedFaces) -> None:
    """Store the tracks' numbers, the profile and the policy themselves, and the predictions."""
    case.keep_track_numbers()
    case.set_profile(ranking.profile, ranking.fmr)
    case.set_policy(ranking.policy)
    case.store_predictions(ranking)


def kept_ranking(case: Case, earlier: RankedFaces | None = None) -> RankedFaces:
    """The case's ranking, stored first, so that the trail vouches for whatever is made from it."""
    case.refresh()
    case.check_writable()
    ranking = ranked_case(case, earlier)
    keep_ranking(case, ranking)
    return ranking


def attach_quality_file(case: Case, path: Path, columns: Sequence[str] = ()) -> list[str]:
    """Join another tool's values to the case's faces and keep them. Returns notes on what did not join."""
    imported, faces = read_quality(path), case.faces()
    columns = list(columns) or [name for name in imported.numeric_columns() if name not in faces.rows]
    if not columns:
        raise InputError(f"{path} has no numeric column that the case lacks.")
    values, notes = imported_values(faces.rows, imported, columns)
    case.store_quality(values, path, file_sha256(path), imported.assessor_identity)
    return notes


def mark_face(
    case: Case,
    source_id: int,
    frame: int,
    box: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    replaces: int | None = None,
    settings: ScanSettings | None = None,
) -> int:
    """Measure a face in a drawn box or at corrected landmarks, keep it as manual, and return its id."""
    correction = case.source(source_id).correction
    if replaces is not None:
        correction = case.face(replaces).unit.record.correction
    settings = case_settings(case, settings)
    picture = read_frame(case.locate(source_id), frame, correction)
    # A box only leads to landmarks, since those are what the case keeps and what a check starts from.
    points = measure_face(picture, box, landmarks, settings).landmarks[0]
    return case.add_manual_face(
        source_id, measure_face(picture, None, points, settings), replaces, correction
    )


def measure_again(case: Case, settings: ScanSettings | None = None, progress: Progress = silent) -> list[str]:
    """Repeat every scan with the present assessor, keeping all decisions. Returns the problems."""
    settings = settings or ScanSettings()
    networks = load_networks(settings)
    sources = {each.id: case.locate(each.id) for each in case.sources() if each.footage.sha256}
    if case.measurer and case.measurer.identity != networks.assessor.identity:
        decided, measured = case.decided_faces(), {}
        for done, (face_id, face) in enumerate(decided.items()):
            progress("Measuring marked faces", done, len(decided))
            measured[face_id] = measure_in_place(case.locate(face.unit.record.source_id), face, settings)
        names = tuple(feature.name for feature in networks.assessor.features)
        measurer = Measurer(settings.assessor, networks.assessor.identity, names, networks.detector.name)
        case.start_again(measurer, measured)
    for photo in case.references():
        if photo.assessor != networks.assessor.identity:
            picture = case.reference_picture(photo)
            rows = measure_face(Frame.from_array(head_pixels(picture)), None, photo.points, settings)
            features = pd.Series(rows.features[0], [each.name for each in networks.assessor.features], float)
            case.add_reference(
                replace(photo, assessor=networks.assessor.identity, features=features.dropna().to_dict()),
                picture,
            )
    _renew_profile(case, networks.assessor.identity)
    problems = []
    for ids, earlier in _earlier_scans(case):
        again = replace(settings, **earlier)
        if chosen := [sources[number] for number in ids if number in sources]:
            problems += list_problems(scan_sources(chosen, again, case, progress))
    return list(dict.fromkeys(problems))


def _renew_profile(case: Case, identity: str) -> None:
    """A shipped profile that was calibrated with the old assessor gives way to its successor."""
    if (stored := case.profile()) and stored[0].assessor_identity != identity:
        old, fmr = stored
        if old.name in shipped_profiles() and (new := load_profile(old.name)).assessor_identity == identity:
            case.set_profile(new, fmr if fmr in new.points.fmrs else None)


def _earlier_scans(case: Case) -> list[tuple[tuple[int, ...], dict]]:
    """Each distinct scan's sources and settings, in the order in which it was last run."""
    scans: list[tuple[tuple[int, ...], dict]] = []
    for began in (entry.event for entry in case.entries(ScanBegan)):
        scan = (
            began.source_ids,
            {name: getattr(began.asked, name) for name in began.settings if name != "assessor"},
        )
        scans = [*(other for other in scans if other != scan), scan]
    return scans
