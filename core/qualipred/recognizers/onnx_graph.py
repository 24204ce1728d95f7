"""A recognizer's ONNX graph, tidied so that it loads and runs fast whichever tool exported it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from onnx import GraphProto

_FIRST_LAYERS = ("Conv", "Gemm", "MatMul", "QLinearConv", "ConvInteger")


@dataclass(frozen=True)
class Graph:
    model: bytes
    scales_its_input: bool
    """Whether it does arithmetic on the pixels before its first layer, as MXNet exports do."""
    packed_weights: bool
    """Whether its weights alone are quantised. They are best unpacked once, as it loads."""


def read_graph(path: Path) -> Graph:
    """Drop the inputs that nothing uses, and those that are weights, which would keep them from folding."""
    import onnx

    model = onnx.load(path, format="protobuf")
    graph = model.graph
    used = {name for node in graph.node for name in node.input} - {each.name for each in graph.initializer}
    real = [each for each in graph.input if each.name in used]
    del graph.input[:]
    graph.input.extend(real)
    # Before version 4, every weight had to be listed as an input.
    model.ir_version = max(model.ir_version, 4)

    pixels, scales = {each.name for each in real}, False
    for node in graph.node:
        if pixels.intersection(node.input):
            scales = node.op_type in ("Add", "Sub", "Mul", "Div")
            if scales or node.op_type in _FIRST_LAYERS:
                break
            pixels.update(node.output)
    operations = {node.op_type for node in graph.node}
    packed = "DequantizeLinear" in operations and "QuantizeLinear" not in operations
    _rewrite_prelu(graph)
    return Graph(model.SerializeToString(), scales, packed)


def _rewrite_prelu(graph: GraphProto) -> None:
    """Compute PReLU(x) as a·x + (1 − a)·ReLU(x), with each product as a convolution.

    onnxruntime's own PRelu takes two thirds of a small network's time, and its convolutions are fast.
    """
    from onnx import helper, numpy_helper

    weights = {each.name: each for each in graph.initializer}
    nodes = []
    for node in graph.node:
        stored = weights.get(node.input[1]) if node.op_type == "PRelu" else None
        slope = np.empty(0) if stored is None else numpy_helper.to_array(stored)
        if slope.dtype != np.float32 or slope.size < 2 or slope.shape[-3:] != (slope.size, 1, 1):
            nodes.append(node)
            continue
        x, y, slope = node.input[0], node.output[0], slope.reshape(-1, 1, 1, 1)
        nodes.append(helper.make_node("Relu", [x], [f"{y}/positive"]))
        for source, factor, term in ((x, slope, f"{y}/a"), (f"{y}/positive", 1 - slope, f"{y}/b")):
            graph.initializer.append(numpy_helper.from_array(factor, f"{term}/factor"))
            nodes.append(helper.make_node("Conv", [source, f"{term}/factor"], [term], group=slope.size))
        nodes.append(helper.make_node("Add", [f"{y}/a", f"{y}/b"], [y]))
    del graph.node[:]
    graph.node.extend(nodes)
