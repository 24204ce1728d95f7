"""Tables as labs write them give the true mated pairs, or a refusal that names the cause."""

import numpy as np
import pandas as pd
import pytest

from qualipred.errors import InputError
from qualipred.evaluation.lab_tables import LabTables
from qualipred.evaluation.model_choices import ModelChoices, prepare_training
from qualipred.performance.training import TrainSettings
from qualipred.quality.imported import read_quality
from qualipred.tables.scores import ScoreOptions, read_scores

PEOPLE, SHOTS = 24, 3
PERSON, SHOT, OTHER = np.indices((PEOPLE, SHOTS, PEOPLE)).reshape(3, -1)
MATED = PERSON == OTHER
SCORE = np.random.default_rng(0).normal(4.0 * MATED).round(4)
PROBES = [f"cam{p % 4}/p{p:02}_{shot}.jpg" for p, shot in zip(PERSON, SHOT, strict=True)]
BY_CAMERA = {"probe": PROBES, "reference": [f"cam{r % 4}/p{r:02}.jpg" for r in OTHER], "score": SCORE}
NAMED = BY_CAMERA | {"probe_subject": PERSON, "reference_subject": OTHER}


@pytest.fixture
def read(tmp_path):
    def save_and_read(cells, **options):
        pd.DataFrame(cells).to_csv(tmp_path / "s.csv", index=False)
        scores = read_scores(tmp_path / "s.csv", ScoreOptions(**options))
        scores.check_for_rates()
        return scores

    return save_and_read


def assert_true(scores):
    np.testing.assert_array_equal(scores.mated, MATED)
    same = scores.probe_subjects[scores.probe] == scores.reference_subjects[scores.reference]
    np.testing.assert_array_equal(same, MATED)


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [
        ("mated", 1, 0),
        ("Label", 1, -1),
        ("is_genuine", "TRUE", "FALSE"),
        ("Same person?", "x", ""),
        ("is impostor", "no", "yes"),
        ("Kind", "Genuine", "Impostor"),
        ("type", "mated", "non-mated"),
        ("match", 1.0, 0.0),
        ("Mated pair? (1/0)", 1, 0),
        ("genuine_attempt", "Y", "N"),
        ("class", 1, 0),
    ],
)
def test_a_column_that_marks_the_mated_pairs_is_used(read, heading, yes, no):
    marks = {heading: np.where(MATED, yes, no)}
    assert_true(read(BY_CAMERA | marks))
    assert_true(read(NAMED | marks))


def test_a_recognizers_own_decision_is_not_taken_for_the_truth(read):
    decision = {"match": SCORE > 2}
    assert_true(read(NAMED | decision))
    with pytest.raises(InputError, match="may be the recognizer's decision"):
        read(BY_CAMERA | decision)


def test_any_column_can_be_named_or_passed_over(read):
    assert_true(read(BY_CAMERA | {"echt": MATED}, columns={"mated": "Echt"}))
    assert_true(read(NAMED | {"mated": SHOT == 1}, columns={"mated": "none"}))
    assert_true(read(NAMED | {"label": SHOT == 1}))


@pytest.mark.parametrize("spell", ["{:03}".format, "{}.0".format])
def test_a_number_that_one_side_spells_otherwise_is_the_same_subject(read, spell):
    assert_true(read(NAMED | {"probe_subject": list(map(spell, PERSON))}))


def test_two_spellings_on_one_side_are_two_subjects(read):
    labels = np.array(["5", "005", *map(str, range(102, 100 + PEOPLE))])
    assert_true(read(BY_CAMERA | {"probe_subject": labels[PERSON], "reference_subject": labels[OTHER]}))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (BY_CAMERA, "may be cameras"),
        (BY_CAMERA | {"label": ~MATED}, "contradicts itself"),
        (BY_CAMERA | {"mated": np.where(SHOT == 2, "perhaps", MATED)}, "line 50: column 'mated' says"),
        (NAMED | {"mated": MATED & (PERSON != 1)}, "in 3 rows. Line 75 is marked non-mated"),
        (NAMED | {"probe_subject": [f"{p}b" if p < 6 else p for p in PERSON]}, r"\(0b, .*spelled otherwise"),
        (
            {"probe": [f"{p + 9}/{s}" for p, s in zip(PERSON, SHOT, strict=True)]}
            | {"reference": [f"{r}/r" for r in OTHER], "score": SCORE},
            "27 of its 72 probes have no mate",
        ),
    ],
)
def test_subjects_that_would_give_wrong_rates_are_refused(read, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(columns)


def test_true_strangers_are_no_cause_for_doubt(read):
    rows = OTHER >= 10
    assert read({name: np.array(cells)[rows] for name, cells in NAMED.items()}).mated.sum() == 14 * SHOTS


def test_bobs_tables_keep_every_pair(read):
    subjects = {"probe_subject_id": PERSON, "bio_ref_subject_id": OTHER, "score": SCORE}
    old = {"probe_key": PROBES, "probe_reference_id": PERSON, "bio_ref_reference_id": OTHER}
    assert_true(read(old | subjects))
    assert_true(read(old | {"score": SCORE}))
    for probes in (PERSON + PEOPLE * SHOT, PERSON * SHOTS + SHOT):
        assert_true(read({"probe_template_id": probes, "bio_ref_template_id": OTHER} | subjects))


def test_numbers_that_name_things_are_not_modelled(read, tmp_path):
    read(NAMED)
    rng, count, person = np.random.default_rng(1), PEOPLE * SHOTS, PERSON[::PEOPLE]
    qualities = {name: rng.integers(0, 100, count) for name in ("yaw", "Sharpness index", "faces", "noise")}
    others = {"Lfd": rng.permutation(count) + 1, "Akte": 7000 + 13 * person, "shot": np.arange(count) * 7}
    others |= {
        name: rng.integers(0, 9, count) for name in ("CameraID", "session", "Photo No.", "userid", "Year")
    }
    pd.DataFrame({"image": PROBES[::PEOPLE]} | qualities | others).to_csv(tmp_path / "q.csv")
    tables = LabTables(tmp_path / "s.csv", tmp_path / "q.csv")
    dataset, source, _ = prepare_training(tables, ModelChoices(TrainSettings(fmr=0.01)))
    assert [feature.name for feature in source.features] == list(qualities)
    assert all(f"'{name}'" in " ".join(dataset.notes) for name in others)


def test_ofiqs_header_after_an_unreadable_first_picture_is_explained(tmp_path):
    rows = ["Filename;assessment_time_in_ms;", "bad.png;;;0", *["a.png;" + "1.5;" * 50] * 4]
    (tmp_path / "q.csv").write_text("\n".join(rows), "utf-8")
    with pytest.raises(InputError, match="first picture, and that one was unreadable"):
        read_quality(tmp_path / "q.csv")
