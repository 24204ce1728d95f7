import numpy as np
import pandas as pd
import pytest

from qualipred.errors import InputError
from qualipred.evaluation.metrics import fnmr_at
from qualipred.tables.names import AMBIGUOUS, UNMATCHED, match_names
from qualipred.tables.scores import ScoreOptions, read_scores

PEOPLE = 60


@pytest.fixture
def long():
    """Two probes a subject against everyone's reference."""
    pairs = [(s, shot, r) for s in range(PEOPLE) for shot in (1, 2) for r in range(PEOPLE)]
    frame = pd.DataFrame(
        [(f"p{s:02}_{shot}.jpg", f"p{r:02}_0.jpg", f"p{s:02}", f"p{r:02}") for s, shot, r in pairs],
        columns=["probe", "reference", "probe_subject", "reference_subject"],
    )
    mated = frame["probe_subject"] == frame["reference_subject"]
    return frame.assign(score=(np.random.default_rng(0).normal(10 + 3 * mated)).round(4))


@pytest.fixture
def read(tmp_path):
    def save_and_read(frame, csv=None, **options):
        frame.to_csv(tmp_path / "s.csv", **{"index": False} | (csv or {}))
        return read_scores(tmp_path / "s.csv", ScoreOptions(**options))

    return save_and_read


def content(scores):
    return sorted(zip(scores.probes[scores.probe], scores.mated, scores.similarity, strict=True))


def test_every_layout_and_source_of_subjects_gives_the_same(long, read, tmp_path):
    expected = content(read(long))
    assert sum(mated for _, mated, _ in expected) == 2 * PEOPLE
    bare, pattern = long[["probe", "reference", "score"]], r"^(p\d+)_"
    matrix = long.pivot(index="probe", columns="reference", values="score")
    bob = long[["reference_subject", "probe_subject", "probe", "score"]]
    images = pd.concat([long["probe"], long["reference"]]).drop_duplicates()
    pd.DataFrame({"Path": "D:\\lab\\" + images, "Subject": images.str[:3]}).to_csv(tmp_path / "who.csv")
    for scores in (
        read(bare, subject_pattern=pattern),
        read(bare, subjects=tmp_path / "who.csv"),
        read(matrix, {"index": True}, subject_pattern=pattern),
        read(matrix, {"index": True, "index_label": False}, subject_pattern=pattern),
        read(matrix.assign(Remarks="checked"), {"index": True}, subject_pattern=pattern),
        read(pd.concat([pd.DataFrame({"score": ["(cosine)"]}, columns=long.columns), long])),
        read(matrix.reset_index().iloc[:, ::-1], subject_pattern=pattern),
        read(
            long.assign(
                probe_subject=long["probe_subject"].mask(
                    long.index % 7 == 0, long["probe_subject"].str.upper()
                )
            )
        ),
        read(bob, {"header": False, "sep": " "}),
        read(
            long.rename(columns={"score": "Sim", "probe_subject": "Probe Subject"}), columns={"score": "sim"}
        ),
        read(long.assign(score=-long["score"])),
    ):
        assert content(scores) == expected


def test_distances_are_recognised_and_a_contradiction_is_refused(long, read):
    distances = long.assign(score=30 - long["score"])
    assert read(distances).distances
    assert "distances (lower" in read(distances).summary[2]
    with pytest.raises(InputError, match="mated scores are the lower"):
        read(distances, distances=False)


@pytest.mark.parametrize(
    ("marker", "stated"), [("", ()), ("NaN", ()), (-1, ()), (999, (999.0,)), ("FTE", ("fte",))]
)
def test_failed_comparisons_are_kept_and_counted(long, read, marker, stated):
    long["score"] = (30 - long["score"]).astype(object).mask(long["probe"] == "p00_1.jpg", marker)
    scores = read(long, failure_values=stated)
    assert np.isnan(scores.score).sum() == PEOPLE
    assert f"Failed comparisons: {PEOPLE} (1 mated)" in scores.summary[3]


def test_a_matrix_may_start_with_a_failure(long, read):
    matrix = long.pivot(index="probe", columns="reference", values="score").astype(object)
    matrix.iloc[0] = "#N/A"
    assert np.isnan(read(matrix, {"index": True}, subject_pattern=r"^(p\d+)_").score).sum() == PEOPLE


def test_duplicates_and_self_comparisons_are_left_out_and_reported(long, read):
    selves = long[long["probe_subject"] == long["reference_subject"]].head(4)
    messy = pd.concat(
        [long, long.head(7).assign(score=0), selves.assign(reference=selves["probe"], score=99)]
    )
    assert content(read(messy)) == content(read(long))
    assert "7 duplicates" in read(messy).summary[4]
    assert "4 self-comparisons" in read(messy).summary[4]
    assert len(read(messy, keep_self=True).score) == len(long) + 4


CUTS = {
    "top 10, shuffled": lambda s: (
        s.sort_values("score").groupby("probe").tail(10).sample(frac=1, random_state=0)
    ),
    "top 5": lambda s: s.sort_values("score").groupby("probe").tail(5),
    "top 2": lambda s: s.sort_values("score").groupby("probe").tail(2),
    "top half": lambda s: s.sort_values("score").groupby("probe").tail(30),
    "top 2 and every mated pair": lambda s: s[
        (s.groupby("probe")["score"].rank(ascending=False) <= 2)
        | (s["probe_subject"] == s["reference_subject"])
    ],
    "threshold, but every mated pair": lambda s: s[
        (s["score"] > 11.5) | (s["probe_subject"] == s["reference_subject"])
    ],
    "threshold": lambda s: s[s["score"] > 11],
    "low threshold": lambda s: s[s["score"] > 9.5],
}


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_list_cut_by_score_is_refused_for_fmr(long, read, cut, sign):
    listed = CUTS[cut](long)
    listed = listed.assign(score=sign * listed["score"])
    with pytest.raises(InputError, match="cannot give an FMR"):
        read(listed).check_for_rates()
    assert read(listed, uncut=True).cut is None


@pytest.mark.parametrize("law", ["normal", "uniform", "exponential", "lognormal", "gumbel"])
@pytest.mark.parametrize("each", [1, 3, 20, None])
def test_a_random_sample_of_pairs_is_not_taken_for_a_cut(long, read, law, each):
    mated = long["probe_subject"] == long["reference_subject"]
    long["score"] = getattr(np.random.default_rng(1), law)(size=len(long)) + 5 * mated
    others = (
        long[~mated].groupby("probe").sample(each, random_state=0)
        if each
        else long[~mated].sample(900, random_state=0)
    )
    assert read(pd.concat([long[mated], others]).sort_values("score")).cut is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.drop(columns="score"), "no column 'score'"),
        (lambda s: s.assign(score=1), "constant"),
        (lambda s: s.assign(score="high"), "not numeric"),
        (lambda s: s[s["probe_subject"] != s["reference_subject"]], "no mated pairs"),
        (lambda s: s[["probe", "reference", "score"]], "--subject-pattern"),
        (lambda s: s[s["probe_subject"] == s["reference_subject"]], "no non-mated pairs"),
        (lambda s: s.assign(probe="1.jpg"), "a name of its own"),
    ],
)
def test_unusable_scores_are_refused_with_the_cause(long, read, change, cause):
    with pytest.raises(InputError, match=cause):
        read(change(long)).check_for_rates()


@pytest.mark.parametrize(("matcher", "fnmr", "failed"), [("c", 0.159, 517), ("g", 0.222, 0)])
def test_the_bssr1_matrices(shared, matcher, fnmr, failed):
    scores = read_scores(shared / f"data/scores/bssr1-face-{matcher}.csv")
    assert (scores.mated.sum(), np.isnan(scores.score).sum(), scores.cut) == (517, failed, None)
    assert fnmr_at(scores.score[scores.mated], scores.score[~scores.mated], 0.001) == pytest.approx(
        fnmr, abs=2e-3
    )


@pytest.mark.parametrize(
    ("wanted", "offered", "expected"),
    [
        (["s1/a.jpg", "s2/a.jpg"], ["D:\\data\\s2\\a.jpg", "D:\\data\\s1\\a.jpg"], [1, 0]),
        (["/lab/s1/a.jpg", "/lab/s2/a.jpg"], ["../copy/s2/a.jpg"], [UNMATCHED, 0]),
        (["s1/a.jpg", "s2/b.jpg"], ["s2/a.jpg", "s2/b.jpg"], [UNMATCHED, 1]),
        (["probes/a.jpg", "probes/b.jpg"], ["../images/b.jpg", "../images/a.jpg"], [1, 0]),
        (["a.jpg"], ["s1/a.jpg", "s2/a.jpg"], [AMBIGUOUS]),
        (["s1/a.jpg", "s2/a.jpg"], ["a.jpg"], [AMBIGUOUS, AMBIGUOUS]),
        (["A.JPG", "b", "e\u0301.png"], ["a.jpg", "b.png", "é.png"], [0, 1, 2]),
        (["a.jpg", "A.jpg"], ["A.jpg", "a.jpg"], [1, 0]),
        (["s.01"], ["s.02"], [UNMATCHED]),
        (["a.jpg", "a.png"], ["a.jpg"], [0, UNMATCHED]),
    ],
)
def test_names_match_only_where_they_cannot_mean_two_pictures(wanted, offered, expected):
    assert match_names(wanted, offered).tolist() == expected
