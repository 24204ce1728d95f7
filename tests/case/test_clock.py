from datetime import datetime, timedelta

import pytest

from benchmarks.recorders import RECORDED, write_hikvision
from qualipred.case.clock import Clock, parse_time, parse_zone
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.media.description import ClockReading


@pytest.mark.parametrize(
    "text", ["2024-03-09 01:05:00", "2024/3/9 1:05", " 2024:03:09 01:05:00", "2024-03-09T01:05"]
)
def test_spellings_of_a_time(text):
    assert parse_time(text) == datetime(2024, 3, 9, 1, 5)


@pytest.mark.parametrize("text", ["03/04/2024 10:00", "2024-13-01 10:00", "2024-03-09", ""])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(InputError, match="year first"):
        parse_time(text)


@pytest.mark.parametrize("name", ["Europe/Berlin", "europe/berlin", "+01:00", "UTC+1", "+0100"])
def test_spellings_of_a_zone(name):
    assert parse_zone(name).utcoffset(datetime(2024, 1, 1)) == timedelta(hours=1)


def test_footage_across_a_change_of_the_clocks():
    clock = Clock((ClockReading(0, 0.0, "2024-03-31T01:59:00"),), zone="Europe/Berlin")
    assert clock.at(3000, 120.0).isoformat() == "2024-03-31T03:01:00+02:00"
    with pytest.raises(InputError, match="ambiguous"):
        Clock((ClockReading(0, 0.0, "2024-10-27T02:30:00"),), zone="Europe/Berlin").check()


def test_without_timestamps_only_the_anchored_frame_has_a_time():
    clock = Clock((ClockReading(5, None, "2024-03-09T10:00:00"),))
    assert (clock.at(5, None), clock.at(6, None)) == (datetime(2024, 3, 9, 10), None)


def test_an_anchor_with_offset_and_zone_reaches_the_ranking(case, cli, clip):
    time = ("--time", "2024-03-09 21:45:00", "--frame", 50, "--offset", -90, "--zone", "Asia/Tokyo")
    assert cli("case", "clock", case.path, clip.name, *time).status == 0
    case.refresh()
    faces = case.with_clock(case.faces().rows)
    assert faces.loc[faces["frame"] == 25, "clock"].item() == "2024-03-09 21:43:29.000+09:00"
    assert case.entries()[-1].event.clock.offset_s == -90


def test_files_of_one_camera_share_a_timeline_with_its_gaps(examine, tmp_path):
    for name, start_s, pause_s in (("c", 0, 0), ("b", 2.4, 0), ("a", 60, 100)):
        write_hikvision(tmp_path / f"{name}.mp4", RECORDED + timedelta(seconds=start_s), pause_s)
    with Case.open(tmp_path / "case.qcase", create=True) as case:
        examine(case, tmp_path)
        case.set_camera([0, 1, 2], "Gate")
        (timeline,) = case.timelines().values()
    seconds = [
        (part.source_id, *((at - RECORDED).total_seconds() for at in (part.start, part.end)))
        for part in timeline
    ]
    assert seconds == [
        (2, 0, 2.4),
        (1, 2.4, 4.8),
        (None, 4.8, 60),
        (0, 60, 60.96),
        (None, 60.96, 160.96),
        (0, 160.96, 162.4),
    ]
