import cv2
import pytest

from benchmarks.scenes import Visit, filmed, staged, textured_wall, write_video
from qualipred.workflows.demo import sample_portrait


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads this user's models or writes to their cache, on Linux at least."""
    monkeypatch.delenv("QUALIPRED_MODELS", raising=False)
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / name))


@pytest.fixture(scope="session")
def evidence(tmp_path_factory):
    """A clip of several units, two photos of a face, one of nobody, and two files that cannot be read."""
    folder = tmp_path_factory.mktemp("ranking") / "Beweisstück 証拠"
    (folder / "photos").mkdir(parents=True)
    wall, portrait = textured_wall(320, 176), sample_portrait()
    visits = [Visit(140, 160, 60, 90, 44, 4), Visit(290, 310, 240, 80, 30, -3), Visit(450, 460, 160, 90, 60)]
    write_video(folder / "clip.mp4", filmed(staged(wall, visits, 470)), preset="ultrafast")
    blurred = cv2.GaussianBlur(cv2.resize(portrait, None, fx=0.2, fy=0.2), (0, 0), 1.5)
    for name, picture in {"sharp.jpg": portrait, "blurred.png": blurred, "nobody.jpg": wall}.items():
        cv2.imencode(name[-4:], picture)[1].tofile(folder / "photos" / name)
    (folder / "cut.jpg").write_bytes((folder / "photos" / "sharp.jpg").read_bytes()[:2000])
    (folder / "empty.mp4").touch()
    return folder
