"""A stored case of format 1, which every later version must open. Never write it again.

It holds a synthetic clip, a profile of simulated scores, the measurements of an assessor that no longer
exists, and nearly every kind of entry. ranking.csv is what it showed when it was made.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.recorders import wrap_again
from benchmarks.scenes import Visit, staged, textured_wall, write_video
from qualipred.case.recomputation import measure_in_place
from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.media.images import read_image
from qualipred.media.sources import Source
from qualipred.media.spans import Loss, Span
from qualipred.performance.profile import load_profile
from qualipred.progress import silent
from qualipred.scanning.engine import Scan
from qualipred.scanning.executors import open_executor
from qualipred.workflows.casework import case_ranking, measure_again
from qualipred.workflows.verify import verify_case


@pytest.fixture
def old(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    with Case.open(folder / "case.qcase") as case:
        yield case


def test_it_shows_what_it_stored_without_its_footage(old, cli, tmp_path):
    old.path.with_name("walk.mp4").unlink()
    assert cli("rank", "--case", old.path, "--out", tmp_path / "now.csv").status == 0
    then = pd.read_csv(old.path.with_name("ranking.csv"))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "now.csv")[then.columns], then, check_dtype=False)
    assert not old.problems and old.details()["number"] == "2024/001"
    assert [footage.name for footage in old.removed_footage()] == ["spare.png"]
    assert old.coverage(0).complete and "maker's player" in old.coverage(1).errors[0]
    assert old.thumbnail(next(iter(old.marks())))
    sentences = [old.describe(entry) for entry in old.entries()]
    assert "Named the camera of source 1 (walk.mp4): Gate." in sentences
    assert any("exhaustively, from 0.4 s, up to 0.6 s" in sentence for sentence in sentences)


def test_its_evidence_is_intact_although_the_assessor_has_changed(old, cli, tmp_path):
    assert {finding.kind for finding in verify_case(old).findings} <= {"intact", "note", "software"}
    assert cli("export", old.path, "--out", tmp_path / "out").status == 0
    assert set(pd.read_csv(tmp_path / "out" / "manifest.csv")["note"]) == {"Überwachung 監視"}


def test_it_takes_new_footage_once_it_is_measured_again(old, cli, monkeypatch):
    refused = cli("rank", old.path.with_name("walk.mp4"), "--case", old.path)
    assert refused.status == 2 and "measure-again" in refused.err
    # As if its profile were a shipped one, and had a successor.
    monkeypatch.setattr("qualipred.workflows.casework.shipped_profiles", lambda: ["simulated"])
    monkeypatch.setattr("qualipred.workflows.casework.load_profile", lambda name: load_profile())
    measure_again(old, ScanSettings(workers=0))
    ranking = case_ranking(old)
    assert ranking["fnmr"].count() == 30 and set(ranking["profile"]) == {"mobilefacenet"}
    assert ranking.loc[ranking["selected"], ["frame", "person"]].to_numpy().tolist() == [[12, "Courier"]]


def test_a_loss_that_version_1_claimed_goes_when_a_new_scan_finds_none(case, clip, examine, monkeypatch):
    examine(case, clip)
    unit = case.face(case.faces().rows.index[0]).unit
    claimed = replace(unit.result(unit.unit(case.locate(0))), losses=(Loss(Span(5, 6), "it is damaged"),))
    with monkeypatch.context() as earlier:
        earlier.setattr("qualipred.case.packing.SEARCH_VERSION", 1)
        case.add([claimed])
    assert case.coverage(0).losses
    examine(case, clip)
    assert case.coverage(0).complete


@pytest.fixture
def rewrapped(monkeypatch, tmp_path):
    """A case as version 0.1 made it of a misstamped clip, in which a face moves 12 pixels in each picture."""
    pictures = list(staged(textured_wall(256, 160), [Visit(0, 12, 50, 80, 44, 12)], 12))
    sound = write_video(tmp_path / "a.mp4", pictures, bf="2", g="12", b_strategy="0")
    clip, path = wrap_again(sound, tmp_path / "b.mp4"), tmp_path / "a.qcase"
    sources, settings = [Source(clip, "video", trusts_stamps=True)], ScanSettings(workers=0)
    with Case.open(path, create=True) as case, monkeypatch.context() as earlier:
        earlier.setattr("qualipred.case.packing.SEARCH_VERSION", 1)
        case.begin(sources, settings)
        assert any(each.losses for each in list(Scan(sources, settings, open_executor(0), case).run(silent)))
    return path, clip, pictures


def picture_shown(faces):
    return ((faces["x"] + faces["w"] / 2 - 50) / 12).round().astype(int)


def test_frames_that_version_1_numbered_by_wrong_stamps_are_still_those_that_it_scored(
    rewrapped, cli, tmp_path
):
    path, clip, pictures = rewrapped
    assert cli("export", path, "--best", 12, "--out", tmp_path / "out").status == 0
    frames = pd.read_csv(tmp_path / "out" / "manifest.csv").query("content == 'frame'")
    shown = picture_shown(frames)
    assert (shown != frames["frame"]).any()
    for name, number in zip(frames["file"], shown, strict=True):
        assert abs(read_image(tmp_path / "out" / name).astype(int) - pictures[number]).mean() < 4
    assert cli("verify", path).status == 0
    assert cli("rank", clip, "--case", path, "--workers", 1).status == cli("verify", path).status == 0


@pytest.mark.parametrize("identity", ["the same", "another"])
def test_a_flag_stays_on_its_picture_when_a_new_scan_numbers_the_frames_rightly(rewrapped, identity):
    with Case.open(rewrapped[0]) as case:
        before = case.faces().rows.dropna(subset="frame")
        shown = picture_shown(before)
        flagged = before.index[shown != before["frame"]][0]
        case.select([flagged])
        if identity == "another":
            measured = measure_in_place(case.locate(0), case.face(flagged), ScanSettings())
            case.start_again(case.measurer, {flagged: measured})
        measure_again(case, ScanSettings(workers=0))
    with Case.open(rewrapped[0]) as case:
        after = case.faces().rows.sort_values("frame")
        assert after["frame"].tolist() == picture_shown(after).tolist() == list(range(12))
        assert after["time_s"].is_monotonic_increasing and after["time_s"].is_unique
        assert after.loc[after["selected"], "frame"].to_dict() == {flagged: shown[flagged]}
        assert not {finding.kind for finding in verify_case(case).findings} - {"intact", "note"}
