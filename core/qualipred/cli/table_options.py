"""The options that say how to read a lab's tables."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli.option_groups import name_value_pairs, option_in

if TYPE_CHECKING:
    from qualipred.evaluation.lab_tables import LabTables
    from qualipred.performance.profile import Profile
    from qualipred.tables.scores import ScoreOptions

_PANEL = "Reading the tables"

ScoresFile = Annotated[Path, typer.Option(help="Scores: a long table, a labelled matrix or Bob's text.")]
QualityFile = Annotated[Path, typer.Option(help="Quality values from any tool, a row an image.")]
ImageColumn = Annotated[str | None, option_in(_PANEL, "The quality table's column of image names.")]
Distances = Annotated[
    bool | None,
    option_in(
        _PANEL, "Which way the scores run. By default the mated ones tell.", "--distances/--similarities"
    ),
]


@dataclass(frozen=True)
class ScoreReading:
    format: Annotated[
        str | None, option_in(_PANEL, "long, matrix or bob, if the guess is wrong.", "--format")
    ] = None
    columns: Annotated[
        list[str] | None,
        option_in(
            _PANEL, "A column of the scores by another name, as score=sim.", "--column", metavar="PART=NAME"
        ),
    ] = None
    failure_values: Annotated[
        list[str] | None,
        option_in(_PANEL, "A score or a word that marks a failed comparison.", "--failure-value"),
    ] = None
    subjects: Annotated[Path | None, option_in(_PANEL, "A table of image and subject.")] = None
    subject_pattern: Annotated[
        str | None, option_in(_PANEL, "A regular expression whose group is the subject in a name.")
    ] = None

    def score_options(self, distances: bool | None = None) -> ScoreOptions:
        from qualipred.tables.scores import ScoreOptions

        return ScoreOptions(
            self.format,
            name_value_pairs(self.columns, "--column score=similarity"),
            distances,
            tuple(map(_number_or_word, self.failure_values or ())),
            self.subjects,
            self.subject_pattern,
        )


@dataclass(frozen=True)
class TableReading(ScoreReading):
    """The options for scores whose error rates are measured, and for the quality table beside them."""

    uncut: Annotated[
        bool, option_in(_PANEL, "The pairs were chosen without regard to their scores.", "--uncut")
    ] = False
    image_column: ImageColumn = None

    def score_options(self, distances: bool | None = None) -> ScoreOptions:
        return replace(super().score_options(distances), uncut=self.uncut)

    def tables(self, scores: Path, quality: Path, distances: bool | None = None) -> LabTables:
        from qualipred.evaluation.lab_tables import LabTables

        return LabTables(scores, quality, self.score_options(distances), self.image_column)


def profile_for(name: str, quality: Path, image_column: str | None = None) -> Profile:
    """A shipped profile's name stands for the one of whichever analyser measured the quality table."""
    from qualipred.performance.profile import load_profile
    from qualipred.quality.imported import read_quality

    return load_profile(name, read_quality(quality, image_column).assessor_identity)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return text
