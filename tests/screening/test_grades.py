import numpy as np
import pandas as pd
import pytest

from qualipred.screening.grades import (
    GRADE_TYPE,
    case_sentence,
    default_policy,
    grade_caveat,
    grade_codes,
    grade_reasons,
    not_applied,
)
from qualipred.screening.policy import Limit, Policy, load_policy
from qualipred.screening.verdict import Measurement, judge

GOOD = {"status": "ok", "fnmr_high": 0.02, "fmr": 0.001, "eye_distance_px": 45.0, "damaged": False}
POOR = {"fnmr_high": 0.9}


def graded(*changes, policy=None):
    table = pd.DataFrame([GOOD | change for change in changes])
    codes = grade_codes(table, table["status"] == "ok", policy or default_policy())
    return table.assign(grade=pd.Categorical.from_codes(codes, dtype=GRADE_TYPE))


@pytest.mark.parametrize(
    ("change", "grade", "reason"),
    [
        ({}, "submit", ""),
        ({"eye_distance_px": 12.0}, "marginal", "Eye distance is 12 px, below the limit of 20 px."),
        ({"eye_distance_px": 19.9}, "marginal", "Eye distance is just below the limit of 20 px."),
        ({"eye_distance_px": 6.0}, "unsuitable", "Eye distance is 6 px, below the limit of 10 px."),
        ({"fnmr_high": 0.25}, "marginal", "risk of a missed match is 25%, above"),
        ({"fmr": 0.03}, "marginal", "False match rate is 3%, above"),
        ({"damaged": True}, "marginal", "concealed decoding errors"),
        ({"status": "outside_range", "fnmr_high": 1.0}, "unsuitable", "no validated estimate"),
    ],
)
def test_each_limit_holds_a_face_back_and_says_so(change, grade, reason):
    face = graded(change).iloc[0]
    reasons = grade_reasons(face, default_policy())
    assert face["grade"] == grade and len(reasons) == bool(reason) and reason in "".join(reasons)


def test_no_policy_submits_a_face_outside_the_range():
    table = graded({}, {"status": "outside_range"}, policy=Policy())
    assert table["grade"].tolist() == ["submit", "marginal"]


def test_a_face_is_submitted_exactly_when_screening_would_accept_it():
    random = np.random.default_rng(0)
    policy = Policy(limits={"yaw": Limit(low=-20, high=10), "fmr": Limit(high=0.5), "roll": Limit(low=3)})
    faces = [
        dict(zip(("yaw", "fmr", "roll"), row, strict=True)) for row in random.random((200, 3)) * (30, 1, 9)
    ]
    accepted = [judge(Measurement("a", values=face), policy).accepted for face in faces]
    assert (graded(*faces, policy=policy)["grade"] == "submit").tolist() == accepted and any(accepted)


def test_a_labs_file_changes_what_it_names_and_says_what_footage_cannot_show(tmp_path):
    (path := tmp_path / "lab.toml").write_text(
        "[limits]\neye_distance_px.low = 60\nbackground.high = 2\n[marginal]\nfnmr_high.high = 0.95\n"
    )
    policy = load_policy(path, "grading")
    table = graded({}, POOR, {"eye_distance_px": 60.0}, policy=policy)
    assert table["grade"].tolist() == ["marginal", "marginal", "submit"]
    assert not_applied(policy, table) == ["background"]
    assert "'lab'" in grade_caveat(policy) and "Qualipred's own" in grade_caveat(default_policy())
    assert "Qualipred's own" not in grade_caveat(policy.model_copy(update={"name": "default"}))


@pytest.mark.parametrize(
    ("columns", "sentence"),
    [
        ({}, "4 tracks; 2 have a frame fit to submit."),
        ({"person": list("AABBC")}, "3 people; 2 have a frame fit to submit."),
        (
            {"review": ["", "", "dismissed", "", ""]},
            "3 tracks; 1 has a frame fit to submit. The examiner dismissed 1 track.",
        ),
        (
            {"group": [1, 1, 1, 2, 1]},
            "1 of 1 suggested person and 0 of 1 other track have a frame fit to submit.",
        ),
        (
            {"person": ["", "", "", "B", ""]},
            "0 of 1 named person and 2 of 3 other tracks have a frame fit to submit.",
        ),
    ],
)
def test_the_case_in_a_sentence_calls_only_named_tracks_people(columns, sentence):
    table = graded(POOR, {}, {}, POOR, POOR).assign(track=[1, 1, 2, 7, 9], **columns)
    assert case_sentence(table) == sentence
    assert case_sentence(table[:0]) == "No face was found."


def test_a_case_with_nothing_fit_says_so_once():
    table = graded(POOR, POOR).assign(track=[1, 2], person=["A", ""])
    assert case_sentence(table) == "1 named person and 1 other track; none has a frame fit to submit."
