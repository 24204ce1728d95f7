from dataclasses import replace

import pytest

from qualipred.errors import InputError
from qualipred.screening.applicants import applicant_of, best_first
from qualipred.screening.arrivals import PATIENCE_S, Arrivals
from qualipred.screening.checks import CHECK_NAMES
from qualipred.screening.log import ScreeningLog
from qualipred.screening.policy import Limit, load_policy, save_policy
from qualipred.screening.verdict import Measurement, judge

POLICY = load_policy()


def with_limit(check, limit):
    return POLICY.model_copy(update={"limits": POLICY.limits | {check: limit}})


def photo(name="a.jpg", **values):
    return Measurement(name, f"hash of {name}", {"faces": 1, "fnmr": 0.001, **values}, applicant="ann")


@pytest.mark.parametrize(
    ("yaw", "mirrored", "side"), [(22, False, "right"), (-22, False, "left"), (22, True, "left")]
)
def test_advice_names_the_persons_own_side(yaw, mirrored, side):
    verdict = judge(photo(yaw=yaw), POLICY.model_copy(update={"mirrored": mirrored}))
    assert verdict.reasons == [f"Turn the head about 20° to your {side}"]


def test_a_mirror_leaves_up_and_down_alone():
    verdict = judge(photo(pitch=31), POLICY.model_copy(update={"mirrored": True}))
    assert verdict.reasons == ["Lower the chin about 30°"]


def test_one_failure_rejects_whatever_the_prediction():
    assert judge(photo(), POLICY).accepted
    assert not judge(photo(eyes_open=0.1, fnmr=0), POLICY).accepted


def test_what_is_off_or_unmeasured_is_named():
    verdict = judge(photo(yaw=40), with_limit("yaw", Limit(high=1, enabled=False)))
    assert verdict.accepted and {"Head turn", "Plain background"} <= set(verdict.not_checked)


def test_nothing_lets_a_photo_of_no_one_through():
    policy = with_limit("faces", Limit(enabled=False))
    assert not judge(Measurement("a", values={"faces": 0}), policy, {"faces": "because"}).accepted


def test_the_shipped_policies_limit_every_check():
    assert set(POLICY.limits) == set(load_policy("Strict").limits) == set(CHECK_NAMES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_policy_file_changes_only_what_it_names(tmp_path, encoding):
    path = tmp_path / "booth.toml"
    path.write_text(
        "mirrored = true\n[limits]\nyaw = { high = 5 } # ±5°\nglare.enabled = false\n",
        encoding,
        newline="\r\n",
    )
    policy = load_policy(path)
    assert policy.limits == POLICY.limits | {
        "yaw": Limit(low=-15, high=5),
        "glare": POLICY.limits["glare"].model_copy(update={"enabled": False}),
    }
    assert (policy.name, policy.mirrored) == ("booth", True)


def test_a_saved_policy_comes_back_with_its_open_ends(tmp_path):
    policy = with_limit("head_size", Limit(low=0.4))
    save_policy(policy, tmp_path / "p.toml")
    assert load_policy(tmp_path / "p.toml") == policy


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limits.yawn.high = 1", "yawn"),
        ("limits.yaw.high = -20", "low is above high"),
        ("limits.yaw.max = 2", "max"),
        ("[limits", "not TOML"),
        ("limits.occlusion.high = 20\nlimits.fnmr.high = 10", "occlusion runs from 0 to 1.*0.2.*fnmr runs"),
        ("limits.eyes_open.low = 90", "write 90% as 0.9"),
        ("limits.fnmr.high = 1", "nothing could fail"),
        ("limits.head_size = { low = 55, high = 82 }", "head_size runs from 0 to 2"),
        ("marginal.fmr.high = 5", "marginal: fmr runs"),
    ],
)
def test_a_faulty_policy_names_the_cause(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_policy(tmp_path / "p.toml")


def test_waivers_outlast_a_restart_and_reach_no_further_than_asked(tmp_path):
    first, retake = photo("1.jpg", glare=1, eyes_open=0), photo("2.jpg", glare=1, eyes_open=0)
    log = ScreeningLog(tmp_path / "log.db")
    log.record(first, "meter")
    log.override(first, "glare", "a scratch on the lens", "operator")
    log.exempt(first, "eyes_open", "medical", "operator")
    log = ScreeningLog(tmp_path / "log.db")
    assert log.measurements() == [first] and log.measurements("another meter") == []
    assert judge(first, POLICY, log.waivers(first)).accepted
    assert log.waivers(retake) == {"eyes_open": "medical"}
    assert log.waivers(replace(retake, applicant="bob")) == {}
    renamed = replace(first, applicant="ann_1")
    assert set(log.waivers(renamed)) == {"glare", "eyes_open"}
    log.withdraw(retake, "eyes_open", "a mistake", "operator")
    assert set(log.waivers(first)) == set(log.waivers(renamed)) == {"glare"}
    assert [entry.kind for entry in log.history(first)] == ["override", "exemption", "withdrawal"]


def test_another_file_is_never_taken_for_a_log(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(b"evidence" * 100)
    with pytest.raises(InputError):
        ScreeningLog(tmp_path / "photo.jpg")
    assert (tmp_path / "photo.jpg").read_bytes() == b"evidence" * 100


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("ann.jpg", "ann (2).jpg", True),
        ("ann.jpg", "ann_2.jpg", True),
        ("ann_take1.jpg", "ann-retake2.png", True),
        ("staff_1.jpg", "staff_2.jpg", False),
        ("nurse-1.jpg", "nurse-2.jpg", False),
        ("class 4b (1).jpg", "class 4b (2).jpg", False),
        ("photo.jpg", "photo (2).jpg", False),
        ("2027-01-04/ann.jpg", "2027-01-04/bob.jpg", False),
        ("ann/x.jpg", "ann/y.jpg", True),
        ("IMG_0001.jpg", "IMG_0002.jpg", False),
        ("applicant_1.jpg", "applicant_2.jpg", False),
        ("2027-01-03.jpg", "2027-01-04.jpg", False),
    ],
)
def test_retakes_are_grouped_and_strangers_are_not(tmp_path, first, second, same):
    folder = tmp_path
    for name in (first, second):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    assert (applicant_of(folder / first, [folder]) == applicant_of(folder / second, [folder])) == same


def test_an_accepted_retake_beats_a_rejected_one_with_a_better_prediction():
    verdicts = [
        judge(each, POLICY)
        for each in (photo("1", yaw=30, fnmr=0), photo("2", fnmr=0.02), photo("3", fnmr=0.01))
    ]
    assert [verdict.source for verdict in best_first(verdicts)["ann"]] == ["3", "2", "1"]


def test_a_file_arrives_once_it_stops_growing(tmp_path):
    arrivals, path = Arrivals([tmp_path]), tmp_path / "a.jpg"
    path.write_bytes(b"1")
    assert arrivals.settled(0) == set()
    path.write_bytes(b"12")
    assert [arrivals.settled(now) for now in (1, 2, 3)] == [set(), {path}, set()]
    assert arrivals.wait_longer(path)
    assert [arrivals.settled(now) for now in (4, 2 + PATIENCE_S)] == [set(), {path}]
    assert not arrivals.wait_longer(path)


def test_a_policys_letter_case_does_not_matter(tmp_path):
    (tmp_path / "booth.toml").write_text('Mirrored = true\n[Limits]\nYaw = { Low = -3, HIGH = "None" }\n')
    policy = load_policy(tmp_path / "booth.toml")
    assert policy.mirrored and (policy.limits["yaw"].low, policy.limits["yaw"].high) == (-3, None)
