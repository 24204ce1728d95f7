"""Screening of London's portraits with and without faults, of real closed eyes, and of FairFace's groups.

python -m benchmarks.screening [PART [london] [faults] [eyes] [skin] [groups]]
"""

import sys
from collections.abc import Iterable

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.outcomes import show
from benchmarks.portrait_faults import FAULTS, darker_skin
from qualipred.faces.stills import find_faces
from qualipred.faces.units import ScanSettings
from qualipred.media.frame import Frame
from qualipred.media.images import read_image
from qualipred.performance.profile import load_profile
from qualipred.scanning.networks import load_networks
from qualipred.screening.measuring import PortraitMeter
from qualipred.screening.policy import load_policy
from qualipred.screening.verdict import Measurement, judge
from training.data import images

_FRAMING = ["faces", "rotation", "head_size", "margin", "background"]
"""Checks that say nothing of FairFace's tight crops."""


def measured(pictures: Iterable[NDArray]) -> pd.DataFrame:
    """Each check's value for each picture."""
    networks = load_networks(ScanSettings())
    meter = PortraitMeter(networks.detector, networks.analyser, networks.assessor, load_profile())
    frames = (Frame.from_array(np.clip(each, 0, 255).astype(np.uint8, order="C")) for each in pictures)
    return pd.DataFrame(meter.measure(frame)[0] for frame in frames)


def failures(values: pd.DataFrame, policy_name: str = "default") -> pd.DataFrame:
    """For each picture and check, 1 if it failed, 0 if it passed, and NaN if it was not checked."""
    policy = load_policy(policy_name)
    verdicts = (judge(Measurement("", values=row.dropna().to_dict()), policy) for _, row in values.iterrows())
    return pd.DataFrame(
        {
            each.check.name: np.nan if each.passed is None else float(not each.passed)
            for each in verdict.outcomes
        }
        for verdict in verdicts
    )


def _neutral_portraits(part: str) -> pd.DataFrame:
    return images(part, ["london"]).query("yaw == 0 and expression == 'neutral'")


def london(part: str) -> None:
    photos = images(part, ["london"])
    values = measured(map(read_image, photos["path"]))
    failed = failures(values)
    photos = photos.assign(
        accepted=failed.sum(axis=1) == 0, not_neutral=failures(values, "strict")["expression"]
    )
    show("Accepted", photos.groupby(["expression", photos["yaw"].abs()])["accepted"].agg(["sum", "size"]))
    frontal = photos.query("yaw == 0")
    show("Not neutral, by strict", frontal.groupby("expression")["not_neutral"].agg(["sum", "size"]))
    neutral = frontal.query("expression == 'neutral'")
    print("Neutral frontal portraits failed:", failed.loc[neutral.index].sum().loc[lambda n: n > 0].to_dict())
    show("Neutral frontal portraits accepted", neutral.groupby("ethnicity")["accepted"].agg(["sum", "size"]))


def faults(part: str) -> None:
    networks, rows = load_networks(ScanSettings()), {}
    photos = [read_image(path) for path in _neutral_portraits(part)["path"]]
    points = [
        find_faces(Frame.from_array(photo), networks.detector, networks.analyser).landmarks[0]
        for photo in photos
    ]
    for name, (check, fault) in FAULTS.items():
        failed = failures(measured(map(fault, photos, points, strict=True)))
        rows[name] = {
            "photos": len(photos),
            "right reason": failed[check].sum(),
            "rejected": failed.any(axis=1).sum(),
        }
    show("With one fault drawn in", pd.DataFrame(rows).T)


def eyes(part: str) -> None:
    failed = failures(measured(map(read_image, images(part, ["cew"])["path"])))
    counts = {
        "photos": len(failed),
        "with a face": failed["yaw"].count(),
        "eyes checked": failed["eyes_open"].count(),
        "eyes closed": failed["eyes_open"].sum(),
        "rejected for eyes or pose": failed[["eyes_open", "eyes_covered", "glare", "yaw"]].any(axis=1).sum(),
    }
    show("Real closed eyes", pd.DataFrame([counts]))


def skin(part: str) -> None:
    photos = [read_image(path) for path in _neutral_portraits(part)["path"]]
    for gain in (0.7, 0.5):
        failed = failures(measured(darker_skin(photo, gain) for photo in photos))
        accepted, checks = (failed.sum(axis=1) == 0).sum(), failed.sum().loc[lambda n: n > 0].to_dict()
        print(f"With the skin at {gain:.0%} of its level, {accepted} of {len(photos)} accepted:", checks)


def groups(part: str) -> None:
    photos = images(part, ["fairface"])
    values = measured(map(read_image, photos["path"]))
    failed = (
        failures(values).drop(columns=_FRAMING).assign(expression=failures(values, "strict")["expression"])
    )
    shares = (100 * failed.groupby(photos["race"]).mean()).round(1).T
    shares.loc["photos checked"] = failed["eyes_open"].groupby(photos["race"]).count()
    show("Per cent of FairFace's photos that fail each check, of those that it was made on", shares)


def main(part: str = "test", *wanted: str) -> None:
    cv2.setNumThreads(1)
    for section in (london, faults, eyes, skin, groups):
        if not wanted or section.__name__ in wanted:
            section(part)


if __name__ == "__main__":
    main(*sys.argv[1:])
