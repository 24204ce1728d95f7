import re

import pytest
from packaging.requirements import Requirement

from installer import locking
from installer.locking import ROOT, read_lock, stale_requirements
from installer.runtime import QT_MODULES


@pytest.mark.parametrize("lock", ["product", "tests"])
def test_the_locks_cover_pyproject(lock):
    assert stale_requirements(lock) == [], "Run installer/lock, and commit installer/locks."
    for pin in read_lock(lock):
        assert not pin.asked_by or pin.version in Requirement(pin.asked_by).specifier


def test_the_build_has_the_projects_python():
    (python,) = (pin for pin in read_lock("python") if pin.name == "python")
    assert python.version.startswith(f"{locking.PYTHON}."), "Run installer/lock --upgrade."


def test_a_requirement_that_is_added_changed_or_dropped_makes_the_lock_stale(tmp_path, monkeypatch):
    text = (ROOT / "pyproject.toml").read_text("utf-8")
    added = """"new>=1", "for-macs; sys_platform=='darwin'", "for-windows; os_name=='nt'","""
    (tmp_path / "pyproject.toml").write_text(text.replace('"tzdata",', added), "utf-8")
    monkeypatch.setattr(locking, "ROOT", tmp_path)
    assert stale_requirements("product") == ["for-windows", "new>=1", "tzdata"]


@pytest.mark.parametrize("lock", ["python", "product", "tests", "tools"])
def test_everything_is_pinned_and_hashed(lock):
    pins = read_lock(lock)
    assert pins and all(re.fullmatch(r"([0-9a-f]{64})+", "".join(pin.hashes)) for pin in pins)


def test_the_build_keeps_every_part_of_qt_that_the_window_imports():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "qualipred_gui").rglob("*.py"))
    assert {"Core", "Widgets"} <= set(re.findall(r"PySide6\.Qt(\w+)", source)) <= set(QT_MODULES)
