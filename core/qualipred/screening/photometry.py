"""What a portrait's pixels say of its focus, light, framing and background.

Light is judged by clipping, highlights and the ratio of one cheek to the other, not by how light the skin is.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, align, face_size, invert, similarity, transform

HEAD = np.array([[56.0, -14.0], [104.0, 52.0], [56.0, 118.0], [8.0, 52.0]])
"""Crown, right, chin and left of an average head, in template units."""
_ZOOM = 1.5
_CROP = (168, 180)
_DETAIL_WHEN_SHARP = 0.3


def _zone(*ellipses: tuple[float, float, float, float]) -> NDArray[np.bool_]:
    y, x = np.mgrid[: _CROP[1], : _CROP[0]] / _ZOOM
    return np.any([((x - u) / wide) ** 2 + ((y - v) / high) ** 2 < 1 for u, v, wide, high in ellipses], 0)


_FACE = _zone((56, 72, 29, 36))
_EYES = (_zone((38, 52, 14, 9)), _zone((74, 52, 14, 9)))
_CHEEKS = (_zone((36, 72, 9, 9)), _zone((76, 72, 9, 9)))


def _detail(grey: NDArray) -> float:
    """The share of the face's gradient that a little more blur removes: high if sharp, at any contrast."""
    fine = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)
    coarse = cv2.GaussianBlur(fine, (0, 0), 1.5)
    # The worse of the two directions, so that a shake along one of them shows.
    kept = [
        np.square(np.gradient(coarse, axis=axis)[_FACE]).sum()
        / (np.square(np.gradient(fine, axis=axis)[_FACE]).sum() + 1e-6)
        for axis in (0, 1)
    ]
    return float(1 - max(kept))


def face_photometry(
    bgr: NDArray[np.uint8], landmarks: NDArray, overview: NDArray[np.uint8]
) -> dict[str, float]:
    """Sharpness, exposure, light balance and glare. ``overview`` is the whole photo, reduced."""
    crop = align(bgr, landmarks, ARCFACE_TEMPLATE * _ZOOM, _CROP)
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    face = grey[_FACE]
    # A well-exposed photo has something light in it, and a face has highlights, such as the eyes' whites.
    highlights = min(
        np.percentile(overview.max(2), 99.5) / 160, np.percentile(crop[_FACE].max(1), 99.5) / 110
    )
    left, right = (np.median(grey[cheek]) + 4 for cheek in _CHEEKS)
    white = crop.min(2) >= 235
    return {
        "sharpness": float(np.clip(_detail(grey) / _DETAIL_WHEN_SHARP, 0, 1)),
        "underexposure": float(max(np.mean(face < 12), 1 - highlights)),
        "overexposure": float(np.mean(crop[_FACE].max(1) >= 252)),
        "light_balance": float(2.2 * np.log2(right / left)),
        "glare": float(max(white[eye].mean() for eye in _EYES)),
    }


def framing(landmarks: NDArray, width: int, height: int) -> dict[str, float]:
    """The head's height over the photo's, and its least distance from an edge over its own height."""
    head = transform(HEAD, invert(similarity(landmarks, ARCFACE_TEMPLATE)))
    length = np.linalg.norm(head[0] - head[2])
    margin = min(head.min(), (np.array([width, height]) - head).min())
    return {"head_size": float(length / height), "margin": float(margin / length)}


def background(overview: NDArray[np.uint8], landmarks: NDArray) -> dict[str, float]:
    """How much the picture changes from place to place beside and above the head, if enough of that shows.

    ``landmarks`` are in the overview's pixels. A percentile, not a mean, lets hair and headwear stand out.
    """
    y, x = np.mgrid[: overview.shape[0], : overview.shape[1]]
    where = transform(np.stack([x.ravel(), y.ravel()], 1), similarity(landmarks, ARCFACE_TEMPLATE))
    u, v = where.T.reshape(2, *x.shape)
    outside = (v < 100) & (((u - 56) / 76) ** 2 + (np.minimum(v - 45, 0) / 90) ** 2 > 1)
    if outside.mean() < 0.03 or face_size(landmarks) < 2:
        return {}
    smooth = cv2.GaussianBlur(overview.astype(np.float32), (0, 0), 1)
    slope = np.hypot(*np.gradient(smooth, axis=(0, 1))).max(2)
    return {"background": float(np.percentile(slope[outside], 80))}
