"""A start that fails says why, and an install without a detector offers one."""

import ctypes
import sys
from types import SimpleNamespace

import pytest

from qualipred.faces import detection
from qualipred.faces.models import YUNET
from qualipred.faults import fault_log
from qualipred.scanning import networks
from qualipred.scanning.executors import InlineExecutor
from qualipred_gui.investigate import intake
from qualipred_gui.main import main


@pytest.fixture
def boxes(monkeypatch):
    """The messages that pythonw would show."""
    shown = []
    user32 = SimpleNamespace(MessageBoxW=lambda owner, words, title, icon: shown.append(words))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(user32=user32), raising=False)
    monkeypatch.setattr("qualipred.windows.sys", SimpleNamespace(platform="win32", stderr=None))
    return shown


def test_under_pythonw_a_library_that_cannot_load_is_named_and_logged(boxes, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *names, **options: tmp_path)
    monkeypatch.setitem(sys.modules, "qualipred_gui.application", None)
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert "cannot load" in boxes[0] and str(fault_log()) in boxes[0]
    assert "Traceback" in fault_log().read_text("utf-8")

    monkeypatch.setitem(sys.modules, "qualipred.faults", None)
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert "qualipred_gui.application" in boxes[1]


def test_under_pythonw_a_mistyped_option_is_named(boxes):
    with pytest.raises(SystemExit, match="2"):
        main(["--dmeo"])
    assert "--dmeo" in boxes[0]


def test_without_a_detector_the_sample_offers_one_and_then_goes_on(user, shared, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *names, **options: tmp_path / "data")
    monkeypatch.delenv("QUALIPRED_MODELS", raising=False)
    monkeypatch.setattr(detection, "installed_library", lambda: None)
    monkeypatch.setattr(intake, "open_executor", lambda modest: InlineExecutor())
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda *name, **_: asked.append(name) or shared / "models" / name[1],
    )
    monkeypatch.setattr(networks, "_detector", detection.load_detector)
    monkeypatch.setattr(networks, "_of_thread", networks._OfThread())
    desk = user.launch(demo=True)
    assert "no face detector" in user.problem() and not asked
    user.click("Download it")
    assert asked == [(YUNET.repository, YUNET.file)] and desk.ranked.cards.count >= 3
