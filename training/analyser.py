"""Train ``resources/analyser.onnx``: ``python -m training.analyser``. Finished steps are kept and reused."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from qualipred.faces.analyser import Analyser
from qualipred.output import atomic_output
from training.data import ROOT, WORK
from training.fitting import fit
from training.labels import label_images
from training.network import Network, export
from training.views import View, ViewMaker

SHARD = 10_000


@dataclass(frozen=True)
class Round:
    """New views, scored with the last round's landmarks, then training on all views so far."""

    shards: int
    steps: int
    rate: float


ROUNDS = (Round(4, 4_000, 3e-3), Round(10, 12_000, 2.5e-3), Round(10, 20_000, 2e-3))


def kept(name: str, make: Callable[[], Any]) -> Any:
    path = WORK / f"{name}.pickle"
    if not path.exists():
        with atomic_output(path) as temporary:
            temporary.write_bytes(pickle.dumps(make()))
        print(f"made {name}", flush=True)
    return pickle.loads(path.read_bytes())


def round_views(number: int, shards: int, weights: Path | None) -> list[View]:
    @cache
    def maker() -> ViewMaker:
        return ViewMaker(kept("labels", label_images), Analyser(weights) if weights else None)

    def shard(at: int) -> list[View]:
        return kept(f"views-{number}-{at}", lambda: maker().make(SHARD, np.random.default_rng([number, at])))

    return [view for at in range(shards) for view in shard(at)]


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    network, views, weights = Network(), [], None
    for number, plan in enumerate(ROUNDS):
        views += round_views(number, plan.shards, weights)
        fit(network, views, plan.steps, plan.rate, WORK / f"round-{number}.pt")
        weights = WORK / f"round-{number}.onnx"
        export(network, weights)
    export(network, ROOT / "resources" / "analyser.onnx")


if __name__ == "__main__":
    main()
