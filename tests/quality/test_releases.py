from dataclasses import replace

import numpy as np
import onnx
import pytest

from qualipred.errors import InputError
from qualipred.faces.releases import RELEASES
from qualipred.performance.profile import load_profile, shipped_profiles
from qualipred.quality.assessor import analyser_of, exact_name, load_assessor
from training.data import new_weights

FIRST = "builtin-93bb51807c34b987"


def test_the_first_analyser_keeps_its_identity_and_its_features():
    first, newest = load_assessor(FIRST), load_assessor()
    assert first.identity == FIRST != newest.identity
    assert first.features == newest.features[:17] and analyser_of(first) != analyser_of(newest)


def test_an_analyser_of_a_later_version_asks_for_an_update():
    with pytest.raises(InputError, match="Update Qualipred"):
        load_assessor(exact_name("builtin", "builtin-0123456789abcdef"))


@pytest.mark.parametrize("name", shipped_profiles())
def test_each_shipped_profile_serves_the_faces_of_both_analysers(name):
    assert load_profile(name, measured_by=FIRST).assessor_identity == FIRST
    newest = load_profile(name)
    assert newest.assessor_identity == (FIRST if name == "dlib" else load_assessor().identity)
    assert newest.covers_references == (name != "dlib")


def test_no_sum_of_two_products_can_saturate_on_a_processor_without_vnni():
    tensors = map(onnx.numpy_helper.to_array, onnx.load(RELEASES[-1].weights).graph.initializer)
    largest = max(np.abs(tensor.astype(int)).max() for tensor in tensors if tensor.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_training_writes_only_weights_that_do_not_exist_yet(monkeypatch, tmp_path):
    with pytest.raises(SystemExit, match=rf"must stay.*analysers/{len(RELEASES) + 1}\.onnx"):
        new_weights()
    monkeypatch.setattr(
        "training.data.RELEASES", (*RELEASES, replace(RELEASES[-1], weights=tmp_path / "new.onnx"))
    )
    assert new_weights() == tmp_path / "new.onnx"
