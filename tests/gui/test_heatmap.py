"""The heatmap: its axes, the policy's limits on it, and how it leads to a better frame."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from qualipred.performance.limits import limiting_pair
from qualipred.performance.profile import load_profile
from qualipred.performance.surface import surface
from qualipred.screening.grades import GRADES, default_policy
from qualipred.screening.policy import Limit
from qualipred_gui.investigate import person_map
from tests.gui.user import on_plot


def own_frames(desk):
    table = desk.model.ranking.faces.table()
    return table[table["track"] == desk.model.selected["track"]]


def test_it_opens_on_what_holds_the_person_back_until_the_user_chooses(user, desk):
    heatmap, profile = desk.heatmap, desk.model.ranking.profile
    for card in (1, 0):
        user.click_card(desk.ranked.cards, card)
        frames = own_frames(desk)
        names = heatmap.across.value, heatmap.up.value
        assert names[0] == limiting_pair(profile, frames[profile.feature_names][: len(frames) * 3 // 4])[0]
        assert f"These two most hold back Track {frames['track'].iloc[0]}" in user.reads()
        assert sorted(heatmap.plot.faces.own.positions) == (frames["rank"] - 1).tolist()
        assert not set(heatmap.plot.faces.others.positions) & set(frames["rank"] - 1)
    user.choose("Quality across", "Head turn")
    user.choose("Quality up", "Exposure")
    user.click_card(desk.ranked.cards, 2)
    assert [each.name for each in heatmap.plot.features] == ["yaw", "exposure"]
    (left, right), (bottom, top) = heatmap.plot.view.viewRange()
    assert -90 <= left < 0 < right <= 90 and 0 <= bottom < top <= 1
    user.click_card(desk.ranked.cards, 0)
    user.click("Auto")
    assert (heatmap.across.value, heatmap.up.value) == names


def test_in_a_slice_the_colour_under_the_face_is_its_own_rate(user, desk):
    plot = desk.heatmap.plot
    user.choose("The other qualities", "for this frame")
    for card, across in ((0, "Head turn"), (2, "Exposure")):
        user.click_card(desk.ranked.cards, card)
        user.choose("Quality across", across)
        column, line = plot.image.mapFromView(QPointF(*plot.here)).toTuple()
        shown = 10 ** plot.image.image[int(line), int(column)]
        assert shown == pytest.approx(desk.model.selected["fnmr"], rel=0.15)
    user.choose("The other qualities", "averaged")
    user.choose("What the colours show", "False match")
    assert "averages over the other qualities" in plot.caption
    assert 10**plot.image.image == pytest.approx(plot.surface.prediction.fmr.clip(1e-7))


def test_the_contours_lie_where_the_rates_meet_the_policys_limits(user, desk):
    plot = desk.heatmap.plot
    user.choose("The other qualities", "for a typical face")
    user.choose("Quality across", "Effective resolution")
    user.choose("Quality up", "Head turn")
    # Limits that lie on this map, whatever the profile makes of a typical face.
    highs = np.quantile(plot.surface.prediction.fnmr_high, [0.15, 0.4])
    submit, marginal = ({"fnmr_high": Limit(high=high), "fmr": Limit(high=0.5)} for high in highs)
    desk.model.set_policy(default_policy().model_copy(update={"limits": submit, "marginal": marginal}))
    user.wait()
    grid = plot.surface
    for lines, limits in zip(plot.limits, (submit, marginal), strict=True):
        across, up = (
            np.abs(axis - at[:, None]).argmin(axis=1)
            for axis, at in zip((grid.x, grid.y), np.vstack(lines).T, strict=True)
        )
        shares = [
            getattr(grid.prediction, name)[up, across] / limits[name].high for name in ("fnmr_high", "fmr")
        ]
        assert np.median(np.max(shares, axis=0)) == pytest.approx(1, abs=0.15)


def test_the_arrow_leads_from_the_worst_frame_through_better_ones_to_the_best(user, desk):
    model, plot, best = desk.model, desk.heatmap.plot, desk.model.selected
    model.select(int(own_frames(desk)["rank"].iloc[-1]) - 1)
    user.wait()
    while desk.heatmap.better.isEnabled():
        before, target = model.selected, plot.better
        user.press("G")
        assert (plot.here == target).all() and model.selected["track"] == best["track"]
        steps = [(GRADES.index(face["grade"]), face.position) for face in (model.selected, before)]
        assert steps[0] < steps[1]
    assert model.selected.id == best.id and "No frame of this person is better" in user.reads()


def test_the_best_frames_are_thumbnails_and_any_face_shows_on_hover(user, desk):
    model, plot = desk.model, desk.heatmap.plot
    user.press("H")
    assert not desk.viewer.isVisible() and plot.height() > 450
    (first, box), (second, other), *_ = plot.thumbnails.items()
    assert first == model.selected.position and not box.intersects(other)
    user.click_at(plot, other.center())
    assert model.selected.position == second

    at, before = on_plot(plot, *plot.faces.own.points[:, -1]), plot.grab().toImage()
    QTest.mouseMove(plot.viewport(), at)
    user.until(lambda: plot.hovered is not None)
    user.wait()
    hovered = model.ranking.row(plot.hovered)
    assert (on_plot(plot, *plot.faces.point_of(hovered.position)) - at).manhattanLength() <= 2
    assert f"frame {hovered['frame']}\n{hovered.verdict}" in user.reads() and plot.grab().toImage() != before


def test_the_map_is_hatched_where_nothing_was_calibrated(user, desk):
    plot = desk.heatmap.plot
    profile = load_profile()
    typical = dict(zip(profile.feature_names, profile.support.typical, strict=True))
    grid = surface(profile, "exposure", "yaw", size=81, x_range=(-4, 4), y_range=(-40, 40))
    plot.show_surface(grid, plot.features, "fnmr", (-3, 0))
    assert plot.hatching.path.contains(QPointF(3, 0))
    assert not plot.hatching.path.contains(QPointF(0.9 * typical["exposure"], 0))
    assert plot.read_out(QPointF(3, 0))[0] == "No validated estimate"


@pytest.mark.parametrize("most", [400, 5])
def test_a_lasso_filters_the_list_even_where_marks_are_thinned(user, case_file, monkeypatch, most):
    monkeypatch.setattr(person_map, "_MOST_OWN", most)
    desk = user.launch(case_file)
    plot, frames = desk.heatmap.plot, own_frames(desk)
    user.tab("All faces")
    user.choose("Quality across", "Head turn")
    user.choose("Quality up", "Face size")
    values = np.sort(frames["face_size_px"].to_numpy())[10:-30]
    cut = values[(widest := np.diff(values).argmax()) : widest + 2].mean()
    (left, right), (bottom, _) = plot.view.viewRange()
    corners = (2 * left, cut), (2 * right, cut), (2 * right, bottom - 9), (2 * left, bottom - 9)
    user.drag(plot, *(on_plot(plot, *corner) for corner in corners))
    listed = desk.model.ranking.faces.table(desk.model.listing.rows)
    assert listed["face_size_px"].max() < cut + 1
    assert frames.index.isin(listed.index).sum() == pytest.approx((frames["face_size_px"] < cut).sum(), abs=1)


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
