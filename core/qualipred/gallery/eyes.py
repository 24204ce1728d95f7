"""Online eye adjustment: of the alignments near the given eyes, take the one with the largest f."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size, similarity, transform
from qualipred.gallery.metric import log_f
from qualipred.recognizers.recognizer import Recognizer

STEP = 0.025
"""Of the face's width: about 6% of a frontal face's eye distance."""
ROUNDS = 3
_DIRECTIONS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
_EYES_MOVED = np.array([[1, 0], [0, 1], [1, 1]])
_MOVES = (_EYES_MOVED[:, None, :, None] * _DIRECTIONS[None, :, None, :]).reshape(-1, 2, 2)


@dataclass(frozen=True)
class Alignment:
    landmarks: NDArray[np.float64]
    scores: NDArray[np.float32]
    """Against every gallery entry."""


class EyeSearch:
    """A hill climb over one face's eye positions. Alignments are scored once, however often it climbs."""

    def __init__(
        self, image: NDArray[np.uint8], landmarks: NDArray, recognizer: Recognizer, gallery: NDArray
    ) -> None:
        self._image, self._landmarks, self._recognizer, self._gallery = image, landmarks, recognizer, gallery
        self._scored: dict[bytes, Alignment] = {}

    def start(self) -> Alignment:
        return self._alignments(np.zeros((1, 2, 2), int))[0]

    def best(self, without: int | None = None) -> Alignment:
        """``without`` leaves a gallery entry out of f, which makes its owner a stranger to the gallery."""
        offset = np.zeros((2, 2), int)
        for _ in range(ROUNDS):
            offsets = np.concatenate([offset[None], offset + _MOVES])
            scores = np.stack([each.scores for each in self._alignments(offsets)])
            winner = log_f(scores if without is None else np.delete(scores, without, 1)).argmax()
            offset = offsets[winner]
            if winner == 0:
                break
        return self._scored[offset.tobytes()]

    def _alignments(self, offsets: NDArray) -> list[Alignment]:
        new = [offset for offset in offsets if offset.tobytes() not in self._scored]
        if new:
            moved = [self._moved(offset) for offset in new]
            crops = np.stack([self._recognizer.crop(self._image, landmarks) for landmarks in moved])
            scores = self._recognizer.compare(self._recognizer.embed(crops), self._gallery)
            for offset, landmarks, row in zip(new, moved, scores, strict=True):
                self._scored[offset.tobytes()] = Alignment(landmarks, row)
        return [self._scored[offset.tobytes()] for offset in offsets]

    def _moved(self, offset: NDArray) -> NDArray[np.float64]:
        """The nose and mouth follow the eyes, so that an alignment by five points moves as far."""
        eyes = self._landmarks[:2]
        return transform(self._landmarks, similarity(eyes, eyes + offset * STEP * face_size(self._landmarks)))
