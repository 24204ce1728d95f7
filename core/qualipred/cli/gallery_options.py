"""The options and the printing that the gallery commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qualipred.cli import study_options, table_options
from qualipred.cli.console import progress_bar, show_table
from qualipred.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from qualipred.gallery.identification import Identification

Data = Annotated[
    Path | None, typer.Argument(help="Labelled images, or a folder with one image of each person.")
]
ScoresFile = Annotated[
    Path | None, typer.Option("--scores", help="Scores that include gallery against gallery.")
]
Out = Annotated[Path | None, typer.Option("--out", help="The table to write.")]
Queries = Annotated[
    list[Path] | None, typer.Option("--queries", help="A file or folder of images of unknown people.")
]


def protected_inputs(
    data: Path | None, recognizer: str, tables: Sequence[Path | None], *outputs: Path | None
) -> list[Path]:
    """``tables`` are the scores files, which stand in for images and a recognizer."""
    scores = list(filter(None, tables))
    if bool(data) == bool(scores) or bool(data) != bool(recognizer):
        raise InputError("Give either DATA with --recognizer, or --scores.")
    return study_options.protected_inputs(data, scores or [Path(recognizer)], *outputs)


def identification(given: dict[str, Any], assessor: str = "builtin") -> "Identification":
    """The gallery and its queries, from a command's parameters."""
    from qualipred.workflows.gallery import identify_images, identify_scores

    if given["scores"]:
        if given["queries"] or given["copies"]:
            raise InputError("--queries and --degrade need images, not --scores.")
        return identify_scores(given["scores"], table_options.score_options(given))
    settings = study_options.study_settings(
        given["option"], given["models"], given["cache"], given["no_cache"], given["seed"], assessor
    )
    with progress_bar() as progress:
        return identify_images(
            given["data"], given["recognizer"], settings, given["copies"], given["queries"] or [], progress
        )


def show(table: "pd.DataFrame") -> None:
    def cell(value: object) -> object:
        return value if not isinstance(value, float) else "" if value != value else f"{value:.4g}"

    show_table(list(table.columns), ([cell(value) for value in row] for row in table.itertuples(index=False)))


def write(
    table: "pd.DataFrame",
    out: Path | None,
    inputs: Sequence[Path | None],
    found: "Identification | None" = None,
) -> None:
    from qualipred.tables.writing import write_table

    if out:
        images = [] if found is None or found.samples is None else map(Path, found.samples["path"])
        write_table(table, out, [*filter(None, inputs), *images])
