"""The ranking of a table of faces, as a plain DataFrame."""

import pandas as pd

from qualipred.faces.table import FaceTable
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


def best_of_tracks(ranking: pd.DataFrame, count: int = 1) -> pd.DataFrame:
    """The best faces of each track, in the ranking's order, without repeats."""
    faces = ranking[ranking["track"].notna() & ~ranking["repeated"]]
    return faces.groupby("track", sort=False).head(count)


def shortlist(ranked: RankedFaces, count: int) -> pd.DataFrame:
    """The rows of ``best_of_tracks``, and then the remarks on sources."""
    best = best_of_tracks(ranked.table(columns=["rank", "track", "repeated"]), count)
    return ranked.table([*(best["rank"] - 1), *range(ranked.face_count, len(ranked))])
