"""``qualipred rank`` against the scripted baseline and against decoding alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.timing import Timing, time_python, time_qualipred

DETECTORS: dict[str, tuple[object, ...]] = {"as installed": (), "ONNX file": ("--models", inputs.MODELS)}


@dataclass(frozen=True)
class Job:
    name: str
    path: Callable[[], Path]
    runs: int = 1
    """Short jobs are run several times, in turn, and the median is reported. The baseline runs once."""
    tenth: "Job | None" = None
    """The job with a tenth of this footage. This one is then compared with that, not with the baseline."""


_CROWD = Job("Crowd, 800×600, 1 min", inputs.crowd, 3)
_EMPTY = Job("Mostly empty, 1080p, 1 min", inputs.empty, 3)
JOBS = (
    _CROWD,
    Job("Crowd, 800×600, 10 min", inputs.long_crowd, tenth=_CROWD),
    _EMPTY,
    Job("Mostly empty, 1080p, 10 min", inputs.long_empty, tenth=_EMPTY),
    Job("40 photos of 12 megapixels", inputs.photos),
    Job("10,000 images of 250×250", inputs.small_images),
)


def medians(job: Job) -> list[Timing]:
    """Of decoding alone, then of ``rank`` with each detector."""
    rank = partial(time_qualipred, "rank", job.path(), "--out", inputs.WORK / "ranking.csv")
    decode = partial(time_python, "-m", "benchmarks.baseline", "decode", job.path())
    rounds = [[decode(), *(rank(*options) for options in DETECTORS.values())] for _ in range(job.runs)]
    return [sorted(timings)[job.runs // 2] for timings in zip(*rounds, strict=True)]


def report() -> Iterator[str]:
    yield "| Input | Detector | `rank` | Baseline | Speed-up | Decoding | Over decoding | Growth | Memory |"
    yield "|---|---|---|---|---|---|---|---|---|"
    wall_s: dict[tuple[Job, str], float] = {}
    for job in JOBS:
        decoding, *ours = medians(job)
        script = (
            None
            if job.tenth
            else time_python("-m", "benchmarks.baseline", "script", job.path(), inputs.MODELS)
        )
        for detector, timing in zip(DETECTORS, ours, strict=True):
            wall_s[job, detector] = timing.wall_s
            cells = (
                *(job.name, detector, f"{timing.wall_s:.1f} s"),
                *(
                    (f"{script.wall_s:.0f} s", f"{script.wall_s / timing.wall_s:.1f}×")
                    if script
                    else ("", "")
                ),
                *(f"{decoding.wall_s:.1f} s", f"{timing.wall_s / decoding.wall_s:.2f}×"),
                f"{timing.wall_s / wall_s[job.tenth, detector]:.1f}×" if job.tenth else "",
                f"{timing.peak_mb:.0f} MB",
            )
            yield f"| {' | '.join(cells)} |"
