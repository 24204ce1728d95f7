import csv
import hashlib
import io

import av
import cv2
import numpy as np
import pandas as pd
import pytest

from qualipred.case.face_labels import face_labels
from qualipred.errors import Cancelled
from qualipred.workflows.casework import case_ranking
from qualipred.workflows.export import export_faces

TEXTS = ["=1+1", "<b>x</b> & <img src='a.png'/>", "Überwachung 監視"]


def pixels(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def test_an_export_holds_the_very_frames_that_were_scored(case, clip, cli, tmp_path):
    assert cli("export", case.path, "--out", tmp_path / "out", "--best", 3).status == 0
    with av.open(io.BytesIO(clip.read_bytes())) as container:
        decoded = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    manifest = pd.read_csv(tmp_path / "out" / "manifest.csv")
    for row in manifest.itertuples():
        expected = decoded[row.frame]
        if row.content == "face":
            assert row.crop_x <= max(row.x, 0) and row.crop_x + row.crop_w >= row.x + row.w
            expected = expected[int(row.crop_y) :, int(row.crop_x) :][: int(row.crop_h), : int(row.crop_w)]
        # FFmpeg's quickest conversion of colour rounds differently on each processor.
        assert np.abs(pixels(tmp_path / "out" / row.file).astype(int) - expected).max() <= 3
        assert row.sha256 == hashlib.sha256((tmp_path / "out" / row.file).read_bytes()).hexdigest()
    assert set(manifest["source_sha256"]) == {hashlib.sha256(clip.read_bytes()).hexdigest()}
    faces, ranking = manifest[manifest["content"] == "face"], case_ranking(case)
    for track, chosen in faces.groupby("track"):
        assert len(chosen) == 3 and np.diff(np.sort(chosen["frame"])).min() >= 10
        assert chosen["rank"].min() == ranking.loc[ranking["track"] == track, "rank"].min()


def test_non_square_pixels_are_also_exported_as_stored(case, clip, examine, tmp_path):
    examine(case, clip, pixel_aspect=1.25, end_s=1)
    exported = export_faces(case, tmp_path / "out", [case.faces().rows.index[0]])
    shapes = [pixels(tmp_path / "out" / name).shape[:2] for name in exported.files if name.endswith(".png")]
    assert {(176, 300), (176, 240)} < set(shapes)


def test_an_export_is_whole_or_absent_and_replaces_nothing(case, clip, cli, tmp_path):
    def cancel(stage, done, total):
        if stage == "Reading frames" and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_faces(case, tmp_path / "out", progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["work"]
    content = clip.read_bytes()
    for command, out in (("export", clip.parent), ("export", clip), ("report", clip), ("report", case.path)):
        assert cli(command, case.path, "--out", out).status == 2
    assert clip.read_bytes() == content
    clip.write_bytes(content[:-1] + b"?")
    assert "has changed" in cli("export", case.path, "--out", tmp_path / "out").err


def test_the_tables_keep_text_as_text(case, clip, cli, tmp_path):
    ranking = case_ranking(case)
    chosen = ranking.iloc[[0, 40, 90]]
    for face, note in zip(face_labels(chosen), TEXTS, strict=True):
        assert cli("case", "select", case.path, face, "--note", note).status == 0
    (tmp_path / "=2+2.mp4").write_text("not footage")
    cli("rank", tmp_path / "=2+2.mp4", "--case", case.path, "--out", tmp_path / "r.csv")
    cli("export", case.path, "--out", tmp_path / "out")
    for table in (tmp_path / "r.csv", tmp_path / "out" / "manifest.csv"):
        with table.open(encoding="utf-8", newline="") as file:
            assert {row["note"] for row in csv.DictReader(file)} - {""} == {"'=1+1", *TEXTS[1:]}
    for command in ("show", "log"):
        printed = cli("case", command, case.path).out
        assert all(note in printed for note in TEXTS)
    assert cli("case", "log", case.path, "--out", tmp_path / "out" / "manifest.csv").status == 2
