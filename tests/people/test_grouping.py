from itertools import combinations
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.errors import InputError
from qualipred.people import grouping
from qualipred.people.grouping import cluster, suggest_groups
from qualipred.people.thresholds import Threshold, grouping_threshold, match_threshold
from qualipred.performance.profile import load_profile
from qualipred.recognizers.onnx_embedding import OnnxEmbedding

SINGLE = Threshold(0.3, "", 0.001, 0.1)


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


def naive(scores, threshold, differ):
    clusters = [[item] for item in range(len(scores))]
    while True:
        allowed = [(a, b) for a, b in combinations(clusters, 2) if not differ[np.ix_(a, b)].any()]
        a, b = max(allowed, key=lambda pair: scores[np.ix_(*pair)].mean(), default=(None, None))
        if a is None or scores[np.ix_(a, b)].mean() < threshold:
            return set(map(frozenset, clusters))
        clusters = [*(each for each in clusters if each not in (a, b)), a + b]


@given(st.integers(0, 10**6), st.integers(0, 14))
def test_the_clusters_are_those_of_naive_average_linkage(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3))
    scores, differ = points @ points.T, rng.random((count, count)) < 0.05
    differ |= differ.T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouping, "_MOST_AT_ONCE", 4)
        labels = cluster(count, lambda a, b: scores[np.ix_(a, b)], 0.8, lambda a: differ[np.ix_(a, a)])
    assert partition(labels) == naive(scores, 0.8, differ)


@pytest.fixture(params=[True, False])
def group(request, monkeypatch):
    """Group with a recognizer that knows who each face is, by way of vectors or of its own comparison."""
    monkeypatch.setattr(grouping, "match_threshold", lambda *_: SINGLE)

    def run(ranking, who, apart=()):
        def of(ranking, positions, progress):
            return {at: np.eye(9)[who[ranking.ids[at]]] for at in positions.tolist()}, []

        recognizer = SimpleNamespace(compare=lambda probes, references: probes @ references.T)
        found = suggest_groups(
            ranking, SimpleNamespace(of=of, recognizer=recognizer, are_vectors=request.param), apart
        )
        tracks = ranking.faces.rows["track"]
        return sorted(sorted(tracks[faces]) for faces in found.groups), found

    return run


def test_tracks_that_share_a_frame_stay_apart_however_alike(ranked, group):
    faces = {"track": [1, 1, 2, 3, 4, 4], "frame": [0, 50, 50, 50, 0, 90], "source": [*"aaabcc"]}
    groups, _ = group(ranked(**faces), [0, 0, 0, 1, 1, 1])
    assert groups == [[3, 4]]


def test_poor_and_dismissed_tracks_are_not_compared(ranked, group):
    faces = {"miss": [0.01, 0.3, 0.8, 0.8, 0.01], "review": [""] * 4 + ["dismissed"]}
    groups, found = group(ranked(track=range(1, 6), frame=range(5), **faces), [0] * 5)
    assert groups == [[1, 2]] and (found.compared, found.too_poor) == (2, 2)


def test_the_examiners_names_and_splits_hold(ranked, group):
    faces = {"track": range(1, 5), "frame": range(4)}
    assert group(ranked(**faces, person=["A", "B", "C", ""]), [0, 0, 1, 1])[0] == [[3, 4]]
    assert group(ranked(**faces), [0] * 4, apart=[[[0, 1], [2, 3]]])[0] == [[1, 2], [3, 4]]


@pytest.mark.parametrize(("count", "mean", "spread"), [(30, 0, 0.1), (2000, 0, 0.1), (300, 0.3, 0.12)])
def test_chance_matches_stay_rare_in_a_large_case_and_among_lookalikes(count, mean, spread):
    strangers = np.random.default_rng(0).normal(mean, spread, count * (count - 1) // 2)
    assert 4 < (grouping_threshold(SINGLE, count, strangers[:100_000]) - mean) / spread < 5.6
    assert (strangers >= grouping_threshold(SINGLE, count, strangers[:100_000])).sum() == 0


def test_a_case_of_one_person_does_not_raise_its_own_threshold():
    mated = np.random.default_rng(0).normal(0.55, 0.12, 435)
    assert grouping_threshold(SINGLE, 30, mated) == grouping_threshold(SINGLE, 30, np.empty(0))


def test_a_threshold_comes_from_the_recognizers_own_profile():
    offered = load_profile()
    assert match_threshold(SimpleNamespace(name="pca"), offered).score == load_profile("pca").threshold()
    with pytest.raises(InputError, match="calibrate"):
        match_threshold(SimpleNamespace(name="unheard-of"), offered)


@pytest.mark.parametrize(("name", "borrowed"), [("face_recognition_sface_2021dec", False), ("CosFace", True)])
def test_a_threshold_that_is_borrowed_from_sface_says_so(name, borrowed):
    recognizer = Mock(OnnxEmbedding)
    recognizer.name = name
    assert ("for want of a profile" in match_threshold(recognizer, load_profile()).origin) == borrowed
