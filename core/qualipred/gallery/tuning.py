"""Offline tuning: of a recognizer's settings, the one whose gallery has the largest f against itself."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.gallery.identification import Identification
from qualipred.gallery.images import identify
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.study.comparisons import notes
from qualipred.study.extraction import Extractor, StudySettings

MOST_SETTINGS = 200


@dataclass(frozen=True)
class Tuning:
    table: pd.DataFrame
    """Each setting, best first by ``mean_log_f``, beside its ``accuracy`` on the queries if there are any."""
    notes: list[str]
    samples: pd.DataFrame | None = None

    @property
    def chosen(self) -> dict[str, str]:
        return self.table.iloc[0].drop(["mean_log_f", "accuracy"]).to_dict()


def settings_to_try(
    recognizer: str | Path, settings: StudySettings, choices: Mapping[str, Sequence[str]] | None = None
) -> list[dict[str, str]]:
    """Every combination of ``choices``, or of those that the recognizer itself suggests."""
    if not choices:
        suggested = getattr(settings.recognizer(recognizer), "tunable", {})
        choices = {name: values for name, values in suggested.items() if name not in settings.options}
    if not choices or not all(choices.values()):
        raise InputError(f"Say which options of {recognizer} to try, as in --vary NAME=VALUE,VALUE.")
    if math.prod(map(len, choices.values())) > MOST_SETTINGS:
        raise InputError(f"That makes more than {MOST_SETTINGS} settings. Try fewer values.")
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def tuning_figures(found: Identification) -> dict[str, float]:
    known = found.mates >= 0
    accuracy = (mate_ranks(found.actual[known], found.mates[known]) == 1).mean() if known.any() else np.nan
    return {"mean_log_f": log_f(found.perfect).mean(), "accuracy": accuracy}


def best_first(rows: list[dict]) -> pd.DataFrame:
    return pd.DataFrame(rows).sort_values("mean_log_f", ascending=False, kind="stable")


def tune(
    extractor: Extractor, recognizer: str | Path, samples: pd.DataFrame, tried: list[dict[str, str]]
) -> Tuning:
    systems = [
        replace(extractor.settings, options={**extractor.settings.options, **each}).recognizer(recognizer)
        for each in tried
    ]
    extractor.prepare(samples[samples["status"] == Status.OK], systems)
    rows = [
        {**options, **tuning_figures(identify(extractor, system, samples))}
        for options, system in zip(tried, systems, strict=True)
    ]
    return Tuning(best_first(rows), notes(samples), samples)
