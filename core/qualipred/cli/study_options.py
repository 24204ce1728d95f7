"""The options and the ending that the commands on labelled images share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli.console import warn
from qualipred.cli.option_groups import name_value_pairs
from qualipred.cli.scan_options import Models
from qualipred.faces.status import Status

if TYPE_CHECKING:
    import pandas as pd

    from qualipred.study.extraction import StudySettings

_DATA_HELP = "A folder with one subfolder per subject, or a table with path and subject."
_RECOGNIZER_HELP = "lgbphs, gabor-jet, isv, clda, pca, dlib, a named model, a plug-in or an .onnx file."

Data = Annotated[Path, typer.Argument(help=_DATA_HELP, show_default=False)]
RecognizerName = Annotated[str, typer.Option("--recognizer", help=_RECOGNIZER_HELP)]
AssessorName = Annotated[str, typer.Option("--assessor", help="The built-in assessor, or a plug-in.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds the degradation and the splits.")]
Copies = Annotated[
    int, typer.Option("--degrade", min=0, max=20, help="Degraded copies of each probe, to resemble CCTV.")
]


@dataclass(frozen=True)
class StudyOptions:
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A setting of the recognizer, such as metric=l1."),
    ] = None
    models: Models = None
    cache: Annotated[
        Path | None, typer.Option(help="Keep the face templates in this folder for 30 days, for later runs.")
    ] = None
    no_cache: Annotated[
        bool,
        typer.Option("--no-cache", help="Keep no templates even from a stopped run, and so never resume."),
    ] = False

    def settings(self, seed: int = 0, assessor: str = "builtin") -> StudySettings:
        from qualipred.study.extraction import StudySettings

        options = name_value_pairs(self.option, "--option metric=l1")
        return StudySettings(assessor, self.models, options, self.cache, seed, resumable=not self.no_cache)


def finish(notes: Iterable[str], samples: pd.DataFrame | None) -> None:
    for note in notes:
        warn(note)
    if samples is not None and (samples["status"] == Status.UNREADABLE).any():
        raise typer.Exit(1)
