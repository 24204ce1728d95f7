"""Real CCTV, against the detector on every frame."""

import cv2
import pytest

from benchmarks.recall import compare, matching_rows, opencv_faces, ranked


@pytest.fixture(scope="module")
def doorway(shared):
    return shared / "data" / "video" / "doorway.mp4"


@pytest.fixture(scope="module")
def ranking(doorway):
    return ranked(doorway)


@pytest.mark.skipif(
    not cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG), reason="the Windows build's OpenCV reads no video"
)
def test_the_default_keeps_what_opencv_finds_on_every_frame(doorway, ranking):
    wanted = opencv_faces(doorway)
    assert len(wanted) > 1000
    assert (matching_rows(wanted, ranking) >= 0).mean() >= 0.98
    assert ranking["frame"].min() > 100, "the doorway is empty at first"


def test_the_default_keeps_the_faces_tracks_and_best_frames_of_exhaustive(doorway, ranking):
    recall = compare(ranked(doorway, exhaustive=True), ranking)
    assert recall.faces_kept >= 0.98 * recall.faces > 1000
    assert recall.tracks_kept == recall.tracks > 10
    assert recall.worst_fnmr_loss <= 0.01
