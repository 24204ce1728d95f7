"""Train a new analyser from the first: ``python -m training.analyser``. Finished steps are reused."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from qualipred.faces.analyser import Analyser
from qualipred.faces.releases import RELEASES
from qualipred.output import atomic_output
from training.data import WORK, new_weights
from training.fitting import fit
from training.labels import label_images
from training.network import Network, export
from training.quantising import quantise
from training.utility import set_recognizer_targets
from training.views import View, ViewMaker

SHARD = 5_000


@dataclass(frozen=True)
class Round:
    """New views, scored with the last round's landmarks, then training on all views so far."""

    shards: int
    steps: int
    rate: float


ROUNDS = (Round(12, 4_000, 0.03), Round(32, 26_000, 0.025), Round(14, 4_000, 0.007))


def kept(name: str, make: Callable[[], Any]) -> Any:
    path = WORK / f"{name}.pickle"
    if not path.exists():
        with atomic_output(path) as temporary:
            temporary.write_bytes(pickle.dumps(make()))
        print(f"made {name}", flush=True)
    return pickle.loads(path.read_bytes())


@cache
def _maker(weights: Path) -> ViewMaker:
    cv2.setNumThreads(1)
    return ViewMaker(kept("labels", label_images), Analyser(replace(RELEASES[0], weights=weights)))


def _shard(number: int, weights: Path, at: int) -> list[View]:
    return kept(
        f"views-{number}-{at}", lambda: _maker(weights).make(SHARD, np.random.default_rng([number, at]))
    )


def _clean_templates(index: int) -> NDArray:
    return _maker(RELEASES[0].weights).clean_templates(index)


def _on_all_cores(function: Callable[[int], Any], count: int) -> list[Any]:
    with get_context("spawn").Pool() as pool:
        return pool.map(function, range(count), max(1, count // 500))


def main() -> None:
    target = new_weights()
    WORK.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    network, weights = Network(), RELEASES[0].weights
    views: list[View] = []
    network.start_from(weights)
    labelled = kept("labels", label_images)
    clean = kept("clean-templates", lambda: np.array(_on_all_cores(_clean_templates, len(labelled))))
    for number, plan in enumerate(ROUNDS):
        views += chain.from_iterable(_on_all_cores(partial(_shard, number, weights), plan.shards))
        set_recognizer_targets(views, labelled, clean)
        fit(network, views, plan.steps, plan.rate, WORK / f"round-{number}.pt")
        weights = WORK / f"round-{number}.onnx"
        export(network, weights)
    quantise(weights, target, views)


if __name__ == "__main__":
    main()
