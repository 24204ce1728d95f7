import gc
import shutil
import sys
import threading

import pytest
from PySide6.QtWidgets import QApplication

from qualipred.case.store import Case
from qualipred.errors import QualipredError
from qualipred.faces.units import ScanSettings
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.demo import sample_clip
from qualipred.workflows.scan import scan
from qualipred_gui.widgets import dialogs
from tests.gui.user import User, workers
from tests.recognizers.people import write_marking_model, write_people


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch, kept_templates):
    """The test fails if it leaves a thread, a process, a widget, or a problem that it did not expect."""
    person, threads, caught = User(tmp_path / "own files"), set(threading.enumerate()), sys.excepthook
    processes = set(workers())
    for name in ("ask_file", "ask_files", "ask_folder", "ask_destination"):
        monkeypatch.setattr(dialogs, name, lambda *arguments: person.answers.pop(0))

    def hook(kind, error, trace):
        if isinstance(error, QualipredError):
            person.window.session.warn(str(error))
        else:
            caught(kind, error, trace)

    monkeypatch.setattr(sys, "excepthook", hook)
    # As in the app, only the GUI thread collects, since collecting destroys Qt objects.
    gc.disable()
    yield person
    person.quit()
    gc.collect(1)
    gc.enable()
    assert [message.text for message in person.messages if message.problem] == []
    assert person.answers == []
    assert set(threading.enumerate()) <= threads
    assert set(workers()) <= processes
    assert QApplication.topLevelWidgets() == []


@pytest.fixture(scope="module")
def clip():
    return sample_clip()


@pytest.fixture
def case_file(clip, tmp_path, tmp_path_factory):
    """A copy of the sample's case, which has three tracks."""
    original = tmp_path_factory.getbasetemp() / "window-sample.qcase"
    if not original.exists():
        with Case.open(original, create=True) as case:
            list(scan([clip], ScanSettings(workers=0), case))
            kept_ranking(case)
    return shutil.copyfile(original, tmp_path / "sample.qcase")


@pytest.fixture
def desk(user, case_file):
    """Investigate, with that case open."""
    return user.launch(case_file)


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people") / "Люди", images=5)


@pytest.fixture(scope="session")
def recognizer(tmp_path_factory):
    return write_marking_model(tmp_path_factory.mktemp("model") / "markings.onnx")
