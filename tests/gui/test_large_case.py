"""A case too large to rank at once, and one that is still being examined."""

import shutil

import pytest

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import load_profile
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan
from qualipred_gui.investigate import ranker


def test_a_large_case_first_shows_its_best_faces_and_ends_as_a_small_one(user, clip, tmp_path, monkeypatch):
    with Case.open(tmp_path / "a.qcase", create=True) as case:
        for start_s in (1, 2, 2.5):
            list(scan([clip], ScanSettings(start_s=start_s, end_s=start_s + 0.2, workers=0), case))
        ranking = kept_ranking(case)
    monkeypatch.setattr(ranker, "LARGE_CASE", 1)
    desk, shown = user.launch(), []
    model = desk.model

    def note():
        if ranking := model.ranking:
            best = ranking.ids[model.listing.rows[0]]
            shown.append((ranking.complete, len(ranking.ids), best, desk.commands.report.isEnabled()))

    model.listed.connect(note)
    user.drop(case.path)
    best, first, last = ranking.ids[ranking.track_bests[0]], shown[0], shown[-1]
    assert first == (False, first[1], best, False) and first[1] < len(ranking)
    assert last == (True, len(ranking), best, True)
    shown.clear()
    user.choose("How strict the recognizer is", "1 false match in 100")
    assert shown and all(complete for complete, *_ in shown)
    table, profile = model.ranking.faces.table(), load_profile()
    assert table["fnmr"].to_numpy() == pytest.approx(profile.predict(table[profile.feature_names], 0.01).fnmr)
    assert model.case.profile()[1] == 0.01 and len(model.case.predictions()) == len(table)


def test_a_track_stays_in_order_of_time_through_another_profile_and_a_split(user, desk):
    def tracks():
        ranking = desk.model.ranking
        table = ranking.faces.table().sort_values("frame")
        known = {track: list(ids) for track, ids in table.groupby("track").groups.items()}
        assert {track: ranking.ids[ranking.of_track(track)].tolist() for track in known} == known
        return len(known), ranking.ids.tolist()

    count, order = tracks()
    desk.model.set_profile(load_profile("pca"), 0.001)
    user.wait()
    assert tracks()[0] == count and tracks()[1] != order
    user.click_card(desk.ranked.cards, 0)
    user.press(",")
    user.press("S")
    assert tracks()[0] == count + 1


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
