"""What a quality feature is, and the built-in assessor's list of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    """One column of a quality table."""

    name: str
    label: str = ""
    """Plain words for the window and the report."""
    unit: str = ""
    low: float | None = None
    high: float | None = None
    """Beyond ``low`` and ``high`` the feature stops mattering, so a profile saturates it there."""
    ideal: float | None = None
    """The value of a good portrait, if known: what mending the feature means."""
    summary: bool = False
    """It sums up the other features, so it is never a cause and cannot be mended on its own."""
    modelled: bool = True
    """Whether a profile uses it unless told otherwise."""


BUILTIN_FEATURES = (
    Feature("utility", "Recognizability", summary=True),
    Feature("yaw", "Head turn", "°", low=-80, high=80, ideal=0),
    Feature("pitch", "Head up or down", "°", low=-60, high=60, ideal=0),
    Feature("roll", "Head tilt", "°", ideal=0, modelled=False),
    Feature("light_azimuth", "Light from the side", "°", low=-80, high=80, ideal=0),
    Feature("light_elevation", "Light from above or below", "°", ideal=0, modelled=False),
    Feature("face_size_px", "Face size", "px", high=80, ideal=80),
    Feature("resolution_px", "Effective resolution", "px", high=60, ideal=60),
    Feature("sharpness", "Sharpness", ideal=1, modelled=False),
    Feature("exposure", "Exposure", ideal=1),
    Feature("noise", "Noise", ideal=0),
    Feature("compression", "Compression", ideal=0),
    Feature("motion_blur", "Motion blur", ideal=0),
    Feature("occlusion", "Face covered", ideal=0),
    Feature("eyes_open", "Eyes open", ideal=1, modelled=False),
    Feature("mouth_open", "Mouth open", ideal=0, modelled=False),
    Feature("eye_distance_px", "Eye distance", "px", modelled=False),
    Feature("lookalike", "Likeness to other people", summary=True),
    Feature("blandness", "Lack of individual detail", summary=True),
    Feature("doubt", "Doubt of the measures", summary=True),
    Feature("artefacts", "Marks, patterns or processing", ideal=0),
    Feature("interlacing", "Interlacing", ideal=0),
    Feature("squeeze", "Wrong aspect", ideal=0),
    Feature("expression", "Smile", ideal=0, modelled=False),
)
"""Later analysers add to the end."""
COMMON_FEATURES = BUILTIN_FEATURES[:17]
"""Those that every released analyser gives."""
