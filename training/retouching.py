"""Examples that the image sets lack: closed eyes, and pictures of no one."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.teachers import EYES


def close_eyes(image: NDArray, mesh: NDArray, rng: Generator) -> NDArray:
    """Fill each eye with the skin around it and draw the line of the lashes."""
    closed, reach, dark = image.copy(), rng.uniform(0.03, 0.25), rng.triangular(0.1, 0.8, 0.95)
    arch, thickness = rng.uniform(-0.15, 0.5), rng.uniform(0.05, 0.15)
    for eye in EYES:
        outline = mesh[eye, :2]
        width = float(np.linalg.norm(outline[0] - outline[8]))
        start = np.maximum(outline.min(0) - width, 0).astype(int)
        stop = (outline.max(0) + width).astype(int)
        region, outline = closed[start[1] : stop[1], start[0] : stop[0]], outline - start
        if min(region.shape[:2]) < 4:
            continue
        lid = np.zeros(region.shape[:2], np.uint8)
        corners = [(outline * 8).astype(np.int32)]
        cv2.fillPoly(lid, corners, 255, cv2.LINE_8, 3)
        cv2.polylines(lid, corners, True, 255, max(2, round(2 * reach * width)), cv2.LINE_8, 3)
        skin = cv2.inpaint(region, lid, 3, cv2.INPAINT_TELEA) * rng.uniform(0.85, 1.15)
        alpha = cv2.GaussianBlur(lid, (0, 0), 0.04 * width + 0.1)[..., None] / 255
        lashes = np.zeros_like(lid)
        line = (1 - arch) * outline[[0, *range(15, 7, -1)]] + arch * outline[:9]
        cv2.polylines(
            lashes,
            [(line * 8).astype(np.int32)],
            False,
            255,
            max(1, round(thickness * width)),
            cv2.LINE_AA,
            3,
        )
        shade = 1 - dark * cv2.GaussianBlur(lashes, (0, 0), 0.03 * width + 0.1)[..., None] / 255
        region[:] = np.clip((skin * alpha + region * (1 - alpha)) * shade, 0, 255)
    return closed


def clutter(rng: Generator, side: int = 160) -> NDArray[np.uint8]:
    """Blotches, shapes and lettering."""
    cells = 2 ** rng.integers(1, 8, 2) if rng.random() < 0.75 else np.full(2, rng.integers(30, side + 1))
    blotches = rng.normal(rng.uniform(0, 255), 90 * rng.random() ** 1.5, (*cells, 3))
    image = cv2.resize(
        np.clip(blotches, 0, 255).astype(np.uint8), (side, side), interpolation=cv2.INTER_CUBIC
    )
    for _ in range(int(25 * rng.random() ** 2)):
        first, second, colour = (
            rng.integers(0, top, n).tolist() for top, n in ((side, 2), (side, 2), (256, 3))
        )
        match rng.integers(4):
            case 0:
                cv2.rectangle(image, first, second, colour, -1)
            case 1:
                cv2.ellipse(
                    image, first, rng.integers(3, 50, 2).tolist(), rng.uniform(0, 180), 0, 360, colour, -1
                )
            case 2:
                cv2.line(image, first, second, colour, int(rng.integers(1, 6)))
            case _:
                text = "".join(map(chr, rng.integers(48, 123, 8)))
                cv2.putText(image, text, first, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 2), colour, 2)
    return np.asarray(image, np.uint8)
