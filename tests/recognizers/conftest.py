import pytest

from tests.recognizers.people import write_marking_model, write_people


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people") / "Люди")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return write_marking_model(tmp_path_factory.mktemp("model") / "markings.onnx")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """One cache for these tests, so that each face is looked for once, and never the user's own."""
    folder = tmp_path_factory.getbasetemp() / "templates"
    monkeypatch.setenv("QUALIPRED_CACHE", str(folder))
    return folder
