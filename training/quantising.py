"""The analyser's convolutions in 8 bits, which halves their time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from training.fitting import make_batch
from training.views import View

_BATCHES = 12


class _Crops(quantization.CalibrationDataReader):
    def __init__(self, views: list[View]) -> None:
        self._feeds = self._draw(views)

    @staticmethod
    def _draw(views: list[View]) -> Iterator[dict]:
        rng = np.random.default_rng(0)
        for _ in range(_BATCHES):
            crops, tilt, *_ = make_batch([views[at] for at in rng.integers(len(views), size=64)], rng)
            yield {"crops": crops.numpy(), "tilt": tilt.numpy()}

    def get_next(self) -> dict | None:
        return next(self._feeds, None)


def quantise(source: Path, target: Path, views: list[View]) -> None:
    """Weights get 7 bits. With 8, a processor without VNNI saturates its sums and gives other answers."""
    graph = onnx.load(source).graph
    # The first convolution and its ReLU stay as they are: with one channel in, floats are faster and finer.
    trunk = [node.name for node in graph.node if "/trunk/" in node.name][2:]
    nodes = trunk + [node.name for node in graph.node if node.op_type == "MatMul"]
    quantization.quantize_static(
        source,
        target,
        _Crops(views),
        nodes_to_quantize=nodes,
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        calibrate_method=quantization.CalibrationMethod.Percentile,
        extra_options={"CalibPercentile": 99.995},
    )
