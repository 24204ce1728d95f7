"""The ranking of a table of faces, as a plain DataFrame."""

import numpy as np
import pandas as pd

from qualipred.faces.table import FaceTable
from qualipred.people.best_frames import best_of_tracks
from qualipred.performance.profile import Profile
from qualipred.ranking import RankedFaces
from qualipred.screening.policy import Policy


def rank_faces(
    faces: FaceTable, profile: Profile, fmr: float | None = None, policy: Policy | None = None
) -> pd.DataFrame:
    """The faces with their rates and grades, best first, by face id."""
    return plain_table(RankedFaces(faces, profile, fmr, policy).table())


def plain_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table with ordinary text in place of categories, as a user's own code expects."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))


def shortlist(ranked: RankedFaces, count: int) -> pd.DataFrame:
    """The rows of ``best_of_tracks`` in the ranking's order, and then the remarks on sources."""
    return ranked.table([*np.sort(best_of_tracks(ranked, count)), *range(ranked.face_count, len(ranked))])
