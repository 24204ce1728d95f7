"""Turned and squeezed sources are found, and everything that reads them gets the picture that was scored."""

from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.corrections import spoilt
from benchmarks.inputs import doorway_frames
from benchmarks.scenes import Visit, sample_head, staged, textured_wall, write_video
from qualipred.case.store import Case
from qualipred.faces.table import face_table
from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult
from qualipred.faces.votes import Vote
from qualipred.media.correction import AS_DECLARED, CORRECTION_COLUMNS, Correction
from qualipred.media.frame import resized
from qualipred.media.images import read_image
from qualipred.media.sources import Source
from qualipred.media.spans import Span
from qualipred.scanning.corrections import CorrectionFinder
from qualipred.workflows.scan import scan

VISIT = Visit(0, 20, 70, 80, 44, 5)
PICTURES = list(staged(textured_wall(256, 160), [VISIT], 20))


def film(path, needed, pictures=PICTURES):
    return write_video(path, (spoilt(picture, needed) for picture in pictures), preset="ultrafast")


def faces_in(*paths, **settings):
    return face_table(scan(paths, ScanSettings(workers=0, **settings))).rows


@pytest.mark.parametrize(
    "needed", [AS_DECLARED, Correction(90), Correction(180), Correction(0, 2), Correction(0, 0.5)], ids=str
)
def test_the_faces_are_those_of_the_upright_picture(needed, tmp_path):
    faces = faces_in(film(tmp_path / "a.mp4", needed))
    assert {Correction.of_columns(*each) for each in faces[CORRECTION_COLUMNS].to_numpy()} == {needed}
    assert faces["frame"].tolist() == list(range(20))
    assert (faces["x"] + faces["w"] / 2).tolist() == pytest.approx(
        [VISIT.centre(n)[0] for n in range(20)], abs=8
    )


def test_real_faces_at_half_height_are_stretched_and_narrow_ones_are_not(shared, tmp_path):
    frames = list(islice(doorway_frames(), 150, 190, 2))
    for size, aspect in (((704, 288), 0.5), ((704, 576), 0)):
        faces = faces_in(
            write_video(tmp_path / f"{aspect}.mp4", (resized(each, size) for each in frames), 15)
        )
        assert set(faces["pixel_aspect"].fillna(0)) == {aspect}


def test_what_the_user_gives_is_not_second_guessed(tmp_path):
    clip = film(tmp_path / "a.mp4", Correction(180, 2))
    assert set(faces_in(clip, rotate=0)["rotation"]) == {0}
    assert set(faces_in(clip, rotate=180, pixel_aspect=1)["pixel_aspect"]) == {1}
    assert set(faces_in(clip, rotate=180)["pixel_aspect"]) == {2}


def test_a_poster_on_its_side_does_not_turn_footage_in_which_someone_walks_upright(tmp_path):
    wall = textured_wall(400, 160)
    wall[20:140, 270:390] = spoilt(cv2.resize(sample_head(), (120, 120)), Correction(90))
    faces = faces_in(
        write_video(tmp_path / "a.mp4", staged(wall, [replace(VISIT, start=270, stop=290)], 300))
    )
    assert set(faces["rotation"]) == {0} and (faces["x"] < 250).sum() == 20


def test_combed_faces_are_scored_exported_and_verified_by_one_field(cli, tmp_path):
    near = staged(textured_wall(256, 160), [Visit(0, 20, 70, 80, 70, 6)], 20)
    woven = [np.where(np.arange(160)[:, None, None] % 2, odd, even) for even, odd in pairwise(near)]
    clip, path = write_video(tmp_path / "a.mp4", woven, crf="12"), tmp_path / "a.qcase"
    assert "top field" in cli("rank", clip, "--case", path, "--workers", 1).err
    assert cli("export", path, "--out", tmp_path / "out").status == cli("verify", path).status == 0
    manifest = pd.read_csv(tmp_path / "out" / "manifest.csv")
    scored, stored = (
        read_image(tmp_path / "out" / name)[..., 1].astype(int) for name in manifest["file"][:2]
    )
    assert np.abs(scored[::2] - stored[::2]).mean() < 2 and np.abs(scored[::2] - scored[1::2]).max() == 0
    assert np.abs(stored - woven[manifest["frame"][0]][..., 1]).mean() < 3
    both, one = faces_in(clip, woven=True), faces_in(clip)
    assert not both["one_field"].any() and one["utility"].mean() > both["utility"].mean()


@pytest.mark.parametrize(
    "photo",
    ["cfp/Leonardo_Dicaprio/profile_01.jpg", "cfp/Adrian_Peterson/profile_02.jpg", "fairface/01/1466.webp"],
)
def test_a_bowed_head_or_a_full_profile_is_not_turned(shared, photo):
    assert set(faces_in(shared / "data" / photo)["rotation"]) == {0}


def test_each_photo_has_its_own_way_up(tmp_path):
    for rotation in (0, 90, 180, 270):
        cv2.imencode(".png", spoilt(sample_head(), Correction(rotation)))[1].tofile(
            tmp_path / f"{rotation}.png"
        )
    faces = faces_in(tmp_path)
    assert faces["rotation"].tolist() == [0, 90, 180, 270] and faces["eye_l_x"].nunique() == 1


def test_a_case_logs_it_exports_that_picture_verifies_and_takes_the_examiners_word(cli, tmp_path):
    pictures = [textured_wall(256, 160)] * 150 + (PICTURES + PICTURES[::-1]) * 2
    clip, path = film(tmp_path / "a.mp4", Correction(180, 2), pictures), tmp_path / "a.qcase"
    ranked = cli("rank", clip, "--case", path, "--workers", 1)
    assert ranked.status == 0 and "turned 180° clockwise and shown at a pixel aspect of 2" in ranked.err
    assert cli("export", path, "--out", tmp_path / "out").status == cli("verify", path).status == 0
    row = next(pd.read_csv(tmp_path / "out" / "manifest.csv").query("content == 'frame'").itertuples())
    assert (row.rotation, row.pixel_aspect) == (180, 2)
    assert np.abs(read_image(tmp_path / "out" / row.file).astype(int) - pictures[row.frame]).mean() < 5
    with Case.open(path) as case:
        assert sum("turned 180°" in case.describe(entry) for entry in case.entries()) == 1
        assert case.coverage(0).complete and not case.unfinished()
        assert case.source(0).correction_note.count("as the software judged") == 2
        list(scan([clip], ScanSettings(workers=0, rotate=0, pixel_aspect=1), case))
        assert set(case.faces().rows["rotation"]) == {0} and "examiner" in case.source(0).correction_note
        list(scan([clip], ScanSettings(workers=0), case))
        assert case.faces().rows["rotation"].tolist() == [180] * 80


@given(st.permutations(range(4)), st.booleans())
def test_the_decision_does_not_depend_on_the_order_of_the_results(order, one_is_upright):
    source = Source("a.mp4", "video")
    units = [Unit(source, Span(start, start + 1), ScanSettings()) for start in range(4)]
    votes = [
        (),
        (Vote(Correction(90)),) * 8,
        (Vote(Correction(90)),),
        (Vote(AS_DECLARED),) * (3 if one_is_upright else 1),
    ]
    finder, again = CorrectionFinder(), []
    finder.expect(units, [])
    for number in order:
        result = UnitResult(units[number], FaceRows.empty(), votes=votes[number], abandoned=number == 1)
        again += finder.sift([result]).again
    expected = [(1, AS_DECLARED)] if one_is_upright else [(start, Correction(90)) for start in range(4)]
    assert [(unit.span.start, unit.decided) for unit in again] == expected


def test_the_field_files(shared):
    names = ("upright", "sideways", "upside-down", "half-width", "two-cameras")
    upright, *others, two = (faces_in(shared / "data" / "field" / f"{name}.mp4") for name in names)
    assert [set(faces["rotation"]) for faces in (upright, *others)] == [{0}, {270}, {180}, {0}]
    assert min(map(len, others)) >= 0.9 * len(upright) and set(others[2]["pixel_aspect"]) == {2}
    assert (two["frame"] // 10).groupby(two["track"]).nunique().max() == 1


def test_once_a_video_is_known_to_be_upright_its_other_units_are_not_polled(tmp_path):
    clip = film(tmp_path / "a.mp4", AS_DECLARED, (PICTURES + PICTURES[::-1]) * 9)
    results = list(scan([clip], ScanSettings(workers=0)))
    assert [bool(result.votes) for result in results] == [True, False, False]
    assert face_table(results).rows["frame"].tolist() == list(range(360))
