"""Fit the trained parts of ``pca``, ``clda`` and ``isv`` on the network part's subjects.

Run ``python -m training.recognizers``, then ``python -m training.profiles``.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.linalg
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from qualipred.recognizers import clda, isv, pca
from qualipred.recognizers.parts import trained_file, unit_length
from qualipred.recognizers.preparation import colour_crop, grey_crop, tan_triggs
from qualipred.study.references import landmarks_of
from training.data import images
from training.samples import open_extractor

PCA_COMPONENTS = 300
LDA_INPUTS, LDA_DIMENSIONS, COHORT = 250, 128, 500
GAUSSIANS, SESSION_RANK, SESSION_ROUNDS = 256, 80, 6
MOST_YAW = 35
MOST_OF_A_SUBJECT = 16


@dataclass(frozen=True)
class Faces:
    colour: NDArray[np.uint8]
    grey: NDArray[np.uint8]
    subjects: NDArray[np.int64]


def training_faces() -> Faces:
    """Roughly frontal faces, which these methods are made for, and not too many of one person."""
    labelled = images("network").sample(frac=1, random_state=0)
    labelled = labelled[(labelled["view"] != "profile") & ~(labelled["yaw"].abs() > 45)]
    with open_extractor() as extractor:
        samples = extractor.originals(
            labelled.groupby("subject").head(MOST_OF_A_SUBJECT)[["path", "subject"]]
        )
        samples = samples[samples["yaw"].abs() <= MOST_YAW]
        pictures = (extractor.picture(row)[0] for row in samples.itertuples())
        crops = [
            (colour_crop(*face), grey_crop(*face))
            for face in zip(pictures, landmarks_of(samples), strict=True)
        ]
    colour, grey = map(np.stack, zip(*crops, strict=True))
    return Faces(colour, grey, pd.factorize(samples["subject"])[0])


def principal_axes(vectors: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
    """The mean, (pixels, count) axes and the standard deviation along each."""
    mean = vectors.mean(0)
    _, singular, axes = randomized_svd(vectors - mean, count, random_state=0)
    return mean, axes.T, singular / np.sqrt(len(vectors) - 1)


def subject_sums(values: NDArray, subjects: NDArray) -> NDArray:
    """For each face, the sum of ``values`` over its subject's faces."""
    sums = np.zeros((subjects.max() + 1, *values.shape[1:]), values.dtype)
    np.add.at(sums, subjects, values)
    return sums[subjects]


def fit_pca(faces: Faces) -> dict[str, NDArray]:
    vectors = pca.pixel_vectors(np.concatenate([faces.grey, faces.grey[:, :, ::-1]]))
    return dict(zip(("mean", "basis", "deviation"), principal_axes(vectors, PCA_COMPONENTS), strict=True))


def fisher_axes(vectors: NDArray, subjects: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and the axes that best part the subjects, found among the principal ones."""
    mean, axes, _ = principal_axes(vectors, LDA_INPUTS)
    reduced = ((vectors - mean) @ axes).astype(float)
    centres = subject_sums(reduced, subjects) / np.bincount(subjects)[subjects, None]
    within = np.cov(reduced - centres, rowvar=False)
    within += 0.1 * np.trace(within) / len(within) * np.eye(len(within))
    directions = scipy.linalg.eigh(np.cov(centres, rowvar=False), within)[1]
    return mean, axes @ directions[:, ::-1][:, :LDA_DIMENSIONS]


def fit_clda(faces: Faces) -> dict[str, NDArray]:
    channels = clda.channels(np.concatenate([faces.colour, faces.colour[:, :, ::-1]]))
    subjects = np.tile(faces.subjects, 2)
    fitted = []
    for vectors in channels:
        present = vectors.any(1)
        mean, basis = fisher_axes(vectors[present], subjects[present])
        one_each = np.sort(np.unique(subjects[present], return_index=True)[1])[:COHORT]
        fitted.append((mean, basis, unit_length((vectors[present][one_each] - mean) @ basis)))
    return dict(zip(("mean", "basis", "cohort"), map(np.stack, zip(*fitted, strict=True)), strict=True))


def fit_background(grey: NDArray) -> isv.Background:
    rng = np.random.default_rng(0)
    blocks = np.concatenate(
        [rng.permutation(isv.dct_blocks(image))[:60] for image in tan_triggs(grey[:2000])]
    )
    mixture = GaussianMixture(GAUSSIANS, covariance_type="diag", tol=0.02, reg_covar=1e-3, random_state=0)
    mixture.fit(blocks)
    return isv.Background(
        *(part.astype(np.float32) for part in (mixture.weights_, mixture.means_, mixture.covariances_))
    )


def fit_session(counts: NDArray, sums: NDArray, subjects: NDArray) -> NDArray:
    """U by expectation-maximisation, alternating with each subject's offset D z."""
    weight = isv.RELEVANCE + subject_sums(counts, subjects)[..., None]

    def without_identity(sessionless: NDArray) -> NDArray:
        return sums - counts[..., None] * subject_sums(sessionless, subjects) / weight

    residual = without_identity(sums)
    offsets = (residual / (isv.RELEVANCE + counts[..., None])).reshape(len(sums), -1)
    _, axes, deviation = principal_axes(offsets, SESSION_RANK)
    session = isv.SessionSubspace(np.float32(axes * deviation).reshape(*sums.shape[1:], SESSION_RANK))
    for _ in range(SESSION_ROUNDS):
        factors = session.factors(counts, residual)
        moments = np.linalg.inv(session.precision(counts)) + factors[:, :, None] * factors[:, None]
        residual = without_identity(session.remove(counts, sums, factors))
        solved = np.linalg.solve(
            np.tensordot(counts.T, moments, 1), np.tensordot(factors.T, residual, 1).swapaxes(0, 1)
        )
        session = isv.SessionSubspace(np.ascontiguousarray(solved.swapaxes(1, 2)))
    return session.basis


def fit_isv(faces: Faces) -> dict[str, NDArray]:
    background = fit_background(faces.grey)
    repeated = np.bincount(faces.subjects)[faces.subjects] > 1
    session = fit_session(*background.statistics(faces.grey[repeated]), faces.subjects[repeated])
    return vars(background) | {"session": session}


FITS = {"pca": fit_pca, "clda": fit_clda, "isv": fit_isv}


def save(name: str, arrays: dict[str, NDArray]) -> None:
    trained_file(name).parent.mkdir(exist_ok=True)
    halved: dict = {key: array.astype(np.float16) for key, array in arrays.items()}
    np.savez_compressed(trained_file(name), **halved)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(FITS))
    names = parser.parse_args().names
    faces = training_faces()
    print(f"{len(faces.subjects)} faces of {faces.subjects.max() + 1} subjects")
    for name in names:
        save(name, FITS[name](faces))
