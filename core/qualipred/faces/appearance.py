"""How a head, its clothing and the scene look, coarsely: enough to tell neighbours apart for a second or so.

This is no face recognition. A head is ten samples wide, and is only compared within one stretch of footage.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.media.frame import Frame

# Where samples are taken, in face widths from the face's middle. Each four are then averaged.
_ACROSS = np.linspace(-0.65, 0.65, 20)
_DOWN = np.r_[np.linspace(-0.95, 0.85, 24), np.linspace(1.25, 2.25, 8)]
SAMPLES_SHAPE = (len(_DOWN) // 2, len(_ACROSS) // 2, 3)
_HEAD, _HAIR, _FACE, _CHEST = np.s_[:, :12], np.s_[:, 1:3, 2:8], np.s_[:, 5:9, 2:8], np.s_[:, 12:]
_SCENE_ACROSS, _SCENE_DOWN = (np.arange(12) + 0.5) / 12, (np.arange(8) + 0.5) / 8
_BLACK_LEVEL = 8
"""Added before logarithms are taken, so that noise in the dark counts for little."""
_SCENE_CHANGE, _CUT_SHARE, _SAME_SCENE_CORRELATION = 0.1, 0.5, 0.5


def sample_people(frame: Frame, boxes: NDArray) -> NDArray[np.uint8]:
    """Each face's head and chest in BGR: (n, 16, 10, 3). A chest that is out of the picture is all zeros."""
    width = boxes[:, 2:3]
    x, y = boxes[:, :1] + width * (0.5 + _ACROSS), boxes[:, 1:2] + boxes[:, 3:] / 2 + width * _DOWN
    colours = frame.colours_at(x, y).reshape(-1, len(_ACROSS), 3)
    halved = cv2.resize(colours, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    samples = np.asarray(halved, np.uint8).reshape(len(boxes), *SAMPLES_SHAPE)
    samples[y[:, -6] >= frame.height, _CHEST[1]] = 0
    return samples


def sample_scene(frame: Frame) -> NDArray[np.uint8]:
    """The brightness of the whole picture on a coarse grid."""
    grey = frame.brightness()
    rows, columns = (_SCENE_DOWN * frame.height).astype(int), (_SCENE_ACROSS * frame.width).astype(int)
    return grey.levelled(grey.plane[rows[:, None], columns]).ravel()


def head_patterns(samples: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Light and dark over each head, whatever its brightness and contrast, as unit vectors."""
    head = samples[_HEAD][..., 1]
    levels = _levels(head.reshape(len(head), head.shape[1] * head.shape[2]))
    levels -= levels.mean(1, keepdims=True)
    return levels / (np.linalg.norm(levels, axis=1, keepdims=True) + 1e-6)


def tones(samples: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Logarithms (n, 5): the face's level and, against it, the hair's, the chest's and two of its hues."""
    hair, face, chest = (_levels(samples[part].mean((1, 2))) for part in (_HAIR, _FACE, _CHEST))
    chest[~samples[_CHEST].any((1, 2, 3))] = np.nan
    level, tint = face.mean(1), chest - face
    return np.column_stack([level, hair.mean(1) - level, tint.mean(1), tint[:, ::2] - tint[:, 1:2]])


def is_cut(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Whether most of each scene differs, beyond a change of light, as when a recorder switches cameras."""
    old, new = (_levels(scene + np.float32(2 * _BLACK_LEVEL)) for scene in (before, after))
    old, new = old - old.mean(1, keepdims=True), new - new.mean(1, keepdims=True)
    changed = np.abs(new - old - np.median(new - old, axis=1, keepdims=True)) > _SCENE_CHANGE
    unlike = np.vecdot(old, new) < _SAME_SCENE_CORRELATION * np.sqrt(
        np.vecdot(old, old) * np.vecdot(new, new)
    )
    return unlike & (changed.mean(1) > _CUT_SHARE)


def _levels(values: NDArray) -> NDArray[np.float32]:
    return np.log(values.astype(np.float32) + _BLACK_LEVEL)
