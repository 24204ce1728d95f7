"""Train the newest analyser from the first: ``python -m training.analyser``. Finished steps are reused."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from qualipred.faces.analyser import Analyser
from qualipred.faces.releases import RELEASES
from qualipred.output import atomic_output
from training.data import WORK
from training.fitting import fit
from training.labels import label_images
from training.network import Network, export
from training.quantising import quantise
from training.utility import set_recognizer_targets
from training.views import View, ViewMaker

SHARD = 10_000


@dataclass(frozen=True)
class Round:
    """New views, scored with the last round's landmarks, then training on all views so far."""

    shards: int
    steps: int
    rate: float


ROUNDS = (Round(6, 4_000, 0.03), Round(16, 26_000, 0.025))


def kept(name: str, make: Callable[[], Any]) -> Any:
    path = WORK / f"{name}.pickle"
    if not path.exists():
        with atomic_output(path) as temporary:
            temporary.write_bytes(pickle.dumps(make()))
        print(f"made {name}", flush=True)
    return pickle.loads(path.read_bytes())


def round_views(number: int, shards: int, maker: Callable[[], ViewMaker]) -> list[View]:
    def shard(at: int) -> list[View]:
        return kept(f"views-{number}-{at}", lambda: maker().make(SHARD, np.random.default_rng([number, at])))

    return [view for at in range(shards) for view in shard(at)]


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    first, network, views = RELEASES[0], Network(), []
    network.start_from(first.weights)
    labelled = kept("labels", lambda: label_images(Analyser(first)))

    @cache
    def maker(weights: Path) -> ViewMaker:
        return ViewMaker(labelled, Analyser(replace(first, weights=weights)))

    weights = first.weights
    clean = kept("clean-templates", lambda: maker(first.weights).clean_templates())
    for number, plan in enumerate(ROUNDS):
        views += round_views(number, plan.shards, partial(maker, weights))
        maker.cache_clear()
        set_recognizer_targets(views, labelled, clean)
        fit(network, views, plan.steps, plan.rate, WORK / f"round-{number}.pt")
        weights = WORK / f"round-{number}.onnx"
        export(network, weights)
    quantise(weights, RELEASES[-1].weights, views)


if __name__ == "__main__":
    main()
