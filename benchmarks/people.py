"""Grouping and searching on real people: python -m benchmarks.people [doorway] [photos] [speed]"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import DOORWAY, MODELS
from benchmarks.scenes import write_looped, write_video
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.boxes import overlaps
from qualipred.faces.table import BOX_COLUMNS
from qualipred.faces.units import ScanSettings
from qualipred.media.frames import read_frames
from qualipred.media.sources import Source
from qualipred.people.search import Match
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.workflows.casework import ranked_case
from qualipred.workflows.people import case_templates, group_tracks, seek_person
from qualipred.workflows.references import add_reference
from qualipred.workflows.scan import scan
from training.data import ROOT, SHARED

RECOGNIZERS = {
    "SFace": MODELS / "face_recognition_sface_2021dec_int8bq.onnx",
    "MobileFaceNet": MODELS / "mobilefacenet.onnx",
}
STARTS = {1: (0, 100, 207), 5: (0, 1, 2, 3, 4), 15: (0, 3, 6, 9, 12)}
"""For each step between the frames that are kept, the frames to start from."""


def _scanned(path: Path, *inputs: Path) -> Case:
    case = Case.open(path, create=True)
    list(scan(inputs, ScanSettings(workers=0), case))
    return case


def _grouped_tracks(case: Case, recognizer: Path, subjects: pd.Series) -> pd.DataFrame:
    """Each track's grade and group, and the subject of most of its faces, where ``subjects`` knows any."""
    group_tracks(case, ranked_case(case), case_templates(case, load_recognizer(recognizer)))
    ranking = ranked_case(case)
    tracks = ranking.table(ranking.track_bests, ["track", "grade", "group"]).set_index("track")
    known = subjects.groupby(ranking.faces.rows["track"]).agg(lambda each: each.mode().min())
    return tracks.assign(subject=known).dropna(subset="subject")


def _figures(tracks: pd.DataFrame) -> tuple[float, float, int]:
    """Tracks and groups a person among those not graded unsuitable, and how many groups hold two people."""
    usable = tracks[tracks["grade"] != "unsuitable"]
    people, groups = usable["subject"].nunique(), len(usable[["group", "subject"]].drop_duplicates())
    return (
        len(usable) / people,
        groups / people,
        int((tracks.groupby("group")["subject"].nunique() > 1).sum()),
    )


def doorway(folder: Path) -> Iterator[str]:
    pictures = [frame.bgr() for frame in read_frames(Source(DOORWAY, "video"))]
    truth = dict(list(pd.read_csv(DOORWAY.with_suffix(".csv")).groupby("frame")))

    def subject(frame: int, box: np.ndarray) -> str | None:
        if frame not in truth:
            return None
        overlap = overlaps(box[None], truth[frame][list(BOX_COLUMNS)].to_numpy(float))[0]
        return truth[frame]["subject"].iloc[overlap.argmax()] if overlap.max() > 0.3 else None

    for step, starts in STARTS.items():
        figures: dict[str, list[tuple[float, float, int]]] = {name: [] for name in RECOGNIZERS}
        for start in starts:
            clip = write_video(
                folder / f"{step}-{start}.mp4", pictures[start::step], 30 / step, crf="14", preset="ultrafast"
            )
            with _scanned(clip.with_suffix(".qcase"), clip) as case:
                rows = case.faces().rows
                places = zip(
                    start + step * rows["frame"], rows[list(BOX_COLUMNS)].to_numpy(float), strict=True
                )
                subjects = pd.Series([subject(*place) for place in places], rows.index).dropna()
                for name, file in RECOGNIZERS.items():
                    figures[name].append(_figures(_grouped_tracks(case, file, subjects)))
        for name, runs in figures.items():
            tracks, groups, mixed = np.array(runs).T
            yield (
                f"{30 // step} frames/s, {name}: {tracks.mean():.2f} tracks and {groups.mean():.2f} groups a "
                f"person (at worst {groups.max():.2f}), {mixed.sum():.0f} mixed groups in {len(runs)} runs"
            )


def photos(folder: Path, count: int = 300, sought: int = 40) -> Iterator[str]:
    """Up to three LFW photos of each person. A fourth, where there is one, is a reference photo."""
    labels = pd.read_csv(SHARED / "data" / "lfw" / "labels.csv")
    parts = pd.read_csv(ROOT / "training" / "subjects.csv").set_index("subject")["part"]
    unseen = parts.reindex("web/" + labels["subject"]).isin(["test"]).to_numpy()
    names = pd.concat([labels["subject"][unseen], labels["subject"][~unseen]]).unique()[:count]
    labels = labels[labels["subject"].isin(names)].assign(
        path=lambda each: SHARED / "data" / "lfw" / each["path"]
    )
    yield f"{len(names)} people, {labels['subject'][unseen[labels.index]].nunique()} of them test subjects"
    with _scanned(folder / "photos.qcase", *labels.groupby("subject").head(3)["path"]) as case:
        rows = case.faces().rows
        # The labelled person is in the middle of each photo.
        middle = (rows["x"] + rows["w"] / 2).between(100, 150) & (rows["y"] + rows["h"] / 2).between(95, 155)
        subjects = rows.loc[middle, "source"].astype(str).map(lambda source: Path(source).parent.name)
        references = []
        for path, name in labels.groupby("subject").nth(3).head(sought)[["path", "subject"]].to_numpy():
            # A photo with two faces of a size is refused.
            with suppress(InputError):
                references.append(add_reference(case, path, name)[0])
        for name, file in RECOGNIZERS.items():
            yield "{}: {:.2f} tracks and {:.2f} groups a person, {} mixed groups".format(
                name, *_figures(_grouped_tracks(case, file, subjects))
            )
            ranking, templates = ranked_case(case), case_templates(case, load_recognizer(file))
            found = pd.concat(
                seek_person(case, ranking, templates, each)
                .tracks.assign(mated=subjects == each.name)
                .dropna(subset="mated")
                for each in references
            )
            mated, others = (found["match"][found["mated"] == way].value_counts() for way in (True, False))
            yield (
                f"{name}, {len(references)} searches: of {mated.sum()} faces of the person, "
                f"{mated[Match.CANDIDATE]} are candidates and {mated[Match.TOO_POOR]} too poor to rule out; "
                f"of {others.sum():,} others, {others[Match.CANDIDATE]} are candidates"
            )


def speed(folder: Path, tracks: int = 5000) -> Iterator[str]:
    """Processor time, with the doorway's crowd over and over until there are so many tracks."""
    pictures = [frame.bgr() for frame in read_frames(Source(DOORWAY, "video"))][100:]
    for step, wanted in ((1, tracks // 25), (15, tracks)):
        once = write_video(folder / "once.mp4", pictures[::step], 30 / step)
        clip = write_looped(folder / f"{step}.mp4", once, wanted // 30)
        began = time.process_time()
        with _scanned(clip.with_suffix(".qcase"), clip) as case:
            ranking, middle = ranked_case(case), time.process_time()
            found = group_tracks(case, ranking, case_templates(case, load_recognizer(RECOGNIZERS["SFace"])))
            ratio = (time.process_time() - middle) / (middle - began)
        yield (
            f"{30 // step} frames/s, {len(ranking.track_bests):,} tracks ({found.compared:,} compared): "
            f"grouping takes {ratio:.2f} of the scan's {middle - began:.0f} s"
        )


def main() -> None:
    checks = {check.__name__: check for check in (doorway, photos, speed)}
    for name in sys.argv[1:] or checks:
        with tempfile.TemporaryDirectory() as folder:
            for line in checks[name](Path(folder)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
