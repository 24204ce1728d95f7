"""Rates, counts and times in plain words, the same in the window, the report and the command line."""

from decimal import Decimal

from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile

NO_ESTIMATE = "No validated estimate"


def counted(number: int, thing: str, plural: str = "") -> str:
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"


def elapsed(seconds: float, decimals: int = 2) -> str:
    """A time in a file, as '1:05.20' or '2:01:05.20'. It is empty for NaN."""
    if seconds != seconds:
        return ""
    minutes, rest = divmod(round(abs(seconds), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    head = f"{hours}:{minutes:02d}" if hours else str(minutes)
    return f"{'−' if seconds < 0 else ''}{head}:{rest:0{2 + bool(decimals) + decimals}.{decimals}f}"


def plain_percent(rate: float) -> str:
    """A rate to the precision that a prediction deserves, and never a flat 0 or 100."""
    if rate < 0.001:
        return "<0.1"
    if rate > 0.99:
        return ">99"
    return f"{100 * rate:.1f}" if rate < 0.0095 else f"{100 * rate:.0f}"


def rate_text(rate: float) -> str:
    """A rate to two figures, which is all that calibration data support, and never a flat 100%."""
    return "over 99%" if rate > 0.99 else f"{Decimal(f'{100 * rate:.2g}'):f}%"


def missed(fnmr: float, low: float, high: float, outside_range: bool = False) -> str:
    """'Risk of a missed match 4% (2–7%)': neither "not detected" nor "96% the same person"."""
    if outside_range or fnmr != fnmr:
        return NO_ESTIMATE
    below, above = plain_percent(low), plain_percent(high)
    interval = "" if below == above else f" ({below.replace('<0.1', '0')}–{above.replace('>99', '100')}%)"
    return f"Risk of a missed match {plain_percent(fnmr)}%{interval}"


def reference_photo(profile: Profile, whom: str) -> str:
    """What the rates are against."""
    if profile.reference is None:
        return f"a good photo of {whom}"
    return f"a photo (of the reference photo's quality) of {whom}"


def fmr_meaning(profile: Profile) -> str:
    return (
        "The false match rate (FMR) is for one comparison with "
        f"{reference_photo(profile, 'anyone else in the calibration population')}; among people of one age "
        "or group it is higher. It is neither the error of a database search nor the chance of having the "
        "wrong person."
    )


def caveat(profile: Profile, fmr: float | None = None) -> str:
    """What the rates mean and do not mean. It belongs wherever they are shown."""
    local = f", then recalibrated on {profile.adjustment.sample}" if profile.adjustment else ""
    return (
        f"The risk of a missed match (FNMR) is the share of faces of this quality that {profile.recognizer}, "
        f"set to a false match rate of {percent(profile.points.fmrs[profile.point(fmr)])}, fails to match to "
        f"{reference_photo(profile, 'the same person')}. It was calibrated on "
        f"{profile.calibration or 'data that the profile does not describe'}{local}. It is not evidence of "
        f"identity. {fmr_meaning(profile)}"
    )
