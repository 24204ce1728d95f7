import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import load_profile
from qualipred.scanning import executors
from qualipred.workflows.demo import sample_portrait
from qualipred.workflows.rank import rank_faces
from qualipred.workflows.scan import scan

RATES = ["fnmr", "fnmr_low", "fnmr_high", "fmr", "fmr_low", "fmr_high"]
LEADING = ["rank", "source", "frame", "time_s", "track", *"xywh", *RATES, "status", "profile", "threshold"]
ANGLES = ["yaw", "pitch", "roll", "light_azimuth", "light_elevation"]
LANDMARKS = [f"{point}_{axis}" for point in ("eye_l", "eye_r", "nose", "mouth_l", "mouth_r") for axis in "xy"]


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Starting workers is tested with the workers."""
    monkeypatch.setattr(executors, "open_executor", lambda *_, **__: executors.InlineExecutor())


@pytest.fixture
def table_of(cli, tmp_path):
    def run(*arguments, status=0):
        outcome = cli(*arguments, "--out", tmp_path / f"{arguments[0]}.csv")
        assert outcome.status == status, outcome.err
        table = pd.read_csv(tmp_path / f"{arguments[0]}.csv")
        return table.set_index(table.get("source", table.get("image")).map(lambda path: Path(path).name))

    return run


def test_the_ranking_has_the_documented_columns_and_order_and_every_input(table_of, evidence):
    def state():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in evidence.rglob("*.*")}

    before = state()
    table = table_of("rank", evidence, status=1)
    assert state() == before
    assert set(table["source"]) == set(map(str, before))
    assert list(table)[: len(LEADING)] == LEADING
    assert table["rank"].tolist() == list(range(1, len(table) + 1))
    order = table["status"].map(["ok", "outside_range", "no_face", "unreadable"].index)
    keys = list(zip(order, table["fnmr"].fillna(0), strict=True))
    assert keys == sorted(keys)

    faces, others = table[order < 2], table[order >= 2]
    assert dict(others["status"]) == {
        "nobody.jpg": "no_face",
        "cut.jpg": "unreadable",
        "empty.mp4": "unreadable",
    }
    assert others[[*RATES, "x", "track"]].isna().all(axis=None)
    assert faces[RATES + ANGLES + LANDMARKS].notna().all(axis=None)
    for rate in ("fnmr", "fmr"):
        assert faces.eval(f"0 <= {rate}_low <= {rate} <= {rate}_high <= 1").all()
    assert faces.eval("x < eye_l_x < eye_r_x < x + w and y < eye_l_y < mouth_l_y < y + h").all()
    assert set(table["profile"]) == {"mobilefacenet"}
    assert np.allclose(table["threshold"], load_profile().threshold(0.001))

    clip = table.loc["clip.mp4"]
    assert sorted(clip["frame"]) == [*range(140, 160), *range(290, 310), *range(450, 460)]
    assert np.allclose(clip["time_s"], clip["frame"] / 25)
    assert faces["track"].nunique() == 5
    assert np.isnan(table.loc["sharp.jpg", "time_s"])
    assert table.loc["sharp.jpg", "fnmr"] < table.loc["blurred.png", "fnmr"]


@pytest.mark.parametrize("command", ["rank", "assess"])
@pytest.mark.parametrize(
    ("names", "status", "cause"),
    [
        (["photos/nobody.jpg"], 0, ""),
        (["photos/sharp.jpg", "cut.jpg"], 1, "cut short"),
        (["photos/nobody.jpg", "missing.mp4"], 1, "missing.mp4"),
        (["empty.mp4", "cut.jpg"], 2, "empty"),
    ],
)
def test_the_exit_status_says_how_much_was_read(cli, evidence, tmp_path, command, names, status, cause):
    outcome = cli(command, *(evidence / name for name in names), "--out", tmp_path / "out.csv")
    assert outcome.status == status
    assert cause in outcome.err and ("Cannot read" in outcome.err) == bool(status)
    assert len(pd.read_csv(tmp_path / "out.csv")) == len(names)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--profile", "nonesuch"], "no profile 'nonesuch'"),
        (["--fmr", "5"], "FMR"),
        (["--start", "noon"], "not a time"),
        (["--start", "9", "--end", "3"], "does not end before"),
        (["--region", "1,2,3"], "not a region"),
        (["--region", "900,900,50,50"], "outside its 512 × 600 picture"),
        (["--out", "nowhere/r.csv"], "does not exist"),
        (["--out", "sharp.jpg"], "never replaced"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(cli, evidence, monkeypatch, options, cause):
    monkeypatch.chdir(evidence / "photos")
    outcome = cli("rank", "sharp.jpg", *options)
    assert outcome.status == 2
    assert cause in outcome.err


def test_no_input_and_an_empty_folder_are_refused(cli, tmp_path):
    assert (cli("rank").status, cli("rank", tmp_path).status) == (2, 2)


def test_the_summary_shows_each_appearance_and_says_what_the_rates_mean(cli, evidence):
    printed = " ".join(cli("rank", evidence / "photos").out.split())
    assert printed.index("sharp.jpg") < printed.index("blurred.png") < printed.index("nobody.jpg")
    assert "mobilefacenet" in printed and "not evidence of identity" in printed


def test_a_range_a_region_and_best_narrow_the_table(table_of, evidence):
    clip = evidence / "clip.mp4"
    table = table_of("rank", clip, "--start", "5,8", "--end", "0:12")
    assert sorted(table["frame"]) == [*range(145, 160), *range(290, 301)]
    best = table_of("rank", clip, "--start", "5,8", "--end", "0:12", "--best", "1")
    assert best["rank"].tolist() == table[~table["repeated"]].drop_duplicates("track")["rank"].tolist()
    table = table_of("rank", clip, "--start", "5.8", "--end", "12", "--region", "170,0,150,176")
    assert sorted(table["frame"]) == list(range(290, 301))


def test_a_stricter_operating_point_misses_more(table_of, evidence):
    strict, loose = (table_of("rank", evidence / "photos", "--fmr", fmr).iloc[1] for fmr in (0.001, 0.01))
    assert strict["threshold"] > loose["threshold"]
    assert strict["fnmr"] > loose["fnmr"] and strict["fmr"] < loose["fmr"]


def test_predicting_from_the_assessed_table_gives_the_ranking(cli, table_of, evidence, tmp_path):
    assert cli("assess", evidence / "photos", "--out", tmp_path / "quality.csv").status == 0
    predicted = table_of("predict", "--quality", tmp_path / "quality.csv")
    ranked = table_of("rank", evidence / "photos")
    pd.testing.assert_frame_equal(
        predicted.loc[ranked.index, [*RATES, "status"]],
        ranked[[*RATES, "status"]],
        check_names=False,
        rtol=1e-4,
    )


def test_another_tools_column_never_stands_in_for_ours_of_the_same_name(evidence):
    faces, profile = face_table(scan([evidence / "photos"], ScanSettings(workers=0))), load_profile()
    mixed = replace(faces, imported=faces.rows[["utility"]] * 0)
    assert rank_faces(mixed, profile)["imported_utility"].max() == 0
    pd.testing.assert_frame_equal(rank_faces(mixed, profile)[RATES], rank_faces(faces, profile)[RATES])


def test_a_folder_of_frames_can_be_one_appearance(table_of, tmp_path):
    (tmp_path / "frames").mkdir()
    for number in (1, 2, 10):
        Image.fromarray(np.roll(sample_portrait()[::3, ::3, ::-1], number, 1)).save(
            tmp_path / f"frames/{number}.png"
        )
    assert table_of("rank", tmp_path / "frames")["track"].nunique() == 3
    table = table_of("rank", tmp_path / "frames", "--sequence").sort_values("x")
    assert table["frame"].tolist() == [0, 1, 2]
    assert table["track"].nunique() == 1


def test_a_face_has_one_place_however_its_picture_is_stored(table_of, tmp_path):
    picture = Image.fromarray(sample_portrait()[..., ::-1])
    (folder := tmp_path / "kinds").mkdir()
    exif = Image.Exif()
    exif[274] = 6
    picture.rotate(90, expand=True).save(folder / "turned.JPG", exif=exif)
    for mode, name in {"L": "grey.bmp", "RGBA": "alpha.png", "CMYK": "print.jpg", "RGB": "plain.tif"}.items():
        picture.convert(mode).save(folder / name)
    Image.fromarray(np.asarray(picture.convert("L")).astype(np.uint16) * 257).save(folder / "deep.png")
    table = table_of("rank", folder)
    assert len(table) == 6
    assert np.allclose(table[LANDMARKS], table.loc["plain.tif", LANDMARKS].astype(float), atol=4)


def test_the_demo_ranks_the_sample_and_no_process_touches_the_network(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        f"log = open({str(tmp_path / 'log')!r}, 'a', buffering=1)\n"
        "print('started', file=log)\n"
        "def watch(event, arguments):\n"
        "    if event.startswith('socket.') and event != 'socket.gethostname':\n"
        "        print(event, file=log)\n"
        "        raise OSError('offline')\n"
        "sys.addaudithook(watch)\n"
    )
    command = [sys.executable, "-c", "from qualipred.cli.main import main; main()", "demo", "--out", "r.csv"]
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    environment |= {"PYTHONPATH": str(tmp_path), "HOME": str(home)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "synthetic" in run.stdout
    events = (tmp_path / "log").read_text().split()
    assert set(events) == {"started"} and len(events) > 1
    # onnxruntime's telemetry is beyond Python's sight, but leaves a device id behind.
    assert all("qualipred" in path.parts for path in home.rglob("*") if path.is_file())
    table = pd.read_csv(tmp_path / "r.csv")
    assert table["track"].nunique() == 3
    # The first walker ends large, sharp and well lit.
    assert table["track"][0] == 1 and table["w"][0] > 60
    assert table["fnmr"].max() > 5 * table["fnmr"].min()
