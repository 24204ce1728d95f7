"""The checks that a policy can limit, and what each tells the operator to do about a photo that fails."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Literal

from qualipred.performance.wording import rate_text

Region = Literal["picture", "face", "eyes", "mouth"]
Advice = Callable[[float, bool], str]
"""From the measured value, and whether it is too high rather than too low."""
RATE_CHECKS = ("fnmr", "fnmr_high", "fmr")
_ANGLE, _COUNT = (-180, 180), (0, inf)


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    unit: str
    region: Region
    """Where to mark a failure on the photo."""
    advice: Advice
    sided: bool = False
    """Its sign follows the picture's left and right, so a mirroring camera reverses it."""
    span: tuple[float, float] = (0, 1)
    """The limits that make sense. One beyond them is in the wrong unit."""

    def text(self, value: float) -> str:
        """A measured value with its unit, to the precision that it deserves."""
        if self.name in RATE_CHECKS:
            return rate_text(value)
        whole = self.unit in ("°", "px") or self.name in ("faces", "damaged")
        return self.limit_text(round(value)) if whole else f"{value:z.2f}".replace("-", "−")

    def limit_text(self, limit: float) -> str:
        """A limit with its unit, exactly."""
        if self.name in RATE_CHECKS:
            return f"{100 * limit:g}%"
        return f"{limit:zg}".replace("-", "−") + {"°": "°", "px": " px"}.get(self.unit, "")


def _always(text: str) -> Advice:
    return lambda value, high: text


def _either(too_low: str, too_high: str) -> Advice:
    """``{}`` stands for the size of the value, to the nearest 5."""
    return lambda value, high: (too_high if high else too_low).format(max(5, 5 * round(abs(value) / 5)))


def _count(value: float, high: bool) -> str:
    if high:
        return f"There are {value:.0f} faces: photograph one person alone"
    return "No face was found: photograph the person facing the camera"


def _rotation(value: float, high: bool) -> str:
    if abs(value) == 180:
        return "The photo is upside down: rotate it 180°"
    return f"The photo is on its side: rotate it 90° {'anticlockwise' if value > 0 else 'clockwise'}"


def _missed(value: float, high: bool) -> str:
    if value >= 1:
        return "The recognizer has no validated estimate for a face like this: take the photo again"
    return f"The recognizer would miss a photo like this {value:.0%} of the time: take it again"


# A person facing the camera has their own left at the picture's right.
CHECKS = (
    Check("faces", "Exactly one face", "", "picture", _count, span=_COUNT),
    Check("rotation", "Upright", "°", "picture", _rotation, span=_ANGLE),
    Check(
        "yaw",
        "Head turn",
        "°",
        "face",
        _either("Turn the head about {}° to your left", "Turn the head about {}° to your right"),
        sided=True,
        span=_ANGLE,
    ),
    Check(
        "pitch",
        "Head up or down",
        "°",
        "face",
        _either("Raise the chin about {}°", "Lower the chin about {}°"),
        span=_ANGLE,
    ),
    Check(
        "roll",
        "Head tilt",
        "°",
        "face",
        _either(
            "Tilt the head about {}° towards your left shoulder",
            "Tilt the head about {}° towards your right shoulder",
        ),
        sided=True,
        span=_ANGLE,
    ),
    Check(
        "eye_distance_px",
        "Eye distance",
        "px",
        "eyes",
        _either(
            "The face has too few pixels: move closer or raise the camera's resolution",
            "The face has too many pixels: lower the camera's resolution",
        ),
        span=_COUNT,
    ),
    Check(
        "sharpness", "Sharpness", "", "face", _always("The face is blurred: focus on the eyes and hold still")
    ),
    Check(
        "underexposure", "Not too dark", "", "face", _always("The face is too dark: add light from the front")
    ),
    Check(
        "overexposure",
        "Not too bright",
        "",
        "face",
        _always("The face is too bright: lower the light or the exposure"),
    ),
    Check(
        "dynamic_range",
        "Contrast",
        "",
        "picture",
        _always("The photo is flat or washed out: clean the lens and keep light from shining into it"),
    ),
    Check("colour", "In colour", "", "picture", _always("The photo is grey: take it in colour")),
    Check(
        "tint",
        "No colour cast",
        "",
        "picture",
        _always("The photo has a colour cast: use white light, or set the camera's white balance"),
    ),
    Check(
        "compression",
        "Not over-compressed",
        "",
        "face",
        _always("The photo is over-compressed: give the original, or save it at a higher quality"),
    ),
    Check(
        "squeeze",
        "True proportions",
        "",
        "picture",
        _either(
            "The photo is squeezed too narrow: give the original, and resize it only in proportion",
            "The photo is stretched too wide: give the original, and resize it only in proportion",
        ),
        span=(-1, 1),
    ),
    Check(
        "light_balance",
        "Even light",
        "stops",
        "face",
        _either(
            "The light is uneven: add light on your left side",
            "The light is uneven: add light on your right side",
        ),
        sided=True,
        span=(-14, 14),
    ),
    Check(
        "eyes_open", "Eyes open", "", "eyes", _always("The eyes are closed: open them and look at the camera")
    ),
    Check(
        "mouth_open",
        "Mouth closed",
        "",
        "mouth",
        _always("The mouth is open: close it and keep a neutral expression"),
    ),
    Check(
        "expression",
        "Neutral expression",
        "",
        "mouth",
        _always("The expression is not neutral: relax the face"),
    ),
    Check(
        "eyes_covered",
        "Eyes uncovered",
        "",
        "eyes",
        _always("The eyes are covered: take off dark glasses and move hair or hands away"),
    ),
    Check(
        "mouth_covered",
        "Mouth uncovered",
        "",
        "mouth",
        _always("The mouth is covered: remove the mask, scarf or hand"),
    ),
    Check("occlusion", "Face uncovered", "", "face", _always("Part of the face is covered: show all of it")),
    Check(
        "glare",
        "No glare",
        "",
        "eyes",
        _always("There is glare over the eyes: move the light or take off the glasses"),
    ),
    Check(
        "head_size",
        "Head size",
        "of the height",
        "face",
        _either(
            "The head is too small in the picture: move closer",
            "The head is too large in the picture: move back",
        ),
        span=(0, 2),
    ),
    Check(
        "margin",
        "Margins",
        "of the head",
        "picture",
        _always("The head is too close to the edge: centre it and leave space around it"),
        span=(-2, 2),
    ),
    Check(
        "background",
        "Plain background",
        "",
        "picture",
        _always("The background is busy: use a plain wall"),
        span=(0, 255),
    ),
    Check("fnmr", "Risk of a missed match", "", "face", _missed),
)
"""Those that every enrolment photo gets."""
CHECK_NAMES = tuple(check.name for check in CHECKS)

_RETAKE = "take the photo again"
GRADING_CHECKS = (
    Check(
        "fnmr_high",
        "Upper bound of the risk of a missed match",
        "",
        "face",
        _always(f"The recognizer may miss a photo like this too often: {_RETAKE}"),
    ),
    Check(
        "fmr",
        "False match rate",
        "",
        "face",
        _always(f"The recognizer would match a photo like this to other people too often: {_RETAKE}"),
    ),
    Check("damaged", "Undamaged frame", "", "picture", _always(f"The picture is damaged: {_RETAKE}")),
)
"""Those that grades add. An enrolment photo gets one only if its policy names it."""
CHECK_OF = {check.name: check for check in (*CHECKS, *GRADING_CHECKS)}
