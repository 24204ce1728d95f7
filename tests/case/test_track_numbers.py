import shutil
from pathlib import Path

from qualipred.case.store import Case
from qualipred.workflows.casework import case_ranking


def numbers(case, source_id=0):
    """Each frame's track."""
    rows = case.faces().rows
    return rows[rows["source_id"] == source_id].set_index("frame")["track"].sort_index().to_dict()


def test_numbers_stay_when_footage_is_added_removed_or_moved(case, clip, examine):
    before = numbers(case)
    examine(case, shutil.copy(clip, clip.with_name("0 first by name.mp4")))
    assert numbers(case) == before and set(numbers(case, 1).values()) == {4, 5, 6}
    case.remove_sources([0])
    examine(case, shutil.copy(clip, clip.with_name("00.mp4")))
    assert set(numbers(case, 1).values()) == {4, 5, 6} and set(numbers(case, 2).values()) == {7, 8, 9}
    case.undo()
    case.relink([clip.with_name("00.mp4").rename(clip.with_name("zz.mp4"))])
    with Case.open(case.path) as again:
        assert numbers(again) == before and set(numbers(again, 2).values()) == {7, 8, 9}


def test_a_number_is_never_given_to_another_track(case):
    rows = case.faces().rows
    at = dict(zip(rows["frame"], rows.index, strict=True))
    case.split_track(at[40])
    assert [numbers(case)[frame] for frame in (10, 40)] == [1, 4]
    case.undo()
    case.split_track(at[120])
    case.merge_tracks([at[100], at[200]])
    assert [numbers(case)[frame] for frame in (40, 100, 120, 200)] == [1, 2, 5, 2]
    case.undo()
    assert numbers(case)[200] == 3


def test_numbers_pass_to_the_faces_of_a_later_scan(case, clip, examine):
    before, ids = numbers(case), set(case.faces().rows.index)
    examine(case, clip, exhaustive=True)
    after = numbers(case)
    assert not ids & set(case.faces().rows.index)
    assert all(after[frame] == track for frame, track in before.items() if frame in after)


def test_a_case_of_the_first_release_keeps_the_numbers_that_it_showed(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    with Case.open(folder / "case.qcase") as case:
        before = case_ranking(case)["track"]
        assert case.last_track_number == 0
        case.keep_track_numbers()
        assert case.last_track_number == before.max() and case_ranking(case)["track"].equals(before)
