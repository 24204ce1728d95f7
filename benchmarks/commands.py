"""How long each of the other commands takes, as a whole process: python -m benchmarks.commands"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.simulation import simulate
from benchmarks.timing import time_qualipred
from training.data import SHARED, images


def steps(folder: Path) -> Iterator[tuple[str, str, list[object]]]:
    """Each command's name, input and arguments. Some read what an earlier one wrote."""
    yield "`--help`", "", ["--help"]
    labelled = images("test").query("set == 'lfw'")[["path", "subject"]]
    yield "`rank`", "One small image", ["rank", labelled["path"].iloc[0]]
    yield "`rank`", "40 photos of 12 megapixels", ["rank", inputs.photos()]
    yield (
        "`screen`",
        "750 studio portraits",
        ["screen", SHARED / "data" / "london", "--out", folder / "s.csv"],
    )

    labelled.to_csv(folder / "labelled.csv", index=False)
    recognizer = ["--recognizer", inputs.MODELS / "mobilefacenet.onnx", "--no-cache"]
    arguments = ["calibrate", folder / "labelled.csv", *recognizer, "--out", folder / "calibrated.json"]
    yield "`calibrate`", f"{len(labelled):,} photos, MobileFaceNet", arguments

    scores, quality = simulate(4_000, irrelevant=7, non_mated=249).tables()
    scores.to_csv(folder / "scores.csv", index=False)
    quality.to_csv(folder / "quality.csv", index=False)
    tables = ["--scores", folder / "scores.csv", "--quality", folder / "quality.csv"]
    size = f"{len(scores):,} scores of {len(quality):,} probes"
    yield "`train`", size, ["train", *tables, "--out", folder / "trained.json"]
    arguments = ["predict", "--profile", folder / "trained.json", *tables[2:], "--out", folder / "p.csv"]
    yield "`predict`", f"{len(quality):,} probes", arguments
    yield "`evaluate`", size, ["evaluate", *tables, "--out", folder / "evaluation"]


def report() -> Iterator[str]:
    yield "| Command | Input | Time | Memory |"
    yield "|---|---|---|---|"
    with tempfile.TemporaryDirectory() as folder:
        for name, given, arguments in steps(Path(folder)):
            timing = time_qualipred(*arguments)
            yield f"| {name} | {given} | {timing.wall_s:.1f} s | {timing.peak_mb:.0f} MB |"


if __name__ == "__main__":
    for line in report():
        print(line, flush=True)
