import csv
import hashlib
import io

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from qualipred.case.face_labels import handles
from qualipred.errors import Cancelled
from qualipred.reporting.fonts import Lettering
from qualipred.reporting.pages import Pages
from qualipred.workflows.casework import case_ranking
from qualipred.workflows.export import export_faces

TEXTS = ["=1+1", "<b>x</b> & <img src='a.png'/>", "Überwachung 監視"]


def pixels(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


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


def test_the_report_and_the_tables_say_what_was_chosen_and_keep_text_as_text(case, clip, cli, tmp_path):
    ranking = case_ranking(case)
    chosen = ranking.iloc[[0, 40, 90]]
    for face, note in zip(handles(chosen), TEXTS, strict=True):
        assert cli("case", "select", case.path, face, "--note", note).status == 0
    cli("case", "details", case.path, "--number", "<i>24/7", "--examiner", "E. Xaminer")
    (tmp_path / "=2+2.mp4").write_text("not footage")
    cli("rank", tmp_path / "=2+2.mp4", "--case", case.path, "--out", tmp_path / "r.csv")
    assert cli("report", case.path, "--out", tmp_path / "r.pdf").status == 0
    case.refresh()
    text = pdf_text(tmp_path / "r.pdf")
    expected = [
        *TEXTS,
        "<i>24/7",
        "E. Xaminer",
        clip.name,
        "=2+2.mp4",
        "maker's player",
        case.entries()[-2].hash,
    ]
    expected += [
        case.source(0).footage.sha256,
        "not evidence of identity",
        "Limiting factors",
        "Calibration error",
    ]
    expected += [f"{frame}, counting from 0, at {frame / 25:.3f} s" for frame in chosen["frame"]]
    assert [part for part in expected if part not in text] == []
    assert "Predicted FMR" not in text
    for page in (pages := PdfReader(tmp_path / "r.pdf").pages):
        on_page = page.extract_text()
        assert on_page.count(": Risk of") + on_page.count(": No validated") == on_page.count(
            "Examiner's note"
        )
        assert f"Page {page.page_number + 1} of {len(pages)}" in " ".join(on_page.split())

    cli("export", case.path, "--out", tmp_path / "out")
    for table in (tmp_path / "r.csv", tmp_path / "out" / "manifest.csv"):
        with table.open(encoding="utf-8", newline="") as file:
            assert {row["note"] for row in csv.DictReader(file)} - {""} == {"'=1+1", *TEXTS[1:]}
    for command in ("show", "log"):
        printed = cli("case", command, case.path).out
        assert all(note in printed for note in TEXTS)
    assert cli("case", "log", case.path, "--out", tmp_path / "out" / "manifest.csv").status == 2


def test_a_report_without_the_footage_says_so_and_gives_fmr_on_request(case, clip, cli, tmp_path):
    clip.unlink()
    outcome = cli("report", case.path, "--out", tmp_path / "r.pdf", "--show-fmr")
    assert outcome.status == 1 and "is not there" in outcome.err
    text = pdf_text(tmp_path / "r.pdf")
    assert "No picture is shown" in text and "Predicted FMR" in text and "chosen by the software" in text


def test_lettering_on_a_computer_without_fonts(monkeypatch, tmp_path):
    monkeypatch.setattr("qualipred.reporting.fonts._system_fonts", list)
    assert Lettering().markup("a\u202eb\x00\udcff") == "a[U+202E]b[U+0000][U+DCFF]"
    pages = Pages()
    pages.facts([("Note", "Überwachung 監視"), ("Long", "word " * 4000), ("Unbroken", "x" * 900)])
    pages.write(tmp_path / "a.pdf", "", "", lambda: None)
    assert "Überwachung 監視" in pdf_text(tmp_path / "a.pdf")
