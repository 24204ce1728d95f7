"""Which of a quality table's columns a model takes, for the probe and for the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.profile import Profile
from qualipred.quality.features import Feature
from qualipred.quality.imported import QualityTable
from qualipred.quality.unbiased import UnbiasedAssessor
from qualipred.tables.reading import listed

REFERENCE = "reference_"
"""Before a feature's name, it means the reference's value and not the probe's."""


@dataclass(frozen=True)
class FeatureSource:
    """Which of a quality table's columns a model takes, and how."""

    columns: tuple[Feature, ...]
    reference: bool = False
    unbiased: UnbiasedAssessor | None = None

    @staticmethod
    def of(profile: Profile) -> FeatureSource:
        half = len(profile.features) // 2
        names = profile.feature_names
        paired = half > 0 and names[half:] == [REFERENCE + name for name in names[:half]]
        return FeatureSource(
            profile.features[:half] if paired else profile.features, paired, profile.unbiased
        )

    @property
    def features(self) -> tuple[Feature, ...]:
        own = self.unbiased.features if self.unbiased else self.columns
        theirs = (
            replace(f, name=REFERENCE + f.name, label=f"{f.label or f.name} of the reference", summary=False)
            for f in own
        )
        return (*own, *theirs) if self.reference else own

    def values(self, table: QualityTable) -> Array:
        """One picture's features, for each row of the table."""
        if self.unbiased:
            return self.unbiased.apply(with_true_angles(table, self.unbiased.measured, self.unbiased.angles))
        names = [feature.name for feature in self.columns]
        if missing := [repr(name) for name in names if not table.has(name)]:
            raise InputError(
                f"{table.path} has no column {listed(missing, 10)}, which the profile needs. Its numeric "
                f"columns are: {listed(table.numeric_columns(), 10) or 'none'}. Use the quality tool that "
                "the profile was made with, or train a profile on this one's values."
            )
        return table.values(names)


def with_true_angles(table: QualityTable, measured: Sequence[str], angles: Sequence[str]) -> Array:
    if missing := [name for name in angles if not table.has(name)]:
        raise InputError(
            f"The unbiased assessor needs each picture's true angles, and {table.path} has no column "
            f"{listed(missing)}. It serves evaluation on labelled data only: train without it for other "
            "pictures."
        )
    return table.values([*measured, *angles])
