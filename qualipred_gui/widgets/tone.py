"""Brightness and gamma, which change how a picture is shown and nothing else."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage


@dataclass(frozen=True)
class Tone:
    brightness: float = 1.0
    """Each value is multiplied by this."""
    gamma: float = 1.0
    """Above 1 it lifts the shadows."""

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        shares = (self.brightness * np.arange(256) / 255).clip(0, 1) ** (1 / self.gamma)
        return np.round(255 * shares).astype(np.uint8)

    def applied(self, image: QImage) -> QImage:
        if self == Tone() or image.isNull():
            return image
        toned = image.convertToFormat(QImage.Format.Format_RGBX8888)
        pixels = np.frombuffer(toned.bits(), np.uint8).reshape(-1, 4)
        pixels[:, :3] = self._table[pixels[:, :3]]
        return toned

    def words(self) -> list[str]:
        changes = {
            f"brightness ×{self.brightness:.2g}": self.brightness,
            f"gamma {self.gamma:.2g}": self.gamma,
        }
        return [words for words, value in changes.items() if value != 1]
