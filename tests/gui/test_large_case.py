"""A case too large to rank at once, and one that is still being examined."""

import pytest

from qualipred.performance.profile import load_profile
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
