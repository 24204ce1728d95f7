"""The investigator's job, from footage to a verified report."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QPlainTextEdit, QTableWidget

from qualipred.case.store import Case
from qualipred.workflows.demo import sample_portrait
from tests.gui.user import cards_of, on_plot

AWKWARD = "=1+1 <b>x</b> Иван 王"
CONTROL = Qt.KeyboardModifier.ControlModifier


def test_from_a_clip_to_a_verified_report(user, clip, tmp_path):
    desk = user.launch()
    assert "Drop CCTV video" in user.reads()
    user.click("Open footage", [clip])
    model, cards = desk.model, desk.ranked.cards
    table = model.ranking.faces.table()
    assert cards.count == table["track"].nunique() >= 3
    assert cards_of(cards)[0].startswith("1. Fit to submit. Track ") and model.selected.position == 0
    assert "Not evidence of identity" in user.reads()

    # The dot that stands furthest from any other.
    dots = [on_plot(desk.heatmap.plot, *point) for point in desk.heatmap.plot.faces.own.points.T]
    gaps = [sorted((dot - other).manhattanLength() for other in dots)[1] for dot in dots]
    face = table.iloc[desk.heatmap.plot.faces.own.positions[np.argmax(gaps)]]
    user.click_at(desk.heatmap.plot, dots[np.argmax(gaps)])
    assert model.selected.id == face.name != table.index[0]
    assert desk.viewer.shot.place.frame == face["frame"]
    assert f"Track {face['track']}." in cards_of(cards)[cards.currentIndex().row()]
    assert [mark.box.x() for mark in desk.viewer.picture.marks if mark.strong] == [face["x"]]

    user.click_card(cards, 0)
    user.click("Flag")
    user.press("T")
    user.write(AWKWARD)
    user.press("Return")
    user.click("Name")
    user.write(AWKWARD)
    user.press("Return")
    assert AWKWARD in cards_of(cards)[0] and cards_of(cards)[0].endswith("flag. note")

    user.menu("Tools > Audit trail")
    trail = user.find(QTableWidget, "Audit trail")
    assert AWKWARD in trail.item(0, 3).text()
    assert AWKWARD in QTextDocumentFragment.fromHtml(trail.item(0, 3).toolTip()).toPlainText()
    user.press("Esc")

    user.press("Ctrl+Shift+E", tmp_path / "ranking.csv")
    exported = pd.read_csv(tmp_path / "ranking.csv")
    assert exported["frame"].tolist() == table["frame"].tolist()
    assert exported["fnmr"].to_numpy() == pytest.approx(table["fnmr"].to_numpy(), rel=1e-3)
    assert {exported["note"][0], exported["person"][0]} == {f"'{AWKWARD}"}

    user.press("Ctrl+E")
    user.click("Choose where", tmp_path)
    (folder,) = tmp_path.glob("Export *")
    assert set(pd.read_csv(folder / "manifest.csv")["frame"]) == {table["frame"].iloc[0]}

    user.click("Report")
    user.fill("Case number", "2024/17")
    user.click("Preview")
    user.click("Save the report", tmp_path / "report.pdf")
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    assert "2024/17" in text and "=1+1 <b>x</b>" in text

    user.menu("Tools > Verify")
    assert "Verified" in user.reads()
    user.press("Esc")

    # It was never given a name, and is all there.
    desk = user.restart()
    (stored,) = (user.folder / "cases").glob("*.qcase")
    user.click(stored.stem)
    assert desk.details.note.text() == AWKWARD and desk.commands.flag.isChecked()
    user.press("Ctrl+S", tmp_path / "named.qcase")
    user.press("F")
    user.quit()
    with Case.open(tmp_path / "named.qcase") as case:
        assert not stored.exists() and not case.problems
        assert [(mark.flagged, mark.note) for mark in case.marks().values()] == [(False, AWKWARD)]


def test_a_track_opens_to_its_frames_and_the_flat_list_has_every_face(user, desk):
    model, cards, table = desk.model, desk.ranked.cards, desk.model.ranking.faces.table()
    tracks = cards.count
    user.press("Down")
    track = model.selected["track"]
    assert track == table["track"].unique()[1]
    user.press("Return")
    assert cards.count == table["track"].eq(track).sum()
    user.click("Back")
    assert (cards.count, cards.currentIndex().row()) == (tracks, 1)
    user.tab("All faces")
    user.click_card(cards, 0)
    user.press("End")
    assert cards.count == len(table) and model.selected.id == table.index[-1]


def test_filters_combine_and_a_typing_error_is_explained(user, desk):
    table = desk.model.ranking.faces.table()
    user.tab("All faces")
    user.click("Filter")
    user.fill("Time from", "0:01")
    assert "Face size" not in user.reads()
    user.click("More")
    user.fill("Face size from", "wide")
    user.click("Filter")
    assert "'wide' is not understood" in user.reads()
    user.fill("Face size from", "40,5")
    user.fill("Risk up to", "60%")
    user.press("Return")
    wanted = table.query("time_s >= 1 and face_size_px >= 40.5 and fnmr <= 0.6 and status == 'ok'")
    assert 0 < len(wanted) < len(table)
    assert desk.model.ranking.ids[desk.model.listing.rows].tolist() == wanted.index.tolist()
    assert desk.ranked.cards.count == len(wanted)
    user.click("Clear filter")
    assert desk.ranked.cards.count == len(table)


def test_tracks_are_split_merged_and_named_and_each_step_is_undone(user, desk):
    model, cards = desk.model, desk.ranked.cards
    before = model.ranking.faces.table()["track"].sort_index()
    user.press(",")
    user.press("S")
    assert cards.count == before.nunique() + 1
    user.click_card(cards, 0)
    user.click_card(cards, 1, CONTROL)
    user.click_card(cards, 2, CONTROL)
    user.press("M")
    assert cards.count == before.nunique() - 1
    user.click_card(cards, 0)
    user.click_card(cards, 1, CONTROL)
    user.press("N")
    user.write("Person A")
    user.press("Return")
    user.tab("People")
    assert cards.count == before.nunique() - 2 and "Person A." in cards_of(cards)[0]
    assert "2 tracks" in cards_of(cards)[0]
    for _ in range(3):
        user.press("Ctrl+Z")
    assert model.ranking.people == [] and model.ranking.faces.table()["track"].sort_index().equals(before)
    user.press("Ctrl+Y")
    assert model.ranking.faces.table()["track"].nunique() == before.nunique() + 1


def test_a_face_is_drawn_and_corrected_by_hand(user, desk):
    model, picture, best = desk.model, desk.viewer.picture, desk.model.selected
    x, y, w, h = best.box
    user.click("Add face")
    user.drag(picture, *(picture.to_screen().map(QPointF(*at)) for at in ((x, y), (x + w, y + h))))
    drawn = model.selected
    assert drawn["manual"] and drawn["frame"] == best["frame"]
    assert np.abs(drawn.landmarks - best.landmarks).max() < 0.1 * w

    user.click("Correct")
    eye = QPointF(*drawn.landmarks[0])
    user.drag(picture, *(picture.to_screen().map(at) for at in (eye, eye - QPointF(6, 0))))
    user.click("Apply")
    assert model.selected.landmarks[0] - drawn.landmarks[0] == pytest.approx([-6, 0], abs=0.7)
    assert model.selected["eye_distance_px"] > drawn["eye_distance_px"] + 4
    user.tab("All faces")
    assert "placed by hand" in cards_of(desk.ranked.cards)[desk.ranked.cards.currentIndex().row()]


def test_bad_files_keep_their_card_and_the_rest_is_ranked(user, tmp_path):
    (folder := tmp_path / "Фото & 写真").mkdir()
    cv2.imencode(".jpg", sample_portrait())[1].tofile(folder / "=портрет.jpg")
    cv2.imencode(".png", np.zeros((60, 60), np.uint8))[1].tofile(folder / "dark.png")
    (folder / "broken.mp4").write_bytes(b"not a video")
    desk = user.launch()
    assert user.drop(folder) == Qt.DropAction.CopyAction
    assert "broken.mp4" in user.problem()
    face, empty, broken = cards_of(desk.ranked.cards)
    assert "=портрет.jpg" in face and "No face found" in empty and "Could not be read" in broken
    for _ in range(2):
        user.press("Down")
    assert "broken.mp4" in desk.viewer.picture.message and not desk.commands.flag.isEnabled()
    user.press("Ctrl+Shift+E", folder / "dark.png")
    assert "dark.png" in user.problem() and (folder / "dark.png").read_bytes().startswith(b"\x89PNG")


def test_moved_footage_is_found_again_and_changed_footage_fails_verification(user, clip, case_file, tmp_path):
    (tmp_path / "drive").mkdir()
    moved = shutil.copyfile(clip, tmp_path / "drive" / "renamed.mp4")
    hidden = clip.rename(clip.with_suffix(".away"))
    try:
        desk = user.launch(case_file)
        assert "cannot be found" in user.problem()
        assert desk.ranked.cards.count and desk.viewer.picture.image.isNull()
        user.click("Find the footage", moved.parent)
        assert not desk.viewer.picture.image.isNull()
        with moved.open("ab") as file:
            file.write(b"\0")
        user.menu("Tools > Verify")
        assert "Verified" not in user.reads()
        assert "renamed.mp4" in user.find(QPlainTextEdit, "Findings").toPlainText()
    finally:
        hidden.rename(clip)


def test_the_camera_and_its_clock_label_the_faces(user, desk):
    user.menu("Tools > Camera and clock")
    user.fill("Camera", "Door <1>")
    user.fill(f"Clock at frame {desk.model.selected['frame']}", "2024-03-09 21:45:00")
    user.click("Save")
    assert "21:45:00.00" in (card := cards_of(desk.ranked.cards)[0]) and "Door <1> · 2024-03-09" in card
    user.menu("Tools > Footage")
    assert "The search covered frames 0 to 149" in user.form.facts.toPlainText()
    user.click("Remove from the ranking")
    assert desk.ranked.cards.count == 0
    user.press("Ctrl+Z")
    assert desk.ranked.cards.count >= 3 and not desk.viewer.picture.image.isNull()


def test_imported_quality_values_are_filtered_on_and_ranked_by(user, desk, tmp_path):
    table = desk.model.ranking.faces.table()
    values = table[["source", "frame", "x", "y", "w", "h"]].assign(Vendor=table["frame"] % 2)
    values.rename(columns={"source": "image"}).to_csv(tmp_path / "vendor.csv", sep=";", index=False)
    user.menu("File > Attach quality values", tmp_path / "vendor.csv")
    user.tab("All faces")
    user.press("Ctrl+F")
    user.click("More")
    user.fill("Vendor from", "1")
    user.press("Return")
    assert desk.ranked.cards.count == values["Vendor"].sum()

    user.press("Ctrl+Shift+F")
    user.menu("File > Open a profile", Path(__file__).parents[1] / "performance/data/format-1-default.json")
    assert "another tool's values" in user.problem()
    names = desk.session.library.profiles[-1].feature_names
    values = values.rename(columns={"source": "image"}).assign(**dict.fromkeys(names, table["frame"] / 10))
    values.to_csv(tmp_path / "vendor.csv", index=False)
    user.click("Attach the table", tmp_path / "vendor.csv")
    ranked, profile = desk.model.ranking.faces.table(), desk.profiles.value
    assert profile.feature_names == names
    expected = profile.predict(np.outer(ranked["frame"].to_numpy(float) / 10, np.ones(len(names)))).fnmr
    assert ranked["fnmr"].to_numpy() == pytest.approx(expected)
