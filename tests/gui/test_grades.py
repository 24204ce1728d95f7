"""Grades on the cards and in the details, and the recognizer and the policy that they come from."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import load_profile, save_profile, shipped_profiles
from qualipred.performance.wording import missed
from qualipred.screening.grades import Grade
from qualipred.screening.policy import load_policy
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.demo import sample_portrait
from qualipred.workflows.scan import scan
from tests.gui.user import cards_of, cells_of


@pytest.fixture
def released_case(tmp_path):
    """A case of one photo, measured by the first analyser."""
    cv2.imencode(".png", sample_portrait()[::3, ::3])[1].tofile(tmp_path / "photo.png")
    identity = load_profile("dlib").assessor_identity
    with Case.open(tmp_path / "released.qcase", create=True) as case:
        list(scan([tmp_path / "photo.png"], ScanSettings(assessor=identity, workers=0), case))
        kept_ranking(case)
    return tmp_path / "released.qcase"


def test_a_released_case_is_ranked_by_the_profiles_of_its_own_analyser_until_measured_again(
    user, released_case
):
    desk = user.launch(released_case)
    earlier = desk.model.case.measurer.identity
    user.choose("Recognizer profile", "ISV")
    user.choose("Recognizer profile", "MobileFaceNet")
    assert desk.model.ranking.profile.assessor_identity == earlier != load_profile().assessor_identity
    desk = user.restart(released_case)
    user.click("Measure again")
    assert desk.model.ranking.profile is desk.session.library.default()

    user.choose("Recognizer profile", "dlib")
    assert "must be examined again" in user.problem() and desk.profiles.currentText() == "MobileFaceNet"
    user.click("Measure again")
    assert desk.profiles.currentText() == "dlib" and desk.model.case.measurer.identity == earlier


def test_another_profile_ranks_again_without_the_footage_and_is_kept(user, released_case):
    desk = user.launch(case_file := released_case)
    user.tab("Recognizers")
    face, other = desk.model.selected, load_profile("lgbphs", desk.model.case.measurer.identity)
    theirs = other.predict(face.quality(other))[0]
    verdicts = {name.lower(): rate for name, _, rate in cells_of(desk.details.profiles)}
    assert set(verdicts) >= set(shipped_profiles())
    assert face.verdict.endswith(verdicts[desk.profiles.currentText().lower()])
    assert missed(*theirs.of("fnmr"), theirs.outside_range).endswith(verdicts["lgbphs"])
    user.tab("Trade-off")
    assert (np.diff(desk.details.roc.series[0].y) <= 0).all()

    # Windows lets nobody delete the file that is on show.
    (case_file.parent / "photo.png").write_bytes(b"")
    user.choose("Recognizer profile", "lgbphs")
    user.choose("How strict the recognizer is", "1 false match in 100")
    table = desk.model.ranking.faces.table()
    expected = other.predict(table[other.feature_names].to_numpy(float), 0.01).fnmr
    assert table["fnmr"].to_numpy() == pytest.approx(expected) and "lgbphs" in user.reads()
    user.quit()
    with Case.open(case_file) as case:
        assert (case.profile()[0].name, case.profile()[1]) == ("lgbphs", 0.01)


def test_each_card_leads_with_the_grade_the_name_and_the_frame(user, desk):
    user.press("N")
    user.write("Courier")
    user.press("Return")
    table = desk.model.ranking.faces.table()
    best = table.sort_values(["grade", "rank"]).drop_duplicates("track")
    for number, (card, face) in enumerate(
        zip(cards_of(desk.ranked.cards), best.itertuples(), strict=True), 1
    ):
        who = face.person or f"Track {face.track}"
        assert card.startswith(f"{number}. {Grade(face.grade).label}. {who}. Frame {face.frame} · 0:0")
        assert "Risk of a missed match" in card
    assert (
        desk.ranked.sentence.text() == desk.model.ranking.faces.sentence and "1 named person" in user.reads()
    )


def test_a_labs_limits_grade_this_case_and_new_ones_and_are_kept_with_the_case(
    user, desk, case_file, tmp_path
):
    user.choose("Grading policy", "Set your own")
    user.fill("Fit to submit: Eye distance", "900")
    user.click("Save as")
    assert "Give the policy a name" in user.reads()
    user.fill("Name", "Northern lab")
    user.click("Save as", tmp_path / "lab.toml")
    assert load_policy(tmp_path / "lab.toml", "grading").limits["eye_distance_px"].low == 900
    assert "none has a frame fit to submit" in user.reads() and "the limit of 900 px" in user.reads()
    assert cards_of(desk.ranked.cards)[0].startswith("1. Marginal.")

    desk = user.restart()
    assert desk.policies.currentText() == "Northern lab policy"
    user.choose("Grading policy", "Strict")
    user.drop(case_file)
    assert desk.model.ranking.policy.name == "Northern lab" == desk.policies.currentText()[:12]

    (tmp_path / "percent.toml").write_text("[limits]\nfnmr_high = { high = 5 }", encoding="utf-8")
    user.answers.append(tmp_path / "percent.toml")
    user.choose("Grading policy", "Open a policy")
    assert "write 5% as 0.05" in user.problem() and desk.policies.currentText() == "Northern lab policy"


def test_the_recognizers_stand_under_headings_and_a_labs_own_comes_first(user, desk, tmp_path):
    def listed():
        return [desk.profiles.itemText(number) for number in range(desk.profiles.count())]

    heading = next(number for number, words in enumerate(listed()) if words.startswith("Classical"))
    assert {name.lower() for name in listed()[heading + 1 :]} == {"isv", "gabor-jet", "lgbphs", "clda", "pca"}
    save_profile(replace(load_profile(), name="Acme 4"), tmp_path / "acme.json")
    user.choose("Recognizer profile", "Add your own system")
    assert desk.profiles.currentText() == "MobileFaceNet" and "commercial" in user.reads()
    user.click("Open a profile", tmp_path / "acme.json")
    assert listed()[:2] == ["Your lab's systems", "Acme 4"] and desk.model.ranking.profile.name == "Acme 4"


def test_the_measures_are_bars_against_their_limits(user, desk):
    user.tab("Measures")
    best = {bar.name: bar for bar in desk.details.measures.bars}
    user.tab("All faces")
    user.click_card(desk.ranked.cards, 0)
    user.press("End")
    worst = {bar.name: bar for bar in desk.details.measures.bars}
    eyes = desk.model.ranking.policy.limits["eye_distance_px"].low
    assert best["Eye distance"].limit == f"≥ {eyes:.0f} px" and best["Eye distance"].best == 1
    assert worst["Eye distance"].value == f"{desk.model.selected['eye_distance_px']:.0f} px"
    assert best["Eye distance"].passed and not worst["Eye distance"].passed
    turn = best["Head turn"]
    assert turn.allowed[0] < turn.best < turn.allowed[1] and not turn.binding
    for bar in (*best.values(), *worst.values()):
        if bar.allowed and bar.place is not None:
            assert bar.passed == (bar.allowed[0] <= min(max(bar.place, 0), 1) <= bar.allowed[1]), bar
