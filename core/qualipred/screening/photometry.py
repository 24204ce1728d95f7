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


def face_crop(bgr: NDArray[np.uint8], landmarks: NDArray) -> NDArray[np.uint8]:
    return align(bgr, landmarks, ARCFACE_TEMPLATE * _ZOOM, _CROP)


def zone(*ellipses: tuple[float, float, float, float]) -> NDArray[np.bool_]:
    """A mask of ``face_crop``, from ellipses' centres and radii in template units."""
    y, x = np.mgrid[: _CROP[1], : _CROP[0]] / _ZOOM
    return np.any([((x - u) / wide) ** 2 + ((y - v) / high) ** 2 < 1 for u, v, wide, high in ellipses], 0)


FACE = zone((56, 72, 29, 36))
_EYES = (zone((38, 52, 14, 9)), zone((74, 52, 14, 9)))
_CHEEKS = (zone((36, 72, 9, 9)), zone((76, 72, 9, 9)))


def _detail(grey: NDArray) -> float:
    """The share of the face's gradient that a little more blur removes: high if sharp, at any contrast."""
    fine = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)
    coarse = cv2.GaussianBlur(fine, (0, 0), 1.5)
    # The worse of the two directions, so that a shake along one of them shows.
    kept = [
        np.square(np.gradient(coarse, axis=axis)[FACE]).sum()
        / (np.square(np.gradient(fine, axis=axis)[FACE]).sum() + 1e-6)
        for axis in (0, 1)
    ]
    return float(1 - max(kept))


def face_photometry(crop: NDArray[np.uint8], overview: NDArray[np.uint8]) -> dict[str, float]:
    """Sharpness, exposure, dynamic range, light balance and glare. ``overview`` is the photo, reduced."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    face = grey[FACE]
    # A well-exposed photo has something light in it, and a face has highlights, such as the eyes' whites.
    highlights = min(np.percentile(overview.max(2), 99.5) / 160, np.percentile(crop[FACE].max(1), 99.5) / 110)
    left, right = (np.median(grey[cheek]) + 4 for cheek in _CHEEKS)
    white = crop.min(2) >= 235
    # Pupils, hair, eyes' whites and the wall set the range, and not the skin between them.
    ends = [np.percentile(part, (0.5, 99.5)) for part in (face, cv2.cvtColor(overview, cv2.COLOR_BGR2GRAY))]
    return {
        "dynamic_range": float(np.ptp(ends) / 255),
        "sharpness": float(np.clip(_detail(grey) / _DETAIL_WHEN_SHARP, 0, 1)),
        "underexposure": float(max(np.mean(face < 12), 1 - highlights)),
        "overexposure": float(np.mean(crop[FACE].max(1) >= 252)),
        "light_balance": float(2.2 * np.log2(right / left)),
        "glare": float(max(white[eye].mean() for eye in _EYES)),
    }


def blockiness(bgr: NDArray[np.uint8], box: NDArray) -> float:
    """The share of the change across the edges of JPEG's 8-pixel blocks that is not the face's own."""
    left, top = np.maximum(box[:2], 0).astype(int)
    face = bgr[top : max(int(box[1] + box[3]), 0), left : max(int(box[0] + box[2]), 0), 1].astype(np.float32)
    if min(face.shape) < 40:
        return 0.0
    shares = []
    for lines in (face, face.T):
        # The root keeps a few true edges from outweighing many faint steps.
        steps = np.sqrt(np.abs(np.diff(lines))).mean(0)
        by_place = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(0)
        shares.append((by_place.max() - np.median(by_place)) / (by_place.max() + 1e-6))
    return float(min(shares))


def framing(landmarks: NDArray, width: int, height: int) -> dict[str, float]:
    """The head's height over the photo's, and its least distance from an edge over its own height."""
    head = transform(HEAD, invert(similarity(landmarks, ARCFACE_TEMPLATE)))
    length = np.linalg.norm(head[0] - head[2])
    margin = min(head.min(), (np.array([width, height]) - head).min())
    return {"head_size": float(length / height), "margin": float(margin / length)}


def behind_the_head(overview: NDArray[np.uint8], landmarks: NDArray) -> NDArray[np.bool_] | None:
    """A mask of the photo beside and above the head, if enough of that shows.

    ``landmarks`` are in the overview's pixels.
    """
    y, x = np.mgrid[: overview.shape[0], : overview.shape[1]]
    where = transform(np.stack([x.ravel(), y.ravel()], 1), similarity(landmarks, ARCFACE_TEMPLATE))
    u, v = where.T.reshape(2, *x.shape)
    outside = (v < 100) & (((u - 56) / 76) ** 2 + (np.minimum(v - 45, 0) / 90) ** 2 > 1)
    return None if outside.mean() < 0.03 or face_size(landmarks) < 2 else outside


def background(overview: NDArray[np.uint8], wall: NDArray[np.bool_]) -> float:
    """How much the wall changes from place to place. A percentile lets hair and headwear stand out."""
    smooth = cv2.GaussianBlur(overview.astype(np.float32), (0, 0), 1)
    slope = np.hypot(*np.gradient(smooth, axis=(0, 1))).max(2)
    return float(np.percentile(slope[wall], 80))
