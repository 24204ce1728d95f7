from itertools import islice

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.recorders import FRAMES, KINDS, RATE, mark
from qualipred.errors import InputError
from qualipred.media.description import describe
from qualipred.media.frames import plan_spans, read_frame, read_frames, video_index
from qualipred.media.sources import find_sources


def read(path, data):
    path.write_bytes(data)
    (source,), lost = find_sources([path]), []
    return source, list(read_frames(source, lost=lost)), lost


def packet_bytes(path, frame):
    """Where the file holds the second half of a frame's packet, as far as that is in one piece."""
    (source,) = find_sources([path])
    place = video_index(source).number.tolist().index(frame)
    with path.open("rb") as file, av.open(file, format=video_index(source).container) as container:
        data = bytes(next(islice((packet for packet in container.demux() if packet.size), place, None)))
    start = max(0, video_index(source).position[: place + 1].max())
    found = (path.read_bytes().find(data[at : at + 16], start) for at in range(len(data) // 2, len(data), 8))
    return next(at for at in found if at > 0)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.startswith("mjpeg")])
def test_blank_sectors_are_reported(kind, recording, tmp_path):
    data = bytearray(recording(kind).read_bytes())
    at, length = packet_bytes(recording(kind), 12), len(data.rstrip(b"\0")) // 8
    data[at : at + length] = bytes(length)
    source, frames, lost = read(tmp_path / "holed", data)
    assert lost or any(frame.damaged for frame in frames) or describe(source).jumps
    # The readers of these find no place to go on from in so short a file.
    if kind not in ("mkv", "mp4-fragmented", "hxvs"):
        assert mark(frames[-1].bgr()) == FRAMES - 1
        assert frames[-1].time_s in (None, pytest.approx((FRAMES - 1) / RATE))


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind not in ("mp4", "mov", "mp4-open-gop", "mp4-h265")]
)
def test_a_truncated_file_gives_what_decodes_and_says_so(kind, recording, tmp_path):
    cut = packet_bytes(recording(kind), 36)
    _, frames, lost = read(tmp_path / "cut", recording(kind).read_bytes()[:cut])
    assert len(frames) >= 30
    assert all(mark(frame.bgr()) == frame.index for frame in frames if not frame.damaged)
    assert lost or frames[-1].damaged


@given(
    kind=st.sampled_from(["mp4-faststart", "mkv", "ts", "dahua", "hikvision", "h264"]), kept=st.floats(0.3, 1)
)
def test_wherever_a_file_is_cut_its_sound_frames_are_the_originals(kind, kept, recording, tmp_path_factory):
    data = recording(kind).read_bytes()
    clean = list(read_frames(find_sources([recording(kind)])[0]))
    _, frames, _ = read(tmp_path_factory.mktemp("cut") / "clip", data[: round(kept * len(data))])
    for frame in frames:
        original = clean[mark(frame.bgr()) % FRAMES]
        assert frame.damaged or np.array_equal(frame.luma(), original.luma())
        assert frame.damaged or frame.time_s == original.time_s


def test_the_lost_span_of_a_truncated_mp4_is_counted(recording, tmp_path):
    path = recording("mp4-faststart")
    _, frames, lost = read(tmp_path / "cut", path.read_bytes()[: packet_bytes(path, 36)])
    missing = sorted(n for loss in lost for n in range(loss.span.start, loss.span.stop))
    assert [frame.index for frame in frames] + missing == list(range(FRAMES))
    assert "cut short" in " ".join(map(str, lost))


@pytest.mark.parametrize(
    "kind", ["mp4", "mp4-h265", "ts", "ts-mpeg2", "avi-mpeg4", "h264", "h265", "mjpeg", "dahua"]
)
def test_concealed_errors_are_marked_and_do_not_depend_on_where_reading_starts(kind, recording, tmp_path):
    data, at = bytearray(recording(kind).read_bytes()), packet_bytes(recording(kind), 24)
    # Stray bytes in H.265 often decode without any sign, so it gets a blank stretch.
    hurt = {"mjpeg": b"\xff\x00" * 8, "h265": bytes(300), "mp4-h265": bytes(300)}.get(kind, b"\0\0\2\0" * 4)
    data[at : at + len(hurt)] = hurt
    source, frames, lost = read(tmp_path / "hurt", data)
    clean = list(read_frames(find_sources([recording(kind)])[0]))
    flagged = {frame.index for frame in frames if frame.damaged}
    flagged |= {n for loss in lost for n in range(loss.span.start, loss.span.stop)}
    assert 24 in flagged and flagged <= set(range(22, 36))
    for frame in frames:
        assert frame.damaged or np.array_equal(frame.bgr(), clean[frame.index].bgr())
        assert np.array_equal(frame.bgr(), read_frame(source, frame.index).bgr())
    pieces = [frame.damaged for span in plan_spans(source, 1) for frame in read_frames(source, span)]
    assert pieces == [frame.damaged for frame in frames]


@pytest.mark.parametrize("kind", ["ts", "dahua"])
def test_whole_frames_that_are_overwritten_are_reported_as_lost(kind, recording, tmp_path):
    data = bytearray(recording(kind).read_bytes())
    start, stop = video_index(find_sources([recording(kind)])[0]).position[[16, 19]]
    data[start:stop] = b"\xaa" * (stop - start)
    _, frames, lost = read(tmp_path / "holed", data)
    assert "unreadable" in str(lost[0]) and 0.5 < lost[0].span.start_s < 0.8
    damaged = {mark(frame.bgr()) for frame in frames if frame.damaged}
    assert damaged and max(frame.time_s for frame in frames if frame.damaged) < 24 / RATE


def test_a_file_that_starts_between_key_frames(recording, tmp_path):
    start = int(video_index(find_sources([recording("ts")])[0]).position[5])
    data = recording("ts").read_bytes()
    _, frames, lost = read(tmp_path / "late", data[: 3 * 188] + data[start:])
    assert [(frame.index, mark(frame.bgr())) for frame in frames] == list(enumerate(range(12, FRAMES)))
    assert frames[0].time_s == 0 and "between key frames" in str(lost[0])


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "empty"),
        (b"%PDF-1.4", "Ask for the originals"),
        (b"MZ" + bytes(500), "self-playing"),
        (b"G64X" + bytes(range(256)) * 20, "maker's player"),
        (b"#EXTM3U\n#EXTINF:1,\nother.ts\n", "never followed"),
        (b"\0\0\0\x18ftypisom" + bytes(500), "index"),
    ],
)
def test_what_cannot_be_read_gets_advice(content, advice, tmp_path):
    with pytest.raises(InputError, match=advice):
        read(tmp_path / "export.mp4", content)


def test_a_script_that_names_another_file_is_not_followed(recording, tmp_path, monkeypatch):
    (tmp_path / "other.ts").write_bytes(recording("ts").read_bytes())
    monkeypatch.setattr("qualipred.media.signatures._NOT_FOOTAGE", {})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        read(tmp_path / "clip.mp4", b"ffconcat version 1.0\nfile other.ts\n")
