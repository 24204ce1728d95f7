"""Offline tuning: of a recognizer's settings, the one whose gallery has the largest f against itself."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.identification import Identification
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.progress import Progress, silent
from qualipred.study.comparisons import enrol, notes
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.tables.scores import ScoreOptions
from qualipred.workflows.gallery import identify, identify_scores, read_gallery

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


def _figures(found: Identification) -> dict[str, float]:
    known = found.mates >= 0
    accuracy = (mate_ranks(found.actual[known], found.mates[known]) == 1).mean() if known.any() else np.nan
    return {"mean_log_f": log_f(found.perfect).mean(), "accuracy": accuracy}


def _best_first(rows: list[dict]) -> pd.DataFrame:
    return pd.DataFrame(rows).sort_values("mean_log_f", ascending=False, kind="stable")


def tune(
    extractor: Extractor, recognizer: str | Path, samples: pd.DataFrame, tried: list[dict[str, str]]
) -> Tuning:
    systems = [
        replace(extractor.settings, options={**extractor.settings.options, **each}).recognizer(recognizer)
        for each in tried
    ]
    extractor.prepare(samples[samples["status"] == "ok"], systems)
    rows = [
        {**options, **_figures(identify(extractor, system, samples))}
        for options, system in zip(tried, systems, strict=True)
    ]
    return Tuning(_best_first(rows), notes(samples), samples)


def tune_on_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    choices: Mapping[str, Sequence[str]] | None = None,
    progress: Progress = silent,
) -> Tuning:
    settings = settings or StudySettings()
    labelled, tried = read_gallery(data), settings_to_try(recognizer, settings, choices)
    with Extractor(settings, progress) as extractor:
        return tune(extractor, recognizer, enrol(extractor, labelled), tried)


def tune_on_scores(paths: Sequence[Path], options: ScoreOptions | None = None) -> Tuning:
    """Each file holds one setting's scores of the same gallery."""
    if len(paths) < 2:
        raise InputError("Give --scores once for each setting, and at least twice.")
    rows, said, gallery = [], [], None
    for path in paths:
        found = identify_scores(path, options)
        if found.self_scores_guessed:
            raise InputError(
                f"{path} lacks each entry's score against itself, which decides f. Add those scores, or "
                "write the file with 'gallery check --scores-out'."
            )
        gallery = gallery or set(found.entries["subject"])
        if gallery != set(found.entries["subject"]):
            raise InputError(f"{path} and {paths[0]} hold different galleries, whose f cannot be compared.")
        rows.append({"scores": str(path), **_figures(found)})
        said += [f"{path}: {note}" for note in found.notes]
    return Tuning(_best_first(rows), said)
