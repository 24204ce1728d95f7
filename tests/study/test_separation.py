"""A network's preprocessing is found from labelled faces, whichever it was trained with."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from qualipred.progress import silent
from qualipred.recognizers.onnx_embedding import PRESETS, Preprocessing
from qualipred.study.extraction import StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.opening import open_study
from training.data import images

pytestmark = pytest.mark.usefixtures("kept_templates")


def expecting(wanted, model, path):
    """Put a first layer before a model of raw RGB pixels, which undoes the preprocessing ``wanted``."""
    model = onnx.load(model)
    order = np.eye(3)[:: -1 if wanted.channels == "bgr" else 1]
    weights = {"w": (order * wanted.std).reshape(3, 3, 1, 1), "b": order @ (np.ones(3) * wanted.mean)}
    model.graph.initializer.extend(numpy_helper.from_array(v.astype("f"), k) for k, v in weights.items())
    model.graph.node.insert(0, helper.make_node("Conv", ["given", "w", "b"], [model.graph.input[0].name]))
    model.graph.input[0].name = "given"
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(("channels", "preset"), [("rgb", "unit"), ("bgr", "raw")])
def test_a_real_networks_scale_and_channel_order_are_found(shared, tmp_path, channels, preset):
    wanted = Preprocessing(channels, *PRESETS[preset])
    path = expecting(wanted, shared / "models" / "mobilefacenet.onnx", tmp_path / "m.onnx")
    faces = images("test", ["lfw"]).groupby("subject").filter(lambda rows: len(rows) >= 3)
    with open_study(faces.groupby("subject").head(3).head(48), path, None, silent) as study:
        assert study.recognizer.preprocessing == wanted
        assert str(wanted) in study.summary[0] and str(wanted) in study.described


def test_what_the_user_states_is_never_overruled(people, model):
    settings = StudySettings(options={"preset": "unit", "channels": "bgr"})
    with open_study(read_labelled(people), model, settings, silent) as study:
        assert (str(study.recognizer.preprocessing), study.summary) == ("BGR, (pixel − 0) / 255", [])
