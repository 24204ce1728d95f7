"""A validated profile from a lab's tables of scores and quality values."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from qualipred.evaluation.lab_tables import LabTables
from qualipred.evaluation.model_choices import ModelChoices, prepare_training, provenance
from qualipred.evaluation.validation import validated_profile
from qualipred.performance.profile import Profile
from qualipred.progress import Progress, silent
from qualipred.quality.imported import read_quality
from qualipred.tables.score_formats import guess_format, open_scores


@dataclass(frozen=True)
class Training:
    profile: Profile
    summary: tuple[str, ...]
    """What the scores file held."""
    notes: list[str]
    """What the user should know was left out or is doubtful."""


@dataclass(frozen=True)
class Preview:
    """What a file seems to hold, for a person to confirm before training."""

    columns: list[str]
    first_row: list[str]
    format: str = ""
    guessed: dict[str, str] = field(default_factory=dict)
    """For scores: from each part of the long table to the column that plays it."""
    features: list[str] = field(default_factory=list)
    """For quality: the columns that would be modelled."""


def preview_scores(path: Path) -> Preview:
    table, parts = open_scores(path, {})
    return Preview(table.columns, table.layout.first_row, guess_format(table, parts), parts)


def preview_quality(path: Path) -> Preview:
    table = read_quality(path)
    columns = ["image", *table.numeric_columns()]
    features = [feature.name for feature in table.choose_features()[0]]
    return Preview(columns, table.rows[columns].iloc[0].map(str).tolist(), features=features)


def train_from_tables(
    tables: LabTables,
    choices: ModelChoices | None = None,
    name: str = "",
    recognizer: str = "",
    calibration: str = "",
    progress: Progress = silent,
) -> Training:
    dataset, source, settings = prepare_training(tables, choices or ModelChoices(), progress)
    profile = validated_profile(
        dataset.data, provenance(dataset, name, recognizer, calibration), settings, progress
    )
    return Training(replace(profile, unbiased=source.unbiased), dataset.scores.summary, dataset.notes)
