"""A case too large to rank at once, and one that is still being examined."""

import shutil

import pytest

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import load_profile
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan
from qualipred_gui.investigate import ranker
from tests.gui.user import cards_of


def test_a_large_case_first_shows_its_likeliest_faces_and_ends_as_a_small_one(user, case_file, monkeypatch):
    monkeypatch.setattr(ranker, "LARGE_CASE", 100)
    monkeypatch.setattr(ranker, "_FIRST_FACES", 30)
    desk, shown = user.launch(), []
    model = desk.model

    def note():
        if ranking := model.ranking:
            shown.append(
                (
                    ranking.complete,
                    len(ranking.ids),
                    cards_of(desk.ranked.cards),
                    desk.commands.report.isEnabled(),
                )
            )

    model.listed.connect(note)
    for act in (
        lambda: user.drop(case_file),
        lambda: user.choose("How strict the recognizer is", "1 false match in 100"),
    ):
        shown.clear()
        act()
        first, last = shown[0], shown[-1]
        assert not first[0] and first[1] <= 31 and not first[3] and last[0] and last[1] > 100 and last[3]
        assert len(first[2]) == len(last[2]) and " frames" not in first[2][0]
    table, profile = model.ranking.faces.table(), load_profile()
    assert table["fnmr"].to_numpy() == pytest.approx(profile.predict(table[profile.feature_names], 0.01).fnmr)
    assert model.case.profile()[1] == 0.01 and len(model.case.predictions()) == len(table)


def test_a_glimpse_of_a_case_has_its_best_face_under_its_own_track_number(clip, tmp_path):
    with shutil.copyfile(clip, tmp_path / "a.mp4").open("ab") as file:
        file.write(b"\0\0\0\x08free")
    with Case.open(tmp_path / "a.qcase", create=True) as case:
        list(scan([tmp_path / "a.mp4"], ScanSettings(start_s=1, end_s=1.3, workers=0), case))
        list(scan([clip], ScanSettings(start_s=2.5, end_s=2.8, workers=0), case))
        whole = kept_ranking(case).table()
        seen = case.glimpse(1).rows
        assert whole.index[0] in seen.index and len(seen) < len(whole) and case.glimpse(len(whole)) is None
        assert seen["track"].tolist() == whole["track"][seen.index].tolist()
        assert len(case.faces()) == len(whole)
