"""The rows of a table of predictions, and the columns that it may have beyond the rates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.performance.adaptive import adaptive_thresholds
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES
from qualipred.performance.distribution import distribution
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.limits import mending_gains
from qualipred.performance.profile import Profile
from qualipred.quality.imported import KEYS, QualityTable
from qualipred.quality.joining import join_pictures
from qualipred.tables.reading import listed, read_table


@dataclass(frozen=True)
class Extras:
    """Further columns to predict."""

    roc: bool = False
    mode: bool = False
    adaptive: bool = False
    gains: bool = False


def rows_to_predict(
    source: FeatureSource, table: QualityTable, reference: str | None, pairs: Path | None
) -> tuple[pd.DataFrame, Array, list[str]]:
    """The keys and status of each row to predict, and its features."""
    values = source.values(table)
    frame = table.rows.filter(["image", *KEYS, "status", "message"]).reset_index(drop=True)
    if "frame" in frame and (frame["frame"].dropna() % 1 == 0).all():
        frame["frame"] = frame["frame"].astype("Int64")
    if not source.reference:
        if reference or pairs:
            raise InputError(
                "This profile models the probe alone, so it takes no reference. Train with --reference."
            )
        return frame, values, []
    if pairs:
        columns = ["probe", "reference"]
        frame = read_table(pairs, columns, text=columns)[columns].rename(columns={"probe": "image"})
        if (empty := (frame == "").any(axis=1)).any():
            raise InputError(f"{pairs}, line {empty.idxmax()}: a pair needs both a probe and a reference.")
        frame = frame.reset_index(drop=True).assign(status=Status.OK, message="")
    elif reference:
        frame.insert(1, "reference", reference)
    else:
        names = [feature.name for feature in source.features[values.shape[1] :]]
        if not all(map(table.has, names)):
            raise InputError(
                "This profile models the reference's quality too. Name one reference image (--reference), "
                f"give a table of pairs (--pairs), or add the columns {listed(names)} to {table.path}."
            )
        return frame, np.column_stack([values, table.values(names)]), []
    sides, notes = [], []
    for column in ("image", "reference"):
        if column == "image" and not pairs:
            sides.append(values)
            continue
        codes, images = pd.factorize(frame[column])
        joined = join_pictures(table, images.tolist(), np.full(len(images), np.nan), f"{column}s")
        if (joined.rows < 0).all():
            raise InputError(" ".join(joined.notes) or f"{pairs} has no pairs.")
        sides.append(joined.take(values)[codes])
        notes += joined.notes
    return frame, np.column_stack(sides), notes


def further_columns(
    profile: Profile, quality: Array, fmr: float | None, extras: Extras
) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for model in profile.measures:
        each = distribution(profile, quality, model.name)
        columns |= {model.name: each.mean, f"{model.name}_low": each.low, f"{model.name}_high": each.high}
        if extras.mode:
            columns[f"{model.name}_mode"] = each.mode
    if extras.mode:
        columns |= {f"{rate}_mode": distribution(profile, quality, rate, fmr).mode for rate in RATES}
    if extras.roc:
        roc = profile.roc(quality)
        for point, nominal in enumerate(profile.points.fmrs):
            columns |= {f"{rate}_at_{nominal:g}": getattr(roc, rate)[:, point] for rate in RATES}
    if extras.adaptive:
        adapted = adaptive_thresholds(profile, quality, fmr)
        columns |= {
            "adaptive_threshold": adapted.threshold,
            "adaptive_fnmr": adapted.fnmr,
            "adaptive_held": adapted.held,
        }
    if extras.gains:
        gains = mending_gains(profile, quality, fmr)
        columns |= {
            f"gain_{f.name}": gains[:, column] for column, f in enumerate(profile.features) if not f.summary
        }
    return columns
