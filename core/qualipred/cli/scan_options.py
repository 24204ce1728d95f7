"""The options that ``rank`` and ``assess`` share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qualipred.cli.option_groups import option_in
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.faces.units import ScanSettings

_WHERE = "What to examine"
_HOW = "How to run"

Inputs = Annotated[list[Path] | None, typer.Argument(help="Pictures, videos and folders.", readable=False)]
Models = Annotated[
    Path | None, option_in(_HOW, "A folder of optional model files (or QUALIPRED_MODELS).", resolve_path=True)
]
Workers = Annotated[
    int | None, option_in(_HOW, "Processes to use. By default one a core, up to four.", min=1, max=60)
]


@dataclass(frozen=True)
class ScanOptions:
    exhaustive: Annotated[
        bool, option_in(_WHERE, "Run the detector on all of every frame.", "--exhaustive")
    ] = False
    start: Annotated[
        str | None, option_in(_WHERE, "Begin this far into each video: seconds or [H:]MM:SS.")
    ] = None
    end: Annotated[str | None, option_in(_WHERE, "Stop this far into each video.")] = None
    region: Annotated[str | None, option_in(_WHERE, "Keep only faces within X,Y,W,H, in pixels.")] = None
    rotate: Annotated[
        Literal["auto", "0", "90", "180", "270"],
        option_in(
            _WHERE, "Turn the sources clockwise. With auto, each is turned the way up that its faces show."
        ),
    ] = "auto"
    pixel_aspect: Annotated[
        float | None,
        option_in(_WHERE, "A pixel's width over its height: 2 for half-width footage, 1 for no stretch."),
    ] = None
    woven: Annotated[
        bool, option_in(_WHERE, "Keep both fields of video whose faces are combed.", "--woven")
    ] = False
    sequence: Annotated[
        bool, option_in(_WHERE, "Take each folder's pictures as one video.", "--sequence")
    ] = False
    models: Models = None
    workers: Workers = None
    scheduler: Annotated[str | None, option_in(_HOW, "Run on the Dask cluster at this address.")] = None
    gpu: Annotated[bool, option_in(_HOW, "Run the ONNX detector on a GPU.", "--gpu")] = False

    def settings(self, assessor: str = "builtin") -> ScanSettings:
        from qualipred.faces.units import ScanSettings

        return ScanSettings(
            exhaustive=self.exhaustive,
            start_s=parse_time(self.start),
            end_s=parse_time(self.end),
            region=parse_region(self.region),
            pixel_aspect=self.pixel_aspect,
            rotate=None if self.rotate == "auto" else int(self.rotate),
            woven=self.woven,
            sequence=self.sequence,
            assessor=assessor,
            models_dir=self.models,
            gpu=self.gpu,
            workers=self.workers,
            scheduler=self.scheduler,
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
    except ValueError, OverflowError:
        raise InputError(f"'{text}' is not a region. Give X,Y,W,H in pixels, such as 0,0,640,360.") from None
    return x, y, width, height
