"""What holds throughout: stopping, errors in words, size, themes, the keyboard and a real display."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QSplitter, QTabWidget, QWidget

from qualipred.performance.profile import load_profile, save_profile
from qualipred_gui.jobs import Job
from qualipred_gui.main import main
from qualipred_gui.window import WORKSPACES
from tests.gui.user import fits_a_small_screen, workers


def test_closing_in_mid_run_leaves_no_process_and_a_case_that_can_be_finished(user, clip):
    before = workers()
    model = user.launch(clip, wait=False).model
    user.until(lambda: workers() != before and model.case.sources())
    user.quit()
    assert workers() == before
    desk = user.launch(*user.folder.glob("cases/*.qcase"))
    assert "Not all of this case was examined" in user.problem()
    user.click("Examine the rest")
    assert desk.ranked.cards.count >= 3 and not desk.model.case.unfinished()


def test_a_cancelled_scan_goes_on_when_asked(user, clip):
    before = workers()
    desk = user.launch(clip, wait=False)
    user.until(lambda: workers() != before and "Finding faces" in user.reads())
    user.click("Cancel")
    assert workers() == before and "Stopped" in user.reads()
    user.click("Examine the rest")
    assert desk.ranked.cards.count >= 3 and not user.window.job_bar.isVisible()


def test_time_left_is_reckoned_from_the_first_real_step(monkeypatch):
    job = Job("Work")
    for now, done in ((0, 0), (50, 10), (60, 40)):
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        job.progress("Finding faces", done, 100)
    assert job.left_s() == pytest.approx(20)


def test_what_cannot_be_used_is_explained_and_changes_nothing(user, desk, tmp_path):
    ranking = desk.model.ranking
    (tmp_path / "notes.qcase").write_text("not a case", encoding="utf-8")
    user.drop(tmp_path / "notes.qcase")
    assert "notes.qcase" in user.problem()
    user.menu("File > Open a profile", tmp_path / "notes.qcase")
    assert "not a profile" in user.problem()
    save_profile(replace(load_profile(), name="<b>old</b>", assessor_identity="other"), tmp_path / "old.json")
    user.menu("File > Open a profile", tmp_path / "old.json")
    assert "'<b>old</b>' does not fit" in user.problem()
    assert desk.model.ranking is ranking and desk.profiles.currentText() == "MobileFaceNet"
    assert len(user.window.notices.shown) == 3
    assert {each.textFormat() for each in user.visible(QLabel) if each.text()} == {Qt.TextFormat.PlainText}
    user.press("Ctrl+D")
    assert not user.window.notices.isVisible()


def test_an_altered_case_can_only_be_looked_at(user, case_file):
    with closing(sqlite3.connect(case_file)) as database, database:
        database.execute("DROP TRIGGER no_update")
        database.execute("UPDATE audit SET user = 'someone else' WHERE action = 'predictions'")
    desk = user.launch(case_file)
    assert "altered or damaged" in user.problem() and desk.ranked.cards.count >= 3
    user.click("Flag")
    assert user.problem() and not desk.model.marks and not desk.commands.flag.isChecked()


def test_every_page_fits_a_small_screen_and_names_its_controls(user, desk):
    window, visited = user.window, 0
    for name in WORKSPACES:
        user.tab(name)
        actions = {each for menu in window.menuBar().actions() for each in menu.menu().actions()}
        keys = Counter(key.toString() for each in actions for key in each.shortcuts())
        assert max(keys.values()) == 1
        tabs = window.current.findChild(QTabWidget)
        for number in range(tabs.count() if tabs else 1):
            if tabs:
                user.tab(tabs.tabText(number))
            visited += 1
            assert fits_a_small_screen(window), f"{name}, page {number}, needs {window.minimumSizeHint()}"
            for each in user.visible(QWidget):
                if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy():
                    words = each.text() if isinstance(each, QAbstractButton) else ""
                    assert words or each.accessibleName(), each
    assert visited >= 12


def test_the_theme_and_the_layout_are_remembered(user, desk, case_file):
    user.menu("View > Theme > Dark")
    splitter = desk.findChild(QSplitter, "investigate")
    handle = splitter.handle(1)
    user.drag(handle, handle.rect().center(), handle.rect().translated(-40, 0).center())
    width = desk.ranked.width()
    desk = user.restart(case_file)
    assert QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 60
    assert desk.heatmap.plot.backgroundBrush().color().lightness() < 60
    assert desk.ranked.width() == pytest.approx(width, abs=3)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_command_line_is_suggested(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(SystemExit, match="2"):
        main(["--demo"])
    assert "qualipred demo" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_demo_runs_in_a_real_window(tmp_path):
    own = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("DATA", "CACHE", "CONFIG")}
    done = subprocess.run(
        ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", sys.executable, "-m", "tests.gui.smoke"],
        env=os.environ | own | {"QT_QPA_PLATFORM": "xcb"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert done.stdout.startswith("xcb, 2. ") and "Risk of a missed match" in done.stdout
