"""Where does this person appear? Each track's best face is compared with one picture of the person."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.status import Status
from qualipred.people.references import reference_quality
from qualipred.people.templates import Templates
from qualipred.people.thresholds import Threshold, match_threshold, own_profile
from qualipred.performance.counts import percent
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.performance.wording import plain_percent
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.screening.grades import Grade

CAVEAT = (
    "A candidate is a lead, not an identification: the more tracks are searched, the more strangers pass by "
    "chance. No match does not show that the person was absent, since only faces that were found are "
    "compared."
)


class Match(StrEnum):
    """What a search says of a track, in the order of its list."""

    CANDIDATE = "candidate"
    TOO_POOR = "too poor to rule out"
    """Under the threshold, but so might the person be in a picture like this."""
    UNREAD = "not compared"
    NONE = "no match"


@dataclass(frozen=True, eq=False)
class Search:
    tracks: pd.DataFrame
    """The row of each track's best face, with ``match``, ``score``, and the track's first and last moment."""
    recognizer: str
    threshold: Threshold
    rates: str
    """What the predicted rates are of, in words."""
    problems: list[str]

    @property
    def basis(self) -> str:
        """Where the threshold and the rates come from."""
        return f"The threshold is that {self.threshold.origin}. {self.rates}"

    def of(self, match: Match) -> pd.DataFrame:
        return self.tracks[self.tracks["match"] == match]


def score_text(score: float) -> str:
    return "not read" if np.isnan(score) else f"{score:.3f}"


def pair_rates(track: Any) -> tuple[str, str]:
    """The risks of a missed and of a false match for the pair in one row of a search."""
    if np.isnan(track.fnmr):
        return "no estimate", "no estimate"
    return f"{plain_percent(track.fnmr)}%", percent(float(f"{track.fmr:.2g}"))


def search_tracks(
    ranking: RankedFaces,
    templates: Templates,
    sought: NDArray,
    features: Mapping[str, float],
    known: Collection[int] = (),
    progress: Progress = silent,
) -> Search:
    """Compare the template ``sought``, of a picture with these features, to all but the ``known`` tracks."""
    recognizer, profile = templates.recognizer, ranking.profile
    if (own := own_profile(recognizer, profile)) and own.assessor_identity == ranking.faces.assessor:
        profile = own
    fmr = ranking.fmr if ranking.fmr in profile.points.fmrs else None
    threshold = match_threshold(recognizer, profile, fmr)
    against = profile.covers_references
    pairs = RankedFaces(ranking.faces, profile.against(features) if against else profile, fmr, ranking.policy)

    positions = pairs.track_bests
    wanted = ~np.isin(pairs.column("track", positions).to_numpy(int), list(known))
    positions = positions[wanted & (pairs.column("review", positions) != "dismissed")]
    found, problems = templates.of(pairs, positions, progress)
    scores = pd.Series(np.nan, positions)
    if found:
        scores[list(found)] = recognizer.compare(np.stack(list(found.values())), sought[None])[:, 0]

    tracks = pairs.table(positions).assign(score=scores.to_numpy(), threshold=threshold.score)
    tracks.loc[tracks["status"] != Status.OK, list(RATE_COLUMNS)] = np.nan
    outcomes = {
        Match.UNREAD: tracks["score"].isna(),
        Match.CANDIDATE: tracks["score"] >= threshold.score,
        Match.TOO_POOR: tracks["grade"] != Grade.SUBMIT,
    }
    match = np.select(list(outcomes.values()), list(outcomes), Match.NONE)
    tracks["match"] = pd.Categorical(match, [each.value for each in Match], ordered=True)
    rates = f"The error rates are predicted for {profile.recognizer}, " + (
        "from the quality of both pictures." if against else "as if the person's picture were a good photo."
    )
    if profile is not own:
        rates += f" The scores are from {recognizer.name}, which has no profile here and may err otherwise."
    if against and (grade := reference_quality(features, profile, fmr, ranking.policy).grade) != Grade.SUBMIT:
        rates += f" The person's own picture is graded {grade}, which makes it hard to rule anyone out."
    return Search(
        _in_order(tracks.join(_extents(pairs, tracks))), recognizer.name, threshold, rates, problems
    )


def _extents(ranking: RankedFaces, tracks: pd.DataFrame) -> pd.DataFrame:
    """When each track comes and goes, in the source of its best face."""
    faces = ranking.faces.rows[["track", "source_id", "frame", "time_s"]].groupby(["track", "source_id"])
    extents = faces.agg(
        frame_in=("frame", "min"), frame_out=("frame", "max"), in_s=("time_s", "min"), out_s=("time_s", "max")
    )
    return extents.loc[pd.MultiIndex.from_frame(tracks[["track", "source_id"]])].set_axis(tracks.index)


def _in_order(tracks: pd.DataFrame) -> pd.DataFrame:
    """Candidates by camera and time, with files of no camera last. Of the others, the most alike first."""
    candidates = (
        tracks[tracks["match"] == Match.CANDIDATE].astype({"camera": str}).replace({"camera": {"": None}})
    )
    others = tracks[tracks["match"] != Match.CANDIDATE].sort_values(
        ["match", "score"], ascending=[True, False]
    )
    return tracks.loc[candidates.sort_values(["camera", "source_id", "frame_in"]).index.append(others.index)]
