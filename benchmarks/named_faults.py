"""Whether the measures name the true fault of the doorway clip's copies, and agree across file formats.

python -m benchmarks.named_faults
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import qualipred
from benchmarks.doorway import CLIP
from benchmarks.outcomes import show
from qualipred.faces.boxes import overlap
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import load_profile

_FRAMES = range(290, 380)
_MEASURES = ["exposure", "compression", "interlacing", "resolution_px", "face_size_px", "fnmr"]


def write_clip(path: Path, frames: list[NDArray], options: dict[str, str]) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, options | {"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return path


def faulty_copies(frames: list[NDArray], folder: Path) -> dict[str, Path]:
    rng, fine = np.random.default_rng(0), {"crf": "18"}
    woven = [frame.copy() for frame in frames[:-1]]
    for frame, following in zip(woven, frames[1:], strict=True):
        frame[1::2] = following[1::2]
    alter: dict[str, Callable[[NDArray], NDArray]] = {
        "night": lambda f: np.clip(0.25 * f + 16 + rng.normal(0, 1, (*f.shape[:2], 1)), 0, 255).astype(
            np.uint8
        ),
        "CIF, enlarged again": lambda f: cv2.resize(
            cv2.resize(f, (352, 288), interpolation=cv2.INTER_AREA), f.shape[1::-1]
        ),
    }
    copies = {name: (list(map(each, frames)), fine) for name, each in alter.items()}
    copies = {
        "as it is": (frames, fine),
        **copies,
        "90 kb/s": (frames, {"b": "90k"}),
        "interlaced": (woven, fine),
    }
    return {name: write_clip(folder / f"{at}.mp4", *copy) for at, (name, copy) in enumerate(copies.items())}


def measures(path: Path) -> dict[str, object]:
    """Medians over the faces at least 70 px wide, and the first cause that "Why" most often gives."""
    profile, faces = load_profile(), qualipred.rank([path], workers=0, woven=True).query("face_size_px >= 70")
    causes = (limiting_factors(profile, row)[:1] for row in faces[profile.feature_names].to_numpy()[::3])
    counts = Counter(cause.feature.name for each in causes for cause in each)
    return {"faces": len(faces), **faces[_MEASURES].median().round(2), "why": dict(counts.most_common(3))}


def agreement(frames: list[NDArray], clip: Path, folder: Path) -> pd.DataFrame:
    """Every third frame of a clip as a PNG, against the same frame as a JPEG and within the video."""
    tables = {"video": qualipred.rank([clip], workers=0).dropna(subset="x")}
    for suffix, options in ((".png", []), (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 90])):
        paths = {folder / f"frame{at}{suffix}": at for at in range(0, len(frames), 3)}
        for path, at in paths.items():
            cv2.imencode(suffix, frames[at], options)[1].tofile(path)
        table = qualipred.rank(list(paths), workers=0).dropna(subset="x")
        tables[suffix] = table.assign(frame=table["source"].map(Path).map(paths))
    rows = {}
    for name in (".jpg", "video"):
        pairs = tables[".png"].merge(tables[name], on="frame", suffixes=("", "_other"))
        boxes = (pairs[[side + end for side in "xywh"]].to_numpy(float) for end in ("", "_other"))
        pairs = pairs[np.array(list(map(overlap, *boxes, strict=True))) > 0.6]
        apart = (pairs["fnmr_low"] > pairs["fnmr_high_other"]) | (
            pairs["fnmr_high"] < pairs["fnmr_low_other"]
        )
        difference = (pairs["fnmr"] - pairs["fnmr_other"]).abs()
        rows[name] = {
            "faces": len(pairs),
            "median difference": difference.median(),
            "intervals apart": apart.mean(),
        }
    return pd.DataFrame(rows).T


def decoded(path: Path) -> list[NDArray]:
    with av.open(path) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        copies = faulty_copies(decoded(CLIP)[_FRAMES.start : _FRAMES.stop], Path(name))
        show("Measures", pd.DataFrame({name: measures(path) for name, path in copies.items()}).T)
        show("Against PNG", agreement(decoded(copies["as it is"]), copies["as it is"], Path(name)))


if __name__ == "__main__":
    main()
