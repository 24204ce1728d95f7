import numpy as np
import pandas as pd
import pytest

from qualipred.faces.table import FaceTable, status_column
from qualipred.performance.profile import load_profile
from qualipred.ranking import RankedFaces


@pytest.fixture(scope="module")
def faces():
    """Faces like the calibration data, in tracks of four, and one remark on a source."""
    random, profile = np.random.default_rng(0), load_profile()
    rows = pd.DataFrame(profile.support.sample(400), columns=profile.feature_names)
    count = len(rows)
    rows = rows.assign(
        track=pd.array([*(np.arange(count - 1) // 4 + 1), None], "Int32"),
        status=status_column(np.int8([0] * (count - 1) + [2])),
        eye_distance_px=random.uniform(5, 60, count),
        damaged=random.random(count) < 0.1,
        repeated=random.random(count) < 0.1,
    )
    return FaceTable(rows, profile.assessor_identity, tuple(profile.feature_names))


def naive_grade(face, policy):
    def within(limits):
        return all(
            (limit.low or 0) <= face[name] <= limit.high
            if limit.high is not None
            else face[name] >= limit.low
            for name, limit in limits.items()
        )

    return (
        "submit"
        if face["status"] == "ok" and within(policy.limits)
        else "marginal"
        if within(policy.marginal)
        else "unsuitable"
    )


@pytest.mark.parametrize("graded_unasked", [0, 1000])
def test_a_tracks_best_is_the_same_whether_or_not_every_face_is_graded(faces, graded_unasked, monkeypatch):
    monkeypatch.setattr("qualipred.ranking._GRADED_UNASKED", graded_unasked)
    monkeypatch.setattr("qualipred.ranking._FACES_IN_CACHE", 64)
    ranked = RankedFaces(faces, load_profile())
    bests, sentence, preferred = ranked.track_bests, ranked.sentence, ranked.preference
    assert preferred[~pd.Index(ranked.tracks[preferred]).duplicated()].tolist() == bests.tolist()
    names = ["track", "status", "fnmr_high", "fmr", "eye_distance_px", "damaged", "repeated", "grade"]
    table = ranked.table(columns=names).reset_index(drop=True)
    assert pd.isna(table["grade"].iloc[-1])
    table = table[:-1]
    expected = [naive_grade(face, ranked.policy) for face in table.to_dict("records")]
    assert table["grade"].tolist() == expected and len(set(expected)) == 3
    first = table.sort_values(["grade", "damaged", "repeated"], kind="stable").drop_duplicates("track")
    assert bests.tolist() == first.index.tolist() and ranked.grade == "submit"
    wanted = np.random.default_rng(0).random(len(ranked)) < 0.6
    among = table[wanted[:-1]].sort_values(["grade", "damaged", "repeated"], kind="stable")
    expected = among.drop_duplicates("track").index.tolist()
    assert RankedFaces(faces, load_profile()).bests_among(wanted).tolist() == expected
    assert sentence.startswith(f"{len(first)} tracks; {(first['grade'] == 'submit').sum()} have")
