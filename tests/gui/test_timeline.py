"""The timeline's bars."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF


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
