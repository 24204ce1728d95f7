import os
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import matplotlib
import pytest
from hypothesis import settings

from benchmarks.scenes import Visit, filmed, staged, textured_wall, write_video
from qualipred.cli.main import main
from qualipred.study.template_cache import TemplateCache
from qualipred.workflows.demo import sample_portrait
from tests.pictures import write_picture
from tests.recognizers.people import write_marking_model, write_people

# The workers of "pytest -n" inherit this. Without it, their idle threads spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# On Windows, Qt's offscreen platform finds no font by itself, and sets every letter as a wide box.
if sys.platform == "win32":
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(matplotlib.get_data_path(), "fonts", "ttf")))
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads this user's models, or writes in their cache or fault log, on Linux and Windows."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("QUALIPRED_MODELS", "QUALIPRED_CACHE"):
            patch.delenv(name, raising=False)
        for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference models beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data in ../shared")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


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
        write_picture(folder / "photos" / name, picture)
    (folder / "cut.jpg").write_bytes((folder / "photos" / "sharp.jpg").read_bytes()[:2000])
    (folder / "empty.mp4").touch()
    return folder


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people") / "Люди")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return write_marking_model(tmp_path_factory.mktemp("model") / "markings.onnx")


@pytest.fixture
def kept_templates(monkeypatch):
    """Templates outlast their run, so that the tests that use this look for each face once."""
    monkeypatch.setattr(
        "qualipred.study.extraction.TemplateCache", lambda folder, kept: TemplateCache(folder)
    )
