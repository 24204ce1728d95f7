import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.faces.alignment import ARCFACE_TEMPLATE, face_size
from qualipred.faces.analyser import Analyser
from qualipred.media.frame import Frame
from qualipred.study.degradation.chain import degrade
from qualipred.study.degradation.scene import covered_shares, relight


@given(seed=st.integers(0, 2**32 - 1))
def test_a_view_depends_on_its_seed_alone_and_gains_no_detail(portrait, seed):
    image, points = portrait
    before = image.copy()
    first, second = (degrade(image, points, np.random.default_rng(seed)) for _ in range(2))
    np.testing.assert_array_equal(first.image, second.image)
    np.testing.assert_array_equal(image, before)
    assert first.image.dtype == np.uint8 and first.resolution_px <= face_size(points)


def test_a_views_landmarks_stay_on_the_face(portrait):
    analyser, rng, errors = Analyser(), np.random.default_rng(0), []
    for view in (degrade(*portrait, rng) for _ in range(30)):
        found = analyser.from_landmarks(Frame.from_array(view.image).grey(), view.landmarks[None])
        errors.append(
            np.linalg.norm(found.landmarks[0] - view.landmarks, axis=1).mean() / face_size(view.landmarks)
        )
    assert np.median(errors) < 0.04


def test_light_falls_from_the_side_that_its_angles_name():
    flat = np.full((112, 112, 3), 100, np.float32)
    right, above = relight(flat, ARCFACE_TEMPLATE, 60, 0, 0.1), relight(flat, ARCFACE_TEMPLATE, 0, 60, 0.1)
    assert right[70, 85, 0] > 2 * right[70, 27, 0]
    assert above[25, 56, 0] > 2 * above[110, 56, 0]


def test_the_pictures_edge_hides_like_any_cover():
    face, eye, mouth = covered_shares(np.zeros((72, 112), np.uint8), ARCFACE_TEMPLATE)
    assert (face, eye, mouth) == (pytest.approx(0.5, abs=0.08), 0, 1)


def test_no_subject_is_in_two_parts():
    import pandas as pd

    from training.data import PARTS, SUBJECTS

    subjects = pd.read_csv(SUBJECTS)
    assert subjects["subject"].is_unique and set(subjects["part"]) == set(PARTS)
