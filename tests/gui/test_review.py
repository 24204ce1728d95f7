"""The review grid, its marks, and the counts that cards give."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from qualipred.case.store import Case
from tests.gui.user import cards_of


def reviews(desk):
    """Of each track, best first."""
    faces = desk.model.ranking.faces
    return list(faces.column("review", faces.track_bests))


def test_tracks_are_reviewed_and_dismissed_from_the_keyboard_and_the_case_keeps_it(user, desk, case_file):
    grid, tracks = desk.review.grid, desk.ranked.cards.count
    user.press("Ctrl+G")
    assert grid.width() > 0.95 * user.window.width() and grid.count == tracks
    for key in "R1":
        user.press(key, wait=False)
    assert grid.card(1).faded and "reviewed" in grid.card(0).glyphs and grid.current == 2
    user.wait()
    assert reviews(desk)[:3] == ["reviewed", "dismissed", ""]
    assert f"2 of {tracks} tracks reviewed, 1 dismissed" in user.reads()
    assert "reflection" in desk.model.case.describe(desk.model.case.entries()[-1])
    user.choose("Show", "Not yet reviewed")
    assert grid.count == tracks - 2
    third = desk.model.selected
    user.press("Return")
    assert desk.viewer.isVisible() and desk.viewer.place.frame == third["frame"]

    desk = user.restart(case_file)
    assert desk.ranked.cards.count == tracks - 1 and cards_of(desk.ranked.cards)[0].endswith("reviewed")
    assert f"{tracks - 1} tracks; " in user.reads() and "1 track dismissed" in user.reads()
    assert len(set(desk.timeline.strips.bars["track"])) == tracks - 1
    user.click("Review")
    user.choose("Show", "Dismissed")
    user.press("U")
    assert desk.review.grid.count == 0 and reviews(desk)[:2] == ["reviewed", ""]
    user.press("Ctrl+Z")
    assert desk.review.grid.count == 1


def test_the_grid_lists_every_frame_in_time_and_a_run_is_chosen_across_its_rows(user, desk):
    grid = desk.review.grid
    user.click("Review")
    user.choose("Each tile is", "Every frame")
    user.choose("Order", "In order of time")
    listing = desk.model.listing
    assert (
        grid.count == len(listing.ranking.ids) and (np.diff(listing.ranking.frame[listing.rows]) >= 0).all()
    )
    for key in ("Home", "Right", "Shift+Down", "F"):
        user.press(key)
    run = listing.ranking.ids[listing.rows[1 : grid.columns + 2]]
    assert set(desk.model.marks) == set(run.tolist()) and len(grid.chosen()) == len(run)
    user.click_at(grid, grid.visualRect(grid.index_of(3)).center(), Qt.KeyboardModifier.ControlModifier)
    assert grid.chosen() == [1, 2, *range(4, grid.columns + 2)]
    user.press("End")
    user.press("Shift+R")
    assert set(reviews(desk)) == {"reviewed"}
    user.press("Esc")
    assert desk.ranked.cards.count == len(reviews(desk))


def test_dismissing_a_card_goes_on_to_the_next(user, desk):
    second = cards_of(desk.ranked.cards)[1]
    user.press("X")
    assert cards_of(desk.ranked.cards)[0][2:] == second[2:] and desk.ranked.cards.currentIndex().row() == 0


def test_a_card_opens_to_as_many_frames_as_it_says_and_repeats_are_named(user, case_file, monkeypatch):
    recorded = Case.faces

    def with_repeats(case):
        faces = recorded(case)
        return replace(
            faces, rows=faces.rows.assign(repeated=faces.rows["frame"].isin([20, 21]).to_numpy(bool))
        )

    monkeypatch.setattr(Case, "faces", with_repeats)
    desk = user.launch(case_file)
    frames = len(desk.model.ranking.of_track(desk.model.selected["track"]))
    assert f"{frames - 2} frames" in cards_of(desk.ranked.cards)[0]
    user.press("Return")
    assert desk.ranked.cards.count == frames - 2 and f"{frames - 2} frames, and 2 repeats" in user.reads()
    user.click("Show")
    assert desk.ranked.cards.count == frames
