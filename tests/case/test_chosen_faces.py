from contextlib import closing

import pandas as pd
import pytest

from qualipred.case.chosen_faces import choose_faces
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.workflows.casework import ranked_case
from qualipred.workflows.scan import scan


@pytest.fixture
def named(case):
    """The three tracks are A, B and C. Returns a face of each."""
    faces = case.faces().rows.drop_duplicates("track").index.tolist()
    for face, name in zip(faces, "ABC", strict=True):
        case.name_person([face], name)
    return faces


def test_a_face_that_was_not_flagged_never_passes_for_one(case, named):
    case.select(named[:2])
    ranking = ranked_case(case)
    assert choose_faces(ranking, person="B").faces.index.tolist() == [named[1]]
    with pytest.raises(InputError, match="No face of C is flagged"):
        choose_faces(ranking, person=["A", "C"])
    choice = choose_faces(ranking, best=1, person="C")
    assert choice.automatic and choice.basis == "chosen by the software as the best face of C"


def test_a_person_with_several_tracks_gets_three_faces_and_a_dismissed_one_none(case, named):
    case.name_person(named[:2], "A")
    case.review_tracks(named[2:], "dismissed")
    ranking = ranked_case(case)
    assert choose_faces(ranking, best=3).faces["chosen_for"].tolist() == ["A"] * 3
    assert choose_faces(ranking).faces["rank"].tolist() == [
        ranking.track_bests[ranking.column("person", ranking.track_bests) == "A"][0] + 1
    ]


@pytest.mark.parametrize("settings", [{"exhaustive": True}, {"exhaustive": True, "start_s": 0.2}])
def test_an_export_from_a_stopped_scan_says_so(case, clip, cli, tmp_path, settings):
    with closing(scan([clip], ScanSettings(workers=0, **settings), case)) as results:
        next(results)
    outcome = cli("export", case.path, "--out", tmp_path / "out")
    assert outcome.status == 1 and "was stopped before its end" in outcome.err
    assert pd.read_csv(tmp_path / "out" / "manifest.csv")["caution"].str.contains(clip.name).all()
    case.refresh()
    assert "was unfinished" in case.describe(case.entries()[-1])
