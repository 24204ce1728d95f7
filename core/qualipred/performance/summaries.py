"""How a summary feature, such as learned utility, follows the features that cause it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qualipred.performance.arrays import Array, rounded
from qualipred.performance.splines import Basis
from qualipred.quality.features import Feature


@dataclass(frozen=True)
class Summaries:
    """An additive regression of each summary on the causes, all standardised."""

    columns: tuple[int, ...]
    causes: tuple[int, ...]
    basis: Basis
    coefficients: Array
    """(summaries, terms)."""

    @staticmethod
    def fit(standard: Array, features: Sequence[Feature]) -> Summaries | None:
        columns = tuple(index for index, feature in enumerate(features) if feature.summary)
        causes = tuple(index for index, feature in enumerate(features) if not feature.summary)
        if not columns or not causes:
            return None
        # Most faces crowd round the ideal, so knots at quantiles would leave the tails, where it hurts, bare.
        ends = np.quantile(standard[:, causes], [0.005, 0.995], axis=0)
        basis = Basis(rounded(np.linspace(ends[0], ends[1], 9)[1:-1].T))
        terms = basis.expand(standard[:, causes])
        ridge = np.diag(np.where(basis.groups() > len(causes), 10.0, 1e-3))
        coefficients = np.linalg.solve(terms @ terms.T + ridge, terms @ standard[:, columns])
        return Summaries(columns, causes, basis, rounded(coefficients.T))

    def expected(self, standard: Array) -> Array:
        """(n, summaries)."""
        return (self.coefficients @ self.basis.expand(standard[:, self.causes])).T
