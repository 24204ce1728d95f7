"""Wang and Ji's online predictor: whether a query's first match is right, from the scores alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import SVC

from qualipred.errors import InputError
from qualipred.gallery.metric import normalise

_FOLDS = 4
_MOST_TRAINING = 4000  # An SVM's cost grows with the square of its training set.


@dataclass(frozen=True)
class PredictorSettings:
    preserved: float = 0.9
    """P: the share of the right matches to keep."""
    train_share: float = 0.4
    """The share of the subjects that train the predictor."""
    k: int = 20
    m: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 < self.preserved <= 1 and 0 < self.train_share < 1):
            raise InputError("P and the training share are fractions between 0 and 1, such as 0.9 for 90%.")
        if not (1 <= self.k <= 100 and 1 <= self.m <= 100):
            raise InputError("The ranks K and M must be from 1 to 100.")


def rank_differences(actual: NDArray, perfect: NDArray, k: int, m: int) -> NDArray[np.float64]:
    """V: w_k (S(x, j_k) − S(j_m, j_k)) for each of the first ``m`` and ``k`` ranks, as (queries, m × k).

    ``actual`` is (queries, gallery) and ``perfect`` is (gallery, gallery). The slides leave the weights
    open; here w_k = 1 / √k.
    """
    actual, perfect = normalise(actual), normalise(perfect)
    ranked = np.argsort(-actual, axis=1, kind="stable")
    first_k, first_m = ranked[:, :k], ranked[:, :m]
    differences = (
        np.take_along_axis(actual, first_k, 1)[:, None] - perfect[first_m[..., None], first_k[:, None]]
    )
    return (differences / np.sqrt(np.arange(1, first_k.shape[1] + 1))).reshape(len(actual), -1)


def with_quality(differences: NDArray, fnmr: NDArray) -> NDArray[np.float64]:
    """Append the predicted FNMR's logit, scaled to about the spread of the largest difference."""
    fnmr = np.clip(fnmr, 0.005, 0.995)
    return np.column_stack([differences, 0.1 * np.log(fnmr / (1 - fnmr))])


@dataclass(frozen=True)
class Predictor:
    svm: SVC
    success_confidence: NDArray[np.float64]
    """Each recognized training query's confidence, from an SVM that had not seen its subject."""

    def confidence(self, features: NDArray) -> NDArray[np.float64]:
        """Above 0, success is likelier than failure."""
        return self.svm.decision_function(features)

    def threshold(self, preserved: float) -> float:
        """The confidence that keeps the share P of the successes."""
        return float(np.quantile(self.success_confidence, 1 - preserved))


def _svm() -> SVC:
    # With a few hundred queries to learn from, a radial kernel only overfits.
    return SVC(kernel="linear")


def fit_predictor(features: NDArray, success: NDArray, subjects: NDArray, seed: int = 0) -> Predictor:
    chosen = np.sort(np.random.default_rng(seed).permutation(len(success))[:_MOST_TRAINING])
    features, success, subjects = features[chosen], success[chosen], subjects[chosen]
    right, wrong = (len(set(subjects[outcome])) for outcome in (success, ~success))
    folds = []
    if min(right, wrong) >= _FOLDS:
        folds = list(StratifiedGroupKFold(_FOLDS).split(features, success, subjects))
    if not folds or any(len(set(success[train])) < 2 for train, _ in folds):
        raise InputError(
            f"The predictor learns from right and wrong matches of at least {_FOLDS} subjects each, but the "
            f"training queries have right ones for {right} and wrong ones for {wrong}. Add subjects, raise "
            "--train-share, or make the queries harder with --degrade."
        )
    held_out = np.zeros(len(success))
    for train, test in folds:
        if len(test):
            held_out[test] = _svm().fit(features[train], success[train]).decision_function(features[test])
    return Predictor(_svm().fit(features, success), held_out[success])
