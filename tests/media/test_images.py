import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.recorders import mark, marked, write_heic
from qualipred.errors import InputError
from qualipred.media.description import describe
from qualipred.media.frames import read_frame, read_frames
from qualipred.media.images import read_image
from qualipred.media.sources import Source, find_sources


def picture(number, *size):
    return Image.fromarray(marked(number, *size)[..., ::-1])


def close(actual, expected):
    return actual.shape == expected.shape and np.abs(actual.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "size"), [("JPEG", (160, 96)), ("JPEG", (1600, 960)), ("TIFF", (160, 96))])
def test_exif_orientation_agrees_with_opencv(orientation, name, size, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = picture(5, *size).resize((160, 96)).resize(size)
    stored.save(tmp_path / "a", "JPEG", exif=exif, quality=95)
    stored.save(tmp_path / "監視", name, exif=exif, **({"quality": 95} if name == "JPEG" else {}))
    expected = cv2.imdecode(np.fromfile(tmp_path / "a", np.uint8), cv2.IMREAD_COLOR)
    frame = read_frame(Source(tmp_path / "監視", "image"), 0)
    assert (frame.height, frame.width) == expected.shape[:2]
    assert close(frame.bgr(0.25), cv2.resize(expected, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA))
    assert close(frame.grey(), cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY))
    assert close(frame.bgr(), expected)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG"), ("P", "GIF")]
    + [("RGB", name) for name in ("BMP", "WEBP", "PPM", "AVIF", "JPEG2000")],
)
def test_colour_modes(mode, name, tmp_path):
    flat = picture(5).resize((20, 12)).resize((160, 96))
    (flat.quantize() if mode == "P" else flat.convert(mode)).save(tmp_path / "a.txt", name)
    (source,) = find_sources([tmp_path])
    assert close(read_image(source.path), np.asarray(flat)[..., ::-1])


@pytest.mark.parametrize(
    ("suffix", "channels", "gain"),
    [(".png", 1, 257), (".tif", 1, 16), (".png", 3, 257), (".tif", 3, 257), (".pgm", 1, 257)],
)
def test_deep_pictures(suffix, channels, gain, tmp_path):
    grey = marked(5)[..., [1] * channels]
    (tmp_path / "a").write_bytes(cv2.imencode(suffix, grey.astype(np.uint16) * gain)[1].tobytes())
    assert close(read_image(tmp_path / "a"), marked(5)[..., [1, 1, 1]])


def test_transparent_parts_are_white_unless_alpha_is_unused(tmp_path):
    image = picture(0).convert("LA")
    image.putalpha(0)
    image.save(tmp_path / "unused.png")
    image.putpixel((0, 0), (9, 255))
    image.save(tmp_path / "used.png")
    assert read_image(tmp_path / "unused.png")[-1, -1, 0] == 0
    assert read_image(tmp_path / "used.png")[0, :2, 0].tolist() == [9, 255]


@pytest.mark.parametrize("turns", [0, 1])
def test_heic(turns, tmp_path):
    (source,) = find_sources([write_heic(tmp_path / "photo.jpg", np.rot90(marked(77), -turns), turns)])
    assert source.kind == "image" and mark(read_image(source.path)) == 77


def test_pages_of_a_tiff(tmp_path):
    picture(0).save(tmp_path / "a", "TIFF", save_all=True, append_images=[picture(1, 320, 192), picture(2)])
    (source,), lost = find_sources([tmp_path]), []
    assert [(frame.index, mark(frame.bgr())) for frame in read_frames(source)] == [(0, 0), (1, 1), (2, 2)]
    source.path.write_bytes(source.path.read_bytes()[:-5000])
    assert [frame.index for frame in read_frames(source, lost=lost)] == [0, 1]
    assert lost[0].span.start == 2


def test_frames_of_a_gif_in_turn_and_by_number(tmp_path):
    picture(0).save(tmp_path / "a", "GIF", save_all=True, append_images=[picture(n) for n in range(1, 5)])
    (source,) = find_sources([tmp_path])
    frames = list(read_frames(source))
    assert [mark(frame.bgr()) for frame in frames] == list(range(5))
    assert np.array_equal(read_frame(source, 3).bgr(), frames[3].bgr())
    # A hundred more frames of one pixel each, on a canvas of 100 megapixels.
    data = source.path.read_bytes()
    frame = b"\x2c" + struct.pack("<4H", 0, 0, 1, 1) + b"\0\2\2\x44\1\0"
    source.path.write_bytes(data[:6] + struct.pack("<2H", 10_000, 10_000) + data[10:-1] + frame * 100 + b";")
    with pytest.raises(InputError, match="megapixels in all"):
        read_frame(source, 0)


def test_a_photo_with_a_second_picture_attached_is_not_a_video(tmp_path):
    picture(1).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[picture(2)])
    (source,) = find_sources([tmp_path])
    assert [mark(frame.bgr()) for frame in read_frames(source)] == [1]


def test_exif_camera_and_clock(tmp_path):
    exif = Image.Exif()
    exif[0x0110] = "Phone"
    exif.get_ifd(0x8769).update({0x9003: "2024:03:09 10:11:12", 0x9011: "+09:00"})
    picture(1).save(tmp_path / "a.jpg", exif=exif)
    description = describe(find_sources([tmp_path])[0])
    assert (description.camera, description.clock[0].at) == ("Phone", "2024-03-09T10:11:12+09:00")


def test_numbered_frames_are_one_sequence_in_natural_order(tmp_path):
    for number in range(12):
        picture(number).save(tmp_path / f"Frame{number}.png")
    (tmp_path / "Frame4.png").write_bytes(b"")
    (source,), lost = find_sources([tmp_path], sequence=True), []
    seen = [(frame.index, mark(frame.bgr())) for frame in read_frames(source, lost=lost)]
    assert seen == [(n, n) for n in range(12) if n != 4]
    assert "Frame4.png" in str(lost[0])


def test_folders_keep_every_input_once_and_pass_over_paperwork(tmp_path):
    (tmp_path / "Überwachung").mkdir()
    picture(0).save(tmp_path / "Überwachung" / "a.JPG")
    for name in ("labels.csv", "Thumbs.db", ".DS_Store", "SHA256SUMS", "export.g64"):
        (tmp_path / name).write_text("a,b\n1,2\n")
    inputs = [tmp_path, tmp_path / "Überwachung" / "a.JPG", tmp_path / "absent.mp4"]
    assert [source.path.name for source in find_sources(inputs)] == ["export.g64", "a.JPG", "absent.mp4"]


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege there")
def test_a_picture_counts_once_however_links_lead_to_it(tmp_path):
    (tmp_path / "real").mkdir()
    for name in ("a.png", "b.png"):
        picture(0).save(tmp_path / "real" / name)
    (tmp_path / "alias").symlink_to("real")
    (tmp_path / "real" / "c.png").symlink_to("a.png")
    (tmp_path / "real" / "up").symlink_to("..")
    found = find_sources([tmp_path / "alias", tmp_path / "real" / "b.png", tmp_path])
    assert [source.path for source in found] == [tmp_path / "alias" / name for name in ("a.png", "b.png")]


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.pdf", b"%PDF-1.7"), ("a.DOCX", b"PK\3\4"), ("a.doc", b"\xd0\xcf\x11\xe0"), ("a.rtf", b"{\\rtf1")],
)
def test_a_document_in_a_folder_keeps_a_row_with_advice(name, start, tmp_path):
    (tmp_path / name).write_bytes(start + bytes(100))
    (source,) = find_sources([tmp_path])
    with pytest.raises(InputError, match="pictures in it were not examined"):
        read_frame(source, 0)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_decompression_bomb_is_refused_from_its_header(side, tmp_path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(9999)))
    )
    with pytest.raises(InputError, match="megapixels"):
        read_image(tmp_path / "a.png")
