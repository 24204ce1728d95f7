"""Made-up people: one public-domain portrait, with markings of its own for each subject."""

from functools import cache

import cv2
import numpy as np
import onnx
from matplotlib import cbook
from onnx import TensorProto, helper, numpy_helper

from tests.pictures import read_picture, write_picture

SUBJECTS, IMAGES = 12, 7
LANDMARKS = np.array([[51.0, 57.0], [77.0, 56.0], [65.0, 70.0], [54.0, 84.0], [76.0, 83.0]])


@cache
def portrait():
    photo = read_picture(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    return cv2.resize(photo[20:404, 72:456], (128, 128), interpolation=cv2.INTER_AREA)


def picture(subject, index):
    markings = cv2.resize(
        np.random.default_rng(subject).normal(size=(24, 24, 3)), (128, 128), interpolation=cv2.INTER_CUBIC
    )
    markings = 0.8 * markings[..., :1] + 0.3 * markings
    rng = np.random.default_rng([subject, index, 1])
    image = portrait() * np.exp(0.12 * markings) * rng.uniform(0.8, 1.1) + rng.normal(0, 2, (128, 128, 1))
    return np.clip(image, 0, 255).astype(np.uint8)


def write_people(folder, subjects=SUBJECTS, images=IMAGES):
    for subject in range(subjects):
        (folder / f"{subject:03}").mkdir(parents=True)
        for index in range(images):
            write_picture(folder / f"{subject:03}" / f"{index}.png", picture(subject, index))
    return folder


def write_model(path, nodes, weights, input_shape, output_shape):
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, output_shape)],
        [numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def write_marking_model(path, batch="n"):
    """It embeds fine detail less the portrait's own, and expects InsightFace's (pixel − 127.5) / 127.5."""
    from qualipred.faces.alignment import align

    kernel = np.full((1, 3, 16, 16), -1 / 256)
    kernel[..., 4:12, 4:12] += 1 / 64
    plain = align(portrait(), LANDMARKS).sum(2) / 127.5
    usual = cv2.filter2D(plain, -1, kernel[0, 0], anchor=(0, 0))[:97:4, :97:4]
    nodes = [
        helper.make_node("Conv", ["pixels", "kernel"], ["detail"], strides=[4, 4]),
        helper.make_node("Sub", ["detail", "usual"], ["own"]),
        helper.make_node("Flatten", ["own"], ["embedding"]),
    ]
    return write_model(path, nodes, {"kernel": kernel, "usual": usual}, [batch, 3, 112, 112], [batch, 625])
