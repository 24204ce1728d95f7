"""Write a case of made-up faces: the doorway's measurements with a little scatter, on four cameras' footage.

python -m benchmarks.large_case CASE [FACES]
"""

import sys
from dataclasses import replace
from itertools import islice
from math import ceil
from pathlib import Path

import numpy as np

from benchmarks.inputs import DOORWAY, doorway_frames
from benchmarks.scenes import write_looped, write_video
from qualipred.case.store import Case
from qualipred.faces.appearance import SAMPLES_SHAPE
from qualipred.faces.linking import Followed, LooseEnd, link_faces
from qualipred.faces.units import FaceRows, ScanSettings, Unit
from qualipred.media.description import describe
from qualipred.media.sources import Source
from qualipred.media.spans import Span
from qualipred.scanning.order import spread
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan

FACES = 2_000_000
_CAMERAS, _FACES_A_FRAME, _TRACK_FRAMES, _UNIT_FRAMES, _RATE = 4, 10, 100, 1000, 25


def write_large_case(path: Path, faces: int = FACES) -> None:
    """The footage is a still picture, which is kept beside the case."""
    settings, rng = ScanSettings(workers=0), np.random.default_rng(0)
    results = list(scan([DOORWAY], settings))
    real = FaceRows.concatenate(
        [result.faces[np.argsort(result.faces.track, stable=True)] for result in results]
    )
    units = ceil(faces / _CAMERAS / _FACES_A_FRAME / _UNIT_FRAMES)
    sources = [Source(_footage(path, camera, units), "video") for camera in range(_CAMERAS)]
    descriptions = {source: describe(source) for source in sources}
    with Case.open(path, create=True) as case:
        case.begin(sources, settings)
        for number in spread(units).tolist():
            frames = number * _UNIT_FRAMES, (number + 1) * _UNIT_FRAMES
            span = Span(*frames, frames[0] / _RATE, (frames[1] - 1) / _RATE)
            for source in sources:
                rows, ends = _linked(_made_up(real, span, rng), rng)
                unit, about = Unit(source, span, settings), descriptions[source]
                case.add(
                    [
                        replace(
                            results[0],
                            unit=unit,
                            faces=rows,
                            examined=(span,),
                            description=about,
                            loose_ends=ends,
                        )
                    ]
                )
        kept_ranking(case)


def _footage(case: Path, camera: int, units: int) -> Path:
    picture = next(islice(doorway_frames(), 300 + 20 * camera % 120, None))
    clip = write_video(case.with_name(f"{case.stem}-still.mp4"), [picture] * 50, _RATE)
    return write_looped(case.with_name(f"{case.stem}-{camera + 1}.mp4"), clip, units * _UNIT_FRAMES // 50)


def _linked(faces: FaceRows, rng: np.random.Generator) -> tuple[FaceRows, tuple[LooseEnd, ...]]:
    """As a worker links a unit's faces. Each track has a look of its own."""
    looks = rng.integers(1, 256, (faces.track.max() + 1, *SAMPLES_SHAPE), np.uint8)[faces.track]
    scene = np.full((len(faces), 96), 128, np.uint8)
    track, ends = link_faces(
        Followed(faces.frame, faces.time_s, faces.boxes, faces.track, faces.repeated, looks, scene)
    )
    return replace(faces, track=track), ends


def _made_up(real: FaceRows, span: Span, rng: np.random.Generator) -> FaceRows:
    """Each track keeps to a place of its own, and takes a run of the real faces."""
    frame = np.arange(span.start, span.stop).repeat(_FACES_A_FRAME)
    lane = np.tile(np.arange(_FACES_A_FRAME), len(span))
    turn, age = np.divmod(frame - span.start, _TRACK_FRAMES)
    track = turn * _FACES_A_FRAME + lane
    faces = real[(rng.integers(len(real), size=track.max() + 1)[track] + age // 4) % len(real)]
    corner = np.column_stack([20 + 155 * (lane % 5), 20 + 145 * (lane // 5 + 2 * (turn % 2))])
    scale = 80 / faces.boxes[:, 2:3]
    scatter = 0.05 * real.features.std(axis=0) * rng.standard_normal(faces.features.shape, np.float32)
    return replace(
        faces,
        frame=frame,
        time_s=frame / _RATE,
        track=track,
        boxes=np.hstack([corner, faces.boxes[:, 2:] * scale]).astype(np.float32),
        landmarks=((faces.landmarks - faces.boxes[:, None, :2]) * scale[..., None] + corner[:, None]).astype(
            np.float32
        ),
        features=(faces.features + scatter).clip(real.features.min(axis=0), real.features.max(axis=0)),
    )


if __name__ == "__main__":
    write_large_case(Path(sys.argv[1]), *map(int, sys.argv[2:]))
