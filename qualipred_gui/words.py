"""Numbers as the window says them."""

from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile
from qualipred.quality.features import Feature


def one_in(rate: float) -> str:
    """'1 in 1,000', to two figures."""
    if not rate > 1e-7:
        return "under 1 in 10,000,000"
    times = float(f"{1 / rate:.2g}")
    return f"1 in {times:,.0f}" if times >= 10 else f"1 in {times:g}"


def rates_summary(profile: Profile, fmr: float | None = None, against: str = "") -> str:
    """The short form of what must stand beside every rate."""
    against = f"against {against}, " if against else ""
    return (
        f"Not evidence of identity. Rates are {against}for {profile.recognizer} "
        f"at a false match rate of {percent(fmr or profile.default_fmr)}, "
        f"calibrated on {profile.calibration}."
    )


def feature_name(feature: Feature) -> str:
    return feature.label or feature.name


def feature_axis(feature: Feature) -> str:
    return feature_name(feature) + (f" ({feature.unit})" if feature.unit else "")


def feature_value(feature: Feature, value: float) -> str:
    if value != value:
        return "not measured"
    if not feature.unit:
        return f"{value:.2f}"
    return f"{round(value)}{'' if feature.unit == '°' else ' '}{feature.unit}".replace("-", "−")
