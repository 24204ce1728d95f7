"""The operator's job: verdicts, retakes, the policy, overrides, a watched folder and the gallery."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QTableWidget

from qualipred.screening.checks import CHECK_NAMES
from qualipred.screening.policy import Limit, Policy, save_policy
from qualipred.workflows.demo import sample_portrait
from tests.gui.user import cards_of, cells_of

REASON = "=1+1 <b>x</b> повязка"


def save(path, picture):
    cv2.imencode(".jpg", picture)[1].tofile(path)


def blurred():
    return cv2.GaussianBlur(sample_portrait(), (0, 0), 5)


@pytest.fixture
def booth(user, tmp_path):
    """Screen, with a policy that checks only the number of faces and the sharpness."""
    limits = dict.fromkeys(CHECK_NAMES, Limit(enabled=False))
    limits |= {"faces": Limit(low=1, high=1), "sharpness": Limit(low=0.7)}
    save_policy(Policy(name="focus", limits=limits), tmp_path / "focus.toml")
    user.launch()
    user.press("Ctrl+2")
    user.menu("File > Open a policy", tmp_path / "focus.toml")
    return user.window.current


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    save(folder / "Zoë.jpg", blurred())
    save(folder / "Zoë_2.jpg", sample_portrait())
    save(folder / "王.jpg", blurred()[10:])
    save(folder / "wall.jpg", np.full((400, 300, 3), 180, np.uint8))
    return folder


def test_from_a_folder_to_verdicts_that_survive_a_restart(user, booth, photos, tmp_path):
    user.click("Screen a folder", photos)
    assert "1 accepted, 3 rejected" in user.reads()
    wall, best, retaken, other = cards_of(booth.cards)
    assert "No face was found" in wall and "blurred" in retaken and "blurred" in other
    assert "Accepted · Zoë. Zoë_2.jpg. The best of 2 photos" in best
    user.choose("Which photos to list", "Applicants who need a retake")
    user.click_card(booth.cards, 1)
    assert booth.verdict.headline.text() == "✕ Rejected"
    assert [mark.text for mark in booth.verdict.picture.marks] == ["1. The face is blurred"]

    user.choose("Which photos to list", "All")
    user.click("Override a check")
    user.click("Record")
    assert "Give a reason" in user.reads()
    user.fill("Reason", REASON)
    user.click("Record")
    assert booth.verdict.headline.text() == "✓ Accepted by override"

    booth = user.restart()
    assert "2 accepted, 2 rejected" in user.reads() and booth.policies.currentText() == "focus"
    user.click_card(booth.cards, 3)
    user.click("Log")
    assert cells_of(user.find(QTableWidget, "Overrides"))[0][-1] == REASON
    user.click("Close")
    user.click("Export", tmp_path / "verdicts.csv")
    table = pd.read_csv(tmp_path / "verdicts.csv")
    assert table["verdict"].tolist() == ["reject", "accept", "reject", "accept"]
    assert table["waived"][3] == f"sharpness: {REASON}"

    user.click("Edit")
    user.fill("Lowest for 'Sharpness'", "0")
    user.click("Use this policy")
    assert "3 accepted, 1 rejected" in user.reads()


def test_a_watched_folder_shows_each_new_photo_and_is_watched_again_after_a_restart(user, booth, tmp_path):
    (camera := tmp_path / "camera").mkdir()
    user.click("Watch a folder", camera, wait=False)
    save(camera / "anna.jpg", sample_portrait())
    user.until(lambda: booth.verdict.headline.text() == "✓ Accepted")
    user.quit()
    booth = user.launch(wait=False)
    user.until(lambda: booth.cards.count == 1)
    save(camera / "bo.jpg", blurred())
    user.until(lambda: booth.verdict.headline.text() == "✕ Rejected")
    assert booth.cards.count == 2 and "bo.jpg" in user.reads()
    user.click("Stop watching")
    assert user.window.session.jobs.idle and booth.cards.count == 2


def test_the_gallery_check_finds_a_person_enrolled_twice(user, booth, people, recognizer, tmp_path):
    (gallery := tmp_path / "gallery").mkdir()
    for person in people.iterdir():
        shutil.copyfile(person / "0.png", gallery / f"{person.name}.png")
    shutil.copyfile(people / "003" / "1.png", gallery / "alias.png")
    user.click("Check a gallery")
    user.click("Browse", gallery)
    user.click("Your ONNX model", recognizer)
    user.click("Check")
    first, *others = cards_of(user.form.cards)
    assert first.startswith("Likely duplicate") and "003" in first and "alias" in first
    assert others and all(card.startswith("Weak entry") for card in others)
    user.click("Export every entry", tmp_path / "gallery.csv")
    assert len(pd.read_csv(tmp_path / "gallery.csv")) == len(list(gallery.iterdir()))
