import numpy as np

from qualipred.performance.doubt import DoubtLimit
from qualipred.performance.profile import load_profile

NAMES = ["artefacts", "utility", "yaw", "doubt"]


def usual_doubt(utility):
    return 0.02 + 0.16 * utility * (1 - utility)


def faces(count, artefacts=0.5, excess=0.0, seed=0):
    rng = np.random.default_rng(seed)
    utility = rng.random(count)
    doubt = usual_doubt(utility) + excess + rng.normal(0, 0.005, count)
    return np.column_stack([np.full(count, artefacts), utility, rng.normal(size=count), doubt])


def test_only_marked_faces_with_unusual_doubt_for_their_utility_exceed_the_limit():
    limit = DoubtLimit.fit(faces(6000), NAMES)
    assert 0.001 < limit.exceeded(faces(4000, seed=1)).mean() < 0.015
    assert limit.exceeded(faces(4000, excess=0.025, seed=1)).mean() > 0.95
    assert not limit.exceeded(faces(4000, artefacts=0.02, excess=0.025, seed=1)).any()


def test_there_is_no_limit_without_the_features_or_enough_faces():
    assert DoubtLimit.fit(faces(6000), ["blur", *NAMES[1:]]) is None
    assert DoubtLimit.fit(faces(800), NAMES) is None


def test_a_good_looking_face_that_is_marked_and_doubted_gets_no_interval():
    profile = load_profile()
    face = dict(zip(profile.feature_names, profile.support.typical, strict=True)) | {"utility": 0.55}
    sure, doubted = (list((face | {"artefacts": 0.2, "doubt": doubt}).values()) for doubt in (0.025, 0.06))
    prediction = profile.predict([sure, doubted])
    assert prediction.outside_range.tolist() == [False, True] and prediction.fnmr_high[1] == 1
