"""dlib's face ResNet as an ONNX graph, built from dlib's own file. dlib's code runs it far more slowly."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from qualipred.errors import InputError

CHIP_PX = 150
MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32)
"""The network takes (pixel − mean) / 256."""
# The filters of each residual block, and whether it halves the picture.
BLOCKS = (
    *[(32, False)] * 3,
    *[(64, True), *[(64, False)] * 3],
    *[(128, True), *[(128, False)] * 2],
    *[(256, True), *[(256, False)] * 2],
    (256, True),
)
DIMENSIONS = 128


class _Layers:
    """Reads each layer's parameters in turn. They follow its name as a tensor of little-endian floats."""

    def __init__(self, path: Path) -> None:
        self._content, self._at = path.read_bytes(), 0

    def _integer(self) -> int:
        """A byte that gives the length, then the value."""
        start = self._at + 1
        self._at = start + self._content[self._at]
        return int.from_bytes(self._content[start : self._at], "little")

    def next(self, name: bytes, count: int, integers_before: int = 0) -> NDArray[np.float32]:
        self._at = self._content.index(name, self._at) + len(name)
        # The tensor's header is a version and four sizes.
        a, b, c, d = [self._integer() for _ in range(integers_before + 5)][-4:]
        if a * b * c * d != count:
            raise ValueError("a layer has another size")
        values = np.frombuffer(self._content, "<f4", count, self._at)
        self._at += values.nbytes
        return values


class _Graph:
    def __init__(self, layers: _Layers) -> None:
        self.layers = layers
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operation: str, *inputs: str | NDArray, **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self.constants.append(numpy_helper.from_array(each, f"constant{len(self.constants)}"))
            names.append(each if isinstance(each, str) else self.constants[-1].name)
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def convolve(self, source: str, channels: int, filters: int, side: int, stride: int) -> str:
        """A convolution with the affine layer after it folded in. dlib pads only at a stride of 1."""
        values = self.layers.next(b"con_4", filters * (channels * side**2 + 1))
        gain, shift = self.layers.next(b"affine_", 2 * filters).reshape(2, -1)
        weights = values[:-filters].reshape(filters, channels, side, side) * gain[:, None, None, None]
        layout = {"strides": [stride] * 2, "pads": [side // 2 if stride == 1 else 0] * 4}
        return self.add("Conv", source, weights, values[-filters:] * gain + shift, **layout)

    def pad(self, source: str, channels: int, pixels: int) -> str:
        """dlib adds tensors of two sizes as if zeros followed the smaller."""
        ends = np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64)
        return self.add("Pad", source, ends) if ends.any() else source


def network_as_onnx(path: Path) -> bytes:
    """The graph that turns ``chips`` (n, 3, 150, 150) into descriptors (n, 128)."""
    graph = _Graph(_Layers(path))
    try:
        last = graph.add("Relu", graph.convolve("chips", 3, 32, 7, 2))
        last, channels, side = graph.add("MaxPool", last, kernel_shape=[3, 3], strides=[2, 2]), 32, 35
        for filters, halves in BLOCKS:
            inner = graph.add("Relu", graph.convolve(last, channels, filters, 3, 2 if halves else 1))
            inner = graph.convolve(inner, filters, filters, 3, 1)
            if halves:
                inner = graph.pad(inner, 0, side // 2 - (side - 1) // 2)
                pooled = graph.add("AveragePool", last, kernel_shape=[2, 2], strides=[2, 2])
                last, side = graph.pad(pooled, filters - channels, 0), side // 2
            last, channels = graph.add("Relu", graph.add("Add", inner, last)), filters
        projection = graph.layers.next(b"fc_2", channels * DIMENSIONS, 2).reshape(channels, DIMENSIONS)
    except (ValueError, IndexError) as error:
        raise InputError(f"{path} is not dlib's published face network. Download it again.") from error
    last = graph.add("MatMul", graph.add("Flatten", graph.add("GlobalAveragePool", last)), projection)
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", *shape])]
        for name, shape in (("chips", (3, CHIP_PX, CHIP_PX)), (last, (DIMENSIONS,)))
    ]
    whole = helper.make_graph(graph.nodes, "dlib", ends[0], ends[1], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()
