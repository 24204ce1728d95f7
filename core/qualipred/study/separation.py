"""How well a recognizer's scores part people, and the preprocessing under which a network does it best."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.evaluation.metrics import eer
from qualipred.faces.status import Status
from qualipred.performance.counts import percent
from qualipred.recognizers.onnx_embedding import OnnxEmbedding, Preprocessing
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import Comparisons
from qualipred.study.extraction import Extractor
from qualipred.study.references import landmarks_of, unlike_a_portrait

# On the best probes a face network errs in a few per cent of pairs, and eigenfaces in a third.
_WORST_NETWORK_EER = 0.2
_WORST_EER = 0.44
# Given pixels on the wrong scale, a network may still part easy photos, but in the third decimal.
_ALIKE_COSINE = 0.98
_SAMPLE_SUBJECTS, _SAMPLE_IMAGES_EACH = 32, 3
_FEWEST_MATED_PAIRS = 5
# A network that normalises its own input scores almost alike on several scales. The likeliest then stays.
_WORTHWHILE_GAIN = 1.02


def poor_separation(comparisons: Comparisons, extractor: Extractor, recognizer: Recognizer) -> str:
    """Why the scores are not worth a profile, or nothing if they are."""
    rows = np.flatnonzero(comparisons.undegraded & (comparisons.probes["status"] == Status.OK))
    order = np.argsort(
        unlike_a_portrait(comparisons.probes.iloc[rows], extractor.assessor.features).to_numpy()
    )
    # Half of a small set, and a fifth of a large one, which may be mostly side views.
    better = comparisons[rows[order[: max(20, min(len(rows) // 2, 150), len(rows) // 5)]]]
    error = eer(better.mated_scores(), better.non_mated_scores())
    network = recognizer if isinstance(recognizer, OnnxEmbedding) else None
    if error > (_WORST_NETWORK_EER if network else _WORST_EER):
        sign = f"the equal error rate is {percent(error)} on the best probes, and chance is 50%"
    elif network and (cosine := np.nanmedian(better.non_mated_scores())) > _ALIKE_COSINE:
        sign = f"different people have a median cosine of {cosine:.4f}, so every face looks the same to it"
    else:
        return ""
    advice = network.advice if network else "Check that each subject's images show one person."
    return f"The scores of {recognizer.name} hardly separate: {sign}. {advice}"


def choose_preprocessing(extractor: Extractor, labelled: pd.DataFrame, network: OnnxEmbedding) -> str:
    """Give the network the open preprocessing that best parts a sample of subjects, and say which that is."""
    named = labelled[(labelled["subject"] != "") & labelled.duplicated("subject", keep=False)]
    shuffled = named.sample(frac=1, random_state=0)
    chosen = shuffled["subject"].isin(shuffled["subject"].unique()[:_SAMPLE_SUBJECTS])
    sample = extractor.originals(shuffled[chosen].groupby("subject").head(_SAMPLE_IMAGES_EACH))
    sample = sample[sample["status"] == Status.OK].drop_duplicates("digest")
    first, second = np.triu_indices(len(sample), 1)
    subjects = sample["subject"].to_numpy()
    mated = subjects[first] == subjects[second]
    if min(mated.sum(), (~mated).sum()) < _FEWEST_MATED_PAIRS:
        return f"{network.name} is given {network.preprocessing}, a guess: too few faces have a mate."
    faces = zip(sample.itertuples(), landmarks_of(sample), strict=True)
    crops = np.stack([network.crop(extractor.picture(row)[0], landmarks) for row, landmarks in faces])
    likeliest, separations = network.candidates[0], dict[Preprocessing, float]()

    def attempt(candidates: list[Preprocessing]) -> None:
        for network.preprocessing in candidates:
            extractor.progress("Finding the preprocessing", len(separations), len(network.candidates))
            try:
                templates = network.embed(crops)
            except InputError:  # The wrong scale may overflow.
                separations[network.preprocessing] = -np.inf
            else:
                scores = network.compare(templates, templates)[first, second]
                separations[network.preprocessing] = _d_prime(scores[mated], scores[~mated])

    # The scale matters far more than the order of the channels, so the other order is tried on the best two.
    attempt([each for each in network.candidates if each.channels == likeliest.channels])
    scales = [(each.mean, each.std) for each in sorted(separations, key=separations.__getitem__)[-2:]]
    attempt(
        [each for each in network.candidates if each not in separations and (each.mean, each.std) in scales]
    )
    best = max(separations, key=separations.__getitem__)
    network.preprocessing = (
        best if separations[best] > _WORTHWHILE_GAIN * separations[likeliest] else likeliest
    )
    return (
        f"{network.name} is given {network.preprocessing}. Of {len(separations)} preprocessings tried on "
        f"{len(sample)} faces, none parts people clearly better."
    )


def _d_prime(mated: NDArray, non_mated: NDArray) -> float:
    """The distance between the two kinds of score, in their standard deviations."""
    # The floor keeps rounding error from passing for separation where every face gets the same template.
    return float((mated.mean() - non_mated.mean()) / np.sqrt((mated.var() + non_mated.var()) / 2 + 1e-6))
