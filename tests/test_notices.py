from importlib.metadata import version

from qualipred.notices import NOTICES_FILE, installed_notices


def test_the_notices_hold_what_is_needed_directly_or_not_and_what_follows():
    text = installed_notices()
    assert f"av {version('av')}: BSD-3-Clause" in text and "Mike Boers" in text
    assert f"shiboken6 {version('shiboken6')}: LGPL-3.0-only" in text
    assert "x264" in text and "only under the GPL" in text
    assert f"pytest {version('pytest')}" not in text


def test_a_build_shows_the_notices_that_it_was_made_with(tmp_path, monkeypatch):
    (tmp_path / NOTICES_FILE).write_text("Python 3.11 and the rest", "utf-8")
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    assert installed_notices() == "Python 3.11 and the rest"
