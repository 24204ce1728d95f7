import numpy as np
import pandas as pd
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st

from qualipred.errors import InputError
from qualipred.evaluation.metrics import eer
from qualipred.recognizers import gabor, isv
from qualipred.recognizers.gabor_jet import disparity
from qualipred.recognizers.lgbphs import binary_patterns
from qualipred.recognizers.preparation import standardise
from qualipred.recognizers.recognizer import load_recognizer
from tests.recognizers.people import LANDMARKS, picture

CLASSICAL = ["lgbphs", "gabor-jet", "isv", "clda", "pca"]


def templates(recognizer, images):
    return recognizer.embed(np.stack([recognizer.crop(image, LANDMARKS) for image in images]))


@pytest.mark.parametrize("name", CLASSICAL)
def test_finds_each_person_whatever_the_batch(name):
    recognizer = load_recognizer(name)
    probes = templates(recognizer, [picture(subject, 1) for subject in range(6)])
    references = templates(recognizer, [picture(subject, 0) for subject in range(8)])
    scores = recognizer.compare(probes, references)
    assert scores.argmax(1).tolist() == list(range(6))
    alone = recognizer.compare(templates(recognizer, [picture(2, 1)]), references[3:4])
    assert alone[0, 0] == pytest.approx(scores[2, 3], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("name", CLASSICAL)
def test_blank_and_grey_pictures_score_finitely(name):
    recognizer = load_recognizer(name)
    face = picture(0, 0)
    made = templates(recognizer, [face, face[..., [1, 1, 1]], face * 0, face * 0 + 255])
    scores = recognizer.compare(made, made)
    assert np.isfinite(scores).all()
    assert scores[1, 0] > scores[2, 0]


@pytest.mark.parametrize(
    ("name", "most"), list(zip(CLASSICAL, [0.14, 0.125, 0.115, 0.115, 0.1], strict=True))
)
def test_equal_error_rate_on_orl(name, most, shared, cli, tmp_path):
    from training.data import images

    listed = images("test").query("set == 'orl'").groupby("subject").head(5)
    listed[["path", "subject"]].to_csv(tmp_path / "orl.csv", index=False)
    assert (
        cli(
            "score", tmp_path / "orl.csv", "--recognizer", name, "--all-pairs", "--out", tmp_path / "s.csv"
        ).status
        == 0
    )
    scores = pd.read_csv(tmp_path / "s.csv")
    mated = scores.probe_subject == scores.reference_subject
    assert eer(scores.score[mated], scores.score[~mated]) < most


def test_gabor_response_is_the_convolution_with_the_wavelet():
    image = np.random.default_rng(0).normal(size=(80, 64)).astype(np.float32)
    k = gabor.WAVE_VECTORS[1, 3].astype(float)
    y, x = np.mgrid[-24:25, -24:25]
    envelope = k @ k / (2 * np.pi * gabor.SIGMA**2) * np.exp(-(k @ k) * (x**2 + y**2) / (2 * gabor.SIGMA**2))
    wavelet = envelope * (np.exp(1j * (k[0] * x + k[1] * y)) - np.exp(-(gabor.SIGMA**2) / 2))
    expected = (image[16:65, 8:57] * wavelet[::-1, ::-1]).sum()
    assert gabor.gabor_transform(image)[11, 40, 32] == pytest.approx(expected, abs=1e-4)


def test_sampled_gabor_responses_are_exact():
    image = np.random.default_rng(0).normal(size=(80, 64)).astype(np.float32)
    np.testing.assert_allclose(
        gabor.gabor_transform(image, 8), gabor.gabor_transform(image)[:, 4::8, 4::8], atol=1e-5
    )


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_disparity_recovers_a_shift_of_several_wavelengths(x, y):
    wrapped = np.angle(np.exp(1j * gabor.WAVE_VECTORS @ (x, y)))[..., None]
    confidence = np.random.default_rng(0).uniform(0.2, 1, wrapped.shape)
    np.testing.assert_allclose(disparity(confidence, wrapped)[:, 0], (x, y), atol=1e-3)


def test_gabor_jets_forgive_a_small_shift():
    recognizer = load_recognizer("gabor-jet")
    shifted = recognizer.embed(recognizer.crop(picture(0, 0), LANDMARKS + 1.5)[None])
    references = templates(recognizer, [picture(subject, 0) for subject in range(4)])
    scores = recognizer.compare(shifted, references)[0]
    uncorrected = np.cos(shifted[0, 1].astype(float) - references[0, 1]).mean()
    assert scores.argmax() == 0 and scores[0] > 0.75 and uncorrected < 0.5
    assert recognizer.compare(shifted, shifted)[0, 0] == pytest.approx(1)


def test_binary_pattern_goes_clockwise_from_the_top_left():
    assert binary_patterns(np.array([[[9, 1, 5], [1, 5, 1], [1, 9, 1]]]))[0, 1, 1] == 0b10100100


def test_lgbphs_score_is_the_histogram_intersection():
    recognizer = load_recognizer("lgbphs")
    first, second = made = templates(recognizer, [picture(0, 0), picture(1, 0)])
    assert recognizer.compare(made, made)[0, 1] == pytest.approx(
        np.minimum(first, second).sum() / first.sum()
    )


def test_dct_blocks_match_scipy():
    image = np.random.default_rng(0).normal(size=(20, 20)).astype(np.float32)
    starts = range(0, 9, isv.STEP_PX)
    blocks = np.array([image[y : y + 12, x : x + 12] for y in starts for x in starts])
    spectra = scipy.fft.dctn(standardise(blocks, (1, 2)), axes=(1, 2), norm="ortho")
    np.testing.assert_allclose(
        isv.dct_blocks(image)[:, :2], standardise(spectra[:, [0, 1], [1, 0]], 0), atol=1e-4
    )


def test_session_subspace_takes_out_a_planted_session():
    rng = np.random.default_rng(0)
    session = isv.SessionSubspace(rng.normal(size=(6, 5, 3)))
    counts, factors = rng.uniform(200, 400, (4, 6)), rng.normal(size=(4, 3))
    sums = counts[..., None] * np.einsum("cdr,nr->ncd", session.basis, factors)
    np.testing.assert_allclose(session.factors(counts, sums), factors, atol=2e-3)
    np.testing.assert_allclose(session.remove(counts, sums, factors), 0, atol=1e-8)


@pytest.mark.parametrize(("metric", "order"), [("L1", 1), ("l2", 2)])
def test_pca_distances(metric, order):
    recognizer = load_recognizer("PCA", options={"metric": metric, "components": "30", "space": "euclidean"})
    first, second = made = templates(recognizer, [picture(0, 0), picture(1, 0)])
    assert len(first) == 30
    assert recognizer.compare(made, made)[0, 1] == pytest.approx(-np.linalg.norm(first - second, order))
    assert recognizer.identity != load_recognizer("pca").identity


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("fisherfaces", {}, "no recognizer named 'fisherfaces'"),
        ("pca", {"components": "many"}, "whole number"),
        ("pca", {"components": "9999"}, "from 1 to"),
        ("pca", {"metric": "l3"}, "l1, l2, cosine"),
        ("isv", {"rank": "3"}, "no option 'rank'"),
        ("buffalo_l", {}, "w600k_r50.onnx is not in"),
        ("dlib", {}, "dlib"),
    ],
)
def test_refusals_say_what_to_do(name, options, words, tmp_path):
    with pytest.raises(InputError, match=words):
        load_recognizer(name, tmp_path, options)
