import cv2
import numpy as np
import pandas as pd
import pytest

from qualipred.faces.alignment import face_size, transform
from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import load_detector
from qualipred.faces.stills import find_faces
from qualipred.media.frame import Frame
from qualipred.media.images import read_image
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import load_profile
from qualipred.quality.assessor import load_assessor
from qualipred.study.degradation.geometry import rescale
from training.data import images

ANALYSER, ASSESSOR = Analyser(), load_assessor()
NAMES = [feature.name for feature in ASSESSOR.features]


def features(image, landmarks):
    frame = Frame.from_array(np.clip(image, 0, 255).astype(np.uint8))
    faces = ANALYSER.from_landmarks(frame.grey(), landmarks[None])
    return pd.Series(ASSESSOR.assess(frame, faces)[0], NAMES)


def test_a_mirror_image_has_mirrored_angles_and_the_same_utility(portrait):
    image, points = portrait
    plain = features(image, points)
    mirrored = features(image[:, ::-1], points[[1, 0, 2, 4, 3]] * (-1, 1) + (image.shape[1] - 1, 0))
    for name, tolerance in (("yaw", 5), ("roll", 3), ("light_azimuth", 15)):
        assert mirrored[name] == pytest.approx(-plain[name], abs=tolerance)
    assert mirrored["utility"] == pytest.approx(plain["utility"], abs=0.06)


def test_turning_the_picture_clockwise_raises_the_roll(portrait):
    image, points = portrait
    matrix = cv2.getRotationMatrix2D(points[2].tolist(), -20, 1)
    turned = features(cv2.warpAffine(image, matrix, image.shape[1::-1]), transform(points, matrix))
    assert turned["roll"] - features(image, points)["roll"] == pytest.approx(20, abs=4)


def test_an_upscaled_face_does_not_pass_for_a_detailed_one(portrait):
    image, points = portrait
    factor = 20 / face_size(points)
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    plain, upscaled = features(image, points), features(cv2.resize(small, image.shape[1::-1]), points)
    assert upscaled["face_size_px"] == pytest.approx(plain["face_size_px"], rel=0.15)
    assert upscaled["resolution_px"] < 28 and plain["resolution_px"] > 50
    assert upscaled["utility"] < plain["utility"] - 0.1


def test_exposure_follows_clipping_and_not_the_skins_level(portrait):
    image, points = portrait
    assert features(image * 0.6 + 10, points)["exposure"] > 0.95
    assert features(image * 0.05, points)["exposure"] < 0.5
    assert features(image * 4.0, points)["exposure"] < 0.5


def test_faint_night_footage_is_badly_exposed_though_nothing_is_clipped(portrait):
    image, points = portrait
    assert features(image * 0.12 + 25, points)["exposure"] < 0.5


def test_a_large_face_with_the_detail_of_a_small_one_says_so(portrait):
    image, points = portrait
    factor = 70 / face_size(points)
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    enlarged = cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    assert features(enlarged, points)["resolution_px"] < 90 < 120 < features(image, points)["resolution_px"]


def combed(image):
    image[1::2] = np.roll(image[1::2], 7, 1)
    return image


def starved(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 8])[1], cv2.IMREAD_COLOR)


def behind_a_grille(image):
    image[::9] = image[:, ::9] = 255
    return image


@pytest.mark.parametrize(
    ("fault", "cause"), [(combed, "interlacing"), (starved, "compression"), (behind_a_grille, "artefacts")]
)
def test_why_names_the_true_fault(portrait, fault, cause):
    factor, profile = 64 / face_size(portrait[1]), load_profile()
    image, points = rescale(*portrait, factor, factor, cv2.INTER_AREA)
    measured = features(fault(image), points)
    assert limiting_factors(profile, measured[profile.feature_names])[0].feature.name == cause


def test_landmarks_hardly_depend_on_the_box(portrait):
    image, points = portrait
    grey = Frame.from_array(image).grey()
    box = ANALYSER.at_landmarks(grey, points[None]).boxes[0]
    faces = ANALYSER.from_boxes(grey, box + box[2] * np.random.default_rng(0).uniform(-0.15, 0.15, (70, 4)))
    assert len(faces) == 70 and faces.confidence.min() > 0.9
    assert np.linalg.norm(faces.landmarks - points, axis=2).mean() < 0.02 * face_size(points)


def test_what_is_no_face_has_no_confidence(portrait):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    uniform = Frame.from_array(portrait[0]).grey()[-160:, 100:260]
    for grey in (noise, np.full((200, 200), 128, np.uint8), uniform):
        assert ANALYSER.from_boxes(grey, [20, 20, 100, 130]).confidence[0] < 0.5


def test_no_faces_give_an_empty_table(portrait):
    frame = Frame.from_array(portrait[0])
    assert ASSESSOR.assess(frame, ANALYSER.from_boxes(frame.grey(), np.empty((0, 4)))).shape == (
        0,
        len(NAMES),
    )


@pytest.mark.parametrize(
    ("rows", "limits"),
    [
        ("set == 'pointing04' and abs(yaw) <= 60 and abs(pitch) <= 30", {"yaw": 9, "pitch": 12}),
        ("set == 'yaleb' and abs(light_azimuth) <= 70", {"light_azimuth": 12, "light_elevation": 12}),
    ],
)
def test_angles_match_the_labels_of_unseen_subjects(shared, rows, limits):
    table, detector = images("test").query(rows).iloc[::3], load_detector()
    frames = [Frame.from_array(read_image(path)) for path in table["path"]]
    measured = [ASSESSOR.assess(frame, find_faces(frame, detector, ANALYSER))[0] for frame in frames]
    measured = pd.DataFrame(measured, table.index, NAMES)
    for name, limit in limits.items():
        errors = measured[name] - table[name]
        assert errors.abs().mean() < limit
        # Nominal angles carry each person's own habit of holding the head.
        assert (errors - errors.groupby(table["subject"]).transform("mean")).abs().mean() < 8
