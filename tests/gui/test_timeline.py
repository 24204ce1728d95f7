"""The timeline's bars, and the filters by person and clock time."""

import shutil
from datetime import datetime

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan
from qualipred_gui.investigate.timeline import Timeline


def on_bar(timeline, track, value):
    number = next(
        n
        for n, strip in enumerate(timeline.strips.strips)
        if strip.tracks is not None and track in strip.tracks
    )
    return QPointF(timeline.pixels(np.array([value]))[0], timeline.strip_area(number).center().y())


def test_a_click_on_the_timeline_or_on_a_box_selects_that_face(user, desk):
    table, timeline = desk.model.ranking.faces.table(), desk.timeline
    first = table.sort_values("frame").iloc[0]
    user.click_at(timeline, on_bar(timeline, first["track"], first["time_s"] + 0.4))
    assert desk.model.selected["track"] == first["track"]
    assert desk.viewer.place.frame == pytest.approx(first["frame"] + 10, abs=1)

    crowded = table[table["frame"] == table["frame"].mode()[0]]
    desk.viewer.seek(int(crowded["frame"].iloc[0]))
    user.wait()
    other = crowded[crowded["track"] != first["track"]].iloc[0]
    middle = QPointF(other["x"] + other["w"] / 2, other["y"] + other["h"] / 2)
    user.click_at(desk.viewer.picture, desk.viewer.picture.to_screen().map(middle))
    assert desk.model.selected.id == other.name


def test_new_bars_are_painted_when_they_arrive(user, case_file, monkeypatch):
    draw, painted = Timeline.drawForeground, []

    def noted(timeline, painter, exposed):
        if exposed.contains(timeline.view.sceneBoundingRect().center()):
            painted.append(timeline.strips)
        draw(timeline, painter, exposed)

    monkeypatch.setattr(Timeline, "drawForeground", noted)
    desk = user.launch(case_file)
    before = desk.timeline.strips
    desk.model.set_filters(ranges={"yaw": (-5, 5)})
    user.wait()
    QApplication.processEvents()
    assert painted[-1] is desk.timeline.strips is not before


@pytest.fixture
def two_cameras(case_file, clip, tmp_path):
    """The sample at a door just before midnight, and its first two seconds at a till ten seconds later."""
    with shutil.copyfile(clip, tmp_path / "till.mp4").open("ab") as file:
        file.write(b"\0\0\0\x08free")
    with Case.open(case_file) as case:
        list(scan([tmp_path / "till.mp4"], ScanSettings(end_s=2, workers=0), case))
        for number, (camera, start) in enumerate((("Door", "09 23:59:55"), ("Till", "10 00:00:05"))):
            case.set_camera([number], camera)
            case.set_clock([number], datetime.fromisoformat(f"2024-03-{start}"), zone="Europe/Berlin")
        faces = kept_ranking(case).table().sort_values("frame")
        case.name_person(faces.drop_duplicates("source_id").index, "Courier")
    return case_file


def test_each_person_has_a_bar_for_each_camera_in_clock_time_and_filters_follow_both(user, two_cameras):
    desk = user.launch(two_cameras)
    timeline, table = desk.timeline, desk.model.ranking.faces.table()
    strips = timeline.strips.strips
    assert [each.label for each in strips if not each.shared] == ["Door", "Courier", "Till", "Courier"]
    assert "Clock time, 2024-03-09 CET" in user.reads() and "not examined" in user.reads()
    door, till = (each for each in strips if each.label == "Courier")
    assert till.bars.min() - door.bars.min() == pytest.approx(10, abs=0.05)
    seen = table.query("person == 'Courier' and camera == 'Door'")
    start = datetime.fromisoformat("2024-03-09 22:59:55Z").timestamp()
    for face in seen.itertuples():
        (inside,) = np.flatnonzero(
            (door.bars[:, 0] < (at := start + face.time_s + 0.02)) & (at < door.bars[:, 1])
        )
        assert table["grade"].cat.categories[door.kinds[inside]] == face.grade
    user.click_at(timeline, on_bar(timeline, till.tracks[0], till.bars.mean()))
    assert desk.viewer.source.camera == "Till" and desk.model.selected["person"] == "Courier"

    timeline.scroll_bar.setMaximum(9)
    timeline.scroll_bar.setValue(1)
    assert next(iter(timeline._on_show().values())).label == "Door"

    user.tab("All faces")
    user.click("Filter")
    user.choose("Person", "Courier")
    user.fill("Clock time from", "23:59:57")
    user.fill("Clock time up to", "half past")
    user.click("Filter")
    assert "'half past' is not a date and time" in user.reads()
    user.fill("Clock time up to", "0:00:05")
    user.click("Filter")
    wanted = table.query(
        "person == 'Courier' and (camera == 'Door' and time_s >= 2 or camera == 'Till' and time_s < 1)"
    )
    assert wanted["camera"].nunique() == 2
    assert desk.model.ranking.ids[desk.model.listing.rows].tolist() == wanted.index.tolist()
