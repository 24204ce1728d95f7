"""Count the votes of faces on how their source should be turned, stretched and deinterlaced."""

from collections.abc import Sequence
from dataclasses import dataclass

from qualipred.media.correction import Correction

_MAJORITY = 0.75
# The votes that settle a run of frames, and the fewest that can correct a whole video.
_VOTES_TO_KEEP, _VOTES_TO_CHANGE = 3, 8
_LEAST_TO_TURN, _LEAST_TO_STRETCH = 2, 3


@dataclass(frozen=True)
class Vote:
    """The correction in which one face looks best."""

    correction: Correction
    knows_shape: bool = True
    """False if it looks as good stretched as not, and so speaks only of the way up."""


def settled(votes: Sequence[Vote], applied: Correction) -> Correction | None:
    """What so many votes agree on that no more are needed. Leaving the picture as it is needs fewer."""
    shapes = [vote.correction for vote in votes if vote.knows_shape]
    if shapes.count(applied) >= max(_VOTES_TO_KEEP, len(shapes) / 2):
        return applied
    return _majority(shapes, _VOTES_TO_CHANGE)


def elected(votes: Sequence[Vote], applied: Correction, is_photo: bool) -> Correction:
    """The correction for a source, once all of its votes are in."""
    rotation = _majority([vote.correction.rotation for vote in votes], 1 if is_photo else _LEAST_TO_TURN)
    if rotation is None:
        return applied
    agreeing = [vote for vote in votes if vote.correction.rotation == rotation]
    aspects = [vote.correction.pixel_aspect for vote in agreeing if vote.knows_shape]
    combed = sum(vote.correction.one_field for vote in agreeing)
    one_field = combed >= _LEAST_TO_STRETCH and combed > len(agreeing) / 2
    return Correction(rotation, _majority(aspects, _LEAST_TO_STRETCH) or applied.pixel_aspect, one_field)


def _majority[Choice](choices: Sequence[Choice], least: int) -> Choice | None:
    if len(choices) < least:
        return None
    choice = max(set(choices), key=choices.count)
    return choice if choices.count(choice) >= max(least, _MAJORITY * len(choices)) else None
