import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.cbook import get_sample_data

import qualipred
from benchmarks.simulation import simulate


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    shutil.copy(get_sample_data("grace_hopper.jpg", asfileobj=False), folder / "face.jpg")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe0 and no more")
    return folder


def test_the_import_loads_no_large_library_and_the_package_runs_as_a_command():
    script = "import sys, qualipred; qualipred.rank; print({'numpy', 'pandas', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
    assert "Qualipred" in subprocess.check_output([sys.executable, "-m", "qualipred", "--version"], text=True)


def test_rank_gives_the_table_that_it_writes_and_warns_of_a_broken_file(photos, tmp_path):
    with pytest.warns(UserWarning, match="broken.jpg"):
        ranking = qualipred.rank(str(photos), qualipred.load_profile(), out=tmp_path / "r.csv", workers=0)
    written = pd.read_csv(tmp_path / "r.csv")
    assert list(written) == list(ranking) and written["fnmr"][0] == pytest.approx(ranking["fnmr"].iloc[0])
    assert ranking["source"].tolist() == [str(photos / "face.jpg"), str(photos / "broken.jpg")]
    assert ranking["status"].tolist() == ["ok", "unreadable"]


def test_screen_gives_a_verdict_for_each_file(photos):
    verdicts = qualipred.screen(photos).set_index("source")
    assert verdicts.loc[str(photos / "broken.jpg"), "verdict"] == "reject"
    assert verdicts.loc[str(photos / "face.jpg"), "faces"] == 1


@pytest.mark.filterwarnings("ignore::qualipred.library.InputWarning")
def test_train_gives_the_profile_that_it_saves(tmp_path):
    for table, name in zip(simulate(300, non_mated=20).tables(), ("s.csv", "q.csv"), strict=True):
        table.to_csv(tmp_path / name, index=False)
    profile = qualipred.train(tmp_path / "s.csv", tmp_path / "q.csv", fmr=0.01, out=tmp_path / "p.json")
    assert qualipred.load_profile(tmp_path / "p.json").threshold() == profile.threshold(0.01)


def test_a_call_that_cannot_start_names_the_cause():
    with pytest.raises(qualipred.QualipredError, match="at least one"):
        qualipred.rank([])


def test_the_manuals_example_of_one_scan_and_two_profiles_runs(photos, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs" / "library.md").read_text("utf-8")
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "scan(" in code)
    monkeypatch.chdir(photos.parent)
    exec(
        example.replace('"cam1.mp4", ', "").replace("workers=2", "workers=0"),
        {},
    )
    printed = capsys.readouterr().out
    assert "face.jpg" in printed and "broken.jpg" not in printed
