import cv2
import numpy as np
import pytest

from qualipred.faces.alignment import ARCFACE_TEMPLATE
from qualipred.screening.colour import colourfulness, tint
from qualipred.screening.photometry import blockiness, face_crop, face_photometry

# Blue, green and red, from very pale to very dark.
SKINS = [(190, 200, 235), (150, 180, 225), (110, 145, 195), (70, 100, 150), (40, 55, 85), (28, 34, 48)]
WALLS = [(200, 200, 200), (230, 190, 150), (160, 195, 205), (40, 40, 200)]


def portrait(skin, wall=WALLS[0], gains=(1, 1, 1)):
    """A drawn head at the template's landmarks: its crop, the whole picture and the wall's pixels."""
    picture = np.full((120, 112, 3), wall, np.uint8)
    cv2.ellipse(picture, (56, 60), (44, 58), 0, 0, 360, skin, -1)
    for eye in ARCFACE_TEMPLATE[:2].round().astype(int).tolist():
        cv2.ellipse(picture, eye, (8, 4), 0, 0, 360, (185, 188, 195), -1)
        cv2.circle(picture, eye, 3, (15, 15, 15), -1)
    picture = (picture * np.array(gains)).clip(0, 255).astype(np.uint8)
    return face_crop(picture, ARCFACE_TEMPLATE), picture, picture[:4, :4].reshape(-1, 3)


@pytest.mark.parametrize("skin", SKINS)
def test_neither_skin_nor_a_coloured_wall_is_a_fault(skin):
    for wall in WALLS:
        crop, picture, behind = portrait(skin, wall)
        assert tint(crop, behind) < 0.05 and tint(crop, None) < 0.05 and colourfulness(crop, picture) > 0.15
    assert face_photometry(*portrait(skin)[:2])["dynamic_range"] > 0.7


@pytest.mark.parametrize("skin", SKINS)
@pytest.mark.parametrize("gains", [(0.7, 1, 1), (1, 0.7, 1), (0.7, 1, 0.7), (1, 0.9, 0.7), (0.7, 0.88, 1)])
def test_a_cast_measures_the_same_on_every_skin(skin, gains):
    crop, _, behind = portrait(skin, gains=gains)
    assert tint(crop, behind) == pytest.approx(0.3, abs=0.03)


def test_grey_and_washed_out_photos_measure_so():
    crop, picture, _ = portrait(SKINS[2])
    assert colourfulness(*(part[..., [1, 1, 1]] for part in (crop, picture))) == 0
    whole, faded = (face_photometry(crop // by + add, picture // by + add) for by, add in ((1, 0), (3, 120)))
    assert faded["dynamic_range"] == pytest.approx(whole["dynamic_range"] / 3, abs=0.01)


def test_blockiness_follows_jpeg_quality_wherever_the_blocks_lie():
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(128, 60, (200, 200, 3)), (0, 0), 2)
    measured = [
        blockiness(
            cv2.imdecode(cv2.imencode(".jpg", texture.astype(np.uint8), [1, quality])[1], 1),
            np.array([3, 5, 180, 180]),
        )
        for quality in (95, 30, 5)
    ]
    assert measured == sorted(measured) and measured[0] < 0.1 and measured[-1] > 0.5
