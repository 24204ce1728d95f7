"""The analyser's architecture, the scale of each output, and its way to and from ONNX."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from qualipred.faces.analyser import CROP_PX, CROP_TEMPLATE, OUTPUTS

_SHARES = ("noise", "compression", "motion_blur", "artefacts")
STATES = ("occlusion", "eyes_covered", "mouth_covered", "eyes_open", "mouth_open", "expression")
"""These outputs are logits."""
ANGLES = ("yaw", "pitch", "roll", "light_azimuth", "light_elevation")
LEARNED = (*OUTPUTS[:15], "lookalike", "blandness", "artefacts", "squeeze", "expression", "doubt")
_UNITS = {"utility": 0.25, "lookalike": 0.6, "blandness": 0.2, "squeeze": 0.25, "doubt": 0.25}
UNITS = np.array([45 if name in ANGLES else _UNITS.get(name, 1) for name in LEARNED], np.float32)
ZEROS = np.array([-3 if name == "lookalike" else 0 for name in LEARNED], np.float32)
POINT_PX, TYPICAL_RESOLUTION_PX = 8.0, 32.0
"""What 1 and 0 in the last layer mean. Resolution is learned as its logarithm."""
PITCH_GAIN = 1.15
"""On calibration subjects the network gives 0.7 of the nominal pitch. More gain would add more noise."""
_AMPLE_CONTRAST = 18.0


class Convolution(nn.Module):
    """The weights are kept as a matrix, which the optimiser needs."""

    def __init__(self, before: int, after: int, stride: int = 1, kernel: int = 3) -> None:
        super().__init__()
        self.shape, self.stride = (after, kernel, kernel, before), stride
        self.weight = nn.Parameter(torch.zeros(after, kernel * kernel * before))
        self.bias = nn.Parameter(torch.zeros(after))

    def forward(self, x: Tensor) -> Tensor:
        filters = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return nn.functional.conv2d(x, filters, self.bias, self.stride, (self.shape[1] - 1) // 2)


class Stage(nn.Module):
    """Halve the picture, then refine it with residual convolutions."""

    def __init__(self, before: int, after: int, depth: int) -> None:
        super().__init__()
        self.reduce = Convolution(before, after, 2)
        self.refinements = nn.ModuleList(Convolution(after, after) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        x = self.reduce(x).relu_()
        for refine in self.refinements:
            x = refine(x).add_(x).relu_()
        return x


def _contrast(centred: Tensor) -> Tensor:
    return (centred * centred).mean((1, 2)).sqrt()


class Network(nn.Module):
    """Grey crops (n, 80, 80) and their tilt to ten landmark offsets, a face logit and LEARNED."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            Convolution(1, 16, 2, 4),
            nn.ReLU(True),
            Stage(16, 32, 1),
            Stage(32, 64, 1),
            Stage(64, 96, 2),
            Convolution(96, 48, kernel=1),
            nn.ReLU(True),
        )
        self.summarise = nn.Sequential(nn.Linear(48 * 25, 256, bias=False), nn.BatchNorm1d(256), nn.ReLU())
        self.mix = nn.Linear(256 + 2, 192)
        self.head = nn.Linear(256 + 192, 11 + len(LEARNED))

    def forward(self, crops: Tensor, tilt: Tensor) -> Tensor:
        return self.head(self.features(crops, tilt))

    def features(self, crops: Tensor, tilt: Tensor) -> Tensor:
        # The mean level is withheld, so that the network is not handed skin tone.
        centred = crops - crops.mean((1, 2))[:, None, None]
        contrast = _contrast(centred) + 2
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            x = (centred / contrast[:, None, None])[:, None].to(memory_format=torch.channels_last)
            summary = self.summarise(self.trunk(x).flatten(1))
        summary = summary.float()
        mixed = self.mix(torch.cat([summary, 3 * tilt[:, None], contrast.log()[:, None] - 3.5], 1)).relu()
        return torch.cat([summary, mixed], 1)

    def start_from(self, path: Path) -> None:
        """Take the first analyser's weights. The outputs that it lacks start at zero."""
        graph = onnx.load(path).graph
        stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
        layers = [layer for layer in self.modules() if isinstance(layer, Convolution)]
        for layer, node in zip(layers, (node for node in graph.node if node.op_type == "Conv"), strict=True):
            layer.weight.data = stored[node.input[1]].permute(0, 2, 3, 1).flatten(1).contiguous()
            layer.bias.data = stored[node.input[2]].clone()
        (product,) = (node for node in graph.node if node.op_type == "MatMul")
        stored["network.summarise.0.weight"] = stored[product.input[1]].T
        for name, values in self.state_dict().items():
            if (known := stored.get(f"network.{name}")) is not None:
                values.zero_()[: len(known)] = known


class Deployed(nn.Module):
    """The network with its outputs in their own units, as ``qualipred.faces.analyser`` reads them."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.template = torch.tensor(CROP_TEMPLATE, dtype=torch.float32)

    def forward(self, crops: Tensor, tilt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grey = crops.float()
        raw = self.network(grey, tilt)
        names = np.array(LEARNED)
        scale = torch.tensor(UNITS * np.where(names == "pitch", PITCH_GAIN, 1)).float()
        limits = [(-90, 90) if n in ANGLES else (0, 1) if n in _SHARES else (-20, 20) for n in LEARNED]
        low, high = torch.tensor(np.array(limits, np.float32).T)
        linear = torch.minimum(torch.maximum(raw[:, 11:] * scale + torch.tensor(ZEROS), low), high)
        computed = {
            "roll": linear[:, LEARNED.index("roll")] + tilt * (180 / np.pi),
            "resolution_px": linear[:, LEARNED.index("resolution_px")].exp() * TYPICAL_RESOLUTION_PX,
            "exposure": _exposure(grey),
        }
        # One gather picks each output from its own form, since every operation costs time at each call.
        forms = torch.cat([torch.stack(list(computed.values()), 1), linear, linear.sigmoid()], 1)
        order = [*computed, *("" if name in STATES else name for name in LEARNED), *LEARNED]
        points = raw[:, :10].reshape(-1, 5, 2) * POINT_PX + self.template
        return points, raw[:, 10].sigmoid(), forms[:, [order.index(name) for name in OUTPUTS]]


def _exposure(grey: Tensor) -> Tensor:
    """The share of the face that is neither crushed nor blown out, lowered where all of it is faint."""
    middle = grey[:, 28:66:2, 25:55:2]
    unclipped = torch.minimum(middle / 24, (255 - middle) / 8).clamp(0, 1).mean((1, 2))
    head = grey[:, 14:72:2, 16:64:2]
    return unclipped * (_contrast(head - head.mean((1, 2))[:, None, None]) / _AMPLE_CONTRAST).clamp(max=1)


def export(network: Network, path: Path) -> None:
    example = (torch.zeros(2, CROP_PX, CROP_PX, dtype=torch.uint8), torch.zeros(2))
    names = ["crops", "tilt", "landmarks", "confidence", "outputs"]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Deployed(network).eval(),
            example,
            path,
            input_names=names[:2],
            output_names=names[2:],
            dynamic_axes={name: {0: "faces"} for name in names},
            opset_version=17,
            dynamo=False,
        )
