import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from qualipred.errors import Cancelled
from qualipred.performance.profile import load_profile
from qualipred.screening.policy import load_policy
from qualipred.workflows.demo import sample_portrait
from qualipred.workflows.screen import screen, watch
from training.data import images


def jpeg(image):
    return cv2.imencode(".jpg", np.ascontiguousarray(image))[1].tobytes()


def test_each_file_gets_a_row_and_its_own_reason(tmp_path, cli):
    photo, folder = sample_portrait(), tmp_path / "photos"
    folder.mkdir()
    files = {
        "plain": jpeg(photo),
        "inverted": jpeg(photo[::-1, ::-1]),
        "sideways": jpeg(np.rot90(photo)),
        "pair": jpeg(np.hstack([photo, photo])),
        "wall": jpeg(np.full((400, 300, 3), 180, np.uint8)),
        "blurred": jpeg(cv2.GaussianBlur(photo, (0, 0), 5)),
        "grey": jpeg(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)),
        "green": jpeg((photo * (0.6, 1, 0.6)).astype(np.uint8)),
        "narrow": jpeg(cv2.resize(photo, None, fx=0.7, fy=1)),
        "=broken": b"not a picture",
    }
    for name, content in files.items():
        (folder / f"{name}.jpg").write_bytes(content)
    result = cli("screen", folder, "--out", tmp_path / "s.csv")
    table = pd.read_csv(tmp_path / "s.csv", keep_default_na=False)
    table.index = [Path(source).stem for source in table["source"]]
    assert result.status == 1 and "=broken.jpg" in result.err and set(table.index) == set(files)
    assert set(table.drop("plain")["verdict"]) == {"reject"}
    reasons = table["reasons"]
    assert not any(
        word in reasons["plain"] for word in ("rotate", "faces", "blurred", "grey", "cast", "narrow")
    )
    assert "is grey" in reasons["grey"] and "cast" in reasons["green"] and "too narrow" in reasons["narrow"]
    assert "upside down" in reasons["inverted"] and "90° clockwise" in reasons["sideways"]
    assert "2 faces" in reasons["pair"] and "No face" in reasons["wall"] and "blurred" in reasons["blurred"]
    assert "eyes_open" in table.loc["wall", "not_checked"]


def test_a_profile_of_the_first_analyser_screens_without_what_it_cannot_measure(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(sample_portrait()))
    (verdict,) = screen([tmp_path], load_policy("strict"), load_profile("dlib"))
    assert {"True proportions", "Neutral expression"} <= set(verdict.not_checked)
    assert {"colour", "tint", "dynamic_range", "compression"} <= verdict.measurement.values.keys()


def test_the_table_never_replaces_a_photo(tmp_path, cli):
    (tmp_path / "a.jpg").write_bytes(content := jpeg(sample_portrait()))
    assert cli("screen", tmp_path, "--out", tmp_path / "a.jpg").status == 2
    assert (tmp_path / "a.jpg").read_bytes() == content


def test_watching_waits_for_a_writer_that_pauses(tmp_path):
    content, path = jpeg(sample_portrait()), tmp_path / "a.jpg"
    path.write_bytes(content[: len(content) // 2])
    polls, verdicts, deadline = [], [], time.monotonic() + 60

    def progress(stage, done, total):
        polls.append(stage)
        if len(polls) == 10:
            path.write_bytes(content)
        if verdicts or time.monotonic() > deadline:
            raise Cancelled

    with pytest.raises(Cancelled):
        verdicts.extend(watch([tmp_path], load_policy(), load_profile(), progress=progress))
    assert [(each.measurement.problem, each.measurement.values["faces"]) for each in verdicts] == [("", 1)]


def test_unseen_studio_portraits_pass_and_turned_ones_fail(shared):
    table = images("test").query("set == 'london' and expression == 'neutral' and abs(yaw) <= 45")
    table["accepted"] = [each.accepted for each in screen(table["path"], load_policy(), load_profile())]
    assert table.query("yaw == 0")["accepted"].mean() >= 0.95
    assert not table.query("yaw != 0")["accepted"].any()
