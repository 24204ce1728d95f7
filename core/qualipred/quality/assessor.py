"""The protocol that every assessor follows."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analysis
from qualipred.plugins import load_plugin
from qualipred.quality.features import Feature


class Picture(Protocol):
    """Pixels on demand, so that an assessor which needs no colour pays for none."""

    def grey(self) -> NDArray[np.uint8]: ...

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
    return load_plugin("assessor", name)()
