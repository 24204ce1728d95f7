"""Whether casework survives kills and damage.

Run from the checkout: python -m benchmarks.casework [kills damage bomb concealment decoding]
"""

import hashlib
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from PIL import Image

from benchmarks import recorders
from qualipred.case.entries import ResultsStored
from qualipred.case.store import Case, is_case
from qualipred.media.frames import Loss, Span, read_frames
from qualipred.media.sources import Source, find_sources
from qualipred.workflows.demo import sample_clip, sample_portrait

COMMAND = [sys.executable, "-c", "from qualipred.cli.main import main; main()"]


def write_walk(path: Path, frames: int = 260) -> Path:
    """A small clip in which a face comes and goes, changing in size."""
    portrait, pictures = sample_portrait(), []
    for number in range(frames):
        pictures.append(picture := np.full((176, 240, 3), 110, np.uint8))
        if (step := number % 90) < 70:
            scale = 0.17 + 0.0015 * step + 0.003 * (number // 90 % 5)
            small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            picture[: len(small), step : step + small.shape[1]] = small
    recorders.write_video(path, "mp4", options=recorders.X264 | {"g": "20"}, pictures=pictures)
    return path


def kills(folder: Path, count: int = 20, frames: int = 1300) -> list[tuple[int, bool]]:
    """For each kill, how many batches had been stored, and whether resuming gave the unbroken ranking."""
    clip, rng = write_walk(folder / "walk.mp4", frames), np.random.default_rng(0)

    def start(name: str, workers: int) -> subprocess.Popen:
        case, table = folder / f"{name}.qcase", folder / f"{name}.csv"
        arguments = ["rank", clip, "--case", case, "--out", table, "--workers", workers]
        run = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
        # Until the case exists there is nothing that a kill could spoil.
        while run.poll() is None and not case.exists():
            time.sleep(0.005)
        return run

    def ranking(name: str) -> bytes:
        return (folder / f"{name}.csv").read_bytes()

    run, began = start("unbroken", 1), time.monotonic()
    run.wait()
    duration_s = time.monotonic() - began
    outcomes: list[tuple[int, bool]] = []
    while len(outcomes) < count:
        name = f"killed-{rng.integers(10**9)}"
        run = start(name, 1 + len(outcomes) % 2)
        time.sleep(rng.uniform(0, duration_s))
        run.kill()
        if run.wait() == 0:
            continue
        stored = _batches_stored(folder / f"{name}.qcase")
        resumed = start(name, 1 + len(outcomes) // 2 % 2).wait() == 0
        with Case.open(folder / f"{name}.qcase") as case:
            sound = not case.problems and len(case.entries(ResultsStored)) == _batches_stored(
                folder / "unbroken.qcase"
            )
        outcomes.append((stored, resumed and sound and ranking(name) == ranking("unbroken")))
    return outcomes


def _batches_stored(path: Path) -> int:
    """Counted on a copy, so that it is the resumed run which meets the file as the kill left it."""
    if not is_case(path):
        return 0
    with tempfile.TemporaryDirectory() as folder:
        for file in path.parent.glob(f"{path.name}*"):
            Path(folder, file.name).write_bytes(file.read_bytes())
        with Case.open(Path(folder, path.name), create=True) as case:
            return len(case.entries(ResultsStored))


def _originals(folder: Path) -> Iterator[bytes]:
    path, portrait = folder / "original", cv2.resize(sample_portrait(), (128, 150))
    for write in recorders.KINDS.values():
        yield write(path).read_bytes()
    yield write_walk(path, 30).read_bytes()
    yield recorders.write_heic(path, portrait).read_bytes()
    picture = Image.fromarray(portrait[..., ::-1])
    for name in ("JPEG", "PNG", "BMP", "WEBP", "GIF", "TIFF"):
        pages = {"save_all": True, "append_images": [picture.rotate(5)]} if name in ("GIF", "TIFF") else {}
        picture.save(path, name, **pages)
        yield path.read_bytes()


def _damaged(original: bytes, rng: np.random.Generator) -> bytes:
    data = bytearray(original)
    at, length = int(rng.integers(len(data))), int(rng.integers(1, len(data) // 4))
    match rng.integers(7):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + length]
        case 2:
            del data[:length]
        case 3:
            data[at : at + length] = bytes(length)
        case 4:
            data[at:at] = rng.bytes(length)
        case kind:
            for place in rng.integers(min(len(data), 600) if kind == 5 else len(data), size=12):
                data[place] = rng.integers(256)
    return bytes(data)


def damage(folder: Path, count: int = 500, seed: int = 0) -> Counter[str]:
    """Rank damaged variants of every kind of file in one run, and count what became of them."""
    rng, inputs = np.random.default_rng(seed), folder / "inputs"
    inputs.mkdir()
    originals = list(_originals(folder))
    for number in range(count):
        (inputs / f"{number}.bin").write_bytes(_damaged(originals[number % len(originals)], rng))

    def state() -> dict[str, tuple[bytes, int]]:
        return {
            str(path): (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime_ns)
            for path in inputs.iterdir()
        }

    before = state()
    arguments = "rank", inputs, "--case", folder / "damage.qcase", "--out", folder / "damage.csv"
    run = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, errors="replace")
    table = pd.read_csv(folder / "damage.csv").fillna({"message": ""})
    faults = table["message"].str.contains("crashed|stopped responding|fault of its own|not enough memory")
    with Case.open(folder / "damage.qcase") as case:
        coverages = [case.coverage(source.id) for source in case.sources()]
    return Counter(
        {
            "no damage seen": sum(coverage.complete for coverage in coverages),
            "read in part": sum(bool(coverage.examined) and not coverage.complete for coverage in coverages),
            "refused": sum(not coverage.examined for coverage in coverages),
            "FAULT crashed or hung": table.loc[faults, "source"].nunique(),
            "FAULT traceback or wrong status": int("Traceback" in run.stderr or run.returncode != 1),
            "FAULT without a row": len(set(before) - set(table["source"])),
            "FAULT input changed": int(state() != before),
        }
    )


def bomb(folder: Path) -> Iterator[str]:
    """Rank files that declare enormous pictures, alone and beside a sound one.

    Every process is capped at 2 GB, which needs a POSIX shell.
    """

    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    side, packer = 30_000, zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(side + 1)) for _ in range(side)) + packer.flush()
    header = chunk(b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0))
    (folder / "bomb.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + rows) + chunk(b"IEND"))
    video = recorders.KINDS["avi-mjpeg"](folder / "bomb.avi").read_bytes()
    frame_size = b"\xff\xc0\x00\x11\x08"
    huge = video.replace(
        frame_size + struct.pack(">2H", 96, 160), frame_size + struct.pack(">2H", 16000, 16000)
    )
    (folder / "bomb.avi").write_bytes(huge)
    Image.fromarray(sample_portrait()).save(folder / "sound.png")
    for name in ("bomb.png", "bomb.avi", "."):
        began = time.monotonic()
        capped = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", *COMMAND, "rank", name]
        run = subprocess.run(capped, cwd=folder, capture_output=True, text=True)
        yield f"{time.monotonic() - began:.1f} s, status {run.returncode}: {run.stdout[:50]!r} {run.stderr!r}"


def concealment(folder: Path, count: int = 40) -> Iterator[str]:
    """How often 100 stray bytes in a bare stream, which has no container to notice them, are reported."""
    rng = np.random.default_rng(0)
    pictures = [frame.bgr() for frame in read_frames(Source(sample_clip(), "video"), Span(50, 74))]
    for container, codec in (("h264", "libx264"), ("hevc", "libx265"), ("mjpeg", "mjpeg")):
        options = {"h264": recorders.X264, "hevc": recorders.X265}.get(container, {})
        clean = recorders.write_video(folder / "clean", container, codec, options, pictures).read_bytes()
        noticed = 0
        for number, at in enumerate(rng.integers(len(clean) // 5, len(clean) - 100, count)):
            (path := folder / f"{container}{number}").write_bytes(
                clean[:at] + rng.bytes(100) + clean[at + 100 :]
            )
            lost: list[Loss] = []
            noticed += any(
                [frame.damaged for frame in read_frames(find_sources([path])[0], lost=lost)] + lost
            )
        yield f"{container}: {noticed} of {count}"


def decoding(folder: Path) -> Iterator[str]:
    """Processor time to index and read a file, over that of a plain loop in PyAV."""
    pictures = [
        cv2.resize(frame.bgr(), (1280, 720))
        for frame in read_frames(Source(sample_clip(), "video"), Span(0, 100))
    ]
    x265 = {"preset": "ultrafast", "x265-params": "keyint=50:log-level=none"}
    kinds = {
        "H.264 in MP4": ("mp4", "libx264", recorders.X264 | {"g": "50"}),
        "bare H.264": ("h264", "libx264", recorders.X264 | {"g": "50"}),
        "H.265 in MPEG-TS": ("mpegts", "libx265", x265),
        "MJPEG in AVI": ("avi", "mjpeg", {}),
    }
    for name, (container, codec, options) in kinds.items():
        path = recorders.write_video(folder / container, container, codec, options, pictures * 4)
        began = time.process_time()
        with av.open(path) as plain:
            plain.streams.video[0].codec_context.thread_count = 1
            expected = sum(1 for _ in plain.decode(video=0))
        middle = time.process_time()
        frames = sum(1 for _ in read_frames(find_sources([path])[0]))
        ratio = (time.process_time() - middle) / (middle - began)
        yield f"{name}: {ratio:.2f}, {frames} of {expected} frames"


def main() -> None:
    checks = {check.__name__: check for check in (kills, damage, bomb, concealment, decoding)}
    for name in sys.argv[1:] or checks:
        with tempfile.TemporaryDirectory() as folder:
            outcome = checks[name](Path(folder))
            print(name, *(outcome.items() if isinstance(outcome, Counter) else outcome), sep="\n  ")


if __name__ == "__main__":
    main()
