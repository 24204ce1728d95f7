"""What the built-in assessor is measured against: LightQNet's score."""

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import align
from training.data import SHARED
from training.teachers import compile_network


class LightQNet:
    _TEMPLATE = 0.96 * np.array([[34.19, 46.16], [65.65, 45.98], [50.12, 82.40]])

    def __init__(self) -> None:
        self._network = compile_network(SHARED / "models" / "lightqnet-dm100.pb")

    def scores(self, bgr: NDArray, landmarks: NDArray) -> NDArray:
        """One for each face (n, 5, 2); higher is better."""
        crops = [
            align(bgr, np.array([*face[:2], face[3:].mean(0)]), self._TEMPLATE, (96, 96))
            for face in landmarks
        ]
        return self._network((np.stack(crops) - np.float32(128)) / 128)[0].ravel()
