"""The targets that come from the recognizer: `utility`, `lookalike` and `blandness`."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor

from training.labels import Labelled
from training.network import LEARNED
from training.views import View

TYPICAL_REFERENCE = 0.8
"""The cosine between a good photo and its subject's ideal template."""
THRESHOLD, SOFTNESS = 0.36, 0.02
"""A false match is counted softly round the threshold for an FMR of 0.1%, which steadies rare counts."""
HOPELESS = 0.15
"""A view that resembles its own clean picture less than this has lost its identity."""


def _unit(templates: NDArray) -> NDArray:
    return templates / np.linalg.norm(templates, axis=-1, keepdims=True)


def _lookalike(templates: NDArray, sources: NDArray, clean: NDArray, gallery: NDArray) -> NDArray:
    """The base-10 logarithm of each template's FMR against the gallery's pictures, its own aside."""
    rates, others = [], torch.tensor(clean[gallery].T)
    for start in range(0, len(templates), 1024):
        block = slice(start, start + 1024)
        matches = (torch.tensor(templates[block]) @ others).sub_(THRESHOLD).div_(SOFTNESS).sigmoid_()
        own = torch.tensor(sources[block, None]) == torch.tensor(gallery)
        rates.append(matches.masked_fill_(own, 0).mean(1).numpy())
    return np.log10(np.concatenate(rates) + 2e-5)


def _mated(
    templates: NDArray, sources: NDArray, clean: NDArray, images: pd.DataFrame
) -> tuple[NDArray, NDArray]:
    """Mean mated similarity, as if the references were typical ones, and how many others there were."""
    subject, is_reference = pd.factorize(images["subject"])[0], images["is_reference"].to_numpy()
    totals = np.zeros((subject.max() + 1, clean.shape[1]), np.float32)
    np.add.at(totals, subject[is_reference], clean[is_reference])
    counts = np.bincount(subject, is_reference)
    # A subject whose references agree badly lowers every score, which no single picture can show.
    agreement = ((totals**2).sum(1) - counts + TYPICAL_REFERENCE**2 * 0.5) / (counts * (counts - 1) + 0.5)
    own, others = subject[sources], counts[subject[sources]] - is_reference[sources]
    rest = totals[own] - clean[sources] * is_reference[sources, None]
    similarity = (templates * rest).sum(1) / np.maximum(others, 1)
    return similarity * TYPICAL_REFERENCE / np.sqrt(np.maximum(agreement[own], 0.3)), others


def set_recognizer_targets(views: list[View], labelled: list[Labelled], clean_templates: NDArray) -> None:
    """Where a subject has no second photo, boosted trees fitted on LFW and CFP supply the score."""
    faces = [view for view in views if view.template is not None]
    raw, sources = np.array([view.template for view in faces]), np.array([view.source for view in faces])
    templates, (clean, mirrored) = _unit(raw), _unit(clean_templates).swapaxes(0, 1)
    images = pd.DataFrame([(x.set, x.subject, x.is_reference) for x in labelled])
    images.columns = ["set", "subject", "is_reference"]
    gallery = np.flatnonzero(images["is_reference"] & (images["set"] == "fairface"))

    own = (templates * clean[sources]).sum(1)
    blank = _unit(templates[own < HOPELESS].mean(0))
    blandness, lookalike = templates @ blank, _lookalike(templates, sources, clean, gallery)
    of_source = np.column_stack(
        [
            np.linalg.norm(clean_templates[:, 0], axis=1),
            clean @ blank,
            (clean * mirrored).sum(1),
            np.abs([item.pose[0] for item in labelled]),
        ]
    )
    clues = np.column_stack([own, np.linalg.norm(raw, axis=1), blandness, of_source[sources]])
    mated, others = _mated(templates, sources, clean, images)
    trust = np.where(others > 0, 1 - 0.4 / np.maximum(others, 1), 0)
    web = images["set"].isin(["lfw", "cfp"]).to_numpy()[sources]
    # One-way effects keep the trees from learning particular people.
    trees = HistGradientBoostingRegressor(
        max_iter=150,
        max_depth=4,
        min_samples_leaf=200,
        monotonic_cst=[1, 0, -1, 0, -1, 1, -1],
        random_state=0,
    )
    trees.fit(clues[web & (trust > 0)], mated[web & (trust > 0)], trust[web & (trust > 0)])
    # Even a real score holds much that no single picture shows, such as the years between two photos.
    share = np.where(web, 0.75 * trust, trust > 0)
    utility = share * mated + (1 - share) * trees.predict(clues)

    columns = [LEARNED.index(name) for name in ("utility", "lookalike", "blandness")]
    for view, values, real, kept in zip(
        faces, np.column_stack([utility, lookalike, blandness]), share, own, strict=True
    ):
        view.targets[columns] = values
        # Undegraded faces differ less from one another, and would be drowned out.
        view.weights[columns] = (0.7 + 0.4 * real) * (1 if view.degraded else 1.5), 1, 1
        # Calling an unrecognisable smear a face would teach the network to follow walls.
        view.face_weight = float(np.clip(kept / HOPELESS - 0.8, 0.04, 1))
