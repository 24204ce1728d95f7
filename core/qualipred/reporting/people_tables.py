"""The people of a case, and the results of a search, as tables for users."""

import pandas as pd

from qualipred.case.face_labels import face_labels
from qualipred.case.store import Case
from qualipred.people.persons import Persons
from qualipred.people.search import Search
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.ranking import RankedFaces


def people_table(case: Case, ranking: RankedFaces) -> pd.DataFrame:
    """A row for each person, best first, with their best face."""
    everyone = Persons(ranking)
    best = case.for_table(ranking.table(everyone.bests))
    about = {
        "person": [each.label for each in everyone],
        "state": ["named" if each.name else "suggested" if each.suggested else "alone" for each in everyone],
        "resembles": [each.resembles for each in everyone],
        "tracks": [" ".join(map(str, sorted(each.tracks))) for each in everyone],
    }
    of_face = ["face", "source", "camera", "frame", "time_s", "clock", "grade", *RATE_COLUMNS, "status"]
    return best.assign(**about)[[*about, *of_face]]


def search_table(case: Case, search: Search) -> pd.DataFrame:
    """A row for each track, in the search's order. The rates are those of the pair that was scored."""
    tracks = search.tracks.assign(face=face_labels(search.tracks), recognizer=search.recognizer)
    for end in ("in", "out"):
        moment = tracks.assign(frame=tracks[f"frame_{end}"], time_s=tracks[f"{end}_s"])
        tracks[f"clock_{end}"] = case.with_clock(moment)["clock"]
    where = ["camera", "source", "clock_in", "clock_out", "in_s", "out_s", "frame_in", "frame_out"]
    scored = ["face", "recognizer", "score", "threshold", "profile", *RATE_COLUMNS, "status", "grade"]
    return tracks[["match", "track", "person", *where, *scored]]
