"""A track holds one person. The heads here are made-up patterns, so the truth is known."""

from itertools import permutations

import cv2
import numpy as np
import pytest

from benchmarks.scenes import textured_wall
from qualipred.faces.appearance import sample_people, sample_scene
from qualipred.faces.link_odds import _marginals
from qualipred.faces.linking import Followed, link_faces, links_across
from qualipred.faces.place_linking import link_by_place
from qualipred.media.frame import Frame

WALLS = [textured_wall(800, 200, seed) for seed in (0, 1)]


def person(number):
    """A head over a shirt, for a face 40 px wide at (20, 20)."""
    generator = np.random.default_rng(number)
    body = np.full((150, 80, 3), generator.integers(20, 235, 3), np.uint8)
    body[:84] = cv2.resize(generator.integers(20, 235, (5, 4, 1), np.uint8), (80, 84))[..., None]
    return body


def linked(sightings, rate, cameras=lambda frame: 0, repeated=lambda frame: False):
    """Sightings are (frame, the follower's number, who, x). Returns the tracks and the loose ends."""
    frame, run, who, x = np.array(sorted(sightings)).T
    boxes = np.column_stack([x + 20, np.full((len(x), 3), (20, 40, 52))]).astype(np.float32)
    samples, scenes = [], []
    for number in np.unique(frame):
        picture, rows = WALLS[cameras(number)].copy(), np.flatnonzero(frame == number)
        for row in rows:
            picture[:150, x[row] : x[row] + 80] = person(who[row])
        noisy = Frame.from_array(
            picture + np.random.default_rng(number).integers(0, 6, (200, 800, 1), np.uint8)
        )
        samples.append(sample_people(noisy, boxes[rows]))
        scenes += [sample_scene(noisy)] * len(rows)
    looks = np.concatenate(samples), np.array(scenes)
    track, ends = link_faces(
        Followed(frame, frame / rate, boxes, run, np.array(list(map(repeated, frame))), *looks)
    )
    return sorted(set(zip(track.tolist(), who.tolist(), strict=True))), ends


@pytest.mark.parametrize("rate", [2, 10, 30])
def test_people_in_turn_in_one_place_are_not_one_track(rate):
    sightings = [(frame, 0, frame // rate, 300) for frame in range(4 * rate)]
    assert linked(sightings, rate)[0] == [(n, n) for n in range(4)]


def test_no_track_crosses_a_cut_to_another_camera():
    sightings = [(frame, 0, 1, 300) for frame in range(20)]
    assert linked(sightings, 25)[0] == [(0, 1)]
    assert linked(sightings, 25, cameras=lambda frame: frame // 10)[0] == [(0, 1), (1, 1)]


def test_a_queue_on_a_slow_recorder_where_each_steps_into_the_place_of_the_last():
    """The follower stays with the place."""
    places = [(frame, frame - who, who) for frame in range(9) for who in range(4) if 0 <= frame - who < 6]
    sightings = [(frame, place, who, 90 * place) for frame, place, who in places]
    assert linked(sightings, 2)[0] == [(n, n) for n in range(4)]


def test_a_time_lapse_that_is_stamped_as_if_it_were_not():
    assert linked([(frame, frame, 1, 70 * frame) for frame in range(9)], 25)[0] == [(0, 1)]


def test_a_slow_recording_whose_frames_were_doubled():
    sightings = [(frame, frame // 12, 1, frame // 12 * 70) for frame in range(96)]
    assert linked(sightings, 24, repeated=lambda frame: frame % 12 > 0)[0] == [(0, 1)]


@pytest.mark.parametrize(("emerges", "tracks"), [(1, [(0, 1)]), (2, [(0, 1), (1, 2)])])
def test_whoever_comes_out_from_behind_a_pillar_is_judged_by_appearance(emerges, tracks):
    sightings = [(frame, 0, 1, 4 * frame) for frame in range(20)]
    assert linked(sightings + [(frame, 1, emerges, 4 * frame) for frame in range(35, 55)], 25)[0] == tracks


def test_tracks_go_on_in_the_next_unit_only_for_the_same_people():
    def unit(frames, people):
        return linked(
            [(n, row, who, 200 * row + 2 * n) for n in frames for row, who in enumerate(people)], 25
        )[1]

    before, after = links_across(unit(range(20), (1, 2, 3)), unit(range(20, 40), (1, 4, 3)))
    assert before.tolist() == after.tolist() == [0, 2]


def test_the_probabilities_of_links_are_near_those_of_counting_every_matching():
    odds = np.random.default_rng(0).exponential(2, (3, 3))
    exact, total = np.zeros((3, 3)), 0
    for matching in set(permutations([0, 1, 2, -1, -1, -1], 3)):
        links = [(end, start) for end, start in enumerate(matching) if start >= 0]
        total += (weight := np.prod([odds[link] for link in links]))
        for link in links:
            exact[link] += weight
    assert _marginals(odds.ravel(), *np.indices((3, 3)).reshape(2, -1)) == pytest.approx(
        exact.ravel() / total, abs=0.04
    )


def by_place(rows, rate=25):
    """Rows of (frame, piece, x) for faces 40 px wide."""
    frame, piece, x = np.array(rows).T
    places = np.column_stack([x, np.zeros_like(x), np.full((len(x), 2), 40)]).astype(float)
    return link_by_place(frame, frame / rate, places, piece, 0 * piece).tolist()


def test_by_place_alone_pieces_are_joined_across_the_end_of_a_unit_and_a_short_occlusion():
    assert by_place([(0, 5, 100), (0, 6, 200), (1, 8, 203), (1, 9, 98), (8, 11, 110)]) == [0, 1, 1, 0, 0]


def test_by_place_alone_a_later_visitor_to_the_same_place_is_another_track():
    assert by_place([(0, 0, 100), (25, 1, 100)]) == [0, 1]


def test_by_place_alone_on_a_slow_recorder_a_long_step_is_taken_only_when_it_is_the_only_choice():
    assert by_place([(0, 0, 100), (1, 1, 170)], rate=2) == [0, 0]
    assert by_place([(0, 0, 100), (1, 1, 170), (1, 2, 30)], rate=2) == [0, 1, 2]
