"""Wang and Ji's analysis on simulated scores, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.errors import InputError
from qualipred.gallery.intrinsic import intrinsic_performance
from qualipred.gallery.metric import cmc, log_f, mate_ranks
from qualipred.gallery.predictor import rank_differences
from qualipred.gallery.trial import run_trial
from qualipred.recognizers.parts import unit_length

PEOPLE, QUERIES_EACH = 60, 8


def simulate(seed=0):
    """Perfect scores, actual scores and mates, for queries of very mixed quality."""
    rng = np.random.default_rng(seed)
    gallery = unit_length(rng.normal(size=(PEOPLE, 64)))
    mates = np.repeat(np.arange(PEOPLE), QUERIES_EACH)
    noise = rng.normal(size=(len(mates), 64)) * np.exp(rng.uniform(-2.5, 0.5, (len(mates), 1)))
    return gallery @ gallery.T, unit_length(gallery[mates] + noise) @ gallery.T, mates


def write_scores(path, sign=1, diagonal=True, gallery=True):
    perfect, actual, mates = simulate()
    entries = [(f"g{s}.jpg", f"s{s}") for s in range(PEOPLE)]
    queries = [(f"q{q}.jpg", f"s{s}") for q, s in enumerate(mates)]
    rows = [
        (probe, reference, probe_subject, reference_subject, value if sign > 0 else 1 - value)
        for (probe, probe_subject), row in zip(entries + queries, [*perfect, *actual], strict=True)
        for (reference, reference_subject), value in zip(entries, row, strict=True)
        if (diagonal or probe != reference) and (gallery or probe[0] == "q")
    ]
    columns = ["probe", "reference", "probe_subject", "reference_subject", "score"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path


@given(st.integers(0, 99), st.floats(0.01, 100), st.floats(-100, 100))
def test_f_is_the_slides_formula_in_any_units(seed, scale, shift):
    scores = np.random.default_rng(seed).normal(size=(3, 12))
    ordered = np.sort(scores)[:, ::-1]
    expected = (ordered[:, 0] - ordered[:, 1:].mean(1)) / ordered[:, 1:].std(1)
    np.testing.assert_allclose(log_f(scores * scale + shift), expected)


def test_ranks_count_ties_against_the_mate():
    ranks = mate_ranks(np.array([[3, 2, 1], [3, 2, 1], [2, 2, 1]]), np.array([0, 2, 0]))
    assert ranks.tolist() == [1, 3, 2]
    np.testing.assert_allclose(cmc(ranks, 2), [1 / 3, 2 / 3])


def test_differences_are_the_slides_formula():
    perfect, actual, _ = simulate()
    stretch = lambda row: (row - row.min()) / np.ptp(row)  # noqa: E731
    order = np.argsort(-actual[7])
    expected = [
        (stretch(actual[7])[order[k]] - stretch(perfect[order[m]])[order[k]]) / np.sqrt(k + 1)
        for m in range(2)
        for k in range(4)
    ]
    np.testing.assert_allclose(rank_differences(actual, perfect, 4, 2)[7], expected)


def test_planted_duplicate_and_average_face_are_listed():
    rng = np.random.default_rng(0)
    gallery = unit_length(rng.normal(size=(200, 128)) + 0.5)
    assert not len(intrinsic_performance(gallery @ gallery.T).duplicates)
    gallery[9] = unit_length(gallery[150] + rng.normal(0, 0.05, 128))
    result = intrinsic_performance(gallery @ gallery.T)
    assert result.duplicates.tolist() == [[9, 150]] and result.nearest[9] == 150
    gallery[20] = unit_length(gallery.mean(0))
    assert intrinsic_performance(gallery @ gallery.T).log_f[20] < result.log_f[20]


def test_many_entries_of_one_person_do_not_hide_each_other():
    rng = np.random.default_rng(0)
    gallery = unit_length(rng.normal(size=(100, 128)))
    gallery[:15] = unit_length(gallery[0] + rng.normal(0, 0.03, (15, 128)))
    assert set(intrinsic_performance(gallery @ gallery.T).duplicates.ravel()) == set(range(15))


def test_predictor_raises_accuracy_on_other_subjects():
    perfect, actual, mates = simulate()
    trial = run_trial(rank_differences(actual, perfect, 20, 3), mate_ranks(actual, mates), mates)
    assert not set(mates[trial.tested]) & set(mates[~trial.tested])
    summary = trial.summary().set_index("preserved")
    assert summary.accuracy[1.0] < 0.7 and summary.accuracy[0.6] > 0.95 and trial.auc > 0.85
    assert summary.successes_kept[0.6] == pytest.approx(0.6, abs=0.12)


def test_predictor_needs_failures_to_learn_from():
    perfect, actual, mates = simulate()
    with pytest.raises(InputError, match="wrong ones for 0"):
        run_trial(rank_differences(actual, perfect, 20, 3), np.ones(len(mates), int), mates)


@pytest.mark.parametrize(("sign", "diagonal"), [(1, True), (-1, True), (-1, False)])
def test_imported_similarities_and_distances_agree(sign, diagonal, cli, tmp_path):
    scores = write_scores(tmp_path / "s.csv", sign, diagonal)
    outcome = cli("gallery", "check", "--scores", scores, "--out", tmp_path / "g.csv")
    assert outcome.status == 0, outcome.err
    assert ("against themselves" in outcome.err) != diagonal
    entries = pd.read_csv(tmp_path / "g.csv").set_index("image")
    np.testing.assert_allclose(entries.log_f[[f"g{s}.jpg" for s in range(PEOPLE)]], log_f(simulate()[0]))


def test_identify_keeps_imported_distances_as_they_are(cli, tmp_path):
    scores = write_scores(tmp_path / "s.csv", sign=-1)
    assert cli("gallery", "identify", "--scores", scores, "--out", tmp_path / "q.csv").status == 0
    _, actual, mates = simulate()
    queries = pd.read_csv(tmp_path / "q.csv").set_index("image").loc[[f"q{q}.jpg" for q in range(len(mates))]]
    np.testing.assert_allclose(queries.score, 1 - actual.max(1))
    np.testing.assert_allclose(queries.log_f, log_f(actual))
    assert queries["rank"].tolist() == mate_ranks(actual, mates).tolist()


def test_tuning_on_imported_scores_prefers_the_setting_that_parts_the_gallery(cli, tmp_path):
    table = pd.read_csv(good := write_scores(tmp_path / "good.csv"))
    blurred = table.score.where(table.probe == table.reference, (2 * table.score).clip(upper=0.99))
    table.assign(score=blurred).to_csv(tmp_path / "poor.csv", index=False)
    outcome = cli("gallery", "tune", "--scores", tmp_path / "poor.csv", "--scores", good)
    assert outcome.status == 0 and f"Largest f: {good}" in outcome.out
    table[(table.probe_subject != "s0") & (table.reference_subject != "s0")].to_csv(good, index=False)
    outcome = cli("gallery", "tune", "--scores", tmp_path / "poor.csv", "--scores", good)
    assert outcome.status == 2 and "different galleries" in outcome.err
    write_scores(good, diagonal=False)
    assert "decides f" in cli("gallery", "tune", "--scores", tmp_path / "poor.csv", "--scores", good).err


def test_predict_from_imported_scores(cli, tmp_path):
    scores = write_scores(tmp_path / "s.csv")
    for curves in ("c.csv", "c.png"):
        outcome = cli(
            "gallery",
            "predict",
            "--scores",
            scores,
            "--out",
            tmp_path / "q.csv",
            "--curves",
            tmp_path / curves,
        )
        assert outcome.status == 0, outcome.err
    queries = pd.read_csv(tmp_path / "q.csv")
    assert len(queries) == PEOPLE * QUERIES_EACH
    assert ((queries["rank"] == 1) == (queries.subject == queries.best_subject)).all()
    first = pd.read_csv(tmp_path / "c.csv").query("x == 1").groupby("curve").y.first()
    assert first["CMC, all queries"] == pytest.approx((queries["rank"][queries.part == "test"] == 1).mean())
    assert first["CMC, P = 60%"] > first["CMC, all queries"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_scores_without_the_gallery_against_itself_are_refused(cli, tmp_path):
    outcome = cli("gallery", "check", "--scores", write_scores(tmp_path / "s.csv", gallery=False))
    assert outcome.status == 2 and "the gallery against itself" in outcome.err
    labels = [f"s{s}" for s in range(PEOPLE)]
    pd.DataFrame(simulate()[1][::QUERIES_EACH], labels, labels).to_csv(tmp_path / "matrix.csv")
    outcome = cli("gallery", "check", "--scores", tmp_path / "matrix.csv")
    assert outcome.status == 2 and "different images" in outcome.err
