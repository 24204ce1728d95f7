from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.scenes import Visit, sample_head, staged, textured_wall
from qualipred.faces.analyser import Analysis
from qualipred.faces.boxes import centres
from qualipred.faces.stills import find_faces, search_stills
from qualipred.media.frame import Frame
from qualipred.media.frames import read_frame
from qualipred.media.images import read_image
from qualipred.media.sources import Source
from tests.pictures import write_picture
from training.data import images


def assert_found_once_each(faces, visits):
    assert len(faces) == len(visits)
    for visit in visits:
        away = np.hypot(*(centres(faces.boxes) - visit.centre(0)).T)
        assert away.min() < 0.3 * visit.width
        assert 0.7 < faces.boxes[away.argmin(), 2] / visit.width < 1.35


def test_faces_20_px_wide_are_found_all_over_a_1080p_frame(detector, analyser):
    visits = [Visit(0, 1, x, y, 20) for x in range(24, 1920, 187) for y in (26, 541, 1053)]
    picture = next(staged(textured_wall(1920, 1080), visits, 1))
    assert_found_once_each(find_faces(Frame.from_array(picture), detector, analyser), visits)


def test_faces_of_every_size_are_found_once_where_tiles_meet(detector, analyser):
    widths = (24, 50, 100, 200, 400)
    visits = [Visit(0, 1, 1600, y, width) for y, width in zip((40, 140, 340, 740, 1500), widths, strict=True)]
    visits.append(Visit(0, 1, 600, 1200, 520))
    picture = next(staged(textured_wall(3200, 2400), visits, 1))
    faces = find_faces(Frame.from_array(picture), detector, analyser)
    assert_found_once_each(faces, visits)
    assert np.all(np.diff(faces.boxes[:, 2]) < 0)


def test_a_face_that_fills_24_megapixels_is_found(detector, analyser, tmp_path):
    write_picture(tmp_path / "large.jpg", cv2.resize(sample_head()[75:375, 125:325], (4000, 6000)))
    faces = find_faces(read_frame(Source(tmp_path / "large.jpg", "image"), 0), detector, analyser)
    assert_found_once_each(faces, [Visit(0, 1, 2000, 3000, 3600)])


@pytest.mark.parametrize("width", [32, 112, 700])
def test_a_crop_from_brow_to_chin_is_one_face(detector, analyser, width):
    crop = cv2.resize(sample_head()[170:330, 155:295], (width, width * 8 // 7), interpolation=cv2.INTER_AREA)
    faces = find_faces(Frame.from_array(crop), detector, analyser)
    assert len(faces) == 1
    assert np.all((faces.landmarks > 0) & (faces.landmarks < crop.shape[1::-1]))


def test_yale_crops_are_found_in_all_but_the_deepest_shadow(detector, analyser, shared):
    crops = images("test").query("set == 'yaleb' and abs(light_azimuth) <= 70")["path"][::6]
    found = [len(find_faces(Frame.from_array(read_image(path)), detector, analyser)) == 1 for path in crops]
    assert np.mean(found) >= 0.95


def test_small_pictures_of_patterns_are_not_taken_for_crops(detector, analyser):
    walls = [textured_wall(400, 400, seed)[:150, :130] for seed in range(40)]
    assert not any(len(find_faces(Frame.from_array(wall), detector, analyser)) for wall in walls)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (100, 120), (640, 480)])
def test_a_picture_of_nobody_has_no_faces(detector, analyser, size):
    noise = np.random.default_rng(0).integers(256, size=(*size[::-1], 3), dtype=np.uint8)
    for picture in (textured_wall(*size), noise, 0 * noise):
        assert not len(find_faces(Frame.from_array(picture), detector, analyser))


def test_pictures_searched_together_get_what_each_gets_alone(detector, analyser):
    rng = np.random.default_rng(0)
    scenes = [[Visit(0, 1, *rng.uniform(100, 150, 2), rng.uniform(50, 110))] for _ in range(9)]
    scenes += [[], [Visit(0, 1, 60, 60, 40), Visit(0, 1, 170, 160, 70)]]
    frames = [Frame.from_array(next(staged(textured_wall(250, 250), visits, 1))) for visits in scenes]
    together = search_stills(frames, detector, analyser)
    assert [len(each.faces) for each in together] == list(map(len, scenes))
    for frame, found in zip(frames, together, strict=True):
        alone = find_faces(frame, detector, analyser)
        faces = Analysis(face for face, _ in found.faces)
        for name in ("landmarks", "boxes", "confidence", "outputs"):
            np.testing.assert_allclose(getattr(faces, name), getattr(alone, name), rtol=1e-6)


@pytest.mark.parametrize("width", [20, 24, 32])
def test_a_small_face_behind_a_portrait_is_not_lost(detector, analyser, width):
    visits = [Visit(0, 1, 170, 170, 100), Visit(0, 1, 45, 50, width)]
    frame = Frame.from_array(next(staged(textured_wall(300, 300), visits, 1)))
    assert len(find_faces(frame, detector, analyser)) == 2


def test_a_hint_in_the_padding_beyond_a_portrait_is_passed_over(detector, analyser):
    frame = Frame.from_array(next(staged(textured_wall(260, 260), [Visit(0, 1, 130, 130, 100)], 1)))
    (face,) = (each for each in detector.detect(frame.bgr(0.5)) if each.score > 0.8)
    found = [face._replace(score=0.95), face._replace(score=0.3, box=(155, 20, 14, 18))]
    assert len(find_faces(frame, SimpleNamespace(detect=lambda _: found), analyser)) == 1
