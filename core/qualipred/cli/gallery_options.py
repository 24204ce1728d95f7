"""The options that give the gallery commands their scores: images and a recognizer, or a scores table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli.console import progress_bar
from qualipred.cli.study_options import Copies, RecognizerName, Seed, StudyOptions
from qualipred.cli.table_options import Distances, ScoreReading
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.gallery.identification import Identification

ScoresFile = Annotated[Path | None, typer.Option(help="Scores that include gallery against gallery.")]


@dataclass(frozen=True)
class GallerySource(ScoreReading, StudyOptions):
    data: Annotated[
        Path | None, typer.Argument(help="Labelled images, or a folder with one image of each person.")
    ] = None
    recognizer: RecognizerName = ""
    distances: Distances = None

    def inputs(self, *tables: Path | None) -> list[Path]:
        """The files that the run reads. ``tables`` are scores, which stand in for images and a recognizer."""
        if bool(self.data) == any(tables) or bool(self.data) != bool(self.recognizer):
            raise InputError("Give either DATA with --recognizer, or --scores.")
        return list(filter(None, [self.data, self.subjects, *tables]))


@dataclass(frozen=True)
class GallerySearch(GallerySource):
    """The options for a gallery together with the queries that search it."""

    scores: ScoresFile = None
    queries: Annotated[
        list[Path] | None, typer.Option(help="A file or folder of images of unknown people.")
    ] = None
    copies: Copies = 0
    seed: Seed = 0

    def identification(self, assessor: str = "builtin") -> Identification:
        from qualipred.workflows.gallery import identify_images, identify_scores

        if self.scores:
            if self.queries or self.copies:
                raise InputError("--queries and --degrade need images, not --scores.")
            return identify_scores(self.scores, self.score_options(self.distances))
        assert self.data
        settings = self.settings(self.seed, assessor)
        with progress_bar() as progress:
            return identify_images(
                self.data, self.recognizer, settings, self.copies, self.queries or [], progress
            )
