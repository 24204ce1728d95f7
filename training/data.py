"""The public image sets, and the one list that gives each subject to a part."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.faces.releases import RELEASES

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("QUALIPRED_DATA", ROOT.parent / "shared"))
"""Holds ``data/`` and ``models/``."""
WORK = Path(os.environ.get("QUALIPRED_WORK", ROOT / "build" / "training"))
"""Labels, views and checkpoints."""
SUBJECTS = Path(__file__).with_name("subjects.csv")
PARTS = ("network", "calibration", "test")

# A name in both sets of a family is one person.
FAMILY = {
    "lfw": "web",
    "cfp": "web",
    "london": "london",
    "pointing04": "pointing04",
    "yaleb": "yale",
    "yaleb-full": "yale",
    "orl": "orl",
    "fairface": "fairface",
    "cew": "cew",
    "cmu": "cmu",
}
PAIRED = ("lfw", "cfp", "london", "pointing04", "yaleb", "yaleb-full", "orl")
"""The sets that give mated pairs for training and calibration."""
WEB = ("lfw", "cfp")
"""Of those, the sets whose photos of a person come from different days, as in casework."""
UNPAIRED = ("fairface", "cew")
"""One photo a person."""
SHARES = {
    "web": (0.55, 0.27, 0.18),
    "london": (0.36, 0.24, 0.40),
    "pointing04": (0.6, 0.1, 0.3),
    "yale": (0.55, 0.22, 0.23),
    "orl": (0.28, 0.2, 0.52),
    "fairface": (0.66, 0.17, 0.17),
    "cew": (0.6, 0.15, 0.25),
    "cmu": (0, 0, 1),
}


def _all_images(sets: Iterable[str]) -> pd.DataFrame:
    tables = []
    for name in sets:
        family = FAMILY[name]
        table = pd.read_csv(SHARED / "data" / name / "labels.csv", dtype={"subject": str})
        table["path"] = [str(SHARED / "data" / name / path) for path in table["path"]]
        tables.append(table.assign(set=name, family=family, subject=family + "/" + table["subject"]))
    return pd.concat(tables, ignore_index=True)


def images(part: str, sets: Iterable[str] = PAIRED) -> pd.DataFrame:
    """One part's images: path, set, family, subject (unique across sets) and each set's own labels."""
    table = _all_images(sets).merge(pd.read_csv(SUBJECTS), on="subject")
    return table[table["part"] == part].reset_index(drop=True)


def split_subjects(sets: Iterable[str], seed: int = 0) -> pd.DataFrame:
    """Deal the subjects out, so that each set and each of London's groups is in every part."""
    rng = np.random.default_rng(seed)
    people = (
        _all_images(sets)
        .reindex(columns=["subject", "family", "set", "ethnicity"])
        .astype(str)
        .fillna("")
        .groupby("subject")
        .agg(
            family=("family", "first"),
            group=("ethnicity", "first"),
            sets=("set", lambda names: "+".join(sorted(set(names)))),
        )
    )
    for _, stratum in people.groupby(["family", "sets", "group"]):
        position = (rng.permutation(len(stratum)) + 0.5) / len(stratum)
        edges = np.cumsum(SHARES[stratum["family"].iloc[0]])
        people.loc[stratum.index, "part"] = np.array(PARTS)[np.searchsorted(edges, position)]
    return people[["part"]].reset_index()


if __name__ == "__main__":
    pd.concat(map(split_subjects, (PAIRED, (*UNPAIRED, "cmu")))).to_csv(
        SUBJECTS, index=False, lineterminator="\n"
    )


def new_weights() -> Path:
    """Where a new analyser goes: the file of the newest entry in ``RELEASES``, which must not exist."""
    if (weights := RELEASES[-1].weights).exists():
        raise SystemExit(
            f"Cases and profiles name the analyser in {weights}, so its weights must stay. To train another, "
            f"first add an entry for analysers/{len(RELEASES) + 1}.onnx to RELEASES in faces/releases.py."
        )
    return weights
