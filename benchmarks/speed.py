"""Whole commands against the scripted baseline, against decoding alone, and against each other.

python -m benchmarks.speed [scanning] [awkward] [large]

Run it on an idle machine. It takes half an hour, and the first run longer, to make its inputs.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median_low

from benchmarks import inputs
from benchmarks.large_case import FACES
from benchmarks.timing import Timing, time_python, time_qualipred

_SFACE = inputs.MODELS / "face_recognition_sface_2021dec_int8bq.onnx"


def in_turn(*jobs: Callable[[], Timing]) -> list[tuple[Timing, ...]]:
    """Each job's three timings. The jobs take turns, so that a passing load on the machine meets them all."""
    return list(zip(*([job() for job in jobs] for _ in range(3)), strict=True))


def medians(*jobs: Callable[[], Timing]) -> list[Timing]:
    return list(map(median_low, in_turn(*jobs)))


def _ratios(over: tuple[Timing, ...], under: tuple[Timing, ...], digits: int) -> str:
    """The median of the rounds, and their range."""
    low, middle, high = sorted(one.wall_s / other.wall_s for one, other in zip(over, under, strict=True))
    return f"{middle:.{digits}f}× ({low:.{digits}f}–{high:.{digits}f})"


def _seconds(timings: tuple[Timing, ...]) -> str:
    return f"{median_low(timings).wall_s:.1f} s"


def _rank(folder: Path, *arguments: object) -> Callable[[], Timing]:
    return partial(time_qualipred, "rank", *arguments, "--out", folder / "ranking.csv")


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _head(*names: str) -> Iterator[str]:
    yield _row(*names)
    yield "|---" * len(names) + "|"


def scanning(folder: Path) -> Iterator[str]:
    yield from _head("Input", "`rank`", "Baseline", "Speed-up", "Decoding", "Over decoding", "Memory")
    jobs: tuple[tuple[str, list[object], bool], ...] = (
        ("Crowd, 800×600, 1 min", [inputs.crowd()], True),
        ("Staged crowd, 960×540, 1 min", [inputs.staged_crowd()], True),
        ("Mostly empty, 1080p, 1 min", [inputs.empty()], False),
        ("Mostly empty, 1080p, 3 min", [inputs.long_empty()], False),
        ("10,000 pictures of 250×250", [inputs.small_images()], True),
        ("4,000 tight crops", [inputs.tight_crops()], True),
        ("600 frames of the crowd as JPEG", [inputs.exported_frames()], True),
        ("The same, with `--sequence`", [inputs.exported_frames(), "--sequence"], True),
    )
    for name, (path, *options), scripted in jobs:
        baseline = partial(time_python, "-m", "benchmarks.baseline")
        others = [partial(baseline, "decode", path)]
        others += [partial(baseline, "script", path, inputs.MODELS)] * scripted
        ours, decoding, *script = in_turn(_rank(folder, path, *options), *others)
        yield _row(
            *(name, _seconds(ours)),
            *((_seconds(script[0]), _ratios(script[0], ours, 1)) if script else ("", "")),
            *(_seconds(decoding), _ratios(ours, decoding, 2), f"{median_low(ours).peak_mb:.0f} MB"),
        )


def awkward(folder: Path) -> Iterator[str]:
    """Awkward footage, and the work that follows a scan."""

    def against(name: str, timing: Timing, other_name: str, other: Timing) -> str:
        return _row(name, f"{timing.wall_s:.1f} s", other_name, f"{timing.wall_s / other.wall_s:.2f}×")

    yield from _head("Job", "Time", "Compared with", "Ratio")
    crowd, case = "`rank` on the crowd", folder / "crowd.qcase"
    clips = inputs.crowd(), inputs.one_key_frame(), inputs.turned_crowd()
    plain, one_key, turned = medians(*(_rank(folder, clip) for clip in clips))
    yield against("`rank`, the crowd with one key frame", one_key, crowd, plain)
    yield against("`rank`, the crowd on its side", turned, crowd, plain)
    yield against("`rank --case`", _rank(folder, inputs.crowd(), "--case", case)(), crowd, plain)
    yield against(
        "Grading that case by another policy",
        _rank(folder, "--case", case, "--policy", "strict")(),
        crowd,
        plain,
    )
    yield against(
        "Grouping its tracks with SFace", _rank(folder, "--case", case, "--group", _SFACE)(), crowd, plain
    )
    yield against("Its report", time_qualipred("report", case, "--out", folder / "crowd.pdf"), crowd, plain)

    checks = []
    for clip in (inputs.short_one_key_frame(), inputs.one_key_frame()):
        case = folder / f"{clip.stem}.qcase"
        time_qualipred("rank", clip, "--case", case)
        time_qualipred("export", case, "--out", folder / clip.stem)
        checks.append(partial(time_qualipred, "verify", case))
    short, long = medians(*checks)
    yield against("`verify`, 1 min with one key frame", long, "A third of the footage", short)


def large(folder: Path) -> Iterator[str]:
    yield from _head(f"A case of {FACES:,} faces", "Time", "Memory")
    case = folder / "large.qcase"
    steps = {
        "Making and writing it": partial(time_python, "-m", "benchmarks.large_case", case),
        "Opening and ranking it": partial(time_qualipred, "rank", "--case", case),
        "The same by another profile": partial(time_qualipred, "rank", "--case", case, "--profile", "lgbphs"),
        "Its report": partial(time_qualipred, "report", case, "--out", folder / "large.pdf"),
    }
    for name, step in steps.items():
        timing = step()
        yield _row(name, f"{timing.wall_s:.1f} s", f"{timing.peak_mb:.0f} MB")


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (scanning, awkward, large)}
    if not set(names) <= set(parts):
        raise SystemExit(__doc__)
    for name in names or parts:
        with tempfile.TemporaryDirectory() as folder:
            for line in parts[name](Path(folder)):
                print(line, flush=True)
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
