import av
import cv2
import numpy as np
import pytest

from qualipred.media.colour import colour_matrix, plane_pixels, to_bgr
from qualipred.media.video_frame import Geometry, VideoFrame


def noise(layout, colour_space=2, width=131, height=77):
    picture, generator = av.VideoFrame(width, height, layout), np.random.default_rng(0)
    picture.colorspace = colour_space
    for number in range(3):
        plane = plane_pixels(picture, number)
        plane[:] = generator.integers(0, 256, plane.shape)
    return picture


@pytest.mark.parametrize("optimised", [True, False])
@pytest.mark.parametrize(("layout", "colour_space"), [("yuv444p", 2), ("yuv444p", 1), ("yuvj444p", 5)])
def test_colours_are_those_of_whole_number_arithmetic_on_any_processor(layout, colour_space, optimised):
    picture = noise(layout, colour_space)
    values = np.dstack([*(plane_pixels(picture, n) for n in range(3)), np.ones((77, 131), int)])
    weights = colour_matrix(colour_space, "j" in layout) * 1024
    assert (weights == weights.astype(int)).all()
    cv2.setUseOptimized(optimised)
    try:
        converted = to_bgr(picture, (131, 77))
    finally:
        cv2.setUseOptimized(True)
    assert np.array_equal(converted, (values @ weights.astype(int).T + 512 >> 10).clip(0, 255))
    # FFmpeg's own conversion wraps round at values that no camera gives.
    usual = (np.abs(values[..., :3] - 128) < 100).all(2)
    assert np.abs(converted.astype(int) - picture.to_ndarray(format="bgr24"))[usual].max() <= 1


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv411p", "yuv420p10le"])
def test_a_crop_is_that_part_of_the_whole(layout):
    frame = VideoFrame(noise(layout), Geometry(), 0, None)
    assert frame.bgr().shape == (77, 131, 3) and frame.bgr(0.5).shape == (38, 66, 3)
    assert np.array_equal(frame.crop(11, 5, 200, 70), frame.bgr()[5:70, 11:])


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv411p"])
@pytest.mark.parametrize("size", [(132, 76), (131, 77)])
@pytest.mark.parametrize(
    "geometry", [Geometry(1, False, 90), Geometry(1, True, 270), Geometry(1, False, 180)]
)
def test_a_crop_of_a_turned_frame_is_that_part_of_the_whole(layout, size, geometry):
    frame = VideoFrame(noise(layout, 2, *size), geometry, 0, None)
    assert np.array_equal(frame.crop(11, 5, 200, 70), frame.bgr()[5:70, 11:])


def test_a_reduced_crop_shows_that_part():
    ramps = np.dstack([*np.mgrid[40:168:2, 30:222:2], np.full((64, 96), 90)]).astype(np.uint8)
    frame = VideoFrame(
        av.VideoFrame.from_ndarray(ramps, "bgr24").reformat(format="yuv420p"), Geometry(), 0, None
    )
    expected = ramps[10:50, 20:80].reshape(20, 2, 30, 2, 3).mean((1, 3))
    assert frame.reduced_crop((20, 10, 80, 50), (30, 20)) == pytest.approx(expected, abs=4)


def test_a_field_holds_every_other_stored_line_however_the_frame_is_turned():
    picture = noise("yuv420p", width=32, height=16)
    for number, levels in enumerate([(16, 235), (128, 128), (128, 128)]):
        plane_pixels(picture, number)[::2], plane_pixels(picture, number)[1::2] = levels
    frame = VideoFrame(picture, Geometry(2, False, 90), 0, None)
    assert frame.field(False).shape == frame.bgr().shape == (64, 16, 3)
    assert (frame.field(False) == 0).all() and (frame.field(True) == 255).all()
