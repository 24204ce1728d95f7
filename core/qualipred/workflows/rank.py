"""The ranking of a table of faces, as a plain DataFrame."""

import numpy as np
import pandas as pd

from qualipred.faces.table import FaceTable
from qualipred.people.best_frames import best_positions_of_tracks, leading_in_tracks
from qualipred.performance.profile import Profile
from qualipred.ranking import RankedFaces, preference_tiers
from qualipred.screening.grades import GRADE_TYPE
from qualipred.screening.policy import Policy


def rank_faces(
    faces: FaceTable, profile: Profile, fmr: float | None = None, policy: Policy | None = None
) -> pd.DataFrame:
    """The faces with their rates and grades, best first, by face id."""
    return plain_table(RankedFaces(faces, profile, fmr, policy).table())


def best_of_tracks(ranking: pd.DataFrame, count: int = 1) -> pd.DataFrame:
    """The rows of each track's best ``count`` faces, in the ranking's order."""
    faces = ranking[ranking["track"].notna()]
    grades = faces["grade"].astype(GRADE_TYPE).cat.codes.to_numpy()
    tiers = preference_tiers(grades, faces["damaged"].to_numpy(bool), faces["repeated"].to_numpy(bool))
    order = np.argsort(tiers, kind="stable")
    return faces.iloc[np.sort(order[leading_in_tracks(faces.iloc[order], count)])]


def plain_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table with ordinary text in place of categories, as a user's own code expects."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))


def shortlist(ranked: RankedFaces, count: int) -> pd.DataFrame:
    """The rows of ``best_of_tracks`` in the ranking's order, and then the remarks on sources."""
    best = np.sort(best_positions_of_tracks(ranked, count))
    return ranked.table([*best, *range(ranked.face_count, len(ranked))])
