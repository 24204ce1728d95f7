"""What holds a face back: the predicted gain from mending each feature alone."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qualipred.performance.arrays import Array, logit
from qualipred.performance.profile import Profile
from qualipred.quality.features import Feature

_CANDIDATES = 21
_CATCH_ALL = {"artefacts": 0.4}
"""Every named fault also leaves some artefacts, so they come first only where they explain far more."""


@dataclass(frozen=True)
class LimitingFactor:
    feature: Feature
    value: float
    mended_value: float
    fnmr: float
    """Predicted with this feature mended and the others as they are."""
    gain: float
    """How far that lowers the FNMR."""


def with_summaries_following(
    profile: Profile, before: Array, after: Array, held: Collection[int] = ()
) -> Array:
    """Move each summary of ``after``, unless ``held``, as the change from ``before`` should move it.

    A learned utility already knows that a face is turned away. Left as it was, it would hide the gain from
    turning the face back.
    """
    if profile.summaries is None:
        return after
    support, followed = profile.support, after.copy()
    old, new = (
        profile.summaries.expected(support.standardise(profile.prepare(q)[0])) for q in (before, after)
    )
    for index, column in enumerate(profile.summaries.columns):
        if column not in held:
            moved = after[:, column] + (new - old)[:, index] * support.scale[column]
            low = np.minimum(support.low[column], after[:, column])
            followed[:, column] = moved.clip(low, np.maximum(support.high[column], after[:, column]))
    return followed


def _sweep(profile: Profile, column: int, values: Array, fmr: float | None) -> Array:
    """A typical face's FNMR at each of the ``values`` of one feature."""
    typical = profile.support.typical
    faces = np.tile(typical, (len(values), 1))
    faces[:, column] = values
    return profile.expected(with_summaries_following(profile, typical[None], faces, held=[column]), fmr=fmr)


def influence(profile: Profile) -> Array:
    """How far each feature moves a typical face's FNMR, over the values that most faces have."""
    usual = np.quantile(profile.support.sample(400), np.linspace(0.05, 0.95, _CANDIDATES), axis=0)
    return np.array([np.ptp(_sweep(profile, column, values, None)) for column, values in enumerate(usual.T)])


def mended_values(profile: Profile, fmr: float | None = None) -> Array:
    """Each feature's ideal value, or else the one that most helps a typical face. NaN for a summary."""
    mended = np.full(len(profile.features), np.nan)
    for column, feature in enumerate(profile.features):
        low, high = profile.support.low[column], profile.support.high[column]
        if feature.ideal is not None:
            mended[column] = np.clip(feature.ideal, low, high)
        elif not feature.summary:
            # The very ends of the range are too uncertain to aim for.
            values = low + np.linspace(0.05, 0.95, _CANDIDATES) * (high - low)
            mended[column] = values[_sweep(profile, column, values, fmr).argmin()]
    return mended


def mending_gains(profile: Profile, quality: ArrayLike, fmr: float | None = None) -> Array:
    """The fall in FNMR (n, features) from mending each feature. It is 0 for a summary, and never negative."""
    faces = np.atleast_2d(np.asarray(quality, dtype=np.float64))
    now = profile.expected(faces, fmr=fmr)
    gains = np.zeros(faces.shape) * now[:, None]
    for column, value in enumerate(mended_values(profile, fmr)):
        if np.isfinite(value):
            mended = faces.copy()
            mended[:, column] = value
            gains[:, column] = now - profile.expected(
                with_summaries_following(profile, faces, mended), fmr=fmr
            )
    return np.maximum(gains, 0)


def limiting_factors(profile: Profile, quality: ArrayLike, fmr: float | None = None) -> list[LimitingFactor]:
    """For one face, the features whose mending would take at least a twentieth off its FNMR, most first.

    A feature that is already close to its mended value is left out: nobody could act on it.
    """
    face = np.asarray(quality, dtype=np.float64).ravel()
    now, mended = profile.expected(face, fmr=fmr)[0], mended_values(profile, fmr)
    gains = mending_gains(profile, face, fmr)[0]
    noticeable = np.abs(face - mended) > 0.25 * profile.support.scale
    precedence = gains * [_CATCH_ALL.get(name, 1) for name in profile.feature_names]
    columns = [c for c in np.argsort(-precedence) if noticeable[c] and gains[c] > max(0.05 * now, 1e-3)]
    return [
        LimitingFactor(profile.features[c], *map(float, (face[c], mended[c], now - gains[c], gains[c])))
        for c in columns
    ]


def limiting_pair(profile: Profile, quality: ArrayLike, fmr: float | None = None) -> tuple[str, str]:
    """The names of the two features that most hold back these faces (n, features), the worse first.

    The second is judged once the first is mended, so that two measures of one fault are not both named.
    Gains are in log odds, in which a fall from 4% to 1% counts as much as one from 80% to 50%.
    """
    faces, known = profile.prepare(quality)
    faces = faces[known] if known.any() else profile.support.typical[None]
    mended = mended_values(profile, fmr)

    def with_mended(column: int) -> Array:
        moved = faces.copy()
        moved[:, column] = mended[column]
        return with_summaries_following(profile, faces, moved)

    causes = np.flatnonzero(np.isfinite(mended)).tolist()
    chosen: list[int] = []
    while causes and len(chosen) < 2:
        trials = [with_mended(column) for column in causes]
        best = int(np.argmin([logit(profile.expected(each, fmr=fmr)).mean() for each in trials]))
        faces = trials[best]
        chosen.append(causes.pop(best))
    # A profile may have fewer than two features that can be mended.
    names = [profile.feature_names[column] for column in dict.fromkeys([*chosen, *range(len(mended))])][:2]
    return names[0], names[-1]
