"""Training views: each is a fresh variation of a labelled image, with the recognizer's template of it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, FACE_WIDTH, face_size, transform
from qualipred.faces.analyser import CROP_RESOLUTION_PX, Analyser
from qualipred.study.degradation.chain import Degraded, degrade
from qualipred.study.degradation.coding import face_pattern, harm, record
from qualipred.study.degradation.geometry import Shot, as_levels, head_region, rescale
from qualipred.study.degradation.scene import cover, covered_shares, relight
from training.labels import Labelled
from training.network import LEARNED
from training.retouching import close_eyes, clutter
from training.teachers import MobileFaceNet

SET_WEIGHT = {"london": 3, "pointing04": 1, "yaleb": 0.6, "yaleb-full": 1.3, "fairface": 0.36, "cew": 0.8}
PROFILE_WEIGHT = 3.0
TIGHT_SETS = ("cfp", "yaleb", "orl", "fairface", "cew")
DARK_GLASSES_SHARE = 0.25
DEGRADED_SHARE = 0.65


@dataclass
class View:
    """A grey picture with a target and a weight for each of LEARNED."""

    grey: NDArray[np.uint8]
    landmarks: NDArray
    landmarks_weight: float
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]
    source: int
    """Its place among the labelled images."""
    template: NDArray[np.float32] | None
    """None for a picture of no one."""
    degraded: bool = False
    face_weight: float = 1


def _pairs(known: dict[str, tuple[float, float]]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    pairs = np.array([known.get(name, (np.nan, 0)) for name in LEARNED], np.float32)
    pairs[np.isnan(pairs[:, 0])] = 0
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def _vary(image: NDArray, landmarks: NDArray, rng: Generator, tight: bool) -> tuple[Shot, float]:
    """Another framing, build and tone, so that nothing can be memorised. Also gives the squeeze."""
    size, linear = float(face_size(landmarks)), np.eye(2)
    if tight and rng.random() < 0.5:
        border = int(rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT]))
        margin = int(0.3 * size)
        image, landmarks = cv2.copyMakeBorder(image, *[margin] * 4, border), landmarks + margin
    elif not tight and rng.random() < 0.15:
        start = np.maximum(landmarks.mean(0) - size * rng.uniform(0.45, 0.8, 2), 0).astype(int)
        stop = (landmarks.mean(0) + size * rng.uniform(0.45, 0.8, 2)).astype(int)
        image, landmarks = image[start[1] : stop[1], start[0] : stop[0]], landmarks - start
    image, landmarks = head_region(image, landmarks)
    if size > 110 or rng.random() < 0.3:
        factor = min(1, rng.uniform(60, 110) / size)
        image, landmarks = rescale(image, landmarks, factor, factor, cv2.INTER_AREA)
    if rng.random() < 0.6:
        linear += rng.normal(0, 0.03, (2, 2))
        matrix = np.column_stack([linear, landmarks.mean(0) - linear @ landmarks.mean(0)])
        image = cv2.warpAffine(
            image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        landmarks = transform(landmarks, matrix)
    tone = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.18))
    return (cv2.LUT(image, tone.astype(np.uint8)), landmarks), float(np.log(linear[0, 0] / linear[1, 1]))


def _still(image: NDArray, landmarks: NDArray, rng: Generator) -> Degraded:
    """An enrolment photo has one fault at a time, or none."""
    mask, lamp, squeeze, compression = np.zeros(image.shape[:2], np.uint8), (np.nan, np.nan), 0.0, 0.0
    if (kind := rng.random()) < 0.13:
        image, mask = cover(image.astype(np.float32), landmarks, rng)
    elif kind < 0.2:
        lamp = rng.uniform(-85, 85), rng.triangular(-40, 15, 65)
        image = relight(image.astype(np.float32), landmarks, *lamp, rng.uniform(0.03, 0.3))
    shares = covered_shares(mask, landmarks)
    image = as_levels(image) if kind < 0.2 else image
    if 0.2 <= kind < 0.28:
        squeeze = rng.uniform(-0.45, 0.45)
        x, y = np.exp(np.minimum([squeeze, -squeeze], 0))
        image, landmarks = rescale(image, landmarks, x, y, cv2.INTER_AREA)
    elif 0.28 <= kind < 0.4:
        before, image = face_pattern(image, landmarks), record(image, landmarks, rng, 0.25 * rng.random())
        compression = harm(before, face_pattern(image, landmarks))
    return Degraded(
        image, landmarks, *lamp, float(face_size(landmarks)), 0, compression, 0, 0, squeeze, *shares
    )


def _known(item: Labelled, done: Degraded, eyes_open: float) -> dict[str, tuple[float, float]]:
    """The target and weight of each output that does not come from the recognizer."""
    values = vars(done) | dict(zip(("yaw", "pitch", "roll"), item.pose, strict=True))
    if np.isnan(done.light_azimuth):
        values["light_azimuth"], values["light_elevation"] = np.clip(item.light, -100, 100)
    elif np.hypot(*item.light) > 15:
        values["light_azimuth"] = values["light_elevation"] = np.nan
    values["resolution_px"] = min(done.resolution_px, item.resolution_px, CROP_RESOLUTION_PX)
    values["occlusion"] = np.maximum(done.occlusion, DARK_GLASSES_SHARE * item.eyes_covered)
    values["eyes_covered"] = np.maximum(done.eyes_covered, item.eyes_covered)
    values |= {"eyes_open": eyes_open, "mouth_open": item.mouth_open, "expression": item.expression}

    weights = dict(zip(("yaw", "pitch", "roll"), item.pose_weight, strict=True))
    # An odd fault may itself blur, speckle or hide the face, by an amount that nobody measured.
    plain = 1.0 if done.artefacts < 0.03 else 0.08
    # So may the world, in photos from the wild.
    wild = 0.3 if item.set in ("fairface", "cew") else 1
    for name in ("resolution_px", "noise", "motion_blur", "occlusion", "eyes_covered", "mouth_covered"):
        weights[name] = plain * (1 if values[name] > 0 else wild)
    legible = float(np.clip((values["resolution_px"] - 12) / 25, 0.05, 1)) * (1 - 0.7 * done.artefacts)
    weights["eyes_open"] = legible * (not values["eyes_covered"] >= 0.3)
    weights["mouth_open"] = weights["expression"] = legible * (done.mouth_covered < 0.3)
    return {name: (values[name], weights.get(name, 1)) for name in LEARNED if name in values}


class ViewMaker:
    """The recognizer is aligned as the product will align it: by the analyser's landmarks."""

    def __init__(self, labelled: list[Labelled], analyser: Analyser) -> None:
        self._labelled, self._analyser, self._recognizer = labelled, analyser, MobileFaceNet()
        side_view = np.array([item.set == "cfp" and item.mesh is None for item in labelled])
        chance = np.where(side_view, PROFILE_WEIGHT, [SET_WEIGHT.get(item.set, 1) for item in labelled])
        self._chance = chance / chance.sum()
        self._roomy = [index for index, item in enumerate(labelled) if item.set not in TIGHT_SETS]

    def make(self, count: int, rng: Generator) -> list[View]:
        chosen = rng.choice(len(self._labelled), count, p=self._chance)
        return [self._background(rng) if rng.random() < 0.07 else self._face(index, rng) for index in chosen]

    def clean_templates(self, index: int) -> NDArray[np.float32]:
        """Those of a labelled image and of its mirror image."""
        image = cv2.imread(self._labelled[index].path)
        points = self._placed(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), self._labelled[index].landmarks)
        return np.array([self._recognizer.embed(image, points, mirror) for mirror in (False, True)])

    def _placed(self, grey: NDArray, landmarks: NDArray) -> NDArray:
        return self._analyser.from_landmarks(grey, landmarks[None]).landmarks[0]

    def _background(self, rng: Generator) -> View:
        index = self._roomy[rng.integers(len(self._roomy))]
        item = self._labelled[index]
        image, size = cv2.imread(item.path), float(face_size(item.landmarks))
        centre, width = rng.uniform(0.1, 0.9, 2) * image.shape[1::-1], size * rng.uniform(0.25, 0.8)
        if np.linalg.norm(centre - item.landmarks.mean(0)) < size or rng.random() < 0.15:
            image, centre, width = clutter(rng), np.array([80, 80]), rng.uniform(25, 70)
        landmarks = (ARCFACE_TEMPLATE - ARCFACE_TEMPLATE.mean(0)) * width / FACE_WIDTH + centre
        image, landmarks = head_region(image, landmarks)
        if rng.random() < 0.55:
            degraded = degrade(image, landmarks, rng)
            image, landmarks = degraded.image, degraded.landmarks
        return View(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), landmarks, 0, *_pairs({}), index, None)

    def _face(self, index: int, rng: Generator) -> View:
        item = self._labelled[index]
        image, eyes_open = cv2.imread(item.path), item.eyes_open
        if item.mesh is not None and eyes_open and abs(item.pose[0]) < 40 and rng.random() < 0.04:
            image, eyes_open = close_eyes(image, item.mesh, rng), 0.0
        (image, landmarks), squeeze = _vary(image, item.landmarks, rng, item.set in TIGHT_SETS)
        degraded = rng.random() < DEGRADED_SHARE
        done = (degrade if degraded else _still)(image, landmarks, rng)
        known = _known(item, done, eyes_open) | {"squeeze": (done.squeeze + squeeze, 1)}
        grey = cv2.cvtColor(done.image, cv2.COLOR_BGR2GRAY)
        template = self._recognizer.embed(done.image, self._placed(grey, done.landmarks))
        return View(grey, done.landmarks, item.landmarks_weight, *_pairs(known), index, template, degraded)
