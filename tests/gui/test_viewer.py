"""The footage on show: stepping, comparing, and what changes only the display."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRect
from PySide6.QtGui import QColor, QImage

from benchmarks.scenes import Visit, staged, textured_wall, write_video
from qualipred.media.frame import turned
from qualipred.media.frames import read_frame
from qualipred.media.sources import Source
from qualipred_gui.theme import MARK


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].astype(int)


def test_the_viewer_steps_zooms_compares_and_plays(user, desk, clip):
    viewer, picture, best = desk.viewer, desk.viewer.picture, desk.model.selected
    frame = int(best["frame"])
    user.click("Compare")
    user.press(",")
    assert (desk.model.selected["frame"], desk.model.selected["track"]) == (frame - 1, best["track"])
    for view, number in ((viewer.kept.picture, frame), (picture, frame - 1)):
        recorded = read_frame(Source(clip, "video"), number)
        assert view.isVisible() and (pixels_of(view.image) == recorded.bgr()).all()
        assert view.parent().position.text() == f"Frame {number} · 0:{recorded.time_s:06.3f}"
        assert view.parent().origin.text() == f"{clip.name} · {recorded.picture_type}-frame"
    user.click("Compare")

    user.press("Ctrl+9")
    assert picture.scale == pytest.approx(1)
    user.press("Ctrl+=")
    corner = picture.to_screen().map(QPointF())
    user.drag(picture, QPoint(100, 100), QPoint(80, 130))
    assert (picture.to_screen().map(QPointF()) - corner).toTuple() == pytest.approx((-20, 30))

    played = []
    viewer.moved.connect(lambda: played.append(viewer.place.frame))
    user.press("P", wait=False)
    user.until(lambda: len(played) > 4)
    user.press("P")
    assert played[:4] == [max(frame - 51, 0) + step for step in range(4)]


def test_brightness_and_gamma_change_only_the_display_and_say_so(user, desk):
    picture, face = desk.viewer.picture, desk.model.selected
    # Leave room for the banner, so that the picture does not move by half a pixel in some fonts.
    picture.setFixedHeight(picture.height() - 80)
    user.wait()
    user.press("Ctrl+9")

    def shown():
        x, y = picture.to_screen().map(QPointF(*face.box[:2])).toTuple()
        return pixels_of(picture.grab(QRect(int(x + 0.6) - 10, int(y + 0.6) - 10, 60, 60)).toImage())

    def boxed():
        return (shown() == QColor(MARK).getRgb()[2::-1]).all(axis=2).any()

    assert boxed()
    user.press("O")
    assert not boxed() and "Altered" not in user.reads()
    before, recorded, small = shown(), picture.image.copy(), desk.model.thumbnail(face)
    for key in "]]]]}}}}":
        user.press(key)
    assert "Altered for display only: brightness ×2, gamma 2." in user.reads()
    assert np.abs(shown() - 255 * np.sqrt(np.minimum(before * 2 / 255, 1))).max() <= 1
    assert pixels_of(desk.model.thumbnail(face)).mean() > pixels_of(small).mean() + 40
    assert picture.image == recorded and desk.model.selected["fnmr"] == face["fnmr"]
    user.click("Show as recorded")
    assert (shown() == before).all() and "Altered" not in user.reads()


def test_each_field_is_shown_alone_in_both_compared_frames(user, desk):
    viewer = desk.viewer
    user.click("Compare")
    user.press(",")
    views = viewer.picture, viewer.kept.picture
    wholes = [pixels_of(view.image).mean(axis=2) for view in views]
    for field, words in enumerate(("top field only", "bottom field only")):
        user.press("I")
        assert words in user.reads()
        for view, whole in zip(views, wholes, strict=True):
            shown = pixels_of(view.image).mean(axis=2)
            own, other = (np.abs(shown[1 - lines :: 2] - whole[field::2]).mean() for lines in (0, 1))
            assert max(own, other) < 0.5 * np.abs(whole[::2] - whole[1::2]).mean()
    user.press("I")
    assert (pixels_of(viewer.picture.image).mean(axis=2) == wholes[0]).all()


def test_the_clock_keeps_its_fractions_and_the_title_bar_names_the_case(user, desk):
    user.menu("Tools > Camera and clock")
    user.fill(f"Clock at frame {desk.model.selected['frame']}", "2024-03-09 21:45:00")
    user.click("Save")
    user.press(".")
    assert " · 21:45:00.040\n" in user.reads() and " · 2024-03-09 · " in user.reads()
    user.menu("File > Case details")
    user.fill("Case number", "2024/17")
    user.fill("Title", "Robbery at the <b>bank")
    user.click("Save")
    assert user.window.windowTitle() == "2024/17 · Robbery at the <b>bank – Qualipred"


def test_a_camera_on_its_side_is_shown_upright_and_said_to_be_turned(user, tmp_path):
    pictures = list(staged(textured_wall(256, 160), [Visit(0, 20, 70, 80, 44, 5)], 20))
    desk = user.launch(write_video(tmp_path / "side.mp4", (turned(each, 90) for each in pictures)))
    shown = pixels_of(desk.viewer.picture.image)
    assert np.abs(shown - pictures[int(desk.model.selected["frame"])]).mean() < 5
    assert "turned 270° clockwise" in user.reads()
