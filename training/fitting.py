"""Fit the analyser to stored views, cropped afresh each time as a detector or a tracker would crop them."""

import time
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from qualipred.faces.alignment import similarity, transform, warp
from qualipred.faces.analyser import CROP_PX, CROP_TEMPLATE, crop_tilt
from training.network import LEARNED, POINT_PX, STATES, TYPICAL_RESOLUTION_PX, UNITS, ZEROS, Network
from training.teachers import MIRRORED
from training.views import View

BATCH = 64
"""Views in a step. Each is cropped twice."""
MIDDLE = (CROP_PX - 1) / 2
SIGNED = np.isin(LEARNED, ("yaw", "roll", "light_azimuth"))
UTILITY, ROLL, RESOLUTION, DOUBT = map(LEARNED.index, ("utility", "roll", "resolution_px", "doubt"))
IMPORTANCE = {
    "utility": 9.0,
    "lookalike": 1.2,
    "blandness": 1.0,
    "doubt": 2.0,
    "yaw": 1.2,
    "pitch": 1.2,
    "light_elevation": 0.4,
    "eyes_open": 2.0,
    "artefacts": 1.5,
    "expression": 0.6,
    "mouth_open": 0.6,
}
KNEE = 0.55
"""Mated similarity beyond this is safe at any usual threshold, so it counts for less."""
STEADINESS = 0.7
"""The weight of the difference in `utility` between two crops of a view, beside that of its error."""
_OUTPUTS = ("point",) * 10 + ("face", *LEARNED)
_LOGISTIC = torch.tensor(np.isin(_OUTPUTS, ("face", *STATES)))
_SQUARED = torch.tensor(np.isin(_OUTPUTS, ("utility", "lookalike", "blandness", "doubt")))
"""A profile needs the expected value of these, and not the median."""


def _misplacement(count: int, rng: Generator) -> tuple[NDArray, NDArray, NDArray]:
    """How far each crop is from the settled one (n, 3, 3), and which are rough or hold no upright face."""
    kind = rng.random(count)
    rough, wrong = kind < 0.22, kind > 0.96
    spread = np.where(rough, 1, 0.24 * rng.random(count))
    angle = rng.normal(0, 0.25, count) * spread
    scale = np.exp(rng.normal(0, 0.2, count) * spread)
    shift = rng.normal(0, 6.5, (count, 2)) * spread[:, None]
    fault = np.where(wrong, rng.integers(4, size=count), -1)
    angle[fault == 0] = np.pi + rng.normal(0, 0.3, count)[fault == 0]
    angle[fault == 1] = (rng.choice([-1, 1], count) * rng.uniform(1.45, 2.5, count))[fault == 1]
    scale[fault == 2] = rng.uniform(2.8, 5, count)[fault == 2]
    away = rng.uniform(38, 60, count) * np.exp(2j * np.pi * rng.random(count))
    shift[fault >= 2] = np.column_stack([away.real, away.imag])[fault >= 2]
    matrices = np.tile(np.eye(3), (count, 1, 1))
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    matrices[:, :2, :2] = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    matrices[:, :2, 2] = MIDDLE + shift - matrices[:, :2, :2].sum(2) * MIDDLE
    return matrices, rough, wrong


def make_batch(views: list[View], rng: Generator) -> tuple[Tensor, ...]:
    """Crops, tilts, targets and weights; the last two are laid out like the network's output."""
    count = len(views)
    landmarks = np.array([view.landmarks for view in views])
    targets, weights = np.array([view.targets for view in views]), np.array([view.weights for view in views])
    moves, rough, wrong = _misplacement(count, rng)
    settled = np.concatenate([similarity(landmarks, CROP_TEMPLATE), np.tile([0, 0, 1], (count, 1, 1))], 1)
    matrices = (moves @ settled)[:, :2]
    tilt = np.array([crop_tilt(complex(a, -b)) for a, b in matrices[:, 0, :2].tolist()], np.float32)
    targets[:, ROLL] -= np.degrees(tilt)
    # As if the camera itself were tilted; a wrong crop is as likely to be upright as any.
    tilt[wrong] = 0
    tilt += rng.normal(0, np.where(rng.random(count) < 0.15, 0.35, 0.05))

    mirror = rng.random(count) < 0.5
    matrices[mirror, 0] = np.array([0, 0, CROP_PX - 1]) - matrices[mirror, 0]
    landmarks[mirror] = landmarks[mirror][:, MIRRORED]
    tilt[mirror] *= -1
    targets[np.ix_(mirror, SIGNED)] *= -1
    crops = np.stack(
        [warp(view.grey, m, (CROP_PX, CROP_PX)) for view, m in zip(views, matrices, strict=True)]
    )

    targets[:, UTILITY] = np.minimum(targets[:, UTILITY], KNEE + 0.6 * (targets[:, UTILITY] - KNEE))
    targets[:, RESOLUTION] = np.log(np.maximum(targets[:, RESOLUTION], 1) / TYPICAL_RESOLUTION_PX)
    targets, weights[:, DOUBT] = (targets - ZEROS) / UNITS, 1
    points = (transform(landmarks, matrices) - CROP_TEMPLATE).reshape(count, 10) / POINT_PX
    is_face = np.array([view.template is not None for view in views]) & ~wrong
    placed = np.array([view.landmarks_weight for view in views]) * is_face * np.where(rough, 0.4, 0.7)
    weights *= (is_face * np.where(rough, 0.25, 1))[:, None] * [IMPORTANCE.get(name, 1) for name in LEARNED]
    sure = np.where(is_face, [view.face_weight for view in views], 2)
    all_targets = np.column_stack([points, is_face, targets])
    all_weights = np.column_stack([np.repeat(placed[:, None], 10, 1), sure, weights])
    floats = (part.astype(np.float32) for part in (tilt, all_targets, all_weights))
    return tuple(map(torch.from_numpy, (crops, *floats)))


def losses(raw: Tensor, targets: Tensor) -> Tensor:
    """The loss of each output of each view. `doubt` learns how far off `utility` is."""
    targets[:, 11 + DOUBT] = (raw.detach() - targets)[:, 11 + UTILITY].abs()
    logistic = functional.binary_cross_entropy_with_logits(raw, targets.clamp(0, 1), reduction="none")
    absolute = functional.smooth_l1_loss(raw, targets, reduction="none", beta=0.06)
    return torch.where(_LOGISTIC, logistic, torch.where(_SQUARED, (raw - targets) ** 2, absolute))


def unsteadiness(raw: Tensor, weights: Tensor) -> Tensor:
    """The two halves of a batch are crops of the same views, and should get the same `utility`."""
    first, second = raw[:, 11 + UTILITY].chunk(2)
    return STEADINESS * (torch.minimum(*weights[:, 11 + UTILITY].chunk(2)) * (first - second) ** 2).mean()


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices and AdamW for the rest. ``pace`` scales a group's rate to its weights."""
    hidden = [p for name, p in network.named_parameters() if p.ndim == 2 and not name.startswith("head")]
    rest = [p for p in network.parameters() if not any(p is matrix for matrix in hidden)]
    groups: list[dict] = [{"params": [p], "pace": float(p.detach().std())} for p in hidden]
    for group in groups:
        group["weight_decay"] = 0.003 / group["pace"]
    return [
        torch.optim.Muon(groups, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([{"params": rest, "pace": 0.04}], betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def fit(network: Network, views: list[View], steps: int, rate: float, checkpoint: Path) -> None:
    """The rate decays linearly. A stopped run goes on from its checkpoint."""
    network.train()
    optimisers, first = _optimisers(network), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        first = saved["step"]
    running, started = torch.zeros(11 + len(LEARNED)), time.monotonic()
    for step in range(first, steps):
        for group in (group for optimiser in optimisers for group in optimiser.param_groups):
            group["lr"] = rate * group["pace"] * min((step + 1) / 60, 1, (steps - step) / (0.8 * steps))
        rng = np.random.default_rng([steps, step])
        chosen = [views[at] for at in rng.integers(len(views), size=BATCH)]
        crops, tilt, targets, weights = make_batch(2 * chosen, rng)
        raw = network(crops.float(), tilt)
        loss = (losses(raw, targets) * weights).mean(0)
        network.zero_grad()
        (loss.sum() + unsteadiness(raw, weights)).backward()
        for optimiser in optimisers:
            optimiser.step()
        running = 0.99 * running + 0.01 * loss.detach()
        if (step + 1) % 1000 == 0 or step + 1 == steps:
            parts = " ".join(
                f"{name} {value:.3f}" for name, value in zip(("face", *LEARNED), running[10:], strict=True)
            )
            elapsed_s = time.monotonic() - started
            print(f"{step + 1}/{steps} {elapsed_s:.0f}s points {running[:10].sum():.3f} {parts}", flush=True)
            states = [optimiser.state_dict() for optimiser in optimisers]
            partial = checkpoint.with_suffix(".partial")
            torch.save({"network": network.state_dict(), "optimisers": states, "step": step + 1}, partial)
            partial.replace(checkpoint)
