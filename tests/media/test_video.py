from datetime import UTC, datetime, timedelta
from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks import recorders
from benchmarks.recorders import FRAMES, KINDS, RATE, TIMED, mark, marked, write_video
from qualipred.errors import InputError
from qualipred.media.correction import Correction
from qualipred.media.description import describe
from qualipred.media.frames import FrameReader, plan_spans, read_frame, read_frames
from qualipred.media.sources import find_sources
from qualipred.media.video import VideoDecoder


def source_of(path):
    (source,) = find_sources([path])
    return source


@pytest.mark.parametrize("kind", KINDS)
def test_numbers_and_times_match_the_marks_however_the_file_is_read(kind, recording, monkeypatch):
    source, lost = source_of(recording(kind)), []
    whole = list(read_frames(source, lost=lost))
    assert [(frame.index, mark(frame.bgr())) for frame in whole] == [(n, n) for n in range(FRAMES)]
    times = [n / RATE if kind in TIMED else None for n in range(FRAMES)]
    assert [frame.time_s for frame in whole] == pytest.approx(times, abs=1e-3)
    assert not lost and not any(frame.damaged for frame in whole)

    monkeypatch.setattr("qualipred.media.video._SEEK_BEYOND_PACKETS", 0)
    spans = plan_spans(source, frames=10)
    assert len(spans) >= 4
    pieces = [frame for span in spans for frame in read_frames(source, span, lost=lost)]
    assert not lost
    assert np.array_equal([frame.bgr() for frame in pieces], [frame.bgr() for frame in whole])
    with FrameReader(source) as reader:
        for number in (47, 48, 49, 46, 11, 59, 0, 35, 34, 23):
            assert np.array_equal(reader.frame(number).bgr(), whole[number].bgr())


@pytest.mark.parametrize(
    "kind", ["mp4", "mkv", "avi-h264", "asf", "ts", "h264", "mjpeg", "dahua", "hikvision"]
)
def test_a_late_frame_is_reached_by_seeking(kind, recording, monkeypatch):
    rewinds, rewind = [], VideoDecoder._rewind
    monkeypatch.setattr("qualipred.media.video._SEEK_BEYOND_PACKETS", 0)
    monkeypatch.setattr(VideoDecoder, "_rewind", lambda self: (rewinds.append(1), rewind(self)))
    assert mark(read_frame(source_of(recording(kind)), 55).bgr()) == 55
    assert len(rewinds) == 1


def test_pixels_and_picture_types_are_those_of_a_plain_decode(recording):
    with av.open(str(recording("mp4")), format="mp4") as container:
        plain = list(container.decode(video=0))
    frames = list(read_frames(source_of(recording("mp4"))))
    assert "".join(frame.picture_type for frame in frames[:7]) == "IBBPBBP"
    for frame, expected in zip(frames, plain, strict=True):
        assert np.array_equal(frame.machine_bgr(), expected.to_ndarray(format="bgr24"))
        assert np.abs(frame.bgr().astype(int) - frame.machine_bgr()).max() <= 3
        assert np.array_equal(frame.crop(10, 6, 92, 70), frame.bgr()[6:70, 10:92])
        assert np.abs(frame.grey().astype(int) - expected.to_ndarray(format="gray")).max() <= 1
    assert frames[9].bgr(0.5).shape == (48, 80, 3) and mark(frames[9].bgr(0.5)) == 9


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
def test_variable_rate_and_a_jump(container, tmp_path):
    stamps = (5000 + np.cumsum([40, 80, 200] * 20) + 7000 * (np.arange(FRAMES) >= 31)).tolist()
    source = source_of(write_video(tmp_path / "clip", container, stamps_ms=stamps))
    times = [(stamp - stamps[0]) / 1000 for stamp in stamps]
    frames = list(read_frames(source))
    assert [mark(frame.bgr()) for frame in frames] == list(range(FRAMES))
    assert [frame.time_s for frame in frames] == pytest.approx(times)
    assert [(jump.start, jump.stop) for jump in describe(source).jumps] == [(30, 32)]
    spans = plan_spans(source, 10, start_s=1, end_s=12)
    within = [mark(frame.bgr()) for span in spans for frame in read_frames(source, span)]
    assert within == [n for n, time_s in enumerate(times) if 1 <= time_s <= 12]


@pytest.mark.parametrize("options", [recorders.X264, recorders.LOW_DELAY])
def test_a_gap_in_a_file_that_stores_only_decoding_times(options, tmp_path):
    stamps = [40 * n + 3000 * (n > 30) for n in range(FRAMES)]
    source = source_of(write_video(tmp_path / "clip", "asf", options=options, stamps_ms=stamps))
    times = {mark(frame.bgr()): 1000 * frame.time_s for frame in read_frames(source)}
    assert times == pytest.approx(dict(enumerate(stamps)))


def test_a_bare_stream_behind_a_makers_header(recording, tmp_path):
    (tmp_path / "clip").write_bytes(b"DVR01".ljust(512, b"\0") + recording("h264-b").read_bytes())
    seen = [(mark(frame.bgr()), frame.damaged) for frame in read_frames(source_of(tmp_path / "clip"))]
    assert seen == [(n, False) for n in range(FRAMES)]


@pytest.mark.parametrize("container", ["mpegts", "h264"])
def test_resolution_changes_and_the_clock_restarts_in_mid_stream(container, tmp_path):
    first = write_video(tmp_path / "a", container, pictures=[marked(n) for n in range(60)])
    second = write_video(tmp_path / "b", container, pictures=[marked(n, 320, 192) for n in range(60, 90)])
    (tmp_path / "both").write_bytes(first.read_bytes() + second.read_bytes())
    source = source_of(tmp_path / "both")
    seen = [(frame.index, mark(frame.bgr()), frame.width) for frame in read_frames(source)]
    assert seen == [(n, n, 160 if n < 60 else 320) for n in range(90)]
    assert mark(read_frame(source, 80).bgr()) == 80


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (-90, False), (0, True), (90, True)]
)
def test_rotation_flag(degrees, mirrored, tmp_path):
    pictures = [np.rot90(marked(n)[:, :: -1 if mirrored else 1], -degrees // 90) for n in range(FRAMES)]
    path = write_video(
        tmp_path / "clip",
        "mp4",
        pictures=pictures,
        prepare=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    for number in (0, 57):
        frame = read_frame(source_of(path), number)
        assert (frame.width, frame.height) == (160, 96)
        assert mark(frame.bgr()) == mark(frame.grey()) == mark(frame.luma()) == mark(frame.bgr(0.5)) == number
        assert frame.bgr()[4, 4, 2] > 200 > frame.bgr()[4, 4, 1]


@pytest.mark.parametrize("container", ["mp4", "mpegts", "h264"])
def test_non_square_pixels_declared_or_overridden(container, tmp_path):
    def halved(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    pictures = [marked(n)[:, ::2] for n in range(20)]
    declared = read_frame(
        source_of(write_video(tmp_path / "a", container, pictures=pictures, prepare=halved)), 13
    )
    silent = source_of(write_video(tmp_path / "b", container, pictures=pictures))
    assert read_frame(silent, 13).bgr().shape == declared.stored().shape == (96, 80, 3)
    assert declared.bgr().shape == (96, 160, 3) and declared.grey().shape == (96, 160)
    assert np.array_equal(read_frame(silent, 13, Correction(0, 2)).bgr(), declared.bgr())


def test_interlaced_frames_are_marked_and_left_as_they_are(tmp_path):
    options = recorders.X264 | {"flags": "+ildct+ilme"}
    source = source_of(write_video(tmp_path / "clip", "mpegts", options=options))
    frames = list(read_frames(source))
    assert describe(source).interlaced
    assert [(mark(frame.bgr()), frame.interlaced) for frame in frames] == [(n, True) for n in range(FRAMES)]


def test_two_fields_in_two_packets_are_one_frame(tmp_path):
    source, lost = source_of(recorders.write_fields(tmp_path / "clip")), []
    frames = [frame for span in plan_spans(source, 10) for frame in read_frames(source, span, lost=lost)]
    assert [(frame.index, mark(frame.bgr())) for frame in frames] == [(n, n) for n in range(FRAMES)]
    assert not lost and not any(frame.damaged for frame in frames)
    assert np.array_equal(frames[23].luma(), marked(23)[..., 1].clip(16, 235))


@pytest.mark.parametrize("container", ["mp4", "mpegts"])
def test_a_stream_that_refreshes_gradually(container, tmp_path):
    options = recorders.LOW_DELAY | {"x264-params": "intra-refresh=1"}
    source = source_of(write_video(tmp_path / "clip", container, options=options))
    frames = [frame for span in plan_spans(source, 10) for frame in read_frames(source, span)]
    assert [(mark(frame.bgr()), frame.damaged) for frame in frames] == [(n, False) for n in range(FRAMES)]


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    source, lost = source_of(write_video(tmp_path / "clip", "mp4", stamps_ms=range(-200, 2200, 40))), []
    seen = [(frame.index, frame.time_s, mark(frame.bgr())) for frame in read_frames(source, lost=lost)]
    assert seen == [(n, pytest.approx(n / RATE), n + 5) for n in range(FRAMES - 5)] and not lost


def test_each_video_stream_is_a_source(tmp_path):
    with av.open(str(tmp_path / "two"), "w", format="matroska") as output:
        streams = [
            output.add_stream("libx264", RATE, options=recorders.X264, width=160, height=96) for _ in "ab"
        ]
        for number in range(FRAMES):
            for offset, stream in zip((0, 100), streams, strict=True):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(marked(number + offset), "bgr24")))
        for stream in streams:
            output.mux(stream.encode(None))
    sources = find_sources([tmp_path])
    assert [(source.stream, mark(read_frame(source, 58).bgr())) for source in sources] == [(0, 58), (1, 158)]


def test_a_time_range_needs_timestamps(recording):
    with pytest.raises(InputError, match="no timestamps"):
        plan_spans(source_of(recording("h264")), start_s=1)


def test_the_recorders_own_clock_and_camera(recording, tmp_path):
    dahua = describe(source_of(recording("dahua")))
    assert (dahua.camera, [reading.at for reading in dahua.clock]) == ("Channel 3", ["2024-03-09T23:59:59"])
    paused = describe(source_of(recorders.write_hikvision(tmp_path / "hik", pause_s=600)))
    assert [(reading.frame, datetime.fromisoformat(reading.at)) for reading in paused.clock] == [
        (0, recorders.RECORDED),
        (24, recorders.RECORDED + timedelta(seconds=600 + 24 / RATE)),
    ]
    tags = {"creation_time": "2024-03-09T10:00:00Z", "title": "Gate"}
    tagged = write_video(tmp_path / "clip", "mp4", prepare=lambda output, _: output.metadata.update(tags))
    description = describe(source_of(tagged))
    assert datetime.fromisoformat(description.clock[0].at) == datetime(2024, 3, 9, 10, tzinfo=UTC)
    assert description.camera == "Gate" and "export" in description.clock_origin
    assert describe(source_of(recording("mp4"))).clock == ()
