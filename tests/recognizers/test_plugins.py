"""An outside package, really installed, adds an assessor and a recognizer."""

import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from qualipred.performance.profile import load_profile

MODULE = """
import numpy as np
from qualipred.faces.alignment import align
from qualipred.quality.features import Feature


class Contrast:
    name, identity = "contrast", "contrast-1"
    features = (Feature("spread"), Feature("width_px"))

    def assess(self, picture, faces):
        spread = [align(picture.grey(), points).std() for points in faces.landmarks]
        return np.column_stack([spread, faces.boxes[:, 2]]).astype(np.float32)


class Pixels:
    name = "pixels"

    def __init__(self, step: int = 4):
        self.step, self.identity = step, f"pixels-{step}"

    def crop(self, image, landmarks):
        return align(image, landmarks)[:: self.step, :: self.step, 1]

    def embed(self, crops):
        flat = crops.reshape(len(crops), -1) + 1.0
        return flat / np.linalg.norm(flat, axis=1, keepdims=True)

    def compare(self, probes, references):
        return probes @ references.T
"""
FILES = {
    "outside.py": MODULE,
    "outside-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: outside\nVersion: 1\n",
    "outside-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "outside-1.dist-info/entry_points.txt": "[qualipred.assessors]\ncontrast = outside:Contrast\n"
    "[qualipred.recognizers]\npixels = outside:Pixels\n",
    "outside-1.dist-info/RECORD": "",
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    pytest.importorskip("pip")
    wheel, site = tmp_path / "outside-1-py3-none-any.whl", tmp_path / "site"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
    offline = ["--no-index", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, wheel], check=True
    )
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


def test_calibrate_and_rank_with_an_outside_package(installed, cli, people, tmp_path):
    chosen = ("--recognizer", "pixels", "--option", "step=2", "--assessor", "contrast")
    outcome = cli("calibrate", people, *chosen, "--fmr", 0.01, "--degrade", 1, "--out", tmp_path / "p.json")
    assert outcome.status == 0, outcome.err
    profile = load_profile(tmp_path / "p.json")
    assert (profile.recognizer, profile.assessor, profile.feature_names) == (
        "pixels (step=2)",
        "contrast",
        ["spread", "width_px"],
    )

    outcome = cli("rank", people / "000", "--profile", tmp_path / "p.json", "--out", tmp_path / "r.csv")
    assert outcome.status == 0, outcome.err
    ranking = pd.read_csv(tmp_path / "r.csv")
    assert ranking.fnmr.between(0, 1).all() and (ranking.spread > 0).all()
