import hashlib
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox

import qualipred
from qualipred.case import entries
from qualipred.errors import InputError
from qualipred.faces import models
from qualipred_gui.investigate import face_recognizer
from tests.gui.user import cards_of
from tests.people.walks import write_cameras, write_photo, write_tint_model


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    qualipred.rank(write_cameras(folder / "footage"), case=folder / "walks.qcase", workers=0)
    write_tint_model(folder / "tints.onnx")
    return folder


@pytest.fixture
def walks(user, made, tmp_path, monkeypatch):
    """Investigate, on five tracks of three people, with no recognizer installed."""
    monkeypatch.setenv("QUALIPRED_MODELS", str(tmp_path))
    monkeypatch.setattr(models, "_own_folder", lambda: tmp_path)
    desk = user.launch(shutil.copy(made / "walks.qcase", tmp_path / "walks.qcase"))
    user.tab("People")
    return desk


def labels(desk):
    return sorted(each.label for each in desk.model.ranking.persons)


def pick(user, desk, label):
    cards = desk.ranked.cards
    user.click_card(cards, next(n for n, words in enumerate(cards_of(cards)) if label in words))


def test_from_two_cameras_and_a_photo_to_one_persons_three_frames(user, made, tmp_path, monkeypatch):
    monkeypatch.setattr(face_recognizer, "_installed", lambda: None)
    desk = user.launch()
    user.drop(*sorted((made / "footage").iterdir()))
    user.tab("People")
    user.click("Reference photos")
    user.click("Add a photo", write_photo(tmp_path / "custody.png", 1))
    user.fill("Name", "Suspect")
    before = desk.model.ranking.faces.table()["fmr"].sort_index()
    (against,) = user.visible(QCheckBox)
    user.click(against.text())
    after = desk.model.ranking.faces.table()["fmr"].sort_index()
    assert after.index.equals(before.index) and not after.equals(before)
    assert desk.model.case.entries(entries.Comparison) == []

    user.click("Where does this person appear?")
    user.click("Use a file", made / "tints.onnx")
    found = cards_of(user.form.cards)
    assert [words.startswith("Candidate") for words in found] == [True, True, False, False, False]
    assert "Gate.mp4 · 0:05.0 to 0:06.5" in found[0] and "Hall.mp4" in found[1] and "threshold" in found[1]
    for number in (0, 1):
        user.click_card(user.form.cards, number)
        user.click("This is the same person")
    user.click("Best three")
    shown = user.form._shown[1].faces
    user.click("Choose where", tmp_path)

    (folder,) = tmp_path.glob("Export*")
    faces = pd.read_csv(folder / "manifest.csv").query("content == 'face'")
    assert sorted(faces["rank"]) == sorted(shown["rank"]) and len(faces) == 3
    assert set(faces["track"]) == {2, 5} and faces["file"].str.contains("_Suspect_s").all()
    assert desk.model.templates
    user.menu("File > New case")
    assert not desk.model.templates
    assert {path.suffix for path in user.folder.rglob("*") if path.is_file()} <= {".qcase", ".ini", ".log"}


def test_groups_are_confirmed_split_and_dismissed_in_one_step_each(user, walks, made):
    assert len(cards_of(walks.ranked.cards)) == 5
    user.click("Group tracks")
    user.click("Use a file", made / "tints.onnx")
    grouped = labels(walks)
    assert grouped[:2] == ["Group 1", "Group 2"] and len(grouped) == 3
    pick(user, walks, "Group 1")
    assert walks.people.tracks.count() == 2
    user.click("Confirm")
    pick(user, walks, "Group 2")
    user.click("Split")
    assert labels(walks) == sorted(["Person 1", "Track 2", "Track 5", grouped[2]])
    pick(user, walks, "Person 1")
    user.click("Dismiss")
    assert "Person 1" not in labels(walks)
    for _ in range(3):
        user.press("Ctrl+Z")
    assert labels(walks) == grouped
    # The recognizer is remembered.
    user.restart(walks.model.case.path)
    user.menu("People > Group tracks")
    assert user.form is None and len(user.window.current.model.case.entries(entries.TracksGrouped)) == 2


def test_sface_is_fetched_with_one_click_and_a_failure_says_what_to_do(user, walks, made, monkeypatch):
    def unreachable(model):
        raise InputError("Cannot download it.")

    stand_in = made / "tints.onnx"
    sface = replace(models.SFACE, sha256=hashlib.sha256(stand_in.read_bytes()).hexdigest())
    monkeypatch.setattr(face_recognizer, "SFACE", sface)
    monkeypatch.setattr(models, "_download", unreachable)
    user.click("Group tracks")
    user.click("Get SFace")
    assert "Cannot download" in user.problem() and len(labels(walks)) == 5
    monkeypatch.setattr(models, "_download", lambda model: stand_in)
    user.click("Group tracks")
    user.click("Get SFace")
    assert len(labels(walks)) == 3 and walks.model.case.grouping.event.recognizer.startswith("sface:")


def test_the_same_person_keeps_the_name_that_a_track_has(user, walks, made):
    pick(user, walks, "Track 5")
    user.press("N")
    user.write("Courier")
    user.press("Return")
    pick(user, walks, "Track 2")
    user.click("Find")
    user.click("Use a file", made / "tints.onnx")
    user.click("This is the same person")
    user.click("Close")
    (courier,) = [each for each in walks.model.ranking.persons if each.name]
    assert (courier.name, sorted(courier.tracks)) == ("Courier", [2, 5])


def test_the_export_shows_only_what_was_flagged(user, walks):
    pick(user, walks, "Track 1")
    user.press("F")
    user.press("Ctrl+E")
    form = user.form
    assert form.preview.count == 1
    other = next(
        form.people.item(n) for n in range(form.people.count()) if form.people.item(n).text() == "Track 2"
    )
    user.click_at(form.people, form.people.visualItemRect(other).topLeft() + QPoint(8, 9))
    assert form.preview.count == 0 and "No face of Track 2 is flagged" in form.preview.advice
    assert not form.confirm.isEnabled()
    user.click("Cancel")


def test_a_track_taken_out_of_a_person_is_offered_beside_that_persons_face(user, walks, made):
    user.click("Group tracks")
    user.click("Use a file", made / "tints.onnx")
    pick(user, walks, "Group 2")
    user.click("Confirm")
    tiles = walks.people.tracks
    leaving = tiles.item(1).text()
    user.click_at(tiles, tiles.visualItemRect(tiles.item(1)).center())
    user.click("Split")
    pick(user, walks, "like Person 1")
    assert [tiles.item(n).text() for n in range(tiles.count())] == ["Person 1", leaving]
    assert "Is this Person 1?" in user.reads()
