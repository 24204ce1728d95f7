"""Order measured faces by a profile's predicted FNMR. Another profile re-ranks them with no new scan."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.table import BOX_COLUMNS
from qualipred.performance.profile import RATE_COLUMNS, Profile
from qualipred.plugins import plugin_names

STATUSES = ("ok", "outside_range", "no_face", "unreadable")
LEADING_COLUMNS = (
    *("rank", "source", "frame", "time_s", "track", *BOX_COLUMNS),
    *(*RATE_COLUMNS, "status", "profile", "threshold"),
)


def rank_faces(table: pd.DataFrame, profile: Profile, fmr: float | None = None) -> pd.DataFrame:
    """A face table with rates, best first, under its own index. Equal rates keep their order."""
    imported = table.attrs.get("imported", ())
    if not is_foreign(profile) and not set(profile.feature_names) <= set(imported):
        # A case keeps our values aside when an import takes their names.
        table = table.assign(
            **{name: table[ours] for name in imported if (ours := f"measured_{name}") in table}
        )
    is_face = table["x"].notna().to_numpy()
    rates = np.full((len(RATE_COLUMNS), len(table)), np.nan)
    status = np.where(is_face, 0, np.where((table["status"] == "unreadable").to_numpy(), 3, 2))
    if is_face.any():
        require_features(profile, list(table), imported, table.attrs.get("assessor", ""))
        prediction = profile.predict(table[profile.feature_names].to_numpy(float)[is_face], fmr)
        rates[:, is_face] = [getattr(prediction, name) for name in RATE_COLUMNS]
        status[is_face] = prediction.outside_range
    order = np.lexsort((rates[0], status))
    ranking = table.take(order).assign(
        rank=np.arange(1, len(table) + 1),
        **dict(zip(RATE_COLUMNS, rates[:, order], strict=True)),
        status=np.array(STATUSES, object)[status[order]],
        profile=profile.name,
        threshold=profile.threshold(fmr),
    )
    last = [name for name in ("stream", "message") if name in ranking]
    others = [name for name in ranking.columns if name not in (*LEADING_COLUMNS, *last)]
    return ranking[[*LEADING_COLUMNS, *others, *last]]


def require_features(
    profile: Profile, measured: Sequence[str], imported: Sequence[str], identity: str
) -> None:
    """Refuse a profile that needs values that were neither imported nor measured by ``identity``."""
    # Another tool's "yaw" is not ours.
    available = {*imported} if is_foreign(profile) else {*imported, *measured}
    if missing := [name for name in profile.feature_names if name not in available]:
        raise InputError(
            f"The profile '{profile.name}' needs quality values that these faces lack: {', '.join(missing)}. "
            "Import them from a quality table (--quality), or choose another profile."
        )
    if not set(profile.feature_names) <= set(imported):
        profile.check_assessor(identity)


def is_foreign(profile: Profile) -> bool:
    """Whether the profile was trained on values from a tool that is not one of our assessors."""
    return not profile.assessor_identity and profile.assessor not in plugin_names("assessor")


def best_of_tracks(ranking: pd.DataFrame, count: int = 1) -> pd.DataFrame:
    """The best faces of each track, in the ranking's order, without repeats."""
    faces = ranking[ranking["track"].notna() & ~ranking["repeated"]]
    return faces.groupby("track", sort=False).head(count)


def shortlist(ranking: pd.DataFrame, count: int) -> pd.DataFrame:
    """As ``best_of_tracks``, but every source without a face keeps its row."""
    return pd.concat([best_of_tracks(ranking, count), ranking[ranking["track"].isna()]])
