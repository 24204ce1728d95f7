"""Write YuNet's graph without its weights, and a list of where those lie in the two files that hold them.

    python -m training.detector

The graph takes bytes of any size that is a multiple of 32, and has one head for each stride where the
published graph has four. Run this on Linux, where libfacedetection exports its table of layers.
"""

import ctypes
import json
import zlib

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from qualipred.faces.models import YUNET
from qualipred.faces.weights import installed_library
from training.data import ROOT, SHARED

# Convolutions by their place in the published graph. Each unit is a pointwise one and the depthwise after it.
_STAGES = ((1,), (3, 5, 7, 9), (11, 13), (15, 17), (19, 21))
_NECK = {32: 23, 16: 25, 8: 27}
_HEADS = {8: (29, 41, 35, 47), 16: (31, 43, 37, 49), 32: (33, 45, 39, 51)}
"""Class, objectness, box and landmarks."""


class _Layer(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("channels", "filters")),
        *((name, ctypes.c_bool) for name in ("depthwise", "pointwise", "relu")),
        *((name, ctypes.POINTER(ctypes.c_float)) for name in ("weight", "bias")),
    )


def published_tensors(content: bytes) -> dict[str, NDArray]:
    graph = onnx.load_model_from_string(content).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    return {
        f"{kind}{number}": values[name]
        for number, node in enumerate(convolutions)
        for kind, name in zip(("weight", "bias"), node.input[1:], strict=True)
    }


def library_tensors() -> dict[str, NDArray]:
    layers = list((_Layer * 53).in_dll(ctypes.CDLL(str(installed_library())), "param_pConvInfo"))
    # The library lists the neck from fine to coarse.
    layers[23:25], layers[27:29] = layers[27:29], layers[23:25]
    tensors = {}
    for number, layer in enumerate(layers):
        size = layer.channels * (9 if layer.depthwise else layer.filters)
        tensors[f"weight{number}"] = np.ctypeslib.as_array(layer.weight, (size,))
        tensors[f"bias{number}"] = np.ctypeslib.as_array(layer.bias, (layer.filters,))
    return tensors


def weightless_graph(shapes: dict[str, tuple[int, ...]]) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, *inputs: str, name: str = "", **attributes: object) -> str:
        name = name or f"value{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], **attributes))  # type: ignore[arg-type]
        return name

    def unit(value: str, *firsts: int) -> str:
        """Several units on one input run as one."""
        filters = sum(shapes[f"bias{first}"][0] for first in firsts)
        for step, attributes in enumerate(({}, {"group": filters, "pads": [1] * 4})):
            weight, bias = (
                add("Concat", *(f"{kind}{first + step}" for first in firsts), axis=0)
                for kind in ("weight", "bias")
            )
            value = add("Conv", value, weight, bias, **attributes)  # type: ignore[arg-type]
        return value

    value = add("Cast", add("Transpose", "bgr", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    value = add("Relu", add("Conv", value, "weight0", "bias0", strides=[2, 2], pads=[1] * 4))
    features = {}
    for stage, firsts in enumerate(_STAGES):
        if stage:
            value = add("MaxPool", value, kernel_shape=[2, 2], strides=[2, 2])
        for first in firsts:
            value = add("Relu", unit(value, first))
        features[2 << stage] = value
    for stride, first in _NECK.items():
        if stride < 32:
            coarse = add(
                "Resize",
                value,
                "",
                "twice",
                coordinate_transformation_mode="asymmetric",
                nearest_mode="floor",
            )
            value = add("Add", features[stride], coarse)
        value = add("Relu", unit(value, first))
        add("Transpose", unit(value, *_HEADS[stride]), perm=[0, 2, 3, 1], name=f"stride{stride}")

    tensors = [numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "twice")]
    for name, shape in shapes.items():
        tensor = TensorProto(
            name=name, data_type=TensorProto.FLOAT, dims=shape, data_location=TensorProto.EXTERNAL
        )
        tensor.external_data.add(key="location", value="given-at-run-time")
        tensors.append(tensor)
    picture = helper.make_tensor_value_info("bgr", TensorProto.UINT8, [1, "height", "width", 3])
    outputs = [
        helper.make_tensor_value_info(f"stride{s}", TensorProto.FLOAT, [1, None, None, 16]) for s in _HEADS
    ]
    graph = helper.make_graph(nodes, "yunet", [picture], outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def main() -> None:
    content = (SHARED / "models" / YUNET.file).read_bytes()
    published, library = published_tensors(content), library_tensors()
    rows = [
        {
            "name": name,
            "shape": tensor.shape,
            "onnx_offset": content.index(tensor.tobytes()),
            "library_words": library[name].size,
            "library_sum": int(library[name].view(np.uint32).sum(dtype=np.uint32)),
            "library_crc": zlib.crc32(library[name].tobytes()),
        }
        for name, tensor in published.items()
    ]
    folder = ROOT / "resources"
    listing = "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"
    (folder / "detector" / "tensors.json").write_text(listing, encoding="utf-8")
    graph = weightless_graph({name: tensor.shape for name, tensor in published.items()})
    (folder / "detector.onnx").write_bytes(graph.SerializeToString())


if __name__ == "__main__":
    main()
