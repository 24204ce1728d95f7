"""``qualipred predict``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import say, show_summary, show_table
from qualipred.faces.status import Status
from qualipred.output_kinds import PREDICTIONS

app = typer.Typer()


_SHOWN = 20


@app.command()
def predict(
    quality: shared.QualityFile,
    profile: Annotated[str, typer.Option(help="A shipped profile's name, or a file.")] = "mobilefacenet",
    out: Annotated[Path | None, typer.Option(help="The table of predictions to write.")] = None,
    fmr: Annotated[
        float | None, typer.Option(help="The operating point. By default the profile's own.")
    ] = None,
    roc: Annotated[bool, typer.Option("--roc", help="Add both rates at every operating point.")] = False,
    mode: Annotated[bool, typer.Option("--mode", help="Add the most probable value of each rate.")] = False,
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="Add the threshold that holds the FMR.")
    ] = False,
    gains: Annotated[bool, typer.Option("--gains", help="Add the gain from mending each feature.")] = False,
    reference: Annotated[
        str | None, typer.Option(help="The reference image, if the profile models it.")
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(help="A table of probe and reference, for such a profile.")
    ] = None,
    image_column: shared.ImageColumn = None,
) -> None:
    """Predict error rates from quality values alone."""
    from qualipred.performance.profile import load_profile
    from qualipred.performance.table_predictions import Extras
    from qualipred.performance.wording import caveat, missed
    from qualipred.quality.imported import read_quality
    from qualipred.tables.writing import write_table
    from qualipred.workflows.predict import predict_table

    PREDICTIONS.check(out, filter(None, [quality, pairs, Path(profile)]))
    table = read_quality(quality, image_column)
    model = load_profile(profile, table.assessor_identity)
    frame, notes = predict_table(model, table, fmr, Extras(roc, mode, adaptive, gains), reference, pairs)
    if out:
        write_table(frame, out)
    else:
        best = frame.head(_SHOWN)
        keys = best.filter(["image", "frame", "reference"]).astype("string").fillna("")
        rows = [
            [*key, missed(row.fnmr, row.fnmr_low, row.fnmr_high, row.status != Status.OK), row.status]
            for key, row in zip(keys.to_numpy(), best.itertuples(), strict=True)
        ]
        show_table([*map(str.capitalize, keys), "Prediction", "Status"], rows)
        if len(frame) > _SHOWN:
            say(f"These are the best {_SHOWN}. Use --out to write them all.")
    counted = ", ".join(
        f"{count:,} {status}" for status, count in frame["status"].value_counts(sort=False).items()
    )
    show_summary([f"{len(frame):,} rows: {counted}.", caveat(model, fmr)], notes)
    if (frame["status"] == Status.UNREADABLE).any():
        raise typer.Exit(1)
