"""Short versions of the trials in benchmarks/casework.py."""

import shutil

import pandas as pd

from benchmarks.casework import damage, kills

CRASHING_DECODER = """
import os
from qualipred.media.video import VideoDecoder
frames = VideoDecoder.frames
VideoDecoder.frames = lambda self, *span: os._exit(139) if "crash" in self._path.name else frames(self, *span)
"""


def test_a_killed_run_resumes_to_the_same_ranking(tmp_path):
    assert [same for _, same in kills(tmp_path, count=1, frames=500)] == [True]


def test_damaged_files_cause_no_crash_hang_or_change(tmp_path):
    outcomes = +damage(tmp_path, count=66)
    assert set(outcomes) <= {"no damage seen", "read in part", "refused"} and outcomes.total() >= 66


def test_a_decoder_that_crashes_takes_only_its_own_file(case, clip, cli, tmp_path, monkeypatch):
    crashing = shutil.copy(clip, tmp_path / "crash.mp4")
    sound = shutil.copy(clip, tmp_path / "sound.mp4")
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    monkeypatch.syspath_prepend(tmp_path)
    arguments = "--case", tmp_path / "new.qcase", "--out", tmp_path / "r.csv", "--end", 2, "--workers", 1
    assert cli("rank", crashing, sound, *arguments).status == 1
    table = pd.read_csv(tmp_path / "r.csv")
    assert table.loc[table["status"] == "unreadable", "source"].tolist() == [str(crashing)]
    assert (table["source"] == str(sound)).sum() > 40
