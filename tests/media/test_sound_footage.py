"""Files that hold every frame must not be called damaged, however they were wrapped, ended or joined."""

from datetime import timedelta

import numpy as np
import pytest

from benchmarks import recorders
from benchmarks.recorders import FRAMES, RATE, mark, marked
from qualipred.media.description import describe
from qualipred.media.frames import plan_spans, read_frames
from qualipred.media.sources import find_sources

TRAILERS = (
    bytes(4000),
    bytes(70_000),
    b"Exported by Player 3.1, signature 0123456789abcdef\n" * 3,
    b"INDX" + np.arange(120, dtype="<u4").tobytes() + np.random.default_rng(0).bytes(256),
)


def sound_frames(path):
    (source,), lost = find_sources([path]), []
    frames = [frame for span in plan_spans(source, 10) for frame in read_frames(source, span, lost=lost)]
    assert not lost and not any(frame.damaged for frame in frames)
    return frames, describe(source)


def assert_whole(path):
    frames, description = sound_frames(path)
    assert [(frame.index, mark(frame.bgr())) for frame in frames] == [(n, n) for n in range(FRAMES)]
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(FRAMES) / RATE, abs=1e-3)
    assert not description.jumps and description.duration_s == pytest.approx(FRAMES / RATE)
    return description


@pytest.mark.parametrize(
    ("kind", "container", "first"),
    [
        ("mp4", "mp4", -2),
        ("mp4-open-gop", "mp4", 0),
        ("mp4-h265", "mp4", -2),
        ("mp4-h265", "matroska", 0),
        ("mp4", "mpegts", 0),
        ("avi-mpeg4", "mp4", 0),
    ],
)
def test_timestamps_in_decoding_order(kind, container, first, recording, tmp_path):
    recorders.wrap_again(recording(kind), tmp_path / "a", container, first)
    assert_whole(tmp_path / "a")


@pytest.mark.parametrize(
    "kind", ["mp4", "mp4-fragmented", "mkv", "avi-h264", "ts", "dahua", "hikvision", "hxvs"]
)
def test_what_follows_the_last_frame_is_no_loss(kind, recording, tmp_path):
    for number, trailer in enumerate(TRAILERS):
        (path := tmp_path / str(number)).write_bytes(recording(kind).read_bytes() + trailer)
        assert_whole(path)


@pytest.mark.parametrize("kind", ["ts", "ts-h265", "ts-mpeg2", "mkv", "dahua", "hikvision"])
def test_joined_recordings_are_a_restart_of_the_clock(kind, recording, tmp_path):
    (tmp_path / "a").write_bytes(2 * recording(kind).read_bytes())
    frames, description = sound_frames(tmp_path / "a")
    assert [mark(frame.bgr()) for frame in frames] == 2 * list(range(FRAMES))
    assert [(jump.stop - 1, jump.runs_backwards) for jump in description.jumps] == [(FRAMES, True)]
    assert (description.duration_s, description.end_s) == pytest.approx((2 * FRAMES / RATE, FRAMES / RATE))


@pytest.mark.parametrize(
    ("codec", "options"),
    [("libx264", recorders.OPEN_GOP), ("libx265", recorders.X265), ("mpeg2video", recorders.MPEG)],
)
def test_joined_recordings_of_two_sizes_that_stamp_only_some_frames(codec, options, tmp_path):
    parts = [marked(n) for n in range(27)], [marked(n, 320, 192) for n in range(27, FRAMES)]
    files = [
        recorders.write_video(tmp_path / "a", "vob", codec, options, each).read_bytes() for each in parts
    ]
    (tmp_path / "b").write_bytes(b"".join(files))
    frames, description = sound_frames(tmp_path / "b")
    assert [mark(frame.bgr()) for frame in frames] == list(range(FRAMES))
    assert [frame.time_s * RATE for frame in frames] == pytest.approx([*range(27), *range(FRAMES - 27)])
    assert [jump.stop - 1 for jump in description.jumps] == [27]


@pytest.mark.parametrize("counter_ms", [0, 65_000])
def test_a_dahua_file_that_starts_in_mid_second(counter_ms, tmp_path):
    start = recorders.RECORDED + timedelta(seconds=0.6)
    description = assert_whole(recorders.write_dahua(tmp_path / "a", start, counter_ms))
    assert [reading.at for reading in description.clock] == [start.isoformat()]


@pytest.mark.parametrize("pause_s", [3, 600])
def test_a_pause_in_a_dahua_file_keeps_its_length(pause_s, tmp_path):
    frames, description = sound_frames(recorders.write_dahua(tmp_path / "a", pause_s=pause_s))
    assert [jump.start for jump in description.jumps] == [23]
    assert frames[-1].time_s == pytest.approx((FRAMES - 1) / RATE + pause_s)


def test_the_field_files(shared):
    data = shared / "data"
    assert len(sound_frames(data / "field" / "wrapped.mp4")[0]) == 45
    assert len(sound_frames(data / "field" / "joined.ts")[0]) == 44
    assert_whole(data / "field" / "starts-mid-second.dav")
    (camera,), lost = find_sources([data / "video" / "camera.265"]), []
    assert len(list(read_frames(camera, plan_spans(camera, 1)[-1], lost=lost))) == 61 and not lost
