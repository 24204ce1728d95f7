import shutil
import sqlite3
import threading
from contextlib import closing

import cv2
import numpy as np
import pandas as pd
import pytest

from qualipred.case.entries import ScanBegan
from qualipred.case.store import Case, Mark
from qualipred.errors import InputError
from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings
from qualipred.media.frames import Span, read_frames
from qualipred.media.sources import Source
from qualipred.scanning import worker
from qualipred.scanning.networks import load_networks
from qualipred.workflows.casework import attach_quality_file, case_ranking, mark_face, measure_again
from qualipred.workflows.demo import sample_portrait
from qualipred.workflows.export import export_faces
from qualipred.workflows.scan import scan
from qualipred.workflows.verify import verify_case
from tests.pictures import write_picture

BOX = ["x", "y", "w", "h"]


def at_frame(case, frame):
    (face_id,) = (faces := case.faces().rows).index[faces["frame"].eq(frame).fillna(False)]
    return face_id


def test_a_case_gives_the_table_of_a_scan_without_one(case, clip, examine):
    expected = face_table(examine(None, clip)).rows
    assert expected["track"].nunique() == 3
    pd.testing.assert_frame_equal(case.faces().rows[expected.columns].set_axis(expected.index), expected)


def test_it_opens_without_its_footage_and_writes_nothing(case, clip):
    ranking, content = case_ranking(case), case.path.read_bytes()
    clip.unlink()
    with Case.open(case.path) as again:
        pd.testing.assert_frame_equal(case_ranking(again), ranking)
        assert np.array_equal(again.predictions()["fnmr"].sort_index(), ranking["fnmr"].sort_index())
        assert [source.id for source in again.missing()] == [0]
    assert case.path.read_bytes() == content


def test_finished_units_are_not_scanned_again_even_after_a_move(case, clip, examine, monkeypatch):
    before = case.faces().rows
    monkeypatch.setattr(worker, "scan_unit", None)
    examine(case, moved := clip.rename(clip.with_name("moved.bin")))
    pd.testing.assert_frame_equal(case.faces().rows.astype({"source": str}), before.assign(source=str(moved)))


def test_relink_goes_by_hash_and_not_by_name(case, clip, tmp_path):
    (drive := tmp_path / "drive" / "deep").mkdir(parents=True)
    content = clip.read_bytes()
    (drive / clip.name).write_bytes(content[:-1] + b"?")
    clip.rename(drive / "renamed.dav")
    clip.write_bytes(content[:-1] + b"?")
    with pytest.raises(InputError, match="has changed"):
        case.locate(0)
    assert len(case.relink([drive.parent])) == 1
    assert case.locate(0).path == drive / "renamed.dav"


def test_footage_that_moves_with_its_case_is_found(case, clip, tmp_path):
    case.close()
    moved = clip.parent.rename(tmp_path / "elsewhere")
    with Case.open(moved / "case.qcase") as again:
        assert again.locate(0).path == moved / clip.name


def test_a_copy_and_a_changed_file_are_sources_of_their_own(case, clip, examine):
    case.select([chosen := at_frame(case, 30)])
    count = len(case.faces().rows)
    examine(case, shutil.copy(clip, clip.with_name("copy.mp4")))
    cv2.imencode(".png", sample_portrait())[1].tofile(clip)
    examine(case, clip)
    faces = case.faces().rows
    assert faces.groupby("source_id").size().tolist() == [count, count, 1]
    assert faces.index[faces["selected"]].tolist() == [chosen]
    assert "earlier content" in faces.loc[chosen, "source"]


def test_an_exhaustive_span_and_more_footage_keep_every_decision(case, clip, examine):
    chosen, noted = at_frame(case, 30), at_frame(case, 110)
    case.select([chosen])
    case.set_note(noted, "=1+1")
    case.name_person([noted], "Courier")
    before = case.faces().rows
    examine(case, clip, exhaustive=True, start_s=1, end_s=5)
    cv2.imencode(".png", sample_portrait())[1].tofile(clip.with_name("a photo.png"))
    examine(case, clip.with_name("a photo.png"))
    after = case.faces().rows
    assert case.marks() == {chosen: Mark(flagged=True), noted: Mark(note="=1+1")}
    kept = ["frame", *BOX, "utility", "selected", "note", "person"]
    pd.testing.assert_frame_equal(after.loc[[chosen, noted], kept], before.loc[[chosen, noted], kept])
    video = after[after["source_id"] == 0]
    assert video["frame"].is_unique and video["track"].nunique() == 3
    assert set(video.index[video["frame"].between(25, 125)]) & set(before.index) == {chosen, noted}
    assert set(video.loc[video["person"] == "Courier", "frame"]) >= set(range(95, 155))
    assert verify_case(case).passed


def test_a_span_that_is_run_again_stays_in_its_track(case, clip, examine):
    before = case.faces().rows
    examine(case, clip, exhaustive=True, start_s=0.8, end_s=1.2)
    after = case.faces().rows
    assert not after.index.equals(before.index)
    assert after[["frame", "track"]].to_numpy().tolist() == before[["frame", "track"]].to_numpy().tolist()


def test_numbered_frames_are_tracked_exported_and_checked_one_by_one(clip, examine, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for frame in read_frames(Source(clip, "video"), Span(0, 12)):
        write_picture(folder / f"{frame.index}.png", frame.bgr())
    with Case.open(tmp_path / "frames.qcase", create=True) as case:
        examine(case, folder, sequence=True)
        assert case.faces().rows["track"].tolist() == [1] * 12
        export_faces(case, tmp_path / "out", [at_frame(case, 10)])
        assert set(pd.read_csv(tmp_path / "out" / "manifest.csv")["source"]) == {str(folder / "10.png")}
        assert verify_case(case).passed
        (folder / "3.png").write_bytes(b"other")
        assert f"{folder / '3.png'} has changed" in "".join(verify_case(case).lines())


def test_coverage_tells_nobody_there_from_not_looked_at(clip, examine, tmp_path):
    with Case.open(tmp_path / "part.qcase", create=True) as case:
        examine(case, clip, start_s=2.9, end_s=3.5)
        examine(case, clip, start_s=8, region=(200, 0, 40, 176))
        coverage = case.coverage(0)
        assert case.faces().rows["status"].tolist() == ["no_face"]
    assert [(span.start, span.stop) for span in coverage.examined] == [(73, 88)]
    assert [(span.start, span.stop) for span in coverage.skipped] == [(0, 73), (88, 200)]
    assert [(box, span.start, span.stop) for box, span in coverage.in_regions] == [
        ((200, 0, 40, 176), 200, 260)
    ]


def test_a_stopped_scan_is_unfinished_until_it_is_resumed(case, clip, examine, cli, tmp_path):
    (tmp_path / "junk.dav").write_text("not footage")
    examine(case, tmp_path / "junk.dav")
    assert case.unfinished() == []
    with closing(scan([clip], ScanSettings(workers=0, region=(0, 0, 40, 40)), case)) as results:
        next(results)
    assert [source.id for source in case.unfinished()] == [0]
    assert "was stopped" in cli("case", "show", case.path).err
    examine(case, clip, region=(0, 0, 40, 40))
    assert case.unfinished() == []


def test_a_pixel_aspect_override_is_logged_and_supersedes(case, clip, examine):
    before = case.faces().rows
    examine(case, clip, pixel_aspect=1.25)
    after = case.faces().rows
    assert case.entries(ScanBegan)[-1].event.asked.pixel_aspect == 1.25
    assert (after["pixel_aspect"] == 1.25).all() and after["eye_r_x"].max() > 1.15 * before["eye_r_x"].max()


def test_tracks_are_split_merged_and_named_with_undo(case):
    first, middle, last = (at_frame(case, frame) for frame in (10, 40, 200))

    def tracks():
        return case.faces().rows.loc[[first, middle, last], "track"].factorize()[0].tolist()

    case.name_person([first], "A")
    case.split_track(middle)
    assert tracks() == [0, 1, 2]
    case.merge_tracks([first, last])
    assert tracks() == [0, 1, 0]
    assert case.faces().rows.loc[[first, middle, last], "person"].tolist() == ["A", "", "A"]
    assert [case.undo(), case.undo(), tracks()] == ["merge tracks", "split a track", [0, 0, 1]]
    assert case.redo() == "split a track"
    assert tracks() == [0, 1, 2]


def test_a_drawn_face_and_a_corrected_one(case):
    corrected = at_frame(case, 60)
    case.select([corrected])
    before = case.faces().rows
    landmarks = case.face(corrected).rows.landmarks[0] + 1
    assert mark_face(case, 0, 60, landmarks=landmarks, replaces=corrected) == corrected
    drawn = mark_face(case, 0, 80, box=(100, 50, 40, 50))
    case.select([drawn])
    after = case.faces().rows
    assert after.index[after["manual"]].tolist() == [corrected, drawn] and len(after) == len(before) + 1
    assert after.loc[corrected, "nose_x"] == pytest.approx(before.loc[corrected, "nose_x"] + 1)
    assert after.loc[corrected, "track"] == before.loc[corrected, "track"]
    assert verify_case(case).passed
    for _ in range(3):
        case.undo()
    pd.testing.assert_frame_equal(case.faces().rows, before)


def test_imported_values_stay_with_their_faces(case, clip, tmp_path):
    (tmp_path / "q.csv").write_text(f"image,frame,gloss\n{clip.name},30,0.25\n", encoding="utf-8")
    attach_quality_file(case, tmp_path / "q.csv")
    with Case.open(case.path) as again:
        assert again.faces().imported["gloss"].dropna().to_dict() == {at_frame(case, 30): 0.25}


def test_another_tools_yaw_does_not_reach_a_profile_that_was_calibrated_on_ours(case, clip, tmp_path):
    before = case_ranking(case)
    (tmp_path / "q.csv").write_text(f"image,frame,yaw\n{clip.name},30,70\n", encoding="utf-8")
    attach_quality_file(case, tmp_path / "q.csv", ["yaw"])
    assert case.faces().imported["yaw"].dropna().tolist() == [70]
    pd.testing.assert_frame_equal(case_ranking(case)[["fnmr", "yaw"]], before[["fnmr", "yaw"]])


def test_another_assessor_is_refused_until_the_case_is_measured_again(case, clip, examine, monkeypatch):
    case.select([chosen := at_frame(case, 30)])
    before = case.faces().rows
    networks = load_networks(settings := ScanSettings(workers=0))
    monkeypatch.setattr(networks.assessor, "identity", "newer", raising=False)
    monkeypatch.setattr("qualipred.quality.assessor.load_assessor", lambda name: networks.assessor)
    with pytest.raises(InputError, match="measure-again"):
        examine(case, clip)
    assert not measure_again(case, settings)
    after = case.faces().rows
    assert case.faces().assessor == "newer" and len(after) == len(before)
    assert after.index[after["selected"]].tolist() == [chosen]
    assert after.loc[chosen, BOX].tolist() == before.loc[chosen, BOX].tolist()


def test_removed_footage_leaves_the_ranking_and_can_return(case, clip, examine):
    count = len(case.faces().rows)
    case.remove_sources([0])
    assert case.faces().rows.empty and [each.name for each in case.removed_footage()] == [clip.name]
    examine(case, clip)
    assert len(case.faces().rows) == count


def test_several_writers_lose_nothing(case):
    def annotate(writer, faces):
        for face in faces:
            writer.set_note(face, f"note {face}")

    with Case.open(case.path) as other:
        work = zip((case, case, other), (range(10), range(10, 20), range(20, 30)), strict=True)
        threads = [threading.Thread(target=annotate, args=each) for each in work]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
    with Case.open(case.path) as again:
        assert again.marks() == {face: Mark(note=f"note {face}") for face in range(30)} and not again.problems


def test_a_writer_that_never_lets_go_is_named(case, monkeypatch):
    monkeypatch.setattr("qualipred.case.trail.BUSY_TIMEOUT_S", 0.01)
    with Case.open(case.path) as waiting, closing(sqlite3.connect(case.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(InputError, match="another program"):
            waiting.select([1])
        other.rollback()
        waiting.select([2])
        assert list(waiting.marks()) == [2]


def test_a_full_disk_loses_nothing(case, clip, examine):
    case.select([3])
    before, database = case.faces().rows, case._trail._database
    database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(InputError, match="disk is full"):
        examine(case, clip, exhaustive=True, end_s=2)
    with Case.open(case.path) as again:
        pd.testing.assert_frame_equal(again.faces().rows, before)
    database.execute("PRAGMA max_page_count = 1000000")
    examine(case, clip, exhaustive=True, end_s=2)
    assert case.coverage(0).exhaustive and verify_case(case).passed


def test_only_a_case_is_opened_or_replaced(case, clip, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE t (x)")
    for path in (clip, tmp_path / "other.db"):
        content = path.read_bytes()
        for use in (lambda path: Case.open(path, create=True), case.save_as):
            with pytest.raises(InputError, match="left as it is"):
                use(path)
        assert path.read_bytes() == content
    case.save_as(tmp_path / "named.qcase")
    case.select([1])
    with Case.open(tmp_path / "named.qcase") as named:
        assert list(named.marks()) == [1] and named.locate(0).path == clip


def test_a_later_format_is_refused(case):
    with closing(sqlite3.connect(case.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Update Qualipred"):
        Case.open(case.path)
