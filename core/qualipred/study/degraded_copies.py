"""Altered copies of a labelled image. Each is made afresh from the file and a seed, and never stored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.study.degradation.chain import degrade


@dataclass(frozen=True)
class Alteration:
    """One way to make a copy of an image."""

    name: str
    """It seeds the copy and names it in the cache, so one name must always mean one alteration."""
    alter: Callable[[NDArray[np.uint8], NDArray, Generator], tuple[NDArray[np.uint8], NDArray]]
    """From a BGR image and its face's landmarks to the altered two."""


def _like_cctv(
    image: NDArray[np.uint8], landmarks: NDArray, rng: Generator
) -> tuple[NDArray[np.uint8], NDArray]:
    degraded = degrade(image, landmarks, rng)
    return degraded.image, degraded.landmarks


def cctv_alterations(copies: int) -> list[Alteration]:
    return [Alteration(f"cctv{copy + 1}", _like_cctv) for copy in range(copies)]
