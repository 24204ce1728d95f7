"""The protocol that every assessor follows."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.analyser import Analysis
from qualipred.faces.releases import RELEASES, Release
from qualipred.media.frame import Brightness
from qualipred.plugins import load_plugin
from qualipred.quality.features import Feature


class Picture(Protocol):
    """Pixels on demand, so that an assessor which needs no colour pays for none."""

    def grey(self) -> NDArray[np.uint8]: ...

    def brightness(self) -> Brightness: ...

    def bgr(self) -> NDArray[np.uint8]: ...


class Assessor(Protocol):
    name: str
    identity: str
    """Changes whenever the same face would get other values."""
    features: tuple[Feature, ...]

    def assess(self, picture: Picture, faces: Analysis) -> NDArray[np.float32]:
        """Return (faces, features)."""
        ...


def load_assessor(name: str = "builtin") -> Assessor:
    """Load an assessor by its name, or a release of the built-in one by its identity."""
    if not name.startswith("builtin-"):
        return load_plugin("assessor", name)()
    for release in reversed(RELEASES):
        if (assessor := load_plugin("assessor", "builtin")(release)).identity == name:
            return assessor
    raise InputError(
        f"This version of Qualipred does not have the assessor {name}. Update Qualipred, choose another "
        "profile, or measure a case again with: qualipred case measure-again"
    )


def exact_name(name: str, identity: str) -> str:
    """What loads the very assessor that a profile or a case names."""
    return identity if name == "builtin" and identity else name


def analyser_of(assessor: Assessor) -> Release:
    """A plug-in's identity does not cover the analyser, so it gets the first unless it names one."""
    return getattr(assessor, "analyser", RELEASES[0])
