"""Simulated recognizers whose true error rates are known, for the benchmarks and tests of the QR model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from qualipred.performance.counts import OperatingPoints, count_matrix, operating_points
from qualipred.performance.training import TrainingData
from qualipred.quality.features import Feature

type Array = NDArray[np.float64]
Surface = Callable[[Array, Array], Array]

SURFACES: dict[str, Surface] = {
    "lopsided bowl": lambda yaw, light: expit(
        -3.5 + np.where(yaw < 0, 4.5, 2.0) * (yaw / 45) ** 2 + 1.5 * (light / 60) ** 2
    ),
    "turned from the light": lambda yaw, light: expit(
        -3 + np.abs(yaw - 10) / 18 + 1.2 * (light / 60) ** 2 - 1.5 * yaw / 45 * light / 60
    ),
    "bump on a slope": lambda yaw, light: (
        0.02
        + 0.45 * expit((-yaw - 22) / 6)
        + 0.15 * expit((yaw - 30) / 6)
        + 0.3 * np.exp(-(((yaw - 10) / 18) ** 2) - ((light - 30) / 22) ** 2)
    ),
}
"""FNMR at FMR 0.1% from yaw in ±45° and light in ±60°. None is the same on the left as on the right."""


@dataclass(frozen=True)
class Simulation:
    quality: pd.DataFrame
    truth: Array
    """Each probe's FNMR at the true threshold for FMR 0.1%."""
    subjects: NDArray[np.int64]
    references: NDArray[np.int64]
    """(probes, comparisons): the subject of each reference. The first is the probe's own."""
    scores: Array

    def data(self, points: OperatingPoints | None = None) -> TrainingData:
        points = points or operating_points(self.scores[:, 1:])
        counts = count_matrix(self.scores, self.references == self.subjects[:, None], self.subjects, points)
        return TrainingData(
            counts, self.quality.to_numpy(), tuple(map(Feature, self.quality.columns)), points
        )

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores and quality tables that a lab would have."""
        probes, width = self.scores.shape
        images = [f"s{subject:04d}/p{probe:05d}.jpg" for probe, subject in enumerate(self.subjects)]
        people = [f"s{subject:04d}" for subject in range(self.references.max() + 1)]
        rows, columns = np.repeat(np.arange(probes), width), self.references.ravel()
        scores = {
            "probe": pd.Categorical.from_codes(rows, images),
            "reference": pd.Categorical.from_codes(columns, [f"{person}/reference.jpg" for person in people]),
            "probe_subject": pd.Categorical.from_codes(self.subjects[rows], people),
            "reference_subject": pd.Categorical.from_codes(columns, people),
            "score": self.scores.ravel().round(5),
        }
        return pd.DataFrame(scores), pd.concat(
            [pd.Series(images, name="image"), self.quality.round(4)], axis=1
        )


def simulate(
    probes: int,
    surface: str = "lopsided bowl",
    irrelevant: int = 0,
    non_mated: int = 50,
    seed: int = 0,
    impostor_drift: float = 0.0,
    two_valued: bool = False,
) -> Simulation:
    """Ten probes a subject. Non-mated scores are standard normal, plus ``impostor_drift`` × light / 60°.

    With ``two_valued`` a mated score says only whether it failed, which is the least that a model can be
    given.
    """
    rng = np.random.default_rng(seed)
    yaw, light = rng.uniform(-45, 45, probes), rng.uniform(-60, 60, probes)
    noise = {f"noise_{index}": rng.normal(size=probes) for index in range(irrelevant)}
    truth = SURFACES[surface](yaw, light)
    people = max(probes // 10, non_mated + 1)
    subjects = np.arange(probes) % people
    offsets = np.r_[0, 1 + rng.permutation(people - 1)[:non_mated]]
    scores = rng.normal(size=(probes, 1 + non_mated))
    scores[:, 0] += ndtri(0.999) - ndtri(truth)
    if two_valued:
        scores[:, 0] = np.where(scores[:, 0] < ndtri(0.999), -5, 9)
    scores[:, 1:] += impostor_drift * light[:, None] / 60
    quality = pd.DataFrame({"yaw": yaw, "light": light, **noise})
    return Simulation(quality, truth, subjects, (subjects[:, None] + offsets) % people, scores)
