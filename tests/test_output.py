"""An output replaces only an earlier one of its kind, and a result is never lost to a failed write."""

import errno
import os
import stat
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from qualipred import output
from qualipred.errors import InputError, SavedElsewhere
from qualipred.evaluation.figures import save_figure
from qualipred.output import atomic_folder
from qualipred.output_kinds import CASE_COPY, FIGURE, POLICY, PROFILE, QUALITY, RANKING, REPORT, SCORES
from qualipred.performance.profile import load_profile, save_profile
from qualipred.screening.policy import load_policy, save_policy
from qualipred.tables.writing import write_table, write_tables
from qualipred.user_folders import data_folder, make_private

RANKED = pd.DataFrame({"rank": [1], "source": ["Müller.mp4"], "fnmr": [0.1], "eye_l_x": [3.0]})
MEASURED = pd.DataFrame({"image": ["a.jpg"], "status": ["ok"], "assessor": ["builtin"]})
FOOTAGE = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 9
WRITERS = {
    "r.csv": (RANKING, lambda path: write_table(RANKED, path)),
    "r.TSV": (RANKING, lambda path: write_table(RANKED, path)),
    "r.xlsx": (RANKING, lambda path: write_table(RANKED, path)),
    "q.csv": (QUALITY, lambda path: write_table(MEASURED, path)),
    "p.json": (PROFILE, lambda path: save_profile(load_profile("pca"), path)),
    "p.toml": (POLICY, lambda path: save_policy(load_policy(), path)),
    **{f"f.{end}": (FIGURE, lambda path: save_figure(Figure(), path)) for end in ("png", "pdf", "svg")},
}


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_its_own_kind_and_no_other_content(tmp_path, name):
    (kind, write), path = WRITERS[name], tmp_path / name
    path.touch()
    write(path)
    write(path)
    assert list(tmp_path.iterdir()) == [path]
    for other in {RANKING, QUALITY, SCORES, PROFILE, POLICY, FIGURE, REPORT, CASE_COPY} - {kind}:
        with pytest.raises(InputError, match="left as it is"):
            other.check(path)
    for content in (FOOTAGE, b"name,phone\nAnn,1\n", b'{"format": "other"}', b"[tool]\nx = 1\n"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="is not an earlier"):
            kind.check(path)
        with pytest.raises(SavedElsewhere):
            write(path)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    "command",
    [
        ["rank", "absent.jpg"],
        ["assess", "absent.jpg"],
        ["screen", "absent.jpg"],
        *([name, "absent", "--recognizer", "pca"] for name in ("score", "calibrate")),
        *(["gallery", name, "absent", "--recognizer", "pca"] for name in ("check", "identify", "tune")),
        *(["gallery", name, "absent", "--recognizer", "pca"] for name in ("adjust", "predict")),
        ["predict", "--quality", "absent.csv"],
        ["evaluate", "--scores", "absent.csv"],
        ["degrade", "absent"],
        *(
            [*start, "--scores", "absent.csv", "--quality", "absent.csv"]
            for start in (["train"], ["recalibrate", "--profile", "pca"], ["fuse", "--profile", "pca"])
        ),
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_each_command_refuses_another_file_before_it_reads_anything(cli, tmp_path, command):
    for name in ("cam1.mp4", "renamed.csv", "renamed.json"):
        (tmp_path / name).write_bytes(FOOTAGE)
        outcome = cli(*command, "--out", tmp_path / name)
        assert outcome.status == 2 and "left as it is" in outcome.err
        assert (tmp_path / name).read_bytes() == FOOTAGE


def test_a_folder_that_cannot_be_written_is_found_before_the_work(cli, tmp_path, monkeypatch):
    def refuse(folder):
        raise PermissionError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(output, "_try_writing_in", refuse)
    outcome = cli("train", "--scores", "absent.csv", "--quality", "absent.csv", "--out", tmp_path / "p.json")
    assert outcome.status == 2 and "Read-only file system" in outcome.err


def test_a_table_that_a_spreadsheet_has_locked_is_kept_beside_it(tmp_path, monkeypatch):
    write_table(RANKED, locked := tmp_path / "r.csv")
    rename = Path.replace

    def as_on_windows(self, target):
        if target == locked:
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(self, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(SavedElsewhere, match=r"kept as .*r \(2\)\.csv"):
        write_tables({locked: lambda: RANKED.assign(fnmr=0.5), tmp_path / "q.csv": lambda: MEASURED})
    assert [pd.read_csv(tmp_path / name).fnmr[0] for name in ("r.csv", "r (2).csv")] == [0.1, 0.5]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["q.csv", "r (2).csv", "r.csv"]


def test_a_result_whose_drive_has_gone_is_kept_in_the_users_folder(tmp_path):
    with pytest.raises(SavedElsewhere, match="kept as") as raised:
        write_table(RANKED, tmp_path / "unplugged" / "lost.csv")
    kept = data_folder() / "kept" / "lost (2).csv"
    assert str(kept) in str(raised.value) and pd.read_csv(kept).equals(RANKED)


@pytest.mark.parametrize("existed", [False, True])
def test_a_folder_appears_whole_or_not_at_all(tmp_path, existed):
    folder = tmp_path / "out"
    if existed:
        folder.mkdir()
    with pytest.raises(KeyboardInterrupt), atomic_folder(folder) as staging:
        (staging / "a.png").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [folder] * existed
    with atomic_folder(folder) as staging:
        (staging / "a.png").touch()
    assert list(tmp_path.rglob("*")) == [folder, folder / "a.png"]
    with pytest.raises(InputError, match="not an empty folder"), atomic_folder(folder):
        pass


@pytest.mark.skipif(os.name == "nt", reason="a user's own folders are private there")
def test_an_open_folder_of_ours_is_closed_to_other_users(tmp_path):
    tmp_path.chmod(0o755)
    assert stat.S_IMODE(make_private(tmp_path).stat().st_mode) == 0o700
