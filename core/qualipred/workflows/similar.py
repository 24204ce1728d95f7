"""Tracks that look like a given one to a recognizer, as suggestions for an examiner to judge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.chosen_faces import chosen_frames
from qualipred.case.entries import SimilarSought
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.recognizers.recognizer import Recognizer

MOST_SUGGESTIONS = 20

Templates = dict[tuple[str, int, bytes], NDArray]
"""By recognizer, face and landmarks, so that a case's later searches read no footage."""


@dataclass(frozen=True)
class Suggestions:
    scores: dict[int, float]
    """By the id of each track's best face, the most alike first."""
    problems: list[str]


def similar_tracks(
    case: Case,
    ranked: RankedFaces,
    face_id: int,
    recognizer: Recognizer,
    templates: Templates | None = None,
    progress: Progress = silent,
) -> Suggestions:
    """Compare the face's track, or all those of its named person, with every other. The search is logged."""
    templates = {} if templates is None else templates
    ranking = ranked.table(columns=["person", "track", "repeated"])
    face = ranking.loc[face_id]
    own = ranking["person"].eq(face["person"]) if face["person"] else ranking["track"].eq(face["track"])
    own = own.fillna(False).astype(bool)
    best = ranked.table(ranked.track_bests)
    points = best[list(LANDMARK_COLUMNS)].to_numpy(float).reshape(-1, 5, 2)
    landmarks = dict(zip(best.index, points, strict=True))
    keys = {number: (recognizer.identity, number, each.tobytes()) for number, each in landmarks.items()}

    problems: list[str] = []
    unseen = best[np.array([key not in templates for key in keys.values()], bool)]
    for row, frame in chosen_frames(case, unseen, problems, progress):
        crop = recognizer.crop(frame.bgr(), landmarks[row.Index])
        templates[keys[row.Index]] = recognizer.embed(crop[None])[0]
    readable = [number for number, key in keys.items() if key in templates]
    queries, others = ([number for number in readable if own[number] == wanted] for wanted in (True, False))
    if not queries:
        raise InputError(" ".join(["This track has no face that can be read.", *problems]))

    scores: dict[int, float] = {}
    if others:
        probes, references = (
            np.stack([templates[keys[n]] for n in numbers]) for numbers in (others, queries)
        )
        likeness = pd.Series(recognizer.compare(probes, references).max(axis=1), others)
        scores = likeness.nlargest(MOST_SUGGESTIONS).to_dict()
    case.log(
        SimilarSought(face=int(face_id), recognizer=recognizer.identity, suggested=tuple(scores.items()))
    )
    return Suggestions(scores, problems)
