import pytest

from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import Detector
from qualipred.faces.weights import installed_library, library_weights


@pytest.fixture(scope="session")
def detector():
    """As installed, whatever models this user has fetched."""
    return Detector("yunet-slimeface", library_weights(installed_library()))


@pytest.fixture(scope="session")
def analyser():
    return Analyser()


@pytest.fixture
def own_models(tmp_path, monkeypatch):
    """Stands in for this user's own models folder."""
    monkeypatch.delenv("QUALIPRED_MODELS", raising=False)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "user")
    return tmp_path / "user" / "models"
