"""The options that ``rank`` and ``assess`` share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.faces.units import ScanSettings

_WHERE = "What to examine"
_HOW = "How to run"

Inputs = Annotated[list[Path] | None, typer.Argument(help="Pictures, videos and folders.", readable=False)]
Exhaustive = Annotated[
    bool, typer.Option("--exhaustive", help="Run the detector on all of every frame.", rich_help_panel=_WHERE)
]
Start = Annotated[
    str | None,
    typer.Option(help="Begin this far into each video: seconds or [H:]MM:SS.", rich_help_panel=_WHERE),
]
End = Annotated[str | None, typer.Option(help="Stop this far into each video.", rich_help_panel=_WHERE)]
Region = Annotated[
    str | None, typer.Option(help="Keep only faces within X,Y,W,H, in pixels.", rich_help_panel=_WHERE)
]
PixelAspect = Annotated[
    float | None,
    typer.Option(help="A pixel's width over its height: 2 for half-width pictures.", rich_help_panel=_WHERE),
]
Sequence = Annotated[
    bool,
    typer.Option("--sequence", help="Take each folder's pictures as one video.", rich_help_panel=_WHERE),
]
Models = Annotated[
    Path | None,
    typer.Option(
        help="A folder of optional model files (or QUALIPRED_MODELS).",
        resolve_path=True,
        rich_help_panel=_HOW,
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=60, help="Processes to use. By default one a core, up to four.", rich_help_panel=_HOW
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(help="Run on the Dask cluster at this address.", rich_help_panel=_HOW)
]
Gpu = Annotated[bool, typer.Option("--gpu", help="Run the ONNX detector on a GPU.", rich_help_panel=_HOW)]


def scan_settings(options: dict[str, Any]) -> "ScanSettings":
    """From a command's parameters."""
    from qualipred.faces.units import ScanSettings

    return ScanSettings(
        exhaustive=options["exhaustive"],
        start_s=parse_time(options["start"]),
        end_s=parse_time(options["end"]),
        region=parse_region(options["region"]),
        pixel_aspect=options["pixel_aspect"],
        sequence=options["sequence"],
        assessor=options.get("assessor", ScanSettings.assessor),
        models_dir=options["models"],
        gpu=options["gpu"],
        workers=options["workers"],
        scheduler=options["scheduler"],
    )


def parse_time(text: str | None) -> float | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|\.\d+)\s*s?", text.strip())):
        raise InputError(f"'{text}' is not a time. Give seconds from the start, such as 90 or 1:30.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def parse_region(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = (round(float(part)) for part in re.split(r"[,;\s]+", text.strip("()[] ")))
    except (ValueError, OverflowError):
        raise InputError(f"'{text}' is not a region. Give X,Y,W,H in pixels, such as 0,0,640,360.") from None
    return x, y, width, height
