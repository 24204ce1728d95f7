"""dlib's network as an ONNX graph, against a plain reading of its layers and, if installed, against dlib."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from qualipred.errors import InputError
from qualipred.recognizers.dlib_network import BLOCKS, network_as_onnx
from qualipred.recognizers.dlib_resnet import NETWORK_FILE
from qualipred.recognizers.parts import find_model_file
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.runtime import open_session
from tests.recognizers.people import LANDMARKS, picture


class MadeUpNetwork:
    """Runs random layers on one (channels, h, w) picture, and stores each as dlib would."""

    def __init__(self):
        self.rng, self.content = np.random.default_rng(0), b""

    def store(self, name, values, before=()):
        header = b"".join(b"\x04" + n.to_bytes(4, "little") for n in (*before, 2, len(values), 1, 1, 1))
        self.content += name + header + values.astype("<f4").tobytes()

    def convolve(self, x, filters, side, stride):
        weights = self.rng.normal(0, (len(x) * side**2) ** -0.5, (filters, len(x), side, side))
        bias, gain, shift = self.rng.normal([[0], [1], [0]], 0.1, (3, filters))[..., None, None]
        self.store(b"con_4", np.append(weights, bias))
        self.store(b"affine_", np.append(gain, shift))
        x = np.pad(x, ((0, 0), (1, 1), (1, 1))) if stride == 1 else x
        return (np.tensordot(weights, windows(x, side, stride), ((1, 2, 3), (0, 3, 4))) + bias) * gain + shift

    def run(self, x):
        x = windows(self.convolve(x, 32, 7, 2).clip(0), 3, 2).max((3, 4))
        for filters, halves in BLOCKS:
            inner = self.convolve(self.convolve(x, filters, 3, 1 + halves).clip(0), filters, 3, 1)
            x = windows(x, 2, 2).mean((3, 4)) if halves else x
            shape = np.maximum(x.shape, inner.shape)
            x = sum(np.pad(each, [(0, end) for end in shape - each.shape]) for each in (x, inner)).clip(0)
        projection = self.rng.normal(size=(256, 128))
        self.store(b"fc_2", projection.ravel(), before=(128, 256))
        return x.mean((1, 2)) @ projection


def windows(x, side, stride):
    return sliding_window_view(x, (side, side), (1, 2))[:, ::stride, ::stride]


def test_the_graph_computes_the_layers_of_the_file(tmp_path):
    network, chip = MadeUpNetwork(), np.random.default_rng(1).random((3, 150, 150), np.float32)
    expected, path = network.run(chip), tmp_path / NETWORK_FILE
    path.write_bytes(network.content)
    descriptor = open_session(network_as_onnx(path)).run(None, {"chips": chip[None]})[0][0]
    np.testing.assert_allclose(descriptor, expected, atol=1e-4 * abs(expected).max())
    path.write_bytes(network.content[:-100])
    with pytest.raises(InputError, match="Download it again"):
        network_as_onnx(path)


def test_descriptors_are_those_of_dlib():
    dlib = pytest.importorskip("dlib")
    try:
        recognizer, path = load_recognizer("dlib"), find_model_file(NETWORK_FILE, None, "")
    except InputError:
        pytest.skip("needs dlib's files in QUALIPRED_MODELS")
    chip = recognizer.crop(picture(0, 0), LANDMARKS)
    expected = dlib.face_recognition_model_v1(str(path)).compute_face_descriptor(chip)
    np.testing.assert_allclose(recognizer.embed(chip[None])[0], expected, atol=1e-5)
