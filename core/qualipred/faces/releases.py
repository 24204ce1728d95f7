"""The released analysers. Each stays, as data, for the cases and profiles that name it."""

from dataclasses import dataclass
from pathlib import Path

from qualipred.shipped import resource


@dataclass(frozen=True)
class Release:
    weights: Path
    features: int
    """The built-in assessor gives this many of its features, from the first."""
    rereads_stills: bool
    """Whether a still's outputs are read again at its final landmarks, and from its mirror image."""


RELEASES = (
    Release(resource("analysers/1.onnx"), features=17, rereads_stills=False),
    Release(resource("analysers/2.onnx"), features=24, rereads_stills=True),
)
"""Oldest first."""
