"""The heatmap, the viewer, the timeline and the face's details."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from qualipred.case.store import Case
from qualipred.performance.profile import load_profile, shipped_profiles
from qualipred.performance.surface import surface
from qualipred.performance.wording import missed
from qualipred_gui.investigate import face_map
from tests.gui.user import cells_of, on_plot


def test_in_a_slice_the_colour_under_the_face_is_its_own_rate(user, desk):
    plot = desk.heatmap.plot
    for card, across in ((0, "Head turn"), (2, "Exposure")):
        user.click_card(desk.ranked.cards, card)
        user.choose("Feature across", across)
        face = desk.model.selected
        column, line = plot.image.mapFromView(plot.ring.pos()).toTuple()
        assert "a slice" in user.reads()
        assert 10 ** plot.image.image[int(line), int(column)] == pytest.approx(face["fnmr"], rel=0.15)
        assert len(plot.path.xData) == desk.model.ranking.faces.table()["track"].eq(face["track"]).sum()
    user.choose("The other features", "averaged")
    user.choose("What the colours show", "False match")
    assert "averages over the other features" in user.reads()
    assert 10**plot.image.image == pytest.approx(plot.surface.prediction.fmr.clip(1e-7))


def test_the_map_is_hatched_where_nothing_was_calibrated(user, desk):
    plot = desk.heatmap.plot
    profile = load_profile()
    typical = dict(zip(profile.feature_names, profile.support.typical, strict=True))
    grid = surface(profile, "exposure", "yaw", size=81, x_range=(-4, 4), y_range=(-40, 40))
    plot.show_surface(grid, plot.features, "fnmr", (-3, 0))
    assert plot.hatching.path.contains(QPointF(3, 0))
    assert not plot.hatching.path.contains(QPointF(0.9 * typical["exposure"], 0))
    assert plot.read_out(QPointF(3, 0))[0] == "No validated estimate"


def test_hovering_reads_out_the_map_and_the_nearest_face(user, desk):
    plot, best = desk.heatmap.plot, desk.model.selected
    QTest.mouseMove(plot.viewport(), on_plot(plot, *plot.points[:, 0]) + QPoint(3, 0))
    QTest.mouseMove(plot.viewport(), on_plot(plot, *plot.points[:, 0]))
    user.until(lambda: not desk.heatmap.read_out.picture.pixmap().isNull())
    assert "Map: risk of" in user.reads() and f"Track {best['track']}: risk of" in user.reads()


@pytest.mark.parametrize("most_dots", [2000, 20])
def test_a_lasso_filters_the_list_even_where_dots_are_thinned(user, case_file, monkeypatch, most_dots):
    monkeypatch.setattr(face_map, "_MOST_DOTS", most_dots)
    desk = user.launch(case_file)
    plot, table = desk.heatmap.plot, desk.model.ranking.faces.table()
    user.tab("All faces")
    values = np.sort(table[desk.heatmap.up.value].to_numpy())[20:-20]
    cut = values[(widest := np.diff(values).argmax()) : widest + 2].mean()
    (left, right), (bottom, _) = plot.view.viewRange()
    corners = (0.9 * left, cut), (0.9 * right, cut), (right, bottom - 9), (left, bottom - 9)
    user.drag(plot, *(on_plot(plot, *corner) for corner in corners))
    assert desk.ranked.cards.count == pytest.approx((table[desk.heatmap.up.value] < cut).sum(), abs=2)


def test_a_plot_is_saved_as_a_picture_and_as_data(user, desk, tmp_path):
    plot = desk.heatmap.plot
    user.answers += [tmp_path / "map.png", tmp_path / "map.csv"]
    for action in plot.actions():
        action.trigger()
    user.wait()
    with Image.open(tmp_path / "map.png") as picture:
        assert picture.width == 3 * plot.width() and len(picture.getcolors(10**6)) > 100
    table = pd.read_csv(tmp_path / "map.csv")
    assert list(table)[:3] == [desk.heatmap.across.value, desk.heatmap.up.value, "fnmr"]
    assert table["fnmr"].to_numpy() == pytest.approx(plot.surface.prediction.fnmr.ravel(), rel=1e-3)


def test_another_profile_ranks_again_without_the_footage_and_is_kept(user, desk, case_file, monkeypatch):
    user.tab("Recognizers")
    face, other = desk.model.selected, load_profile("lgbphs")
    theirs = other.predict(face.quality(other))[0]
    verdicts = dict(cells_of(desk.details.profiles))
    assert set(verdicts) == set(shipped_profiles()) and verdicts["mobilefacenet"] == face.verdict
    assert verdicts["lgbphs"] == missed(*theirs.of("fnmr"), theirs.outside_range)
    user.tab("Trade-off")
    assert (np.diff(desk.details.roc.series[0].y) <= 0).all()

    monkeypatch.setattr("qualipred.workflows.scan._Scan.run", None)
    user.choose("Recognizer profile", "lgbphs")
    user.choose("How strict the recognizer is", "1 false match in 100")
    table = desk.model.ranking.faces.table()
    expected = other.predict(table[other.feature_names].to_numpy(float), 0.01).fnmr
    assert table["fnmr"].to_numpy() == pytest.approx(expected) and "lgbphs" in user.reads()
    user.quit()
    with Case.open(case_file) as case:
        assert (case.profile()[0].name, case.profile()[1]) == ("lgbphs", 0.01)


def test_a_click_on_the_timeline_or_on_a_box_selects_that_face(user, desk):
    table, timeline = desk.model.ranking.faces.table(), desk.timeline
    first = table.sort_values("frame").iloc[0]
    user.click_at(timeline, on_plot(timeline, first["frame"], np.log10(first["fnmr"])))
    assert desk.model.selected["track"] == first["track"]
    assert desk.viewer.place.frame == pytest.approx(first["frame"], abs=2)

    crowded = table[table["frame"] == table["frame"].mode()[0]]
    desk.viewer.seek(int(crowded["frame"].iloc[0]))
    user.wait()
    other = crowded[crowded["track"] != first["track"]].iloc[0]
    middle = QPointF(other["x"] + other["w"] / 2, other["y"] + other["h"] / 2)
    user.click_at(desk.viewer.picture, desk.viewer.picture.to_screen().map(middle))
    assert desk.model.selected.id == other.name
