"""Make a photo of a face resemble CCTV: scene, optics, sensor and recorder, in that order."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.quality.scene import cover, covered_shares, relight


@dataclass(frozen=True)
class Degraded:
    """One view of a head, and what was done to it. The light is NaN where it was left alone."""

    image: NDArray[np.uint8]
    landmarks: NDArray[np.float64]
    light_azimuth: float
    light_elevation: float
    resolution_px: float
    noise: float
    compression: float
    motion_blur: float
    occlusion: float
    eyes_covered: float
    mouth_covered: float


def rescale(image: NDArray, landmarks: NDArray, x: float, y: float, method: int) -> tuple[NDArray, NDArray]:
    size = np.maximum(np.round(np.array(image.shape[1::-1]) * (x, y)), 8).astype(int)
    moved = (landmarks + 0.5) * size / image.shape[1::-1] - 0.5
    return cv2.resize(image, tuple(size), interpolation=method), moved


def head_region(image: NDArray, landmarks: NDArray) -> tuple[NDArray, NDArray]:
    """The head with some of its surroundings, as far as the picture has them."""
    centre, reach = landmarks.mean(0), 1.3 * float(face_size(landmarks))
    limit = np.array(image.shape[1::-1])
    start = np.clip(centre - reach, 0, limit - 1).astype(int)
    stop = np.clip(centre + reach, start + 1, limit).astype(int)
    return image[start[1] : stop[1], start[0] : stop[0]], landmarks - start


def _cut_by_edge(image: NDArray, landmarks: NDArray, rng: Generator) -> tuple[NDArray, NDArray]:
    axis, before = rng.integers(2), rng.random() < 0.5
    depth = rng.uniform(0.05, 0.4) * face_size(landmarks)
    line = int(landmarks[:, axis].mean() + (-depth if before else depth))
    if not 8 < line < image.shape[1 - axis] - 8:
        return image, landmarks
    kept = slice(line, None) if before else slice(line)
    return image[kept] if axis else image[:, kept], landmarks - np.eye(2)[axis] * line * before


def _motion_kernel(length: float, angle: float) -> NDArray[np.float32]:
    side = int(length) // 2 * 2 + 3
    y, x = np.mgrid[:side, :side] - side // 2
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.clip(length / 2 + 0.5 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1)
    return (kernel / kernel.sum()).astype(np.float32)


def _expose(image: NDArray, rng: Generator) -> NDArray:
    choice = rng.random()
    if choice < 0.11:
        return image * np.exp(rng.uniform(-2.2, -0.3))
    if choice < 0.16:
        return image * rng.uniform(1.3, 2.4)
    if choice < 0.22:
        # Back light: a dark face under veiling glare.
        return image * rng.uniform(0.2, 0.7) + rng.uniform(15, 110)
    return image * rng.uniform(0.75, 1.15)


def _h264(image: NDArray[np.uint8], quantiser: int) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = even.shape[:2]
    encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
    encoder.options = {"qp": str(quantiser), "preset": "veryfast", "tune": "zerolatency"}
    frame = av.VideoFrame.from_ndarray(cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420), format="yuv420p")
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    (decoded,) = [picture for packet in packets for picture in decoder.decode(packet)]
    return cv2.cvtColor(decoded.to_ndarray(), cv2.COLOR_YUV2BGR_I420)[:height, :width]


def _record(image: NDArray[np.uint8], rng: Generator, severity: float) -> tuple[NDArray[np.uint8], float]:
    """Pass through H.264, JPEG or neither. Returns the picture and the codec's harshness from 0 to 1."""
    choice, harshness = rng.random(), rng.random() * (0.4 + 0.6 * severity)
    if choice < 0.4:
        return _h264(image, round(20 + 24 * harshness)), harshness
    if choice < 0.8:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, round(90 * 0.09**harshness)])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)), harshness
    return image, 0.0


def degrade(image: NDArray[np.uint8], landmarks: NDArray, rng: Generator) -> Degraded:
    """One random CCTV-like view of the face at ``landmarks`` (5, 2) in a BGR picture."""
    severity = rng.random()

    def happens(chance: float) -> bool:
        return rng.random() < chance * (0.5 + severity)

    image, landmarks = head_region(image, landmarks)
    native = float(face_size(landmarks))
    size = min(native, np.exp(rng.uniform(np.log(34 - 20 * severity), np.log(120 - 50 * severity))))
    # A camera above the head foreshortens it.
    squash = rng.uniform(0.8, 1) if happens(0.15) else 1
    method = cv2.INTER_LINEAR if size > 0.4 * native and happens(0.3) else cv2.INTER_AREA
    image, landmarks = rescale(image, landmarks, size / native, squash * size / native, method)
    if happens(0.04):
        image, landmarks = _cut_by_edge(image, landmarks, rng)

    scene, mask = image.astype(np.float32), np.zeros(image.shape[:2], np.uint8)
    if happens(0.15):
        scene, mask = cover(scene, landmarks, rng)
    azimuth = elevation = np.nan
    if happens(0.3):
        azimuth, elevation = rng.uniform(-90, 90), rng.triangular(-40, 15, 70)
        lit = relight(scene, landmarks, azimuth, elevation, rng.uniform(0.03, 0.3))
        # The camera's own exposure makes up for some of the light that was lost.
        scene = lit * ((scene.mean() + 1) / (lit.mean() + 1)) ** rng.uniform(0.2, 0.7)

    defocus = size * rng.uniform(0.004, 0.015 + 0.04 * severity) if happens(0.4) else 0.0
    if defocus:
        scene = cv2.GaussianBlur(scene, (0, 0), defocus)
    streak = size * rng.uniform(0.04, 0.1 + 0.15 * severity) if happens(0.2) else 0.0
    if streak:
        scene = cv2.filter2D(scene, -1, _motion_kernel(streak, rng.uniform(0, np.pi)))
    if happens(0.07):
        # Interlacing: the second field is taken after the head has moved.
        scene[1::2] = np.roll(
            scene[1::2], rng.choice([-1, 1]) * max(1, round(size * rng.uniform(0, 0.08))), 1
        )

    scene = _expose(scene, rng)
    sigma = rng.uniform(1, 4 + 14 * severity) if happens(0.4) else 0.0
    if sigma:
        scene = scene + sigma * rng.standard_normal((*scene.shape[:2], rng.choice([1, 3])), np.float32)
    image = np.clip(scene + 0.5, 0, 255).astype(np.uint8)
    if happens(0.12):
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    image, harshness = _record(image, rng, severity)

    shares = covered_shares(mask, landmarks)
    if size < 60 and happens(0.15):
        zoom = rng.uniform(1.5, min(4, 120 / size))
        method = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
        image, landmarks = rescale(image, landmarks, zoom, zoom, method)
    # Blurs add in variance; a pixel itself spreads a point by about half its width.
    resolution = size / np.sqrt(1 + (defocus**2 + streak**2 / 24) / 0.5**2)
    return Degraded(
        np.ascontiguousarray(image),
        landmarks,
        azimuth,
        elevation,
        resolution,
        sigma / 20,
        harshness,
        streak / size * 4,
        *shares,
    )
