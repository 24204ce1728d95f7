import pandas as pd

from qualipred.people.visits import visits


def test_tracks_that_follow_each_other_are_one_visit():
    faces = pd.DataFrame(
        [(1, 5, 9), (0, 500, 3), (0, 10, 1), (0, 60, 2), (0, 0, 1), (0, 90, 2), (0, 510, 3)],
        columns=["source_id", "frame", "track"],
    )
    found = visits(faces.assign(time_s=faces["frame"] / 25))
    assert [(each.source_id, each.in_s, each.out_s, each.tracks) for each in found] == [
        (0, 0, 3.6, (1, 2)),
        (0, 20, 20.4, (3,)),
        (1, 0.2, 0.2, (9,)),
    ]
