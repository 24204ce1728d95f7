import numpy as np

from qualipred.people.best_frames import best_frames, best_frames_of_each, best_positions_of_tracks
from qualipred.workflows.rank import best_of_tracks, plain_table


def best(ranking, count=3):
    return ranking.ids[best_frames(ranking, ranking.preference, count)].tolist()


def test_neighbouring_frames_are_one_picture(ranked):
    frames = np.arange(100)
    chosen = best(ranked(frame=frames, miss=0.01 + 0.0005 * abs(frames - 74)))
    assert chosen[0] == 74 and len(chosen) == 3 and np.diff(sorted(chosen)).min() >= 13
    assert best(ranked(frame=[73, 74, 75], miss=[0.02, 0.01, 0.02])) == [1]


def test_frames_saved_as_files_are_one_picture_too(ranked):
    files = {"source": ["73.png", "74.png", "75.png", "120.png"], "track": [1, 2, 3, 4]}
    assert best(ranked(**files, x=[0, 3, 6, 90], miss=[0.02, 0.01, 0.02, 0.05])) == [1, 3]


def test_another_camera_or_pose_is_worth_a_little_quality_but_not_a_grade(ranked):
    faces = {"frame": [0, 50, 100, 0], "source": [*"aaab"], "yaw": [0, 0, 25, 10]}
    assert best(ranked(**faces, miss=[0.01, 0.02, 0.03, 0.03])) == [0, 3, 2]
    assert best(ranked(**faces, miss=[0.01, 0.09, 0.11, 0.11]), 2) == [0, 1]


def test_unsuitable_faces_and_repeats_do_not_make_up_the_number(ranked):
    frames = [0, 50, 100, 150]
    assert best(ranked(frame=frames, miss=[0.02, 0.3, 0.77, 0.03], repeated=[False] * 3 + [True])) == [0, 1]
    assert best(ranked(frame=frames[:2], miss=[0.9, 0.6])) == [1, 0]


def test_every_way_to_a_tracks_best_face_agrees_on_damaged_frames(ranked):
    ranking = ranked(
        frame=[0, 1, 2, 0], track=[1, 1, 1, 2], miss=[0.01, 0.2, 0.3, 0.5], damaged=[True, False, False, True]
    )
    assert ranking.ids[best_positions_of_tracks(ranking)].tolist() == [1, 3] and best(ranking, 1) == [1]
    assert ranking.ids[best_positions_of_tracks(ranking, 2)].tolist() == [1, 2, 3]
    table = plain_table(ranking.table())
    assert [best_of_tracks(table, count).index.tolist() for count in (1, 2)] == [[1, 3], [1, 2, 3]]


def test_many_people_at_once_get_what_each_gets_alone(ranked, monkeypatch):
    rng = np.random.default_rng(0)
    track = rng.integers(1, 30, 300)
    ranking = ranked(frame=range(300), track=track, miss=rng.uniform(0, 0.6, 300), yaw=rng.normal(0, 20, 300))
    order = ranking.preference
    people = [order[track[ranking.ids[order]] == number] for number in np.unique(track)]
    alone = [best_frames(ranking, each, 3).tolist() for each in people]
    monkeypatch.setattr("qualipred.people.best_frames._FACES_AT_ONCE", 50)
    assert [each.tolist() for each in best_frames_of_each(ranking, people, 3)] == alone
