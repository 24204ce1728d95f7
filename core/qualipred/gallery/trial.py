"""The online predictor trained on some subjects' queries and tried on the others'."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import auc, roc_curve

from qualipred.errors import InputError
from qualipred.gallery.metric import cmc
from qualipred.gallery.predictor import Predictor, fit_predictor

PRESERVED = (0.9, 0.6, 0.1)


@dataclass(frozen=True)
class Trial:
    """Arrays run over all queries. Figures are of the tested ones alone."""

    predictor: Predictor
    tested: NDArray[np.bool_]
    ranks: NDArray[np.int64]
    confidence: NDArray[np.float64]

    @property
    def _success(self) -> NDArray[np.bool_]:
        return self.ranks[self.tested] == 1

    def kept(self, preserved: float | None) -> NDArray[np.bool_]:
        """The tested queries that pass at P, or all of them."""
        if preserved is None:
            return self.tested
        return self.tested & (self.confidence >= self.predictor.threshold(preserved))

    def cmc(self, preserved: float | None, depth: int) -> NDArray[np.float64]:
        return cmc(self.ranks[self.kept(preserved)], depth)

    @property
    def error(self) -> float:
        """The share of queries whose success or failure is predicted wrongly."""
        return float(((self.confidence[self.tested] > 0) != self._success).mean())

    def roc(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """False alarms (failures passed) against positive errors (successes removed). Empty without both."""
        if len(set(self._success)) < 2:
            return np.empty(0), np.empty(0)
        false_alarm, passed, _ = roc_curve(self._success, self.confidence[self.tested])
        return false_alarm, 1 - passed

    @property
    def auc(self) -> float:
        false_alarm, positive_error = self.roc()
        return float(auc(false_alarm, 1 - positive_error)) if len(false_alarm) else np.nan

    def summary(self, shares: tuple[float, ...] = PRESERVED) -> pd.DataFrame:
        """Rank-1 accuracy of what is kept at each P, and the share of the successes really kept."""
        rows = []
        for preserved in (None, *shares):
            kept = self.kept(preserved)
            successes = (self.ranks[kept] == 1).sum() / max(self._success.sum(), 1)
            rows.append((preserved or 1.0, int(kept.sum()), self.cmc(preserved, 1)[0], successes))
        return pd.DataFrame(rows, columns=["preserved", "queries", "accuracy", "successes_kept"])


def run_trial(
    features: NDArray, ranks: NDArray, subjects: NDArray, train_share: float = 0.4, seed: int = 0
) -> Trial:
    people = np.random.default_rng(seed).permutation(np.unique(subjects))
    tested = np.isin(subjects, people[round(train_share * len(people)) :])
    if not tested.any():
        raise InputError("No subject is left to test the predictor on. Lower --train-share.")
    predictor = fit_predictor(features[~tested], ranks[~tested] == 1, subjects[~tested], seed)
    return Trial(predictor, tested, ranks, predictor.confidence(features))
