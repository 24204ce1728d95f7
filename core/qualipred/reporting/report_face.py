"""One chosen face in a report: its pictures, its rate, and where it came from."""

from typing import Any

import cv2
import numpy as np
import pandas as pd

from qualipred.case.chosen_faces import crop_bounds
from qualipred.case.store import CaseSource
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.frame import Frame, Pixels, resized
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import Profile
from qualipred.performance.wording import plain_percent
from qualipred.reporting.pages import Picture, picture_file

_OVERVIEW_PX = 1100
_CROP_PX = 360
_PICTURE_TYPES = {
    "I": "I (coded whole)",
    "P": "P (predicted from earlier frames)",
    "B": "B (predicted from other frames)",
}


def face_pictures(row: Any, frame: Frame) -> list[Picture]:
    """The head, and the whole frame with the head marked."""
    left, top, right, bottom = crop_bounds(row, frame)
    crop = frame.bgr()[top:bottom, left:right]
    # Whole pixels are repeated, so that no reader's smoothing suggests detail that is not there.
    times = max(1, _CROP_PX // max(crop.shape[:2]))
    crop = _reduced(crop.repeat(times, 0).repeat(times, 1))
    overview = _reduced(frame.bgr()).copy()
    corners = np.array([[left, top], [right, bottom]]) * overview.shape[1] // frame.width
    line = max(1, max(overview.shape) // 250)
    for colour, thickness in (((0, 0, 0), 2 * line + 1), ((0, 230, 255), line)):
        cv2.rectangle(overview, *corners.tolist(), colour, thickness)
    return [picture_file(crop, ".png"), picture_file(overview, ".jpg")]


def rate_facts(
    row: Any, quality: np.ndarray, profile: Profile, fmr: float, show_fmr: bool
) -> list[tuple[str, str]]:
    if row.status != "ok":
        return [("Predicted FNMR", "None is given: this face is outside the range of the calibration data.")]
    limits = [
        f"{limit.feature.label or limit.feature.name}: {_amount(limit.value, limit.feature.unit)}. At "
        f"{_amount(limit.mended_value, limit.feature.unit)} the rate would be {plain_percent(limit.fnmr)}%."
        for limit in limiting_factors(profile, quality, fmr)[:3]
    ]
    false_match = f"{_interval(row.fmr, row.fmr_low, row.fmr_high)}, for one comparison"
    return [
        ("Predicted FNMR", _interval(row.fnmr, row.fnmr_low, row.fnmr_high)),
        ("Predicted FMR", false_match if show_fmr else ""),
        ("Limiting factors", "\n".join(limits) or "No one measurement stands out."),
    ]


def origin_facts(row: Any, source: CaseSource, faces: int) -> list[tuple[str, str]]:
    footage = source.footage
    frame = f"{row.frame}, counting from 0" + ("" if pd.isna(row.time_s) else f", at {row.time_s:.3f} s")
    frame += f"; picture type {_PICTURE_TYPES[row.picture_type]}" if row.picture_type else ""
    frame += f"; file {list(footage.members)[row.frame]}" if footage.members else ""
    correction = Correction.of_columns(row.rotation, row.pixel_aspect)
    cautions = {
        "The decoder concealed errors in or before this frame: some pixels may not be its own.": row.damaged,
        "The footage is interlaced: alternate lines show two moments.": source.interlaced,
        "This face repeats an earlier frame.": row.repeated,
        "The examiner placed or corrected this face by hand.": row.manual,
        f"The picture is {correction}.": correction != AS_DECLARED,
    }
    single = footage.kind == "image" and source.description and source.description.frames == 1
    return [
        ("Source", f"{source.id + 1}: {footage.name}"),
        ("Frame", "" if single else frame),
        ("Camera", row.camera),
        ("Clock time", row.clock),
        (
            "Place in the picture",
            f"{row.w:.0f} × {row.h:.0f} pixels, {row.x:.0f} from the left and {row.y:.0f} from the top",
        ),
        ("In the case", f"Rank {row.rank:,} of {faces:,}; track {row.track}; reference {row.face}"),
        ("Caution", "\n".join(text for text, applies in cautions.items() if applies)),
        ("Examiner's label", row.person),
        ("Examiner's note", row.note),
    ]


def _reduced(pixels: Pixels) -> Pixels:
    scale = min(1, _OVERVIEW_PX / max(pixels.shape[:2]))
    return resized(pixels, (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))))


def _interval(*rates: float) -> str:
    """To two figures, which is all that the calibration data support."""
    texts = (
        "over 99%"
        if rate > 0.99
        else np.format_float_positional(100 * rate, 2, fractional=False, trim="-") + "%"
        for rate in rates
    )
    return "{} (95% interval {} to {})".format(*texts)


def _amount(value: float, unit: str) -> str:
    return f"{round(value, 0 if unit else 2) + 0:g}" + (unit if unit in ("", "°") else f" {unit}")
