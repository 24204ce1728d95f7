"""Training views: each is a fresh variation of a labelled image, scored by the recognizer."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, FACE_WIDTH, face_size, transform
from qualipred.faces.analyser import OUTPUTS, Analyser
from qualipred.quality.builtin import RESOLUTION_LIMIT_PX
from qualipred.quality.degradation import degrade, head_region, rescale
from qualipred.quality.scene import cover, covered_shares, relight
from training.labels import Labelled
from training.retouching import close_eyes, clutter
from training.teachers import MobileFaceNet

SET_WEIGHT = {"london": 3.0, "pointing04": 1.2, "yaleb": 0.7, "yaleb-full": 1.5}
PROFILE_WEIGHT = 3.5
DARK_GLASSES_SHARE = 0.25
TYPICAL_REFERENCE = 0.8
"""The cosine between a good photo and its subject's ideal template."""


@dataclass
class View:
    """A grey picture with its targets. Rows are the landmarks, face or not, then each of the outputs."""

    grey: NDArray[np.uint8]
    landmarks: NDArray
    is_face: bool
    landmarks_weight: float
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]


def _view(image: NDArray, landmarks: NDArray, weight: float, known: dict[str, tuple[float, float]]) -> View:
    pairs = np.array([known.get(name, (np.nan, 0)) for name in OUTPUTS[:-1]], np.float32)
    pairs[np.isnan(pairs[:, 0])] = 0
    return View(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), landmarks, bool(known), weight, *pairs.T.copy())


def _vary(image: NDArray, landmarks: NDArray, rng: Generator, tight: bool) -> tuple[NDArray, NDArray]:
    """Another framing, build and tone, so that neither a set's framing nor one photo can be memorised."""
    size = float(face_size(landmarks))
    if tight and rng.random() < 0.4:
        margin = int(0.4 * size)
        image = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REPLICATE)
        landmarks = landmarks + margin
    elif not tight and rng.random() < 0.12:
        start = np.maximum(landmarks.mean(0) - size * rng.uniform(0.45, 0.8, 2), 0).astype(int)
        stop = (landmarks.mean(0) + size * rng.uniform(0.45, 0.8, 2)).astype(int)
        image, landmarks = image[start[1] : stop[1], start[0] : stop[0]], landmarks - start
    image, landmarks = head_region(image, landmarks)
    if size > 110:
        factor = rng.uniform(70, 110) / size
        image, landmarks = rescale(image, landmarks, factor, factor, cv2.INTER_AREA)
    if rng.random() < 0.6:
        linear = np.eye(2) + rng.normal(0, 0.035, (2, 2))
        matrix = np.column_stack([linear, landmarks.mean(0) - linear @ landmarks.mean(0)])
        image = cv2.warpAffine(
            image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        landmarks = transform(landmarks, matrix)
    tone = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.18))
    return cv2.LUT(image, tone.astype(np.uint8)), landmarks


class ViewMaker:
    """With an analyser, the recognizer is aligned as the product will align it; without, by the teachers."""

    def __init__(self, labelled: list[Labelled], analyser: Analyser | None) -> None:
        self._labelled, self._analyser, self._recognizer = labelled, analyser, MobileFaceNet()
        self._read = cache(cv2.imread)
        self._references: dict[str, dict[int, NDArray]] = defaultdict(dict)
        for index, item in enumerate(labelled):
            if analyser and item.landmarks_weight < 0.2:
                # The first analyser learned side views from CFP's fiducials, and beats YuNet on them.
                grey = cv2.cvtColor(self._read(item.path), cv2.COLOR_BGR2GRAY)
                item.landmarks = analyser.from_landmarks(grey, item.landmarks[None]).landmarks[0]
                item.landmarks_weight = 0.3
            if item.is_reference:
                self._references[item.subject][index] = self._embed(self._read(item.path), item.landmarks)
        chance = np.array(
            [
                PROFILE_WEIGHT if x.set == "cfp" and x.mesh is None else SET_WEIGHT.get(x.set, 1)
                for x in labelled
            ]
        )
        self._chance = chance / chance.sum()

    def make(self, count: int, rng: Generator) -> list[View]:
        chosen = rng.choice(len(self._labelled), count, p=self._chance)
        return [
            self._background(index, rng) if rng.random() < 0.05 else self._face(index, rng)
            for index in chosen
        ]

    def _embed(self, image: NDArray, landmarks: NDArray) -> NDArray:
        embedding = self._recognizer.embed(image, landmarks)
        return embedding / np.linalg.norm(embedding)

    def _utility(self, index: int, image: NDArray, landmarks: NDArray) -> tuple[float, float]:
        """Mean mated similarity, as if the references were typical ones, and the weight that it deserves."""
        references = self._references[self._labelled[index].subject]
        others = [embedding for key, embedding in references.items() if key != index]
        if not others:
            return np.nan, 0
        if self._analyser:
            landmarks = self._analyser.from_landmarks(
                cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), landmarks[None]
            ).landmarks[0]
        # A subject whose references agree badly lowers every score, which no single picture can show.
        count, total = len(references), np.sum(list(references.values()), 0)
        agreement = (total @ total - count + TYPICAL_REFERENCE**2 * 0.5) / (count * (count - 1) + 0.5)
        mated = self._embed(image, landmarks) @ np.mean(others, 0)
        return float(mated * TYPICAL_REFERENCE / np.sqrt(max(agreement, 0.3))), 1 - 0.4 / len(others)

    def _background(self, index: int, rng: Generator) -> View:
        item = self._labelled[index]
        image, size = self._read(item.path), float(face_size(item.landmarks))
        centre, width = rng.uniform(0.1, 0.9, 2) * image.shape[1::-1], size * rng.uniform(0.25, 0.8)
        if np.linalg.norm(centre - item.landmarks.mean(0)) < size or rng.random() < 0.1:
            image, centre, width = clutter(rng), np.array([80, 80]), rng.uniform(25, 70)
        landmarks = (ARCFACE_TEMPLATE - ARCFACE_TEMPLATE.mean(0)) * width / FACE_WIDTH + centre
        if rng.random() < 0.4:
            degraded = degrade(image, landmarks, rng)
            return _view(degraded.image, degraded.landmarks, 0, {})
        return _view(*head_region(image, landmarks), 0, {})

    def _face(self, index: int, rng: Generator) -> View:
        item = self._labelled[index]
        image, eyes_open = self._read(item.path), item.eyes_open
        if item.mesh is not None and abs(item.pose[0]) < 40 and rng.random() < 0.09:
            image, eyes_open = close_eyes(image, item.mesh, rng), 0.0
        image, landmarks = _vary(image, item.landmarks, rng, item.set in ("cfp", "yaleb", "orl"))
        light, kind = item.light, rng.random()
        if kind < 0.58:
            done = degrade(image, landmarks, rng)
            image, landmarks, resolution = done.image, done.landmarks, done.resolution_px
            lamp = np.array([done.light_azimuth, done.light_elevation])
            flaws = (done.noise, done.compression, done.motion_blur)
            shares = (done.occlusion, done.eyes_covered, done.mouth_covered)
        else:
            # Stills for enrolment have one fault at a time, or none.
            scene, mask, lamp = (
                image.astype(np.float32),
                np.zeros(image.shape[:2], np.uint8),
                np.full(2, np.nan),
            )
            if kind < 0.66:
                scene, mask = cover(scene, landmarks, rng)
            elif kind < 0.70:
                lamp = np.array([rng.uniform(-85, 85), rng.triangular(-40, 15, 65)])
                scene = relight(scene, landmarks, lamp[0], lamp[1], rng.uniform(0.03, 0.3))
            image, resolution = np.clip(scene, 0, 255).astype(np.uint8), float(face_size(landmarks))
            flaws, shares = (0.0, 0.0, 0.0), covered_shares(mask, landmarks)
        if not np.isnan(lamp[0]):
            light = np.full(2, np.nan) if np.hypot(*light) > 15 else lamp
        if item.eyes_covered != 0:
            glasses = (DARK_GLASSES_SHARE * item.eyes_covered, item.eyes_covered, 0)
            shares = tuple(np.maximum(shares, glasses))
        legible = float(np.clip((resolution - 12) / 25, 0.05, 1))
        utility, trust = self._utility(index, image, landmarks)
        known = {
            # Undegraded faces differ less from one another, and would be drowned out.
            "utility": (utility, trust * (1.6 if kind >= 0.7 else 1)),
            **{
                name: (item.pose[at], item.pose_weight[at])
                for at, name in enumerate(("yaw", "pitch", "roll"))
            },
            "light_azimuth": (np.clip(light[0], -100, 100), 1),
            "light_elevation": (light[1], 1),
            "resolution_px": (min(resolution, RESOLUTION_LIMIT_PX), 1),
            **{name: (flaws[at], 1) for at, name in enumerate(("noise", "compression", "motion_blur"))},
            **{
                name: (shares[at], 1)
                for at, name in enumerate(("occlusion", "eyes_covered", "mouth_covered"))
            },
            "eyes_open": (eyes_open, legible * (shares[1] < 0.3)),
            "mouth_open": (item.mouth_open, legible * (shares[2] < 0.3)),
        }
        return _view(image, landmarks, item.landmarks_weight, known)
