"""A face's rates and measures as bars against their limits."""

import math
from functools import lru_cache

import numpy as np

from qualipred.faces.status import Status
from qualipred.performance.profile import Profile
from qualipred.performance.surface import calibrated_range
from qualipred.quality.features import Feature
from qualipred.screening.checks import CHECK_OF, RATE_CHECKS
from qualipred.screening.policy import Limit, Policy
from qualipred.screening.tolerances import tolerances
from qualipred_gui.investigate.ranking import Ranking, Row
from qualipred_gui.widgets.bars import Bar
from qualipred_gui.words import feature_name, feature_value

_RATE_NAMES = {"fnmr": "Missed match", "fnmr_high": "Missed match (top)", "fmr": "False match"}
_DECADES = 4
_POLICY = "The policy's limit for a face that is fit to submit."
_DERIVED = "A guide, not a rule: of the faces that are fit to submit, few lie beyond this limit."
_NO_LIMIT = "This alone decides no grade."


@lru_cache(4)
def _tolerances(profile: Profile, fmr: float, policy_json: str) -> dict[str, tuple[float, Limit | None]]:
    return tolerances(profile, fmr, Policy.model_validate_json(policy_json))


def measure_bars(ranking: Ranking, face: Row) -> list[Bar]:
    """What the policy limits comes first, then what the profile uses, then the rest."""
    limits = {name: limit for name, limit in ranking.policy.limits.items() if limit.applies}
    known = _tolerances(ranking.profile, ranking.fmr, ranking.policy.model_dump_json())
    features = sorted(ranking.features, key=lambda each: (each.name not in limits, each.name not in known))
    rates = [_rate_bar(name, face, limits[name]) for name in RATE_CHECKS if name in limits]
    return rates + [
        _feature_bar(ranking, each, face[each.name], limits.get(each.name), known.get(each.name))
        for each in features
    ]


def _rate_bar(name: str, face: Row, limit: Limit) -> Bar:
    def place(rate: float) -> float:
        return 1 + math.log10(max(rate, 10**-_DECADES)) / _DECADES

    check, rated = CHECK_OF[name], face["status"] == Status.OK
    return Bar(
        _RATE_NAMES[name],
        check.text(face[name]) if rated else "none",
        limit.text(check),
        place(face[name]) if rated else None,
        0,
        (0, place(limit.high or 1)),
        rated and bool(limit.allows(face[name])),
        about=f"{check.label}, on a logarithmic scale. {_POLICY}",
    )


def _feature_bar(
    ranking: Ranking,
    feature: Feature,
    value: float,
    set_limit: Limit | None,
    known: tuple[float, Limit | None] | None,
) -> Bar:
    best, derived = known or (feature.ideal, None)
    limit = set_limit or (derived if derived and derived.applies else None)
    bounds = [each for each in (limit.low, limit.high) if each is not None] if limit else []
    low, high = (
        calibrated_range(ranking.profile, feature.name) if known else _usual_range(ranking, feature, bounds)
    )
    if best is None and (feature.unit == "px" or (limit and len(bounds) == 1)):
        best = low if limit and limit.low is None else high

    def place(at: float) -> float:
        return (at - low) / (high - low)

    def allowed(limit: Limit) -> tuple[float, float]:
        return 0 if limit.low is None else place(limit.low), 1 if limit.high is None else place(limit.high)

    return Bar(
        feature_name(feature),
        feature_value(feature, value) if value == value else "none",
        _limit_words(feature, limit, guide=set_limit is None),
        place(value) if value == value else None,
        None if best is None else place(best),
        allowed(limit) if limit else None,
        bool(limit.allows(value)) if limit else None,
        set_limit is not None,
        _POLICY if set_limit else _DERIVED if limit else _NO_LIMIT,
    )


def _limit_words(feature: Feature, limit: Limit | None, guide: bool) -> str:
    if limit is None:
        return ""
    low, high = (feature_value(feature, bound or 0) for bound in (limit.low, limit.high))
    if limit.low is None or limit.high is None:
        return f"≤ {high}" if limit.low is None else f"≥ {low}"
    if abs(limit.low + limit.high) <= 0.2 * limit.high * guide:
        return f"±{feature_value(feature, (limit.high - limit.low) / 2)}"
    return f"{low} to {high}"


def _usual_range(ranking: Ranking, feature: Feature, bounds: list[float]) -> tuple[float, float]:
    """For a measure that the profile does not use: the case's values, from 0 or about it."""
    values = ranking.column(feature.name, slice(None, None, 1 + len(ranking.ids) // 5000))
    values = np.append(
        values[np.isfinite(values)], [0, 1, *(2 * each for each in bounds if feature.unit), *bounds]
    )
    if feature.unit == "°":
        return -(reach := max(np.abs(values).max(), 45)), reach
    return values.min(), values.max()
