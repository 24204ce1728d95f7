"""A file with one key frame is shared out among workers, and nobody decodes it more than once."""

import gc

import pandas as pd
import pytest

from benchmarks.scenes import Visit, staged, textured_wall, write_video
from qualipred.case.store import Case
from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings, Unit
from qualipred.media.concealment import GroupDecoder
from qualipred.media.sources import Source
from qualipred.media.spans import Span
from qualipred.scanning.runs import runs_of
from qualipred.scanning.worker import plan_units, scan_units
from qualipred.workflows.export import export_faces
from qualipred.workflows.scan import scan
from qualipred.workflows.verify import verify_case

FRAMES = 480


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    visits = [Visit(start, start + 20, 40, 48, 30, 3) for start in (10, 110, 290, 450)]
    pictures = staged(textured_wall(160, 96), visits, FRAMES)
    return write_video(tmp_path_factory.mktemp("long") / "clip.mp4", pictures, g="9999", bf="2")


@pytest.fixture
def decoded(monkeypatch):
    """Gains an item for each packet that is decoded."""
    packets, pictures = [], GroupDecoder._pictures
    monkeypatch.setattr(GroupDecoder, "_pictures", lambda *given: packets.append(1) or pictures(*given))
    return packets


def test_each_worker_gets_one_run_and_the_later_runs_are_shorter(clip):
    units = plan_units(Source(clip, "video"), ScanSettings())
    starts = [[[unit.span.start for unit in run] for run in runs_of(units, n)] for n in (0.1, 3)]
    assert starts == [[[0, 120, 240, 360]], [[0, 120], [240], [360]]]


def test_one_pass_gives_what_several_workers_do(clip, decoded):
    alone = face_table(scan([clip], ScanSettings(workers=0))).rows
    assert FRAMES <= len(decoded) <= FRAMES + 1
    assert alone.groupby("track").size().tolist() == [20] * 4
    pd.testing.assert_frame_equal(face_table(scan([clip], ScanSettings(workers=2))).rows, alone)


def test_verify_decodes_twice_however_many_frames_were_exported(clip, decoded, tmp_path):
    with Case.open(tmp_path / "a.qcase", create=True) as case:
        list(scan([clip], ScanSettings(workers=0), case))
        export_faces(case, tmp_path / "out", case.faces().rows.index[::8].tolist())
        decoded.clear()
        assert verify_case(case).passed
    assert len(decoded) <= 2 * (FRAMES + 1)


def test_a_unit_that_ends_within_a_group_leaves_no_decoder_for_the_collector(tmp_path):
    clip = write_video(tmp_path / "a.mp4", [textured_wall(64, 64)] * 30, g="1000")
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(each, GroupDecoder) for each in gc.get_objects())
        scan_units([Unit(Source(clip, "video"), Span(0, 10), ScanSettings())])
        assert sum(isinstance(each, GroupDecoder) for each in gc.get_objects()) == before
    finally:
        gc.enable()
