"""Online eye adjustment: of the alignments near the given eyes, take the one with the largest f."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size, similarity, transform
from qualipred.gallery.metric import log_f
from qualipred.recognizers.recognizer import Recognizer

STEP = 0.025
"""Of the face's width: about 5% of a frontal face's eye distance."""
# Each eye takes each place of a 3 × 3 grid. A hill climb costs less, but stops at wrong matches.
_MOVES = np.reshape(list(itertools.product((0, -1, 1), repeat=4)), (-1, 2, 2))


@dataclass(frozen=True)
class Candidates:
    """The alignments of one face. The first is the one given."""

    landmarks: NDArray[np.float64]
    """(alignments, 5, 2)."""
    scores: NDArray[np.float32]
    """(alignments, gallery)."""

    def best(self, without: int | None = None) -> int:
        """``without`` leaves a gallery entry out of f, which makes its owner a stranger to the gallery."""
        return int(log_f(self.scores if without is None else np.delete(self.scores, without, 1)).argmax())


def search_eyes(
    image: NDArray[np.uint8], landmarks: NDArray, recognizer: Recognizer, gallery: NDArray
) -> Candidates:
    """The nose and mouth follow the eyes, so that an alignment by five points moves as far."""
    eyes, step_px = landmarks[:2], STEP * face_size(landmarks)
    moved = np.stack([transform(landmarks, similarity(eyes, eyes + move * step_px)) for move in _MOVES])
    templates = recognizer.embed(np.stack([recognizer.crop(image, points) for points in moved]))
    return Candidates(moved, recognizer.compare(templates, gallery))
