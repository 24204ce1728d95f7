"""Order measured faces by a profile's predicted FNMR. Another profile re-ranks them with no new scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.table import BOX_COLUMNS, face_table
from qualipred.faces.units import ScanSettings
from qualipred.media.sources import Source
from qualipred.performance.profile import RATE_COLUMNS, Profile
from qualipred.progress import Progress, silent
from qualipred.quality.assessor import load_assessor
from qualipred.quality.imported import QualityTable, read_quality
from qualipred.quality.joining import attach_quality
from qualipred.workflows.scan import list_problems, scan_sources

STATUSES = ("ok", "outside_range", "no_face", "unreadable")
_LEADING_COLUMNS = (
    *("rank", "source", "frame", "time_s", "track", *BOX_COLUMNS),
    *(*RATE_COLUMNS, "status", "profile", "threshold"),
)


@dataclass(frozen=True)
class Ranked:
    table: pd.DataFrame
    problems: list[str]
    """What could not be read."""
    notes: list[str]


def rank_sources(
    sources: Sequence[Source],
    settings: ScanSettings,
    profile: Profile,
    fmr: float | None = None,
    quality: Path | None = None,
    case: Path | None = None,
    progress: Progress = silent,
) -> Ranked:
    """Scan and rank. Whatever can be refused is refused before the long work."""
    profile.point(fmr)
    imported = read_quality(quality) if quality else None
    assessor = load_assessor(settings.assessor)
    supplied = _supplied(profile, imported)
    own = [feature.name for feature in assessor.features]
    identity = (
        imported.assessor_identity if imported and supplied == profile.feature_names else assessor.identity
    )
    require_features(profile, own + supplied, identity)

    results = list(scan_sources(sources, settings, progress=progress))
    table, notes = face_table(results), []
    if imported:
        extra = [name for name in imported.numeric_columns() if name not in (*table, *_LEADING_COLUMNS)]
        if not supplied:
            notes.append(
                f"The profile '{profile.name}' uses no column of {quality}, so the order ignores it."
            )
        if columns := list(dict.fromkeys(supplied + extra)):
            table, remarks = attach_quality(table, imported, columns)
            notes += remarks
        table.attrs["assessor"] = identity
    return Ranked(rank_faces(table, profile, fmr), list_problems(results), notes)


def _supplied(profile: Profile, imported: QualityTable | None) -> list[str]:
    """The profile's features that come from the imported table."""
    return [name for name in profile.feature_names if imported and imported.has(name)]


def rank_faces(table: pd.DataFrame, profile: Profile, fmr: float | None = None) -> pd.DataFrame:
    """A face table with rates, best first, under its own index. Equal rates keep their order."""
    is_face = table["x"].notna().to_numpy()
    rates = np.full((len(RATE_COLUMNS), len(table)), np.nan)
    status = np.where(is_face, 0, np.where((table["status"] == "unreadable").to_numpy(), 3, 2))
    if is_face.any():
        require_features(profile, list(table.columns), table.attrs.get("assessor", ""))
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
    others = [name for name in ranking.columns if name not in (*_LEADING_COLUMNS, *last)]
    return ranking[[*_LEADING_COLUMNS, *others, *last]]


def require_features(profile: Profile, names: list[str], assessor_identity: str) -> None:
    """Refuse a profile that needs other features than these, or another assessor's."""
    if missing := [name for name in profile.feature_names if name not in names]:
        raise InputError(
            f"The profile '{profile.name}' needs quality values that these faces lack: {', '.join(missing)}. "
            "Import them from a quality table (--quality), or choose another profile."
        )
    profile.check_assessor(assessor_identity)


def best_of_tracks(ranking: pd.DataFrame, count: int = 1) -> pd.DataFrame:
    """The best faces of each track, in the ranking's order, without repeats."""
    faces = ranking[ranking["track"].notna() & ~ranking["repeated"]]
    return faces.groupby("track", sort=False).head(count)


def shortlist(ranking: pd.DataFrame, count: int) -> pd.DataFrame:
    """As ``best_of_tracks``, but every source without a face keeps its row."""
    return pd.concat([best_of_tracks(ranking, count), ranking[ranking["track"].isna()]])
