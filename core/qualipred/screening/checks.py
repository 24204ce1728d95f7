"""The checks on an enrolment photo, and what each tells the operator to do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Region = Literal["picture", "face", "eyes", "mouth"]
Advice = Callable[[float, bool], str]
"""From the measured value, and whether it is too high rather than too low."""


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
    Check("faces", "Exactly one face", "", "picture", _count),
    Check("rotation", "Upright", "°", "picture", _rotation),
    Check(
        "yaw",
        "Head turn",
        "°",
        "face",
        _either("Turn the head about {}° to your left", "Turn the head about {}° to your right"),
        sided=True,
    ),
    Check(
        "pitch",
        "Head up or down",
        "°",
        "face",
        _either("Raise the chin about {}°", "Lower the chin about {}°"),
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
        "light_balance",
        "Even light",
        "stops",
        "face",
        _either(
            "The light is uneven: add light on your left side",
            "The light is uneven: add light on your right side",
        ),
        sided=True,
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
    ),
    Check(
        "margin",
        "Margins",
        "of the head",
        "picture",
        _always("The head is too close to the edge: centre it and leave space around it"),
    ),
    Check(
        "background", "Plain background", "", "picture", _always("The background is busy: use a plain wall")
    ),
    Check("fnmr", "Chance of being missed", "", "face", _missed),
)
CHECK_NAMES = tuple(check.name for check in CHECKS)
