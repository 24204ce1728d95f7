"""Grades on the cards and in the details, and the recognizer and the policy that they come from."""

import numpy as np
import pytest

from qualipred.case.store import Case
from qualipred.performance.profile import load_profile, shipped_profiles
from qualipred.performance.wording import missed
from tests.gui.user import cells_of


def test_another_profile_ranks_again_without_the_footage_and_is_kept(user, desk, case_file, monkeypatch):
    user.tab("Recognizers")
    face, other = desk.model.selected, load_profile("lgbphs")
    theirs = other.predict(face.quality(other))[0]
    verdicts = {name.lower(): rate for name, _, rate in cells_of(desk.details.profiles)}
    assert set(verdicts) == set(shipped_profiles()) and face.verdict.endswith(verdicts["mobilefacenet"])
    assert missed(*theirs.of("fnmr"), theirs.outside_range).endswith(verdicts["lgbphs"])
    user.tab("Trade-off")
    assert (np.diff(desk.details.roc.series[0].y) <= 0).all()

    monkeypatch.setattr("qualipred.workflows.scan._Scan.run", None)
    user.choose("Recognizer profile", "lgbphs")
    user.choose("How strict the recognizer is", "1 false match in 100")
    table = desk.model.ranking.faces.table()
    expected = other.predict(table[other.feature_names].to_numpy(float), 0.01).fnmr
    assert table["fnmr"].to_numpy() == pytest.approx(expected) and "lgbphs" in user.reads()
    user.quit()
    with Case.open(case_file) as case:
        assert (case.profile()[0].name, case.profile()[1]) == ("lgbphs", 0.01)
