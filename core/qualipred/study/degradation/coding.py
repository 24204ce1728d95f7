"""Passing a picture through a recorder's codecs, and measuring the harm."""

from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, align, face_size

_COMPARED_PX = 64
_WHOLLY_CHANGED = 0.35
"""A root mean square difference of this share of the face's contrast counts as 1."""


def record(
    image: NDArray[np.uint8], landmarks: NDArray, rng: Generator, harshness: float
) -> NDArray[np.uint8]:
    """Code the picture as a JPEG, a key frame or a later frame of a moving head. Harshness is 0 to 1."""
    if (choice := rng.random()) < 0.4:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, round(92 * 0.07**harshness)])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    height, width = image.shape[:2]
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    frames = [*_lead_up(even, landmarks, rng), even] if choice < 0.85 else [even]
    if rng.random() < 0.8:
        codec, options = "libx264", {"qp": str(round(22 + 27 * harshness)), "sc_threshold": "0"}
        options |= {"preset": "veryfast", "tune": "zerolatency"}
    else:
        quantiser = str(round(2 * 15**harshness))
        codec, options = "mpeg4", {"qmin": quantiser, "qmax": quantiser, "sc_threshold": "1e9"}
    return _last_decoded(frames, codec, options)[:height, :width]


def _lead_up(image: NDArray[np.uint8], landmarks: NDArray, rng: Generator) -> list[NDArray[np.uint8]]:
    """Earlier frames, in which the head moves, turns and nears. A starved coder drags their remains along."""
    centre = landmarks.mean(0)
    step, change = rng.normal(0, 0.06 * face_size(landmarks), 2), rng.normal(0, 0.04, (2, 2))
    frames = []
    for before in range(int(rng.integers(1, 4)), 0, -1):
        linear = np.eye(2) + before * change
        matrix = np.column_stack([linear, centre - linear @ centre + before * step])
        frames.append(cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT))
    return frames


def _last_decoded(frames: list[NDArray[np.uint8]], codec: str, options: dict[str, str]) -> NDArray[np.uint8]:
    encoder = av.CodecContext.create(codec, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.thread_count, encoder.time_base = "yuv420p", 1, Fraction(1, 25)
    encoder.options = {**options}
    packets: list[av.Packet | None] = []
    for number, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420), format="yuv420p")
        frame.pts = number
        packets += encoder.encode(frame)
    decoder = av.CodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    decoded = [
        picture for packet in [*packets, *encoder.encode(None), None] for picture in decoder.decode(packet)
    ]
    return cv2.cvtColor(decoded[-1].to_ndarray(), cv2.COLOR_YUV2BGR_I420)


def face_pattern(image: NDArray, landmarks: NDArray) -> NDArray[np.float32]:
    """The middle of the face, small and grey, without its mean level and with unit contrast."""
    template = (ARCFACE_TEMPLATE - (56, 68)) * 0.8 + _COMPARED_PX / 2
    crop = align(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), landmarks, template, (_COMPARED_PX,) * 2)
    return (crop - crop.mean(dtype=np.float32)) / (crop.std(dtype=np.float32) + 1)


def harm(before: NDArray, after: NDArray) -> float:
    """How far one ``face_pattern`` is from another, where 1 is about as far as a starved codec takes it."""
    return float(np.sqrt(((before - after) ** 2).mean()) / _WHOLLY_CHANGED)
