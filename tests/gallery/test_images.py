"""The gallery commands that run a recognizer."""

import numpy as np
import pandas as pd
import pytest

from qualipred.gallery.eyes import search_eyes
from qualipred.recognizers.recognizer import load_recognizer
from tests.pictures import write_picture
from tests.recognizers.people import LANDMARKS, SUBJECTS, picture, write_people

pytestmark = pytest.mark.usefixtures("kept_templates")


def test_check_finds_a_person_enrolled_twice(cli, tmp_path):
    folder = tmp_path / "gallery"
    folder.mkdir()
    for name, subject, index in [
        *((f"p{s}", s, 0) for s in range(SUBJECTS)),
        ("alias", 4, 1),
        ("copy", 7, 0),
    ]:
        write_picture(folder / f"{name}.png", picture(subject, index))
    perfect = tmp_path / "perfect.csv"
    outputs = ("--out", tmp_path / "g.csv", "--scores-out", perfect)
    outcome = cli("gallery", "check", folder, "--recognizer", "lgbphs", *outputs)
    assert outcome.status == 0
    entries = pd.read_csv(tmp_path / "g.csv")
    assert set(entries.dropna().subject) == {"p4.png", "alias.png", "p7.png", "copy.png"}
    assert entries.log_f.is_monotonic_increasing

    assert cli("gallery", "check", "--scores", perfect, "--out", tmp_path / "again.csv").status == 0
    again = pd.read_csv(tmp_path / "again.csv").set_index("image").loc[entries.image]
    np.testing.assert_allclose(again.log_f, entries.log_f, rtol=1e-4)


def test_identify_gives_each_query_its_f(cli, people, tmp_path):
    write_picture(tmp_path / "who.png", picture(5, 99))
    arguments = ("gallery", "identify", people, "--recognizer", "lgbphs", "--queries", tmp_path / "who.png")
    assert cli(*arguments, "--out", tmp_path / "q.csv").status == 0
    queries = pd.read_csv(tmp_path / "q.csv", dtype={"subject": str, "best_subject": str})
    assert queries.best_subject[queries["rank"].isna()].tolist() == ["005"]
    assert ((queries["rank"] == 1) == (queries.subject == queries.best_subject)).all()
    assert "never replaced" in cli(*arguments, "--out", tmp_path / "who.png").err


def test_tuning_prefers_more_than_two_components(cli, people, tmp_path):
    varied = ("--vary", "components=2,100", "--vary", "metric=l2,cosine")
    outcome = cli("gallery", "tune", people, "--recognizer", "pca", *varied, "--out", tmp_path / "t.csv")
    table = pd.read_csv(tmp_path / "t.csv")
    assert "--option components=100" in outcome.out and len(table) == 4
    assert table.accuracy.iloc[0] > table.accuracy.iloc[-1]
    assert "--vary" in cli("gallery", "tune", people, "--recognizer", "isv").err


def test_eye_search_moves_back_towards_the_true_eyes():
    recognizer = load_recognizer("pca")
    gallery = recognizer.embed(np.stack([recognizer.crop(picture(s, 0), LANDMARKS) for s in range(30)]))
    errors = []
    for subject, shift in enumerate([(1.4, 0), (-1.4, 0), (0, 1.4), (0, -1.4)] * 3):
        tried = search_eyes(picture(subject, 1), LANDMARKS + shift, recognizer, gallery)
        np.testing.assert_allclose(tried.landmarks[0], LANDMARKS + shift)
        errors.append(np.hypot(*(tried.landmarks[tried.best()] - LANDMARKS)[:2].T).mean())
    assert np.mean(errors) < 1


def test_adjust_never_lowers_f_and_writes_its_scores(cli, tmp_path):
    data = write_people(tmp_path / "data", 8, 2)
    outputs = ("--out", tmp_path / "e.csv", "--scores-out", tmp_path / "s.csv")
    outcome = cli("gallery", "adjust", data, "--recognizer", "pca", "--fmr", 0.1, *outputs)
    assert outcome.status == 0 and "adjusted threshold" in outcome.out
    probes = pd.read_csv(tmp_path / "e.csv")
    assert len(probes) == 8 and (probes.log_f_after >= probes.log_f_before).all()
    assert len(pd.read_csv(tmp_path / "s.csv")) == 64


def test_predict_names_an_unknown_query(cli, people, tmp_path):
    write_picture(tmp_path / "who.png", picture(5, 99))
    chosen = ("--recognizer", "pca", "--degrade", 2, "--train-share", 0.7, "--profile", "pca")
    outcome = cli(
        "gallery", "predict", people, *chosen, "--queries", tmp_path / "who.png", "--out", tmp_path / "q.csv"
    )
    assert outcome.status == 0, outcome.err
    queries = pd.read_csv(tmp_path / "q.csv", dtype={"best_subject": str})
    assert queries.best_subject[queries.part.isna()].tolist() == ["005"]
    tested = queries[queries.part == "test"]
    assert (tested["rank"][tested.kept] == 1).mean() > (tested["rank"] == 1).mean()
