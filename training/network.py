"""The analyser's architecture, the scale of each output, and its export to ONNX."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from qualipred.faces.analyser import CROP_PX, CROP_TEMPLATE, OUTPUTS
from qualipred.output import atomic_output

LEARNED = OUTPUTS[:-1]
"""Exposure is computed, not learned."""
ANGLES = slice(LEARNED.index("yaw"), LEARNED.index("light_elevation") + 1)
ROLL, RESOLUTION = LEARNED.index("roll"), LEARNED.index("resolution_px")
SHARES = slice(RESOLUTION + 1, None)
STATES = slice(LEARNED.index("occlusion"), None)
"""These outputs are logits."""
DEGREES, POINT_PX, UTILITY, TYPICAL_RESOLUTION_PX = 45.0, 8.0, 0.25, 32.0
"""What one unit of the last layer means."""
PITCH_GAIN = 1.15
"""On calibration subjects the network gives 0.7 of the nominal pitch. More gain would add more noise."""


def _convolution(before: int, after: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after))


class Stage(nn.Module):
    """Halve the picture, then refine it with residual convolutions."""

    def __init__(self, before: int, after: int, depth: int) -> None:
        super().__init__()
        self.reduce = _convolution(before, after, 2)
        self.refinements = nn.ModuleList(_convolution(after, after) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        x = self.reduce(x).relu_()
        for refine in self.refinements:
            x = (refine(x) + x).relu_()
        return x


class Network(nn.Module):
    """Grey crops (n, 80, 80) and their tilt to ten landmark offsets, a face logit and LEARNED."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            _convolution(1, 16, 2, 4),
            nn.ReLU(True),
            Stage(16, 32, 1),
            Stage(32, 64, 1),
            Stage(64, 96, 2),
            _convolution(96, 48, kernel=1),
            nn.ReLU(True),
        )
        self.summarise = nn.Sequential(nn.Linear(48 * 25, 256, bias=False), nn.BatchNorm1d(256), nn.ReLU())
        self.mix = nn.Linear(256 + 2, 192)
        self.head = nn.Linear(256 + 192, 11 + len(LEARNED))

    def forward(self, crops: Tensor, tilt: Tensor) -> Tensor:
        # The mean level is withheld, so that the network is not handed skin tone.
        centred = crops[:, None] - crops.mean((1, 2))[:, None, None, None]
        contrast = (centred * centred).mean((1, 2, 3)).sqrt() + 2
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            x = (centred / contrast[:, None, None, None]).to(memory_format=torch.channels_last)
            summary = self.summarise(self.trunk(x).flatten(1))
        summary = summary.float()
        mixed = self.mix(torch.cat([summary, 3 * tilt[:, None], contrast.log()[:, None] - 3.5], 1)).relu()
        return self.head(torch.cat([summary, mixed], 1))


class Deployed(nn.Module):
    """The network with its outputs in their own units, as ``qualipred.faces.analyser`` reads them."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.template = torch.tensor(CROP_TEMPLATE, dtype=torch.float32)

    def forward(self, crops: Tensor, tilt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grey = crops.float()
        raw = self.network(grey, tilt)
        learned = raw[:, 11:]
        # The share of the face's middle that is neither crushed nor blown out: blind to the level between.
        middle = grey[:, 28:66:2, 25:55:2]
        exposure = (torch.minimum(middle / 24, (255 - middle) / 8)).clamp(0, 1).mean((1, 2))
        angles = (learned[:, ANGLES] * DEGREES * torch.tensor([1, PITCH_GAIN, 1, 1, 1])).clamp(-90, 90)
        outputs = [
            learned[:, :1] * UTILITY,
            angles + tilt[:, None] * torch.tensor([0, 0, 180 / np.pi, 0, 0]),
            learned[:, RESOLUTION, None].exp() * TYPICAL_RESOLUTION_PX,
            learned[:, SHARES.start : STATES.start].clamp(0, 1),
            learned[:, STATES].sigmoid(),
            exposure[:, None],
        ]
        points = raw[:, :10].reshape(-1, 5, 2) * POINT_PX + self.template
        return points, raw[:, 10].sigmoid(), torch.cat(outputs, 1)


def export(network: Network, path: Path) -> None:
    example = (torch.zeros(2, CROP_PX, CROP_PX, dtype=torch.uint8), torch.zeros(2))
    names = ["crops", "tilt", "landmarks", "confidence", "outputs"]
    with atomic_output(path) as temporary, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Deployed(network).eval(),
            example,
            temporary,
            input_names=names[:2],
            output_names=names[2:],
            dynamic_axes={name: {0: "faces"} for name in names},
            opset_version=17,
            dynamo=False,
        )
