"""``qualipred rank`` against the scripted baseline and against decoding alone."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.timing import Timing, time_python, time_qualipred

RUNS = 3
"""Short jobs are run this often, in turn, and the median is reported."""
DETECTORS: dict[str, tuple[object, ...]] = {"as installed": (), "ONNX file": ("--models", inputs.MODELS)}


def time_rank(path: Path, *options: object) -> Timing:
    return time_qualipred("rank", path, "--out", inputs.WORK / "ranking.csv", *options)


def time_baseline(path: Path) -> Timing:
    return time_python("-m", "benchmarks.baseline", "script", path, inputs.MODELS)


def time_decoding(path: Path) -> Timing:
    return time_python("-m", "benchmarks.baseline", "decode", path)


def medians(jobs: list[Callable[[], Timing]], runs: int) -> list[Timing]:
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [sorted(times, key=lambda timing: timing.wall_s)[runs // 2] for times in zip(*rounds, strict=True)]


def compare(
    name: str, path: Path, runs: int = 1, baseline_on: tuple[Path, int] | None = None
) -> Iterator[str]:
    """``baseline_on`` is a clip and how many times the input repeats it, where the whole would take long."""
    clip, repeats = baseline_on or (path, 1)
    baseline_s = time_baseline(clip).wall_s * repeats
    jobs = [lambda: time_decoding(path), *(partial(time_rank, path, *extra) for extra in DETECTORS.values())]
    decoding, *ours = medians(jobs, runs)
    for detector, timing in zip(DETECTORS, ours, strict=True):
        yield (
            f"| {name} | {detector} | {timing.wall_s:.1f} s | {baseline_s:.0f} s | {decoding.wall_s:.1f} s "
            f"| {baseline_s / timing.wall_s:.1f}× | {timing.wall_s / decoding.wall_s:.2f}× "
            f"| {timing.peak_mb:.0f} MB |"
        )


def report() -> Iterator[str]:
    yield "| Input | Detector | `rank` | Baseline | Decoding | Speed-up | Time over decoding | Memory |"
    yield "|---|---|---|---|---|---|---|---|"
    yield from compare("Crowd, 800×600, 1 min", inputs.crowd(), RUNS)
    yield from compare("Mostly empty, 1080p, 5 min", inputs.empty(), 1, (inputs.empty_minute(), 5))
    yield from compare("40 photos of 12 MP", inputs.photos(), RUNS)
    yield from compare("10,000 small images", inputs.small_images())


def growth() -> Iterator[str]:
    yield "| Footage | Detector | 1 min | 10 min | Ratio | Memory, 1 min | Memory, 10 min |"
    yield "|---|---|---|---|---|---|---|"
    for detector, options in DETECTORS.items():
        short, long = time_rank(inputs.crowd(), *options), time_rank(inputs.long_crowd(), *options)
        yield (
            f"| Crowd | {detector} | {short.wall_s:.1f} s | {long.wall_s:.1f} s "
            f"| {long.wall_s / short.wall_s:.1f} | {short.peak_mb:.0f} MB | {long.peak_mb:.0f} MB |"
        )
