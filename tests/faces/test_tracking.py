"""Each scene is filmed with noise in drifting light and compressed, and holds faces at known places."""

import numpy as np
import pytest

from benchmarks.scenes import Visit, filmed, staged, textured_wall, write_video
from qualipred.faces.analyser import Analyser, Face
from qualipred.faces.boxes import centres
from qualipred.faces.schedule import SearchSchedule
from qualipred.faces.table import BOX_COLUMNS, face_table
from qualipred.faces.tracking import Follower
from qualipred.faces.units import ScanSettings
from qualipred.media.frame import Frame
from qualipred.media.frames import read_frames
from qualipred.media.sources import Source
from qualipred.workflows.scan import scan

WALL = textured_wall(640, 368)


@pytest.fixture
def film(tmp_path):
    def make(visits, frames, rate=25, wall=WALL):
        pictures = filmed(staged(wall, visits, frames), light_period=1000)
        return write_video(tmp_path / "scene.mp4", pictures, rate, preset="ultrafast")

    return make


def faces_in(path, **settings):
    return face_table(scan([path], ScanSettings(workers=0, **settings))).rows.dropna(subset="x")


def sightings_of(visit, faces):
    truth = np.column_stack(np.broadcast_arrays(*visit.centre(faces["frame"].to_numpy(int))))
    near = np.hypot(*(centres(faces[list(BOX_COLUMNS)].to_numpy()) - truth).T) < 0.4 * visit.width
    return faces[near & faces["frame"].between(visit.start, visit.stop - 1).to_numpy(bool)]


def assert_followed_throughout(visits, faces):
    """Every frame of every visit, each visit as one track of its own, and nothing else."""
    for visit in visits:
        seen = sightings_of(visit, faces)
        assert seen["frame"].tolist() == list(range(visit.start, visit.stop))
        assert seen["track"].nunique() == 1
    assert len(faces) == sum(visit.stop - visit.start for visit in visits)
    assert faces["track"].nunique() == len(visits)


def test_someone_who_stands_still_is_in_every_frame_across_units(film):
    visits = [Visit(0, 170, 100, 100, 26), Visit(33, 170, 400, 200, 60)]
    clip = film(visits, 170)
    results = list(scan([clip], ScanSettings(workers=0)))
    assert len(results) > 1
    assert_followed_throughout(visits, face_table(results).rows)


@pytest.mark.parametrize("rate", [12, 25, 60])
def test_someone_seen_for_a_quarter_second_is_found_whenever_it_falls(film, rate):
    length = rate // 4
    visits = [
        Visit(
            1 + 2 * n + n // 3,
            1 + 2 * n + n // 3 + length,
            60 + 170 * (n % 4),
            90 + 180 * (n // 4),
            24 + 3 * n,
            1,
        )
        for n in range(8)
    ]
    assert_followed_throughout(visits, faces_in(film(visits, 20 + length, rate)))


def test_a_small_face_in_a_dark_corner_is_found(film):
    wall = textured_wall(1920, 1080)
    wall[800:, :400] //= 8
    visits = [Visit(2, 9, 60, 1020, 24, 1, brightness=0.18)]
    assert_followed_throughout(visits, faces_in(film(visits, 14, wall=wall)))


def test_a_recorder_that_keeps_two_frames_a_second_loses_nobody(film):
    visits = [Visit(1, 7, 60, 90, 40, 90), Visit(3, 4, 500, 300, 24), Visit(8, 9, 90, 280, 50)]
    faces = faces_in(film(visits, 10, rate=2))
    assert_followed_throughout(visits, faces)
    assert np.allclose(faces["time_s"], faces["frame"] / 2)


def test_people_who_pass_each_other_keep_their_own_tracks(film):
    visits = [Visit(0, 40, 100, 130, 40, 10), Visit(3, 40, 500, 215, 40, -10)]
    assert_followed_throughout(visits, faces_in(film(visits, 40)))


def test_exhaustive_adds_a_face_that_shows_between_two_searches_and_changes_no_other(film):
    visits = [Visit(0, 12, 100, 100, 50, 3), Visit(2, 3, 400, 200, 40)]
    clip = film(visits, 12)
    everything, default = faces_in(clip, exhaustive=True), faces_in(clip)
    assert_followed_throughout(visits, everything)
    assert everything["detector_score"].min() > 0.8
    assert sightings_of(visits[0], everything)["utility"].tolist() == default["utility"].tolist()


def test_tracks_end_with_their_faces_though_the_analyser_takes_anything_for_one(detector):
    class Credulous(Analyser):
        def settle(self, *arguments):
            return [Face(face.points, 1.0, face.outputs, face.seen_in) for face in super().settle(*arguments)]

    pictures = staged(WALL, [Visit(8, 17, 100, 100, 50)], 30)
    frames = [Frame.from_array(picture, number, number / 25) for number, picture in enumerate(pictures)]
    seen = Follower(detector, Credulous()).run(frames)
    assert [each.frame.index for each in seen if each.sightings] == list(range(8, 17))


def test_a_frame_that_the_recorder_doubled_is_marked_as_a_repeat(detector, analyser):
    pictures = list(staged(WALL, [Visit(0, 6, 100, 100, 50, 5)], 6))
    frames = [Frame.from_array(pictures[number // 2], number, number / 25) for number in range(12)]
    seen = Follower(detector, analyser).run(frames)
    assert [[face.repeated for face in frame.sightings] for frame in seen] == [[False], [True]] * 6


def test_the_faces_do_not_depend_on_how_many_frames_are_taken_at_once(film, monkeypatch):
    clip = film([Visit(3, 40, 100, 130, 40, 8), Visit(28, 36, 500, 260, 30, -3)], 45)
    usual = faces_in(clip)
    monkeypatch.setattr("qualipred.faces.tracking._STRETCH_FRAMES", 1)
    assert len(usual) == 45 and faces_in(clip).equals(usual)


def test_noise_and_drifting_light_cost_few_searches_and_none_is_late(film):
    frames = list(read_frames(Source(film([], 120), "video")))
    schedule, times, areas = SearchSchedule(), [], []
    for frame, following in zip(frames, [*frames[1:], None], strict=True):
        if schedule.due(frame, following):
            times.append(frame.time_s)
            areas.append(sum(area.area for area, _ in schedule.searches(frame)) / (640 * 368))
    assert np.diff(times).max() == pytest.approx(0.2)
    assert areas[0] == 1
    assert np.mean(areas[1:]) < 0.05


def test_a_face_that_only_the_dawn_shows_is_found(tmp_path):
    visit = Visit(0, 100, 300, 200, 40)
    scene = next(staged(WALL, [visit], 1))
    dawn = ((scene * (0.01 * 1.04**number)).astype(np.uint8) for number in range(100))
    faces = faces_in(write_video(tmp_path / "dawn.mp4", filmed(dawn), preset="ultrafast"))
    assert set(range(80, 100)) <= set(sightings_of(visit, faces)["frame"])
