"""The options and the ending that the commands on labelled images share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli.console import warn
from qualipred.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from qualipred.study.extraction import StudySettings

_DATA_HELP = "A folder with one subfolder per subject, or a table with path and subject."
_RECOGNIZER_HELP = "lgbphs, gabor-jet, isv, clda, pca, dlib, a named model, a plug-in or an .onnx file."

Data = Annotated[Path, typer.Argument(help=_DATA_HELP, show_default=False)]
RecognizerName = Annotated[str, typer.Option("--recognizer", help=_RECOGNIZER_HELP)]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="A setting of the recognizer, such as metric=l1."),
]
AssessorName = Annotated[str, typer.Option("--assessor", help="The built-in assessor, or a plug-in.")]
Models = Annotated[Path | None, typer.Option("--models", help="A folder of optional model files.")]
Cache = Annotated[
    Path | None,
    typer.Option(
        "--cache", envvar="QUALIPRED_CACHE", help="The folder for templates, if not the user's cache."
    ),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Keep no templates, and so never resume.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds the degradation and the splits.")]
Copies = Annotated[
    int, typer.Option("--degrade", min=0, max=20, help="Degraded copies of each probe, to resemble CCTV.")
]


def name_value_pairs(given: Iterable[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"'{text}' is not of the form NAME=VALUE.")
        pairs[name.strip().lower()] = value.strip()
    return pairs


def study_settings(
    options: list[str] | None,
    models: Path | None,
    cache: Path | None,
    no_cache: bool,
    seed: int = 0,
    assessor: str = "builtin",
) -> "StudySettings":
    from qualipred.study.extraction import StudySettings
    from qualipred.study.template_cache import default_cache_folder

    folder = None if no_cache else cache or default_cache_folder()
    return StudySettings(assessor, models, name_value_pairs(options), folder, seed)


def protected_inputs(data: Path | None, files: Iterable[Path], *outputs: Path | None) -> list[Path]:
    """What the run reads. An output that cannot be written, or would replace any of it, is refused."""
    from qualipred.output import check_output
    from qualipred.study.labelled import read_labelled

    given = [output for output in outputs if output]
    if len({output.resolve() for output in given}) < len(given):
        raise InputError("Two outputs have the same name.")
    inputs = [*files, data] if data else list(files)
    if data and any(output.exists() for output in given):
        inputs += map(Path, read_labelled(data, loose_files=True)["path"])
    for output in given:
        check_output(output, inputs)
    return inputs


def finish(notes: Iterable[str], samples: "pd.DataFrame | None") -> None:
    for note in notes:
        warn(note)
    if samples is not None and (samples["status"] == "unreadable").any():
        raise typer.Exit(1)
